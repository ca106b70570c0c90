#include "node/inner_shards.h"

#include "base/clock.h"
#include "base/thread.h"
#include "node/folder.h"
#include "node/mail.h"

/* Seconds. */
static const double LOOK_EVERY = 0.02;

typedef struct lodger {
    fm_inner_shards *inner;
    fm_node_daemon_options options;
    fm_phrase title;
    fm_buffer state;
    fm_buffer listen;
    fm_thread thread;
} lodger;

struct fm_inner_shards {
    fm_log log;
    const atomic_int *signal;
    lodger *lodgers;
    size_t count;
    fm_thread porter;

    atomic_int stop;    /* for the other daemon */
    atomic_int closing; /* for the shards */
    atomic_size_t running;

    pthread_mutex_t mutex;
    fm_status status; /* of the first to fail */
    fm_error failure;
};

/* In a log that it shares, each of its lines says whose it is. */
static void write_entry(void *context, const fm_log_entry *entry)
{
    const lodger *self = context;
    fm_log_write(self->inner->log, entry->level, entry->event, entry->peer, "[%s] %s",
                 self->title.text, entry->message);
}

static void *lodge(void *context)
{
    lodger *self = context;
    fm_inner_shards *inner = self->inner;
    fm_error error;
    const fm_status status = fm_node_daemon_run(&self->options, &error);

    FM_LOCK(&inner->mutex);
    if (status != FM_OK && status != FM_STOPPED && inner->status == FM_OK) {
        fm_error_prefix(&error, "--shards");
        inner->status = status;
        inner->failure = error;
        inner->stop = 1;
    }
    inner->running--;
    return NULL;
}

/* A signal's handler knows of only one flag. */
static void *pass_on_signals(void *context)
{
    fm_inner_shards *inner = context;
    fm_error closed;
    while (fm_clock_sleep(LOOK_EVERY, &inner->closing, &closed) == FM_OK)
        if (*inner->signal > inner->stop)
            inner->stop = *inner->signal;
    return NULL;
}

static fm_status url_of(fm_buffer *own, const char *common, size_t number, fm_error *error)
{
    fm_url url;
    FM_TRY_IN(fm_url_parse(&url, common, error), error, "%s", common);
    fm_buffer_print(own, "%s%s", common,
                    fm_url_has_port(&url) ? "" : fm_phrase_of(".%zu", number).text);
    return fm_buffer_check(own, error);
}

fm_status fm_inner_shards_check(const fm_node_daemon_options *common, fm_error *error)
{
    FM_OWNED(fm_buffer) url = {0};
    FM_TRY(url_of(&url, common->listen, 1, error));

    fm_phrase name;
    fm_node_daemon_options first = *common;
    first.listen = url.data;
    return fm_mail_check(&name, &first, error);
}

static fm_status move_in(lodger *self, fm_inner_shards *inner, const fm_node_daemon_options *common,
                         fm_error *error)
{
    const size_t number = (size_t)(self - inner->lodgers) + 1;
    *self = (lodger){inner, *common, .title = fm_phrase_of("inner-%zu", number)};

    FM_TRY(url_of(&self->listen, common->listen, number, error));
    fm_buffer_print(&self->state, "%s/%s", common->state, self->title.text);
    FM_TRY(fm_buffer_check(&self->state, error));

    self->options.lodger = number;
    self->options.listen = self->listen.data;
    self->options.state = self->state.data;
    self->options.log = (fm_log){write_entry, self};
    self->options.stop = &inner->closing;
    FM_TRY(fm_thread_start(&self->thread, lodge, self, error));
    return FM_OK;
}

fm_status fm_inner_shards_create(fm_inner_shards **out, const fm_node_daemon_options *common,
                                 size_t count, fm_error *error)
{
    FM_OWNED(fm_inner_shards) *inner = NULL;
    FM_TRY(FM_NEW(inner, 1, error));
    pthread_mutex_init(&inner->mutex, NULL);
    inner->log = common->log;
    inner->signal = common->stop;

    if (count > 0) {
        FM_TRY(fm_folder_make(common->state, error));
        FM_TRY(FM_NEW(inner->lodgers, count, error));
        inner->running = inner->count = count;
        FM_TRY(fm_thread_start(&inner->porter, pass_on_signals, inner, error));
    }
    for (size_t i = 0; i < count; i++)
        FM_TRY(move_in(&inner->lodgers[i], inner, common, error));

    *out = FM_MOVE(inner);
    return FM_OK;
}

void fm_inner_shards_destroy(fm_inner_shards *inner)
{
    if (!inner)
        return;

    inner->closing = 1;
    fm_thread_join(&inner->porter);
    for (size_t i = 0; i < inner->count; i++) {
        lodger *one = &inner->lodgers[i];
        fm_thread_join(&one->thread);
        fm_buffer_cleanup(&one->state);
        fm_buffer_cleanup(&one->listen);
    }

    pthread_mutex_destroy(&inner->mutex);
    fm_free(inner->lodgers);
    fm_free(inner);
}

const atomic_int *fm_inner_shards_stop(const fm_inner_shards *inner)
{
    return inner->count > 0 ? &inner->stop : inner->signal;
}

fm_status fm_inner_shards_await(fm_inner_shards *inner, fm_error *error)
{
    while (inner->running > 0)
        FM_TRY(fm_clock_sleep(LOOK_EVERY, &inner->stop, error));
    return FM_OK;
}

fm_status fm_inner_shards_outcome(fm_inner_shards *inner, fm_status outcome, fm_error *error)
{
    FM_LOCK(&inner->mutex);
    if (inner->status == FM_OK || (outcome != FM_OK && outcome != FM_STOPPED))
        return outcome;

    *error = inner->failure;
    return inner->status;
}
