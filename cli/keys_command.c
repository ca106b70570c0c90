/* The reference of experiment keys, as Markdown, made from the option tables. */
#include "algorithms/json_schema.h"
#include "cli/parse.h"
#include "cli/reference.h"

static void refer(fm_buffer *out, const char *noun)
{
    fm_buffer_print(out, "[%s](#%s)", noun, noun);
}

static void print_paragraph(const char *text)
{
    printf("\n%s\n", text);
}

static void print_heading(const char *noun)
{
    printf("\n## %s\n", noun);
}

static void start_table(void)
{
    printf("\n| Key | Default | Value | Meaning |\n|---|---|---|---|\n");
}

static void print_key(const char *path, const fm_option *option, const char *allowed)
{
    const char *tick = option->fallback ? "`" : "";
    const char *fallback = option->fallback ? option->fallback : option->required ? "required" : "";
    printf("| `%s` | %s%s%s | %s | %s |\n", path, tick, fallback, tick, allowed, option->help);
}

static fm_status print_schema(fm_error *error)
{
    FM_OWNED(fm_buffer) text = {0};
    FM_TRY(fm_json_schema_print(&text, error));
    fputs(text.data, stdout);
    return FM_OK;
}

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    if (arguments->json)
        return print_schema(error);

    static const fm_reference_style markdown = {refer, print_paragraph, print_heading, start_table,
                                                .key = print_key};
    printf("# The keys of an experiment\n\nThis is what `fedmeme keys` prints.\n");
    return fm_reference_print(&markdown, error);
}

static const fm_flag schema_flag = {"--json", STORED_IN(json, switch),
                                    .help = "print a JSON Schema instead, for editors"};

const fm_command fm_command_keys = {
    .name = "keys",
    .summary = "list every key of an experiment file",
    .details = "Lists every key that an experiment file may hold, with its default, its range and "
               "its meaning, as Markdown.",
    .examples = "  fedmeme keys\n"
                "  fedmeme keys | grep -A 12 plateau\n"
                "  fedmeme keys --json > fedmeme.schema.json\n",
    .flags = (const fm_flag *const[]){&schema_flag, &fm_flag_plugin, &fm_flag_help, NULL},
    .run = run,
};
