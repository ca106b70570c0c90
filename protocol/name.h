/*
 * The names of nodes and aggregators, and how a certificate carries one.
 *
 * Of a peer's certificate nng shows only the common name. So that one certificate can be revoked
 * and a later one of the same name be good, that holds the serial number too:
 *
 *     alice:4f2e09c1d37a55b8
 *
 * The colon also keeps it from ever matching a host's name.
 */
#ifndef FM_PROTOCOL_NAME_H
#define FM_PROTOCOL_NAME_H

#include "base/memory.h"
#include "base/text.h"

/*
 * The one host that every certificate names, and that is reserved never to exist (RFC 6761). An
 * office is dialled under it, and then told from the others by its common name. A node's
 * certificate names no other host, and so never passes for an aggregator's.
 */
#define FM_OFFICE_HOST "office.fedmeme.invalid"

enum {
    FM_LONGEST_NAME = 40
};

/* 1 to 40 of [A-Za-z0-9._-], not starting with '.' or '-': safe as a file's name, and in a log. */
FM_CHECKED fm_status fm_name_check(const char *name, fm_error *error);

typedef struct fm_identity {
    char name[FM_LONGEST_NAME + 1];
    uint64_t serial; /* 0 if the common name has none */
} fm_identity;

FM_CHECKED fm_status fm_identity_parse(fm_identity *identity, const char *common_name,
                                       fm_error *error);
fm_phrase fm_identity_text(const fm_identity *identity);

#endif
