/* Where the parties of a run are: by the aggregator's registry (node/mail.h), or by a list. */
#ifndef FM_NODE_OFFICE_DIRECTORY_H
#define FM_NODE_OFFICE_DIRECTORY_H

#include "base/options.h"
#include "protocol/name.h"
#include "protocol/url.h"

typedef struct fm_address {
    fm_url_text url;                /* of its office; empty if it does not listen, or not now */
    char name[FM_LONGEST_NAME + 1]; /* in its certificate; may be empty without TLS */
} fm_address;

/* Refuses a name that is none, and a URL that cannot be dialled. Either may be empty. */
FM_CHECKED fm_status fm_address_set(fm_address *address, const char *name, const char *url,
                                    fm_error *error);

/*
 * The same on the word of the aggregator at the URL `source`. A wildcard stands for its host, and a
 * path is taken only from one that is at a path itself.
 */
FM_CHECKED fm_status fm_address_take(fm_address *address, const char *name, const char *url,
                                     const char *source, fm_error *error);

/* Thread-safe. One try, of a few seconds at most. */
typedef struct fm_directory {
    fm_status (*look_up)(const void *context, fm_address *address, size_t party, fm_error *error);
    const void *context;
} fm_directory;

/* Borrows `addresses`: an fm_address for each party, from party 1 on. */
fm_directory fm_directory_of_list(const fm_list *addresses);

#endif
