#include "base/build.h"
#include "cli/command.h"
#include "cli/fetching.h"
#include "cli/log.h"
#include "cli/ranks.h"
#include "cli/signals.h"

#include <fedmeme/algorithm.h>

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const fm_command *const commands[] = {
    &fm_command_init,          &fm_command_check,        &fm_command_sim,
    &fm_command_sweep,         &fm_command_aggregator,   &fm_command_node,
    &fm_command_shard,         &fm_command_peer,         &fm_command_status,
    &fm_command_runs_list,     &fm_command_runs_show,    &fm_command_runs_compare,
    &fm_command_runs_report,   &fm_command_runs_serve,   &fm_command_runs_sql,
    &fm_command_runs_annotate, &fm_command_runs_rm,      &fm_command_export,
    &fm_command_predict,       &fm_command_eval,         &fm_command_importance,
    &fm_command_data_fetch,    &fm_command_data_inspect, &fm_command_data_split,
    &fm_command_certs_init,    &fm_command_certs_issue,  &fm_command_certs_revoke,
    &fm_command_certs_list,    &fm_command_checkgrad,    &fm_command_keys,
    &fm_command_manual,        &fm_command_complete,
};

const fm_command *fm_command_at(size_t index)
{
    return index < FM_COUNT(commands) ? commands[index] : NULL;
}

/* Of the commands whose names start with `prefix`. */
static void print_overview(FILE *stream, const char *prefix)
{
    fprintf(stream,
            "Usage: fedmeme COMMAND [ARGUMENT] [FLAG]...\n\n"
            "Federated learning in which each node trains a private model and a shared one.\n\n"
            "Commands:\n");
    for (size_t i = 0; i < FM_COUNT(commands); i++)
        if (strncmp(commands[i]->name, prefix, strlen(prefix)) == 0)
            fprintf(stream, "  %-15s%s\n", commands[i]->name, commands[i]->summary);

    fprintf(stream, "\nEach command has --help. `fedmeme --version` names this build.\n"
                    "Exit status: 0 done, 1 the run failed, 2 bad usage or input, 130 or 143 "
                    "stopped by a signal.\n\n"
                    "Examples:\n"
                    "  fedmeme sim experiments/demo.json\n"
                    "  fedmeme runs show 1\n"
                    "  fedmeme export 1 --best -o global.safetensors\n");
}

static bool is_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

/* Whether `word` only starts the names of commands, as "runs" does. */
static bool is_group(const char *word)
{
    const fm_phrase prefix = fm_phrase_of("%s ", word);
    for (size_t i = 0; i < FM_COUNT(commands); i++)
        if (strncmp(commands[i]->name, prefix.text, strlen(prefix.text)) == 0)
            return true;
    return false;
}

static fm_status find_command(const fm_command **found, const char *name, fm_error *error)
{
    fm_guess guess = {.given = name};
    for (size_t i = 0; i < FM_COUNT(commands); i++) {
        *found = commands[i];
        if (strcmp(commands[i]->name, name) == 0)
            return FM_OK;
        fm_guess_offer(&guess, commands[i]->name);
    }
    return FM_REFUSE_UNKNOWN(error, &guess, "command");
}

static fm_status run(const fm_command *command, const fm_arguments *arguments, fm_error *error)
{
    for (size_t i = 0; i < arguments->plugin.count; i++)
        FM_TRY(fm_plugin_load(((const char *const *)arguments->plugin.items)[i], error));
    return command->run(arguments, error);
}

static fm_status dispatch(char *const *words, size_t count, fm_error *error)
{
    if (count == 1 && strcmp(words[0], "--version") == 0) {
        printf("fedmeme %s\n", fm_build);
        return FM_OK;
    }

    /* `fedmeme help sim` is `fedmeme sim --help`. */
    const bool help_first = count > 0 && is_help(words[0]);
    words += help_first;
    count -= help_first;

    const bool grouped = count > 0 && is_group(words[0]);
    const size_t name_words = grouped ? 2 : 1;
    if (count < name_words || is_help(words[name_words - 1])) {
        const bool asked = help_first || count >= name_words;
        print_overview(asked ? stdout : stderr, grouped ? words[0] : "");
        return asked ? FM_OK : FM_REFUSE(error, "name a command");
    }

    const fm_command *command;
    FM_OWNED(fm_arguments) arguments = {.help = help_first};
    FM_TRY(find_command(
        &command, grouped ? fm_phrase_of("%s %s", words[0], words[1]).text : words[0], error));
    FM_TRY(fm_ranks_join(command, error));
    FM_TRY(fm_arguments_parse(&arguments, command, words + name_words, count - name_words, error));
    if (!arguments.help)
        return run(command, &arguments, error);

    fm_command_print_help(command);
    return FM_OK;
}

/* Yields the exit status. */
static int tell_end(fm_status status, const fm_error *error)
{
    if (status == FM_OK)
        return 0;

    fm_log_last_words(status, error->message);
    return status == FM_STOPPED ? 128 + fm_signals_caught() : status == FM_INVALID ? 2 : 1;
}

static json_malloc_t plain_malloc;

/*
 * Jansson's NULL also means "absent", and its parser overruns a token that it could not grow. So
 * the program ends here, which is as safe as any crash.
 */
static void *malloc_or_exit(size_t size)
{
    void *memory = plain_malloc(size);
    if (memory)
        return memory;

    fputs("fedmeme: out of memory\n", stderr);
    _exit(1);
}

int main(int argc, char **argv)
{
    /* A file that may grow no more is then a failed write with a message, like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    fm_fetching_show();

    json_free_t plain_free;
    json_get_alloc_funcs(&plain_malloc, &plain_free);
    json_set_alloc_funcs(malloc_or_exit, plain_free);

    fm_error error;
    fm_status status = dispatch(argv + 1, argc > 0 ? (size_t)argc - 1 : 0, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == FM_OK && errno != EPIPE)
        status = FM_FAIL(&error, "cannot write the output: %s", strerror(errno));

    const int code = tell_end(fm_ranks_pass_on(status, &error), &error);
    status = fm_ranks_leave(&error);
    return code != 0 ? code : tell_end(status, &error);
}
