/* Flags are never abbreviated: an abbreviation that works today would bar tomorrow's flag. */
#include "cli/command.h"

#include "cli/print.h"

#include <string.h>

enum {
    HELP_COLUMN = 30
};

static bool names(const char *name, const char *word, size_t length)
{
    return name && strlen(name) == length && strncmp(name, word, length) == 0;
}

static fm_status find_flag(const fm_flag **found, const fm_command *command, const char *word,
                           fm_error *error)
{
    const size_t length = strcspn(word, "=");
    const fm_phrase given = fm_phrase_of("%.*s", (int)length, word);
    fm_guess guess = {.given = given.text};

    for (const fm_flag *const *flag = command->flags; *flag; flag++) {
        *found = *flag;
        if (names((*flag)->name, word, length) || names((*flag)->letter, word, length))
            return FM_OK;
        fm_guess_offer(&guess, (*flag)->name);
    }
    return FM_REFUSE_UNKNOWN(error, &guess, "flag");
}

static fm_status store(fm_arguments *arguments, const fm_flag *flag, const char *text,
                       fm_error *error)
{
    FM_TRY_IN(flag->parse(flag, (char *)arguments + flag->offset, text, error), error, "%s",
              flag->name);
    return FM_OK;
}

/* Moves `*at` past the flag and its value. */
static fm_status take_flag(fm_arguments *arguments, const fm_command *command, char *const **at,
                           char *const *end, fm_error *error)
{
    const char *word = *(*at)++;
    const fm_flag *flag;
    FM_TRY(find_flag(&flag, command, word, error));
    ((const fm_flag **)arguments->given.items)[arguments->given.count++] = flag;

    const char *equals = strchr(word, '=');
    if (equals || !flag->value)
        return store(arguments, flag, equals ? equals + 1 : NULL, error);
    if (*at == end || strncmp(**at, "--", 2) == 0)
        return FM_REFUSE(error, "%s needs a value: %s %s", flag->name, flag->name, flag->value);
    return store(arguments, flag, *(*at)++, error);
}

static bool takes_list(const fm_command *command)
{
    return command->operand && fm_text_ends_with(command->operand, "...");
}

static fm_status take_operand(fm_arguments *arguments, const fm_command *command, const char *word,
                              fm_error *error)
{
    if (takes_list(command)) {
        const char **items = arguments->operands.items;
        items[arguments->operands.count++] = word;
        arguments->operand = items[0];
        return FM_OK;
    }

    const char **place = arguments->operand ? &arguments->second_operand : &arguments->operand;
    if (!command->operand || *place || (arguments->operand && !strchr(command->operand, ' ')))
        return FM_REFUSE(error, "\"%s\" is one argument too many; see `fedmeme %s --help`", word,
                         command->name);
    *place = word;
    return FM_OK;
}

/* Where the first of two operands is optional, one that stands alone is the second. */
static fm_status check_operands(fm_arguments *arguments, const fm_command *command, fm_error *error)
{
    const char *first = command->operand;
    const char *space = first ? strchr(first, ' ') : NULL;
    if (space && *first == '[' && !arguments->second_operand)
        arguments->second_operand = FM_MOVE(arguments->operand);

    const char *missing = first && *first != '[' && !arguments->operand ? first
                          : space && !arguments->second_operand         ? space + 1
                                                                        : NULL;
    if (!missing)
        return FM_OK;
    return FM_REFUSE(error, "%.*s is missing; see `fedmeme %s --help`", (int)strcspn(missing, " ."),
                     missing, command->name);
}

bool fm_arguments_have(const fm_arguments *arguments, const fm_flag *flag)
{
    for (size_t i = 0; i < arguments->given.count; i++)
        if (((const fm_flag *const *)arguments->given.items)[i] == flag)
            return true;
    return false;
}

static fm_phrase shortest_form(const fm_flag *flag)
{
    return fm_phrase_of("%s %s", flag->letter ? flag->letter : flag->name, flag->value);
}

static fm_status check_required(const fm_arguments *arguments, const fm_command *command,
                                fm_error *error)
{
    for (size_t i = 0; i < command->required; i++) {
        const fm_flag *flag = command->flags[i];
        FM_ASSERT(flag);
        if (!fm_arguments_have(arguments, flag))
            return FM_REFUSE(error, "%s is missing; see `fedmeme %s --help`",
                             shortest_form(flag).text, command->name);
    }
    return FM_OK;
}

/* A list gets room for every word of the command line. */
static fm_status prepare_flag(fm_arguments *arguments, const fm_flag *flag, size_t words,
                              fm_error *error)
{
    if (!flag->repeats)
        return flag->fallback ? store(arguments, flag, flag->fallback, error) : FM_OK;

    const char **items;
    FM_TRY(FM_ARENA_NEW(items, words, &arguments->arena, error));
    *(fm_list *)((char *)arguments + flag->offset) = (fm_list){0, items};
    return FM_OK;
}

fm_status fm_arguments_parse(fm_arguments *arguments, const fm_command *command, char *const *words,
                             size_t count, fm_error *error)
{
    for (const fm_flag *const *flag = command->flags; *flag; flag++)
        FM_TRY(prepare_flag(arguments, *flag, count, error));

    const char **operands;
    FM_TRY(FM_ARENA_NEW(operands, count, &arguments->arena, error));
    arguments->operands = (fm_list){0, operands};

    const fm_flag **given;
    FM_TRY(FM_ARENA_NEW(given, count, &arguments->arena, error));
    arguments->given = (fm_list){0, given};

    bool takes_flags = true;
    for (char *const *at = words; at < words + count && !arguments->help;) {
        if (takes_flags && strcmp(*at, "--") == 0) {
            takes_flags = false;
            at++;
        } else if (takes_flags && (*at)[0] == '-' && (*at)[1]) {
            FM_TRY(take_flag(arguments, command, &at, words + count, error));
        } else {
            FM_TRY(take_operand(arguments, command, *at++, error));
        }
    }

    if (arguments->json && fm_arguments_style(arguments) != FM_STYLE_JSON)
        return FM_REFUSE(error, "--json is --format json; give only one of the two");
    if (arguments->help)
        return FM_OK;

    FM_TRY(check_operands(arguments, command, error));
    return check_required(arguments, command, error);
}

void fm_arguments_cleanup(fm_arguments *arguments)
{
    fm_arena_cleanup(&arguments->arena);
}

static void print_flag(const fm_flag *flag)
{
    const fm_phrase usage =
        fm_phrase_of("%s%s%s %s", flag->letter ? flag->letter : "", flag->letter ? ", " : "",
                     flag->name, flag->value ? flag->value : "");
    printf("  %-*s", HELP_COLUMN - 2, usage.text);

    FM_OWNED(fm_buffer) help = {0};
    fm_buffer_print(&help, "%s", flag->help);
    if (flag->fallback)
        fm_buffer_print(&help, " (default: %s)", flag->fallback);
    fm_print_wrapped(fm_buffer_text(&help), HELP_COLUMN);
}

void fm_command_describe(fm_buffer *line, const fm_command *command)
{
    fm_buffer_print(line, "%s", command->name);
    if (command->operand)
        fm_buffer_print(line, " %s", command->operand);
    for (size_t i = 0; i < command->required; i++)
        fm_buffer_print(line, " %s", shortest_form(command->flags[i]).text);
}

void fm_command_print_help(const fm_command *command)
{
    FM_OWNED(fm_buffer) usage = {0};
    fm_command_describe(&usage, command);
    printf("Usage: fedmeme %s [FLAG]...\n\n", fm_buffer_text(&usage));
    fm_print_wrapped(command->details, 0);

    printf("\nFlags:\n");
    for (const fm_flag *const *flag = command->flags; *flag; flag++)
        print_flag(*flag);
    printf("\nExamples:\n%s", command->examples);
}
