/*
 * The shells' scripts in packaging/completion/ know no command, flag or key: at each Tab they ask
 * this command. It opens no file, and loads no plugin that the line names, since that would run it.
 */
#include "cli/command.h"
#include "cli/completion.h"

#include <string.h>

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* `name` is what help calls a flag's value or the operands. */
static void offer_by_name(fm_completion *completion, const char *rest, const char *name)
{
    static const char *const files[] = {"FILE", "PATH", "EXPERIMENT", "MODEL", "DATA"};
    for (size_t i = 0; i < FM_COUNT(files); i++)
        completion->files |= strstr(name, files[i]) != NULL;
    completion->folders |= strcmp(name, "DIR") == 0;

    if (strstr(name, "DATA") || strcmp(name, "NAME|URL") == 0)
        fm_completion_offer_data(completion, rest);
    if (starts_with(name, "KEY="))
        fm_completion_offer_setting(completion, rest);
}

static void offer_value(fm_completion *completion, const char *rest, const fm_flag *flag)
{
    fm_completion_offer_choices(completion, rest, flag->choices);
    offer_by_name(completion, rest, flag->value);
}

static void offer_arguments(fm_completion *completion, const fm_command *command)
{
    const char *word = completion->word;
    const char *previous = completion->earlier[completion->count - 1];

    for (const fm_flag *const *at = command->flags; *at; at++) {
        const fm_flag *flag = *at;
        if (!flag->value)
            continue;

        const fm_phrase joined = fm_phrase_of("%s=", flag->name);
        const bool follows = strcmp(previous, flag->name) == 0 ||
                             (flag->letter && strcmp(previous, flag->letter) == 0);
        if (follows || starts_with(word, joined.text)) {
            offer_value(completion, follows ? word : word + strlen(joined.text), flag);
            return;
        }
    }

    if (command->operand && *word != '-')
        offer_by_name(completion, word, command->operand);
    else
        for (const fm_flag *const *flag = command->flags; *flag; flag++)
            fm_completion_offer(completion, word, (*flag)->name, (*flag)->help);
}

/* Goes on with the command's name, or if the earlier words hold all of that, with its arguments. */
static void offer_command(fm_completion *completion, const fm_command *command)
{
    const char *name = command->name;
    for (size_t at = 0;; at++) {
        const size_t length = strcspn(name, " ");
        const fm_phrase part = fm_phrase_of("%.*s", (int)length, name);
        const bool is_last = name[length] == '\0';

        if (at == completion->count) {
            fm_completion_offer(completion, completion->word, part.text,
                                is_last ? command->summary : NULL);
            return;
        }
        if (strcmp(completion->earlier[at], part.text) != 0)
            return;
        if (is_last) {
            offer_arguments(completion, command);
            return;
        }
        name += length + 1;
    }
}

static fm_status run(const fm_arguments *arguments, fm_error *error)
{
    const char *const *words = arguments->operands.items;
    const size_t last = arguments->operands.count - 1;
    const bool after_help = last > 0 && strcmp(words[0], "help") == 0;

    FM_OWNED(json_t) *offers = json_object();
    fm_completion completion = {words + after_help, last - after_help, words[last],
                                .offers = offers};

    const fm_command *command;
    for (size_t i = 0; (command = fm_command_at(i)) != NULL; i++)
        offer_command(&completion, command);
    if (last == 0 && *completion.word == '-')
        fm_completion_offer_choices(&completion, completion.word,
                                    (const char *const[]){"--help", "--version", NULL});
    if (completion.failed)
        return FM_FAIL(error, "out of memory");

    for (void *at = json_object_iter(offers); at; at = json_object_iter_next(offers, at)) {
        const char *help = json_string_value(json_object_iter_value(at));
        printf("%s%s%s\n", json_object_iter_key(at), *help ? "\t" : "", help);
    }
    if (completion.files || completion.folders)
        puts(completion.files ? ":files" : ":folders");
    return FM_OK;
}

const fm_command fm_command_complete = {
    .name = "complete",
    .operand = "WORD...",
    .summary = "complete a command line, for a shell",
    .details =
        "Takes the words after `fedmeme`, and prints what the last one can become: a line for "
        "each, with its meaning after a tab. One that ends with a dot or an equals sign is to be "
        "continued. A last line of :files or :folders says that such names fit too.\n\n"
        "The completion that is installed for bash, zsh and fish calls this.",
    .examples = "  fedmeme complete -- sim --set algorithm=fed\n"
                "  fedmeme complete -- runs ''\n",
    .flags = (const fm_flag *const[]){&fm_flag_help, NULL},
    .run = run,
};
