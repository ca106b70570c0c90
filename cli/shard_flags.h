/* From the flags to the shards that a daemon runs inside its own process. */
#ifndef FM_CLI_SHARD_FLAGS_H
#define FM_CLI_SHARD_FLAGS_H

#include "cli/command.h"
#include "node/inner_shards.h"

/* Starts as {0}, and must not be moved. */
typedef struct fm_shard_flags {
    fm_node_daemon_options
        options; /* for fm_inner_shards_create, once it has a `url` and a `state` */
    fm_url_text listen;
    fm_url_text advertise;
} fm_shard_flags;

/* Refuses flags that would not work. `own` is where the daemon itself listens, or NULL. */
FM_CHECKED fm_status fm_shard_flags_read(fm_shard_flags *flags, const fm_arguments *arguments,
                                         const char *own, fm_log log, fm_error *error);

#endif
