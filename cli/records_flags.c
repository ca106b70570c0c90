/* The flags of the commands that label, compare and print runs. */
#include "cli/escape.h"
#include "cli/parse.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_TAG = 100,
    LONGEST_NOTE = 2000,
};

/* In the order of fm_style. */
static const char *const styles[] = {"table", "csv", "json", "markdown", NULL};

static fm_status fm_parse_style(const fm_flag *flag, void *target, const char *text,
                                fm_error *error)
{
    size_t place;
    FM_TRY(fm_flag_choose(&place, flag, text, "format", error));
    *(fm_style *)target = (fm_style)(FM_STYLE_TABLE + place);
    return FM_OK;
}

const fm_flag fm_flag_format = {"--format", .value = "FORMAT", STORED_IN(format, style),
                                .choices = styles,
                                .help = "table (the default), csv, json or markdown"};

fm_style fm_arguments_style(const fm_arguments *arguments)
{
    if (arguments->format != FM_STYLE_UNSET)
        return arguments->format;
    return arguments->json ? FM_STYLE_JSON : FM_STYLE_TABLE;
}

static fm_status fm_parse_goal(const fm_flag *flag, void *target, const char *text, fm_error *error)
{
    (void)flag;
    const bool local = strncmp(text, "local=", strlen("local=")) == 0;
    const bool global = strncmp(text, "global=", strlen("global=")) == 0;
    const char *number = local || global ? text + strcspn(text, "=") + 1 : text;

    char *end;
    double score = strtod(number, &end);
    const bool percent = *end == '%';
    if (!(isdigit((unsigned char)*number) || *number == '.') || end == number || end[percent] ||
        !isfinite(score))
        return FM_REFUSE(error, "expected a score such as 0.8, 80%% or local=0.9, not \"%s\"",
                         text);

    /* In decimal, since 85.4 / 100 is not the 0.854 of 854 right answers in 1,000. */
    if (percent)
        score = strtod(fm_phrase_of("%.15g", score / 100).text, NULL);
    *(fm_aim *)target = (fm_aim){true, local, percent, score};
    return FM_OK;
}

const fm_flag fm_flag_target = {
    "--target", .value = "[local=]SCORE", STORED_IN(target, goal),
    .help = "also show what it took until the global model, or the nodes' own, first had this "
            "accuracy, RMSE or NDCG, or this value of eval.metric"};

fm_status fm_parse_tag(const fm_flag *flag, void *target, const char *text, fm_error *error)
{
    if (strchr(text, ',') || strlen(text) > LONGEST_TAG || !fm_escape_is_utf8(text))
        return FM_REFUSE(error,
                         "a tag is up to %d bytes of UTF-8 without a comma; repeat %s for "
                         "several",
                         LONGEST_TAG, flag->name);
    return fm_parse_another(flag, target, text, error);
}

const fm_flag fm_flag_tag = {"--tag", .value = "TAG", STORED_IN(add_tag, tag), .repeats = true,
                             .help = "a word to find the run by; may repeat"};

static fm_status fm_parse_note(const fm_flag *flag, void *target, const char *text, fm_error *error)
{
    (void)flag;
    *(const char **)target = text;
    if (strlen(text) > LONGEST_NOTE || !fm_escape_is_utf8(text))
        return FM_REFUSE(error, "a note is up to %s of UTF-8",
                         fm_text_amount(LONGEST_NOTE, "byte").text);
    return FM_OK;
}

const fm_flag fm_flag_note = {"--note", .value = "TEXT", STORED_IN(note, note),
                              .help = "a remark to keep with the run, in place of any before"};

const fm_flag fm_flag_dry_run = {"--dry-run", STORED_IN(dry_run, switch),
                                 .help = "only list what would be done"};
