/* The man page, in the macros of man(7), made from the tables of commands, flags and keys. */
#include "cli/command.h"
#include "cli/reference.h"

#include <fedmeme/version.h>

#include <string.h>

/* The sections that no table holds. */
extern const char fm_embedded_manual_start[];
extern const char fm_embedded_manual_end[];

/* What roff would obey, or would set as a typographer's mark that no shell takes. */
static const char *const escapes[128] = {
    ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['"'] = "\\(dq",
    ['`'] = "\\(ga", ['~'] = "\\(ti", ['^'] = "\\(ha",
};

static void print_character(char character, bool starts_line)
{
    const unsigned char code = (unsigned char)character;
    if (starts_line && character == '.')
        printf("\\&");
    if (code < FM_COUNT(escapes) && escapes[code])
        printf("%s", escapes[code]);
    else
        putchar(character);
}

static void print_literal(const char *text)
{
    for (const char *at = text; *at; at++)
        print_character(*at, at == text || at[-1] == '\n');
}

/* An empty line parts paragraphs, and what stands between backticks is bold. */
static void print_prose(const char *text)
{
    bool is_bold = false;
    for (const char *at = text; *at; at++) {
        if (*at == '`') {
            is_bold = !is_bold;
            printf(is_bold ? "\\fB" : "\\fR");
        } else if (*at == '\n' && at[1] == '\n') {
            printf("\n.PP");
        } else {
            print_character(*at, at == text || at[-1] == '\n');
        }
    }
}

/* NULL prints nothing. */
static void print_between(const char *before, const char *text, const char *after)
{
    if (!text)
        return;

    printf("%s", before);
    print_literal(text);
    printf("%s", after);
}

static void print_flag(const fm_flag *flag)
{
    printf(".TP\n");
    print_between("\\fB", flag->letter, "\\fR, ");
    print_between("\\fB", flag->name, "\\fR");
    print_between(" \\fI", flag->value, "\\fR");
    printf("\n");
    print_prose(flag->help);
    print_between(" (default: ", flag->fallback, ")");
    printf("\n");
}

static void print_command(const fm_command *command)
{
    FM_OWNED(fm_buffer) usage = {0};
    fm_command_describe(&usage, command);
    print_between(".SS fedmeme ", fm_buffer_text(&usage), "\n");
    print_prose(command->details);
    printf("\n");

    for (const fm_flag *const *flag = command->flags; *flag; flag++)
        if (*flag != &fm_flag_help)
            print_flag(*flag);
    print_between(".PP\nExamples:\n.EX\n", command->examples, ".EE\n");
}

static void print_commands(void)
{
    const fm_command *command;
    printf(".SH COMMANDS\n.PD 0\n");
    for (size_t i = 0; (command = fm_command_at(i)) != NULL; i++) {
        print_between(".TP 16\n\\fB", command->name, "\\fR\n");
        print_prose(command->summary);
        printf("\n");
    }
    printf(".PD\n");

    for (size_t i = 0; (command = fm_command_at(i)) != NULL; i++)
        print_command(command);
}

static void refer(fm_buffer *out, const char *noun)
{
    fm_buffer_print(out, "`%s`", noun);
}

static void print_paragraph(const char *text)
{
    printf(".PP\n");
    print_prose(text);
    printf("\n");
}

static void print_heading(const char *noun)
{
    print_between(".SS Kinds of ", noun, "\n");
}

static void start_table(void)
{
    printf(".RS 4\n");
}

static void end_table(void)
{
    printf(".RE\n");
}

static void print_key(const char *path, const fm_option *option, const char *allowed)
{
    print_between(".TP 4\n\\fB", path, "\\fR");
    print_between(" (default: ", option->fallback, ")");
    printf("%s\n", option->required ? " (required)" : "");
    print_prose(option->help);
    printf("\n.br\nValue: ");
    print_prose(allowed);
    printf("\n");
}

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    (void)arguments;
    static const fm_reference_style roff = {refer,       print_paragraph, print_heading,
                                            start_table, print_key,       end_table};

    printf(".TH FEDMEME 1 \"\" \"fedmeme " FM_VERSION "\" \"User Commands\"\n%s",
           fm_embedded_manual_start);
    print_commands();
    printf(".SH EXPERIMENT KEYS\n");
    FM_TRY(fm_reference_print(&roff, error));
    printf("%s", fm_embedded_manual_end);
    return FM_OK;
}

const fm_command fm_command_manual = {
    .name = "manual",
    .summary = "print the man page",
    .details = "Prints the source of the man page, with every command, flag and key of this build.",
    .examples = "  fedmeme manual | man -l -\n",
    .flags = (const fm_flag *const[]){&fm_flag_plugin, &fm_flag_help, NULL},
    .run = run,
};
