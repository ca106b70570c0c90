/* `runs report` and `runs serve`: one page, written to a file or kept up to date on a server. */
#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "cli/parse.h"
#include "cli/print.h"
#include "cli/selection.h"
#include "cli/signals.h"
#include "protocol/http.h"
#include "records/report.h"

#include <math.h>
#include <string.h>

/* Seconds. */
static const double LOOK_INTERVAL = 0.5;
static const double REOPEN_INTERVAL = 10;

/* After a look at a large run, the server rests so many times as long. */
static const double REST_FACTOR = 10;

static const fm_flag page_flag = {"--output",
                                  "-o",
                                  .value = "FILE",
                                  .fallback = "report.html",
                                  STORED_IN(output, outlet),
                                  .help = "the file to write; - for standard output"};

static const fm_flag address_flag = {
    "--http", .value = "[HOST:]PORT", .fallback = "8077", STORED_IN(http, text),
    .help = "where to serve; without HOST, on loopback; port 0 is any"};

static fm_status read_runs(json_t **out, fm_db *db, const fm_arguments *arguments,
                           const json_t *earlier, fm_error *error)
{
    FM_OWNED(fm_selection) selection = {0};
    FM_TRY(fm_selection_choose(&selection, db, arguments, error));
    return fm_report_read(out, db, selection.runs, selection.count, earlier, error);
}

static fm_status check_output(const fm_db *db, const char *path, fm_error *error)
{
    static const char *const others[] = {".svg", ".pdf", ".png",  ".csv",
                                         ".md",  ".tex", ".json", NULL};
    if (fm_file_has_suffix(path, others))
        return FM_REFUSE(error,
                         "%s: a report is an HTML page, on which each figure can be saved as "
                         "SVG; for a table, use `fedmeme runs compare --format`",
                         path);
    return fm_db_check_output(db, path, error);
}

static fm_status report(const fm_arguments *arguments, fm_error *error)
{
    const char *path = arguments->output;
    FM_OWNED(fm_db) *db = NULL;
    FM_TRY(fm_db_create(&db, arguments->db, FM_DB_READING, error));
    if (path)
        FM_TRY(check_output(db, path, error));

    FM_OWNED(json_t) *runs = NULL;
    FM_OWNED(fm_buffer) page = {0};
    FM_TRY(read_runs(&runs, db, arguments, NULL, error));
    if (json_array_size(runs) == 0)
        return FM_REFUSE(error, "no run in %s matches; `fedmeme runs list` shows them",
                         arguments->db);

    FM_TRY(fm_report_page(&page, runs, NULL, error));
    if (!path) {
        fputs(fm_buffer_text(&page), stdout);
        return FM_OK;
    }

    FM_TRY(fm_file_write(path, fm_buffer_bytes(&page), error));
    fprintf(stderr, "Wrote ");
    fm_print_plain(stderr, path);
    fprintf(stderr, ": %s, %s. Open it in a browser.\n",
            fm_text_amount(json_array_size(runs), "run").text, fm_text_bytes(page.size).text);
    return FM_OK;
}

const fm_command fm_command_runs_report = {
    .name = "runs report",
    .operand = "[RUN]...",
    .summary = "write tables and figures of runs as one HTML page",
    .details =
        "Writes one HTML page that needs no network, of the chosen runs or else of all. Runs "
        "that differ only in their seed are drawn as one curve with a band. Each figure "
        "can be saved as SVG.\n\n" FM_SELECTION_HELP,
    .examples = "  fedmeme runs report\n"
                "  fedmeme runs report 1-9 -o skewed.html\n",
    .flags =
        (const fm_flag *const[]){&page_flag, FM_SELECTION_FLAGS, &fm_flag_db, &fm_flag_help, NULL},
    .run = report,
};

/* Starts with its first field. */
typedef struct live_report {
    const fm_arguments *arguments;
    fm_http *http;
    fm_db *db;
    double opened;
    size_t stamp; /* of `db` when it was last read; SIZE_MAX if it has not been */
    json_t *runs; /* as they are published */
} live_report;

static void live_report_cleanup(live_report *live)
{
    fm_http_destroy(live->http);
    json_decref(live->runs);
    fm_db_destroy(live->db);
}

/* The version goes last, so that whoever sees it finds runs that are at least as new. */
static fm_status publish(fm_http *http, json_t *runs, fm_error *error)
{
    FM_OWNED(fm_buffer) json = {0};
    fm_json_print(&json, runs);
    FM_TRY(fm_buffer_check(&json, error));

    fm_digest version;
    FM_OWNED(fm_buffer) page = {0};
    FM_TRY(fm_hash(&version, &(fm_bytes){json.data, json.size}, 1, error));
    FM_TRY(fm_report_page(&page, runs, version.hex, error));

    FM_TRY(fm_http_publish_as(http, "/", "text/html; charset=utf-8", page.data, error));
    FM_TRY(fm_http_publish_as(http, "/runs.json", "application/json", json.data, error));
    return fm_http_publish_as(http, "/version", "text/plain", version.hex, error);
}

/* Opening is what finds the runs whose process has died, and a file that has been replaced. */
static fm_status keep_open(live_report *live, fm_error *error)
{
    if (live->db && fm_clock_now() - live->opened < REOPEN_INTERVAL)
        return FM_OK;

    fm_db_destroy(FM_MOVE(live->db));
    live->opened = fm_clock_now();
    live->stamp = SIZE_MAX;
    return fm_db_create(&live->db, live->arguments->db, FM_DB_READING, error);
}

/* Runs that have not changed are the same objects, so this does not look inside them. */
static bool are_same(const json_t *runs, const json_t *others)
{
    bool same = others && json_array_size(runs) == json_array_size(others);
    for (size_t i = 0; same && i < json_array_size(runs); i++)
        same = json_array_get(runs, i) == json_array_get(others, i);
    return same;
}

static fm_status refresh(live_report *live, fm_error *error)
{
    size_t stamp;
    FM_TRY(keep_open(live, error));
    FM_TRY(fm_report_stamp(&stamp, live->db, error));
    if (stamp == live->stamp)
        return FM_OK;

    FM_OWNED(json_t) *runs = NULL;
    FM_TRY(read_runs(&runs, live->db, live->arguments, live->runs, error));
    if (!are_same(runs, live->runs))
        FM_TRY(publish(live->http, runs, error));

    live->stamp = stamp;
    json_decref(live->runs);
    live->runs = FM_MOVE(runs);
    return FM_OK;
}

/* Trouble with the database may pass, so it is told once, and the page stays as it was. */
static void follow(live_report *live, const atomic_int *stop)
{
    bool troubled = false;
    fm_error error;
    for (double rest = LOOK_INTERVAL; fm_clock_sleep(rest, stop, &error) == FM_OK;) {
        const double began = fm_clock_now();
        const bool failed = refresh(live, &error) != FM_OK;
        rest = fmax(LOOK_INTERVAL, REST_FACTOR * (fm_clock_now() - began));

        if (failed && !troubled) {
            fprintf(stderr, "Warning: the page stays as it is for now: ");
            fm_print_plain(stderr, error.message);
            fprintf(stderr, "\n");
        }
        troubled = failed;
    }
}

static fm_status serve(const fm_arguments *arguments, fm_error *error)
{
    const atomic_int *stop = fm_signals_catch();
    FM_OWNED(live_report) live = {.arguments = arguments};
    FM_TRY(keep_open(&live, error));
    FM_TRY(fm_http_create_for_browsers(&live.http, arguments->http, error));
    FM_TRY(refresh(&live, error));

    fprintf(stderr, "Serving the report at %s until Ctrl-C.\n", fm_http_url(live.http));
    follow(&live, stop);
    return FM_OK;
}

const fm_command fm_command_runs_serve = {
    .name = "runs serve",
    .operand = "[RUN]...",
    .summary = "show the report in a browser, and follow runs as they go",
    .details =
        "Serves the page of `fedmeme runs report`, and prints its address. The page takes in "
        "new rounds and runs as they are recorded. It asks for no password: with a HOST "
        "other than loopback, anyone who can reach it can read it.\n\n" FM_SELECTION_HELP,
    .examples = "  fedmeme runs serve\n"
                "  fedmeme runs serve --db other.db --http 9000\n",
    .flags = (const fm_flag *const[]){&address_flag, FM_SELECTION_FLAGS, &fm_flag_db, &fm_flag_help,
                                      NULL},
    .run = serve,
};
