#include "cli/parse.h"
#include "cli/print.h"
#include "cli/signals.h"
#include "data/fetch.h"

static const fm_flag flag_sha256 = {"--sha256", .value = "HEX", STORED_IN(sha256, text),
                                    .help = "the checksum that the file at a URL must have"};

static const fm_flag flag_output = {
    "--output", "-o", .value = "PATH", STORED_IN(output, target),
    .help = "the folder for a data set, or the file for a URL, in place of the cache"};

static fm_status fetch(fm_buffer *path, const fm_arguments *arguments, fm_error *error)
{
    const char *source = arguments->operand;
    if (arguments->output && !*arguments->output)
        return FM_REFUSE(error, "--output: the path is empty");
    if (fm_is_url(source))
        return fm_fetch_url(path, source, arguments->sha256, arguments->output, fm_fetcher_usual(),
                            error);

    const fm_collection *collection = fm_catalog_find_collection(source);
    if (!collection) {
        fm_guess guess = {.given = source};
        fm_catalog_offer(&guess);
        return FM_REFUSE_UNKNOWN(error, &guess, "data set");
    }
    if (arguments->sha256)
        return FM_REFUSE(error, "--sha256 is for a URL; the checksums of %s are built in", source);
    return fm_fetch_collection(path, collection, arguments->output, fm_fetcher_usual(), error);
}

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    fm_signals_catch();

    FM_OWNED(fm_buffer) path = {0};
    const fm_status status = fetch(&path, arguments, error);
    if (status == FM_STOPPED)
        fm_error_set(error, "stopped; the same command goes on from here");
    FM_TRY(status);

    fm_print_plain(stdout, fm_buffer_text(&path));
    printf("\n");
    return FM_OK;
}

const fm_command fm_command_data_fetch = {
    .name = "data fetch",
    .operand = "NAME|URL",
    .summary = "download a public data set, or the file at a URL",
    .details =
        "Fetches mnist, fashion-mnist, emnist, cifar-10, cifar-100 or the file at an http or https "
        "URL, unless it is on this machine already, and prints its path. An experiment that names "
        "one fetches it in the same way. A download that was cut off goes on where it stopped.\n\n"
        "Files are kept in $XDG_CACHE_HOME/fedmeme, by default ~/.cache/fedmeme. FEDMEME_MIRROR "
        "names a server to use in place of the public ones, and FEDMEME_OFFLINE=1 forbids "
        "fetching.",
    .examples = "  fedmeme data fetch cifar-10\n"
                "  fedmeme data fetch mnist -o datasets/mnist\n"
                "  fedmeme data fetch https://example.org/visits.csv -o visits.csv\n",
    .flags = (const fm_flag *const[]){&flag_sha256, &flag_output, &fm_flag_help, NULL},
    .run = run,
};
