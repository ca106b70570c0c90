/* An authority and its bundles, in the sandbox. */
#ifndef FM_TESTS_CERTS_H
#define FM_TESTS_CERTS_H

#include "tests/support/sandbox.h"

/* The folder `ca`, and in it the bundle hub/ of an aggregator at localhost, 127.0.0.1 and ::1. */
void make_authority(const char *ca);

/* Makes the bundle CA/NAME of a node. */
void issue_node(const char *ca, const char *name);

/* Into `folder`, to last one day from `days_ago`. With a `host` it is an aggregator's. */
void issue_dated(const char *ca, const char *name, const char *folder, const char *host,
                 int days_ago);

void revoke_name(const char *ca, const char *name);

/* In place, so that an existing file keeps its permissions. */
void copy_file(const char *from, const char *to);

#endif
