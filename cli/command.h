/* Commands and their flags, each declared once for parsing and for help. */
#ifndef FM_CLI_COMMAND_H
#define FM_CLI_COMMAND_H

#include "base/options.h"
#include "base/shape.h"
#include "cli/sheet.h"

#include <stdio.h>

/* The value of --target. */
typedef struct fm_aim {
    bool given;
    bool local;
    bool percent;
    double score;
} fm_aim;

/* All flags of all commands, so that a flag means the same wherever it is taken. */
typedef struct fm_arguments {
    const char *operand;
    const char *second_operand;
    fm_list set; /* of const char *, as is the next */
    fm_list plugin;
    size_t resume;
    size_t threads;
    size_t memory;
    double checkpoint_every;
    const char *db;
    const char *node;
    const char *output;
    fm_shape input;
    size_t classes;
    size_t batch;
    size_t seed;

    fm_list listen; /* of const char * */
    const char *connect;
    const char *peers;
    const char *office;
    const char *advertise;
    size_t shards;
    const char *shard_listen;
    const char *certs;
    const char *http;
    double max_wait;
    double lease;
    size_t min_nodes;
    size_t max_connections;
    size_t max_uploads;
    size_t max_rate;
    const char *data;
    const char *state;
    size_t id;
    const char *name;
    const char *local_model;

    const char *ca;
    fm_list host; /* of const char * */
    size_t days;

    const char *give;
    fm_list keep; /* of const char * */
    const char *sha256;

    fm_list operands; /* of const char *, as are the next four */
    fm_list status;
    fm_list algorithm;
    fm_list tag;
    fm_list patterns;
    fm_list where;

    fm_list vary; /* of const char *, as are the next two */
    fm_list add_tag;
    fm_list remove_tag;
    const char *note;
    const char *seeds;
    fm_aim target;
    fm_style format;
    bool dry_run;
    bool mean;
    bool by_node;
    bool all;

    const char *label;
    const char *task;
    const char *site;
    fm_list ignore; /* of const char * */
    bool force;

    bool help;
    bool json;
    bool best;
    bool meme;
    bool insecure;
    bool log_json;
    bool stay;
    bool continues;

    fm_list given; /* of const fm_flag * */
    fm_arena arena;
} fm_arguments;

typedef struct fm_flag {
    const char *name;
    const char *letter; /* a short name, if it has one */
    const char *value;  /* what help calls it; NULL for a flag that takes none */
    const char *fallback;
    const char *help;
    const char *const *choices; /* if its value is one of a few words; ends with NULL */
    size_t offset;
    size_t min;
    size_t max;
    bool repeats; /* its target is an fm_list of texts */
    fm_status (*parse)(const struct fm_flag *flag, void *target, const char *text, fm_error *error);
} fm_flag;

extern const fm_flag fm_flag_help;
extern const fm_flag fm_flag_set;
extern const fm_flag fm_flag_plugin;
extern const fm_flag fm_flag_resume;
extern const fm_flag fm_flag_threads;
extern const fm_flag fm_flag_memory;
extern const fm_flag fm_flag_checkpoint_every;
extern const fm_flag fm_flag_db;
extern const fm_flag fm_flag_json;
extern const fm_flag fm_flag_format;
extern const fm_flag fm_flag_target;
extern const fm_flag fm_flag_tag;
extern const fm_flag fm_flag_note;
extern const fm_flag fm_flag_dry_run;
extern const fm_flag fm_flag_node;
extern const fm_flag fm_flag_best;
extern const fm_flag fm_flag_meme;
extern const fm_flag fm_flag_output;
extern const fm_flag fm_flag_input;
extern const fm_flag fm_flag_classes;
extern const fm_flag fm_flag_batch;
extern const fm_flag fm_flag_seed;
extern const fm_flag fm_flag_output_folder;
extern const fm_flag fm_flag_give;
extern const fm_flag fm_flag_listen;
extern const fm_flag fm_flag_connect;
extern const fm_flag fm_flag_office;
extern const fm_flag fm_flag_advertise;
extern const fm_flag fm_flag_shards;
extern const fm_flag fm_flag_shard_listen;
extern const fm_flag fm_flag_certs;
extern const fm_flag fm_flag_insecure;
extern const fm_flag fm_flag_http;
extern const fm_flag fm_flag_log;
extern const fm_flag fm_flag_max_wait;
extern const fm_flag fm_flag_lease;
extern const fm_flag fm_flag_min_nodes;
extern const fm_flag fm_flag_max_connections;
extern const fm_flag fm_flag_max_uploads;
extern const fm_flag fm_flag_max_rate;
extern const fm_flag fm_flag_data;
extern const fm_flag fm_flag_state;
extern const fm_flag fm_flag_model_state;
extern const fm_flag fm_flag_id;
extern const fm_flag fm_flag_name;
extern const fm_flag fm_flag_local_model;
extern const fm_flag fm_flag_max_memory;
extern const fm_flag fm_flag_node_threads;
extern const fm_flag fm_flag_stay;
extern const fm_flag fm_flag_continue;
extern const fm_flag fm_flag_ca;
extern const fm_flag fm_flag_host;
extern const fm_flag fm_flag_days;

/* A command whose `operand` ends in "..." takes any number, and finds them in `operands`. */
typedef struct fm_command {
    const char *name;    /* one word or two */
    const char *operand; /* what help calls it, or two; in brackets if optional; NULL for none */
    const char *summary;
    const char *details;
    const char *examples;
    const fm_flag *const *flags; /* ends with NULL */
    size_t required;             /* so many of those, from the first, must be given */
    fm_status (*run)(const fm_arguments *arguments, fm_error *error);
} fm_command;

extern const fm_command fm_command_init;
extern const fm_command fm_command_check;
extern const fm_command fm_command_data_inspect;
extern const fm_command fm_command_sim;
extern const fm_command fm_command_sweep;
extern const fm_command fm_command_aggregator;
extern const fm_command fm_command_node;
extern const fm_command fm_command_peer;
extern const fm_command fm_command_shard;
extern const fm_command fm_command_status;
extern const fm_command fm_command_runs_list;
extern const fm_command fm_command_runs_compare;
extern const fm_command fm_command_runs_sql;
extern const fm_command fm_command_runs_annotate;
extern const fm_command fm_command_runs_rm;
extern const fm_command fm_command_runs_show;
extern const fm_command fm_command_runs_report;
extern const fm_command fm_command_runs_serve;
extern const fm_command fm_command_export;
extern const fm_command fm_command_predict;
extern const fm_command fm_command_eval;
extern const fm_command fm_command_importance;
extern const fm_command fm_command_data_split;
extern const fm_command fm_command_data_fetch;
extern const fm_command fm_command_checkgrad;
extern const fm_command fm_command_keys;
extern const fm_command fm_command_certs_init;
extern const fm_command fm_command_certs_issue;
extern const fm_command fm_command_certs_revoke;
extern const fm_command fm_command_certs_list;
extern const fm_command fm_command_manual;
extern const fm_command fm_command_complete;

/* In the order of the overview; NULL past the last. */
const fm_command *fm_command_at(size_t index);

/* `arguments` starts as {0}, and points into `words`, which are those after the command's name. */
FM_CHECKED fm_status fm_arguments_parse(fm_arguments *arguments, const fm_command *command,
                                        char *const *words, size_t count, fm_error *error);
void fm_arguments_cleanup(fm_arguments *arguments);

/* Whether it is on the command line, and not just there by default. */
bool fm_arguments_have(const fm_arguments *arguments, const fm_flag *flag);

/* The operand as the number of a run. */
FM_CHECKED fm_status fm_arguments_run(size_t *run, const fm_arguments *arguments, fm_error *error);

/* By --format, or else by --json. */
fm_style fm_arguments_style(const fm_arguments *arguments);

/* Appends all that must follow `fedmeme`: "export [RUN] -o FILE". */
void fm_command_describe(fm_buffer *line, const fm_command *command);

void fm_command_print_help(const fm_command *command);

#endif
