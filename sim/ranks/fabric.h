/*
 * What the simulator needs of MPI, as a table that the module fedmeme-mpi.so fills in (mpi.c).
 *
 * Nothing here waits, and one thread at a time uses it. What one rank sends another arrives in
 * order. Nothing here fails, either: an error inside MPI ends the job, in MPI's own words.
 */
#ifndef FM_SIM_RANKS_FABRIC_H
#define FM_SIM_RANKS_FABRIC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Something under way. Its bytes are borrowed until it is done. */
typedef struct fm_pending {
    uint64_t handle;
} fm_pending;

/* Where a rank runs. The counts of ranks include itself. */
typedef struct fm_locality {
    size_t neighbours; /* the ranks on its machine */
    size_t rivals;     /* those of them that may use any of its processors */
    size_t processors; /* that all the neighbours together may use */
} fm_locality;

typedef struct fm_fabric {
    size_t rank; /* from 0 */
    size_t size;
    fm_locality locality;
    size_t largest_transfer; /* in bytes */

    /* A send is done only once its receive has begun, which must be for the same size. */
    fm_pending (*send)(void *context, size_t to, const void *data, size_t size);
    fm_pending (*receive)(void *context, size_t from, void *data, size_t size);

    /* Done once all ranks have begun it. */
    fm_pending (*barrier)(void *context);

    /* Moves things along. Not to be asked again once it has said yes. */
    bool (*is_done)(void *context, fm_pending transfer);

    /* Whether something waits to be received, and from whom. */
    bool (*probe)(void *context, size_t *from);
    void *context;
} fm_fabric;

typedef struct fm_fabric_module {
    /* Its size is 0 if this MPI does not let the program have threads. */
    fm_fabric (*join)(void);

    /* With nothing under way. A rank that exits without this makes the launcher end the job. */
    void (*leave)(void);
} fm_fabric_module;

/* What the module exports. The number rises with any change to this file's types. */
#define FM_FABRIC_MODULE "fm_fabric_module_1"
extern __attribute__((visibility("default"))) const fm_fabric_module fm_fabric_module_1;

#endif
