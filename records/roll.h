/* The table `nodes`: who has joined a deployed run. Thread-safe. */
#ifndef FM_RECORDS_ROLL_H
#define FM_RECORDS_ROLL_H

#include "base/bytes.h"
#include "records/db.h"

typedef enum fm_standing {
    FM_IDLE,
    FM_WORKING,
    FM_LOST, /* its lease has run out */
    FM_LEFT,
    FM_REVOKED,  /* its certificate is, so only a new one brings it back */
    FM_FINISHED, /* it has left, knowing that the run is over */
} fm_standing;

enum {
    FM_STANDINGS = FM_FINISHED + 1
};

typedef struct fm_enrolment {
    size_t node;
    char name[65];
    char address[64];
    uint64_t token;
    uint64_t serial; /* of the certificate that it last showed; 0 for none */
    size_t rows;     /* for training */
    size_t last_round;
    fm_standing standing;
    bool is_shard;
    char url[288]; /* of its office; empty if it does not listen */

    double heard;   /* on the caller's clock; NaN until this process hears of it */
    bool ready;     /* this process has heard it ask for work, so the run fits it */
    bool certified; /* it has just joined under TLS */
    bool changed;   /* since it was last written */
} fm_enrolment;

static inline const char *fm_enrolment_role(const fm_enrolment *one)
{
    return one->is_shard ? "shard" : "node";
}

typedef struct fm_roll {
    fm_db *db;
    size_t run;
} fm_roll;

/* Writes those that have changed. If `durably`, they are on the disk when it returns. */
FM_CHECKED fm_status fm_roll_write(fm_roll roll, fm_buffer *enrolments, double now, bool durably,
                                   fm_error *error);

/* In a node's own records, the table has that node alone. `node` is read as 0 if it has none. */
FM_CHECKED fm_status fm_roll_write_self(fm_roll roll, const char *name, fm_enrolment self,
                                        fm_error *error);
FM_CHECKED fm_status fm_roll_read_self(size_t *node, fm_roll roll, fm_error *error);

/* Appends to `enrolments`, in rising order of node. */
FM_CHECKED fm_status fm_roll_read(fm_buffer *enrolments, fm_roll roll, fm_error *error);

#endif
