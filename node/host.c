#include "node/host.h"

#include "base/clock.h"

typedef struct worker {
    fm_host *host;
    fm_thread thread;
    fm_messenger messenger;
    void *desk;
    fm_buffer rows;

    fm_task_key key;     /* of its task; under the host's mutex */
    atomic_bool give_up; /* that task */
} worker;

struct fm_host {
    fm_host_options options;
    const fm_node_half *half;
    worker *workers;
    atomic_int closing;

    pthread_mutex_t mutex;
    fm_host_news news;
    fm_status status;
    fm_error failure;
};

static void note_start(worker *self, const fm_message *task)
{
    FM_LOCK(&self->host->mutex);
    self->key = task->key;
    self->give_up = self->host->closing;
    self->host->news.working++;
}

static void note_end(const worker *self, fm_status status)
{
    fm_host_news *news = &self->host->news;
    FM_LOCK(&self->host->mutex);
    news->working--;
    news->tasks += status == FM_OK;
    news->round = self->key.round;
}

static fm_status step(worker *self, fm_message *update, const fm_message *task, fm_error *error)
{
    const fm_host_options *options = &self->host->options;
    fm_node node = {options->setup,
                    task->to,
                    .test = options->test,
                    .desk = self->desk,
                    .stop = &self->give_up,
                    .pool = options->pool,
                    .post = options->office ? fm_office_post(options->office, &self->give_up)
                                            : options->post};
    if (!fm_experiment_is_shard(options->setup->experiment, node.number))
        FM_TRY(
            fm_partition_share(&node.share, &self->rows, options->partition, node.number, error));
    FM_TRY(fm_store_lend(&node.state, options->store, node.number, error));

    note_start(self, task);
    const fm_status status = fm_node_step(update, &node, task, error);
    note_end(self, status);

    if (status != FM_OK)
        fm_store_discard(options->store, node.state);
    return status == FM_OK ? fm_store_give_back(options->store, node.state, error) : status;
}

static fm_status step_once(worker *self, fm_message *update, const fm_message *task,
                           fm_error *error)
{
    const fm_host_options *options = &self->host->options;
    if (fm_journal_recall(update, options->journal, task))
        return FM_OK;

    const double began = fm_clock_now();
    const fm_status status = step(self, update, task, error);
    if (status == FM_OK)
        return fm_journal_add(options->journal, task, update, fm_clock_now() - began, error);
    if (status != FM_STOPPED || self->host->closing)
        return status;

    fm_log_write(options->log, FM_WARNING, "late", NULL, "round %zu went on without this node",
                 task->key.round);
    *update = (fm_message){.type = FM_MESSAGE_POLL};
    return FM_OK;
}

static fm_status run_task(worker *self, fm_message *update, const fm_message *task, fm_error *error)
{
    if (!fm_node_range_has(self->messenger.courier.badge.served, task->to))
        return FM_REFUSE(error, "the aggregator sent its task, and this host does not serve it");
    return self->host->options.journal ? step_once(self, update, task, error)
                                       : step(self, update, task, error);
}

static fm_status ask(fm_message *answer, worker *self, const fm_message *request, fm_error *error)
{
    const fm_agent agent = self->host->options.agent;
    const size_t thread = (size_t)(self - self->host->workers);
    return agent.ask ? agent.ask(agent.context, answer, request, thread, error)
                     : fm_messenger_ask(answer, &self->messenger, request, error);
}

static fm_status serve(fm_message_type *dismissal, worker *self, fm_error *error)
{
    const fm_message poll = {.type = FM_MESSAGE_POLL};
    for (fm_message request = poll;;) {
        fm_message answer;
        FM_TRY(ask(&answer, self, &request, error));
        if (answer.type == FM_MESSAGE_END || answer.type == FM_MESSAGE_STALE) {
            *dismissal = answer.type;
            return FM_OK;
        }

        request = poll;
        if (*answer.fault.reason)
            fm_log_write(self->host->options.log, FM_WARNING, "late", NULL, "%s",
                         answer.fault.reason);
        if (answer.type == FM_MESSAGE_TASK)
            FM_TRY_IN(run_task(self, &request, &answer, error), error, "%s",
                      fm_party_title(answer.to, self->host->options.setup->experiment->nodes).text);
        else if (answer.type != FM_MESSAGE_WAIT)
            return FM_REFUSE(error, "the aggregator answered a poll with a message of type %d",
                             answer.type);
    }
}

static void *work(void *context)
{
    worker *self = context;
    fm_host *host = self->host;

    fm_error error;
    fm_message_type dismissal = FM_MESSAGE_NONE;
    const fm_status status = serve(&dismissal, self, &error);

    FM_LOCK(&host->mutex);
    if (status == FM_OK) {
        host->news.dismissal = dismissal;
    } else if (host->status == FM_OK) {
        host->status = status;
        host->failure = error;
    }
    return NULL;
}

static fm_status start_worker(worker *self, fm_host *host, fm_error *error)
{
    self->host = host;
    self->messenger = host->options.messenger;
    self->messenger.options.stop = &host->closing;

    FM_TRY(host->half->create_desk(&self->desk, error));
    if (!host->options.agent.ask)
        FM_TRY(fm_messenger_open(&self->messenger, error));
    FM_TRY(fm_thread_start(&self->thread, work, self, error));
    return FM_OK;
}

fm_status fm_host_create(fm_host **out, const fm_host_options *options, fm_error *error)
{
    FM_ASSERT(options->threads == 1 || (!options->journal && !options->pool));

    FM_OWNED(fm_host) *host = NULL;
    FM_TRY(FM_NEW(host, 1, error));
    pthread_mutex_init(&host->mutex, NULL);
    host->options = *options;
    host->half = fm_halves_of(options->setup->experiment)->node;

    FM_TRY(FM_NEW(host->workers, options->threads, error));
    for (size_t i = 0; i < options->threads; i++)
        FM_TRY(start_worker(&host->workers[i], host, error));

    *out = FM_MOVE(host);
    return FM_OK;
}

static void end_worker(worker *self, const fm_host *host)
{
    fm_thread_join(&self->thread);
    fm_messenger_cleanup(&self->messenger);
    host->half->destroy_desk(self->desk);
    fm_buffer_cleanup(&self->rows);
}

void fm_host_destroy(fm_host *host)
{
    if (!host)
        return;

    if (host->workers) {
        host->closing = true;
        fm_host_catch_up(host, (fm_task_key){.round = SIZE_MAX});
        for (size_t i = 0; i < host->options.threads; i++)
            end_worker(&host->workers[i], host);
    }

    pthread_mutex_destroy(&host->mutex);
    fm_free(host->workers);
    fm_free(host);
}

fm_status fm_host_check(fm_host_news *news, fm_host *host, fm_error *error)
{
    FM_LOCK(&host->mutex);
    *news = host->news;
    if (host->status != FM_OK)
        *error = host->failure;
    return host->status;
}

void fm_host_catch_up(fm_host *host, fm_task_key key)
{
    FM_LOCK(&host->mutex);
    for (size_t i = 0; i < host->options.threads; i++)
        if (fm_task_key_before(host->workers[i].key, key))
            host->workers[i].give_up = true;
}
