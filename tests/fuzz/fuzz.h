/*
 * Fuzz targets: ways into the parsers, which take any bytes. libFuzzer drives them (fuzzer.c), and
 * so does the ordinary suite (mutations_test.c).
 *
 * Any input may be refused. None may crash, hang or leak, and what is accepted must be fit for use.
 */
#ifndef FM_TESTS_FUZZ_H
#define FM_TESTS_FUZZ_H

#include "base/json.h"
#include "base/options.h"
#include "tests/support/sandbox.h"

/* Its functions run in a sandbox of its own. */
typedef struct fuzz_target {
    const char *name;

    /* Makes what the inputs need, and sows the seeds, all of which must be accepted. */
    void (*open)(void);

    /* Whether the input was accepted. */
    bool (*take)(fm_bytes input);
    void (*close)(void); /* may be NULL */
} fuzz_target;

extern const fuzz_target fuzz_addresses, fuzz_answers, fuzz_checkpoints, fuzz_csv,
    fuzz_descriptions, fuzz_experiments, fuzz_forests, fuzz_idx, fuzz_libsvm, fuzz_lists,
    fuzz_network_payloads, fuzz_networks, fuzz_numpy, fuzz_pages, fuzz_pictures, fuzz_requests,
    fuzz_slips, fuzz_tree_payloads;

/* Ends with NULL. */
extern const fuzz_target *const fuzz_targets[];

/* Enters a sandbox, and yields the seeds, of fm_bytes. They last until the target is closed. */
fm_list fuzz_open(const fuzz_target *target);
void fuzz_close(const fuzz_target *target);

/* An input is a run of parts, with this between them. Unlike a length, it outlasts insertions. */
#define AND "\n~~~\n"

/* Takes the next part off `rest`. Past the last, parts are empty. */
fm_bytes fuzz_part(fm_bytes *rest);

/* The same as a text, which lasts until the next use of `room`. */
const char *fuzz_text(fm_buffer *room, fm_bytes *rest);

/* The same, parsed; NULL if it is not JSON. */
json_t *fuzz_json(fm_bytes *rest);

/* Writes the same to a file; or for an empty part, removes that. Whether there is a file. */
bool fuzz_file(const char *path, fm_bytes *rest);

/* Applies the next part to `object`, as the settings of rig.h. */
bool fuzz_edit(json_t *object, fm_bytes *rest);

/* Aligned, and with no slack after it for an overrun to hide in. For fm_free. */
void *fuzz_copy(fm_bytes bytes);

/* Whether a call that was given check_error succeeded. If not, it must have said why. */
bool went_well(fm_status status);
extern fm_error fuzz_complaint; /* the latest of those reasons */

/* Each adds to the seed in the making. A file's path that is not there is among the fixtures. */
void seed_bytes(fm_bytes bytes);
void seed_text(const char *text);
void seed_json(const json_t *value);
void seed_file(const char *path);

/* Ends that seed, or makes a whole one. */
void sow(void);
void sow_text(const char *text);

#endif
