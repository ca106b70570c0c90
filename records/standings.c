#include "records/standings.h"

#include <math.h>
#include <stdlib.h>

typedef struct mark {
    size_t round;
    size_t samples;
    double score; /* NaN if it is undefined */
} mark;

typedef struct standing {
    size_t node;
    mark last;
    mark best;
} standing;

/* The columns of run_scores. */
enum {
    NODE,
    ROUND,
    ACCURACY,
    RMSE,
    SAMPLES
};

static size_t count_of(const fm_standings *standings)
{
    return standings->nodes.size / sizeof(standing);
}

static int by_node(const void *a, const void *b)
{
    return fm_compare(((const standing *)a)->node, ((const standing *)b)->node);
}

/* The earlier one wins a tie. */
static bool beats(mark a, mark b, bool regression)
{
    if (isnan(b.score))
        return true;
    if (a.score == b.score)
        return a.round < b.round;
    return regression ? a.score < b.score : a.score > b.score;
}

static void absorb(standing *into, const standing *other, bool regression)
{
    if (other->last.round > into->last.round)
        into->last = other->last;
    if (beats(other->best, into->best, regression))
        into->best = other->best;
}

/* Leaves one standing for each node, in order. */
static void fold(fm_standings *standings)
{
    standing *all = standings->nodes.data;
    const size_t count = count_of(standings);
    if (count > 0)
        qsort(all, count, sizeof *all, by_node);

    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept > 0 && all[kept - 1].node == all[i].node)
            absorb(&all[kept - 1], &all[i], standings->regression);
        else
            all[kept++] = all[i];
    }
    standings->nodes.size = kept * sizeof *all;
    standings->folded = kept;
}

/* Memory follows the nodes that have a score, and neither their numbers nor the rounds. */
static fm_status take_score(void *context, sqlite3_stmt *row, fm_error *error)
{
    fm_standings *standings = context;
    mark m = {(size_t)sqlite3_column_int64(row, ROUND), (size_t)sqlite3_column_int64(row, SAMPLES),
              NAN};
    if (sqlite3_column_type(row, ACCURACY) != SQLITE_NULL) {
        m.score = sqlite3_column_double(row, ACCURACY);
    } else if (sqlite3_column_type(row, RMSE) != SQLITE_NULL) {
        m.score = sqlite3_column_double(row, RMSE);
        standings->regression = true;
    }

    const standing fresh = {(size_t)sqlite3_column_int64(row, NODE), m, m};
    standing *known = standings->folded > 0 ? bsearch(&fresh, standings->nodes.data,
                                                      standings->folded, sizeof fresh, by_node)
                                            : NULL;
    if (known) {
        absorb(known, &fresh, standings->regression);
        return FM_OK;
    }

    fm_buffer_append(&standings->nodes, &fresh, sizeof fresh);
    if (count_of(standings) > 2 * standings->folded)
        fold(standings);
    return fm_buffer_check(&standings->nodes, error);
}

fm_status fm_standings_read(fm_standings *standings, fm_db *db, size_t run, fm_error *error)
{
    /* So that node 0 is first, even in a run without a global model. */
    const standing global = {0, {.score = NAN}, {.score = NAN}};
    fm_buffer_append(&standings->nodes, &global, sizeof global);
    FM_TRY(fm_buffer_check(&standings->nodes, error));

    FM_TRY(fm_sql_each(db, FM_SQL("run_scores", FM_INTEGER(run)), take_score, standings, error));
    fold(standings);
    return FM_OK;
}

void fm_standings_cleanup(fm_standings *standings)
{
    fm_buffer_cleanup(&standings->nodes);
}

/* What the nodes' last scores, or their best ones, come to. NaN if there are none. */
typedef struct spread {
    size_t count;
    double pooled;
    double lowest;
    double highest;
    double worst_tenth;
} spread;

static double mean_of_worst_tenth(double *scores, size_t count, bool regression)
{
    qsort(scores, count, sizeof *scores, fm_compare_doubles);

    const size_t tenth = fm_divide_up(count, 10);
    double sum = 0;
    for (size_t i = 0; i < tenth; i++)
        sum += scores[regression ? count - 1 - i : i];
    return sum / (double)tenth;
}

static fm_status measure(spread *out, const fm_standings *standings, bool best, fm_error *error)
{
    FM_OWNED_MEMORY double *scores = NULL;
    FM_TRY(FM_NEW(scores, count_of(standings), error));
    *out = (spread){0, NAN, NAN, NAN, NAN};

    const standing *nodes = standings->nodes.data;
    double sum = 0; /* of right answers, or of squared errors */
    double rows = 0;
    for (size_t i = 1; i < count_of(standings); i++) {
        const mark m = best ? nodes[i].best : nodes[i].last;
        if (isnan(m.score))
            continue;

        const double samples = (double)m.samples;
        sum += standings->regression ? m.score * m.score * samples : round(m.score * samples);
        rows += samples;
        out->lowest = fmin(out->lowest, m.score);
        out->highest = fmax(out->highest, m.score);
        scores[out->count++] = m.score;
    }

    if (out->count > 0) {
        out->pooled = standings->regression ? sqrt(sum / rows) : sum / rows;
        out->worst_tenth = mean_of_worst_tenth(scores, out->count, standings->regression);
    }
    return FM_OK;
}

static json_t *round_of(mark m)
{
    return !isnan(m.score) ? json_integer((json_int_t)m.round) : json_null();
}

fm_status fm_standings_summarize(json_t *run, const fm_standings *standings, fm_error *error)
{
    spread last;
    spread best;
    FM_TRY(measure(&last, standings, false, error));
    FM_TRY(measure(&best, standings, true, error));
    const standing *global = standings->nodes.data;

    FM_OWNED(json_t) *lasts =
        json_pack("{so so so}", "global", fm_json_number(global->last.score), "local",
                  fm_json_number(last.pooled), "worst_tenth", fm_json_number(last.worst_tenth));
    FM_OWNED(json_t) *bests =
        json_pack("{so so so so so sI}", "global_round", round_of(global->best), "global",
                  fm_json_number(global->best.score), "local", fm_json_number(best.pooled),
                  "local_lowest", fm_json_number(best.lowest), "local_highest",
                  fm_json_number(best.highest), "nodes", (json_int_t)best.count);

    if (json_object_set(run, "last", lasts) != 0 || json_object_set(run, "best", bests) != 0)
        return FM_FAIL(error, "out of memory");
    return FM_OK;
}

static json_t *describe(const standing *s, bool regression)
{
    const double last = s->last.score;
    const double best = s->best.score;
    return json_pack("{sI sI so so so so so}", "node", (json_int_t)s->node, "holdout_rows",
                     (json_int_t)s->last.samples, "accuracy",
                     fm_json_number(regression ? NAN : last), "best_accuracy",
                     fm_json_number(regression ? NAN : best), "rmse",
                     fm_json_number(regression ? last : NAN), "best_rmse",
                     fm_json_number(regression ? best : NAN), "best_round", round_of(s->best));
}

fm_status fm_standings_list(json_t **out, const fm_standings *standings, fm_error *error)
{
    FM_OWNED(json_t) *list = json_array();
    if (!list)
        return FM_FAIL(error, "out of memory");

    const standing *nodes = standings->nodes.data;
    for (size_t i = 1; i < count_of(standings); i++)
        if (!isnan(nodes[i].best.score) &&
            json_array_append_new(list, describe(&nodes[i], standings->regression)) != 0)
            return FM_FAIL(error, "out of memory");

    *out = FM_MOVE(list);
    return FM_OK;
}
