#include "node/host.h"

#include "protocol/transport.h"

/* Seconds. The aggregator is silent only while it tests a model or saves a checkpoint. */
static const double PATIENCE = 24 * 3600;

typedef struct worker {
    fm_host *host;
    pthread_t thread;
    bool started;
    fm_link *link;
    void *desk;
    fm_buffer rows;
} worker;

struct fm_host {
    fm_host_options options;
    const fm_node_half *half;
    worker *workers;
    atomic_bool stop;
    atomic_int hung_up;

    pthread_mutex_t mutex;
    fm_status status;
    fm_error failure;
};

static fm_status run_task(worker *self, fm_message *update, const fm_message *task, fm_error *error)
{
    const fm_host_options *options = &self->host->options;
    if (!fm_node_range_has(options->served, task->to))
        return FM_FAIL(error, "this host does not serve it");

    fm_node node = {options->setup, task->to, .test = options->test, .desk = self->desk,
                    .stop = &self->host->stop};
    FM_TRY(fm_partition_share(&node.share, &self->rows, options->partition, node.number, error));
    FM_TRY(fm_store_lend(&node.state, options->store, node.number, error));
    FM_TRY(fm_node_step(update, &node, task, error));
    return fm_store_give_back(options->store, node.state, error);
}

static fm_status serve(worker *self, fm_error *error)
{
    FM_OWNED(fm_parcel) parcel = {0};
    fm_message request = {.type = FM_MESSAGE_POLL};

    for (;;) {
        fm_message answer;
        request.served = self->host->options.served;
        FM_TRY(fm_link_call(self->link, &parcel, &request, error));
        FM_TRY(fm_message_decode(&answer, parcel.bytes, error));

        switch (answer.type) {
        case FM_MESSAGE_TASK:
            FM_TRY_IN(run_task(self, &request, &answer, error), error, "node %zu", answer.to);
            break;
        case FM_MESSAGE_WAIT:
            request = (fm_message){.type = FM_MESSAGE_POLL};
            break;
        case FM_MESSAGE_END:
            return FM_OK;
        default:
            return FM_FAIL(error, "the aggregator refused a request: %s", answer.fault.reason);
        }
    }
}

static void *work(void *context)
{
    worker *self = context;
    fm_host *host = self->host;

    fm_error error;
    const fm_status status = serve(self, &error);

    FM_LOCK(&host->mutex);
    if (status != FM_OK && host->status == FM_OK) {
        host->status = status;
        host->failure = error;
    }
    return NULL;
}

static fm_status start_worker(worker *self, fm_host *host, fm_error *error)
{
    self->host = host;
    FM_TRY(host->half->create_desk(&self->desk, error));
    const fm_link_options options = {host->options.url, .timeout = PATIENCE, .stop = &host->hung_up};
    FM_TRY(fm_link_create(&self->link, &options, error));
    FM_TRY(fm_thread_start(&self->thread, work, self, error));
    self->started = true;
    return FM_OK;
}

fm_status fm_host_create(fm_host **out, const fm_host_options *options, fm_error *error)
{
    FM_OWNED(fm_host) *host = NULL;
    FM_TRY(FM_NEW(host, 1, error));
    pthread_mutex_init(&host->mutex, NULL);
    host->options = *options;
    host->half = fm_algorithm_of(options->setup->experiment)->node;

    FM_TRY(FM_NEW(host->workers, options->threads, error));
    for (size_t i = 0; i < options->threads; i++)
        FM_TRY(start_worker(&host->workers[i], host, error));

    *out = FM_MOVE(host);
    return FM_OK;
}

static void end_worker(worker *self, const fm_host *host)
{
    if (self->started)
        pthread_join(self->thread, NULL);
    fm_link_destroy(self->link);
    host->half->destroy_desk(self->desk);
    fm_buffer_cleanup(&self->rows);
}

void fm_host_destroy(fm_host *host)
{
    if (!host)
        return;

    const size_t count = host->workers ? host->options.threads : 0;
    host->stop = true;
    host->hung_up = 1;
    for (size_t i = 0; i < count; i++)
        end_worker(&host->workers[i], host);

    pthread_mutex_destroy(&host->mutex);
    fm_free(host->workers);
    fm_free(host);
}

fm_status fm_host_check(fm_host *host, fm_error *error)
{
    FM_LOCK(&host->mutex);
    if (host->status != FM_OK)
        *error = host->failure;
    return host->status;
}
