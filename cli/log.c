#include "cli/log.h"

#include "cli/print.h"

#include <time.h>

static const char *const levels[] = {"info", "warning", "error"};

static bool is_json;

static fm_phrase time_of_day(void)
{
    struct timespec now;
    struct tm parts;
    char seconds[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(seconds, sizeof seconds, "%FT%T", gmtime_r(&now.tv_sec, &parts));
    return fm_phrase_of("%s.%03ldZ", seconds, now.tv_nsec / 1000000);
}

static void print_json(fm_buffer *line, const fm_log_entry *entry)
{
    FM_OWNED(json_t) *object =
        json_pack("{ss ss ss so* so}", "time", time_of_day().text, "level", levels[entry->level],
                  "event", entry->event, "peer", entry->peer ? fm_json_text(entry->peer) : NULL,
                  "message", fm_json_text(entry->message));
    fm_json_print(line, object);
}

static void print_text(fm_buffer *line, const fm_log_entry *entry)
{
    fm_buffer_print(line, "%s %-7s %-9s %s%s%s", time_of_day().text, levels[entry->level],
                    entry->event, entry->peer ? entry->peer : "", entry->peer ? ": " : "",
                    entry->message);
}

/* In one write, so that the lines of several threads and processes do not mix. */
static void write_entry(void *context, const fm_log_entry *entry)
{
    (void)context;
    FM_OWNED(fm_buffer) line = {0};
    (is_json ? print_json : print_text)(&line, entry);
    if (line.failed)
        return;

    fm_print_make_plain(line.data);
    fprintf(stderr, "%s\n", fm_buffer_text(&line));
}

fm_log fm_log_open(bool json)
{
    is_json = json;
    return (fm_log){.write = write_entry};
}

static void write_aside(void *context, const fm_log_entry *entry)
{
    if (is_json) {
        write_entry(context, entry);
        return;
    }

    fm_print_plain(stderr, entry->message);
    fprintf(stderr, "\n");
}

fm_log fm_log_asides(void)
{
    return (fm_log){.write = write_aside};
}

void fm_log_last_words(fm_status status, const char *message)
{
    if (is_json) {
        const bool stopped = status == FM_STOPPED;
        write_entry(NULL, &(fm_log_entry){stopped ? FM_INFO : FM_ERROR,
                                          stopped ? "stopped" : "failed", .message = message});
        return;
    }

    /* In one write, as a launcher may gather it from many processes. */
    fm_error plain;
    fm_error_set(&plain, "%s", message);
    fm_print_make_plain(plain.message);
    fprintf(stderr, "fedmeme: %s\n", plain.message);
}
