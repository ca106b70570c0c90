/* What a long-running process has to tell its operator. Where it goes is the caller's choice. */
#ifndef FM_BASE_LOG_H
#define FM_BASE_LOG_H

#include "base/error.h"

typedef enum fm_log_level {
    FM_INFO,
    FM_WARNING,
    FM_ERROR,
} fm_log_level;

/* The texts may come from a peer, so whoever shows them must keep them harmless. */
typedef struct fm_log_entry {
    fm_log_level level;
    const char *event; /* one word that programs can match: "joined", "refused" */
    const char *peer;  /* the name or address that it is about; NULL for none */
    const char *message;
} fm_log_entry;

/* `write` may be called on any thread. {0} drops everything. */
typedef struct fm_log {
    void (*write)(void *context, const fm_log_entry *entry);
    void *context;
} fm_log;

FM_PRINTF(5)
void fm_log_write(fm_log log, fm_log_level level, const char *event, const char *peer,
                  const char *format, ...);

#endif
