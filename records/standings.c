#include "records/standings.h"

#include <math.h>
#include <stdlib.h>

typedef struct mark {
    size_t round;
    fm_score score;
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
    LOSS,
    ACCURACY,
    SAMPLES,
    AUC,
    NDCG,
    WEIGHT,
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
static bool beats(mark a, mark b, fm_criterion criterion)
{
    const double ours = fm_score_merit(a.score, criterion);
    const double theirs = fm_score_merit(b.score, criterion);
    return isnan(theirs) || ours > theirs || (ours == theirs && a.round < b.round);
}

static void absorb(standing *into, const standing *other, fm_criterion criterion)
{
    if (other->last.round > into->last.round)
        into->last = other->last;
    if (beats(other->best, into->best, criterion))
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
            absorb(&all[kept - 1], &all[i], standings->criterion);
        else
            all[kept++] = all[i];
    }
    standings->nodes.size = kept * sizeof *all;
    standings->folded = kept;
}

static double real_in(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) != SQLITE_NULL ? sqlite3_column_double(row, column)
                                                           : NAN;
}

/* Memory follows the nodes that have a score, and neither their numbers nor the rounds. */
static fm_status take_score(void *context, sqlite3_stmt *row, fm_error *error)
{
    fm_standings *standings = context;
    const mark m = {
        (size_t)sqlite3_column_int64(row, ROUND),
        {
            .loss = real_in(row, LOSS),
            .accuracy = real_in(row, ACCURACY),
            .samples = (size_t)sqlite3_column_int64(row, SAMPLES),
            .auc = real_in(row, AUC),
            .ndcg = real_in(row, NDCG),
            .weight = sqlite3_column_double(row, WEIGHT),
        },
    };

    const standing fresh = {(size_t)sqlite3_column_int64(row, NODE), m, m};
    standing *known = standings->folded > 0 ? bsearch(&fresh, standings->nodes.data,
                                                      standings->folded, sizeof fresh, by_node)
                                            : NULL;
    if (known) {
        absorb(known, &fresh, standings->criterion);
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
    const mark none = {0, fm_score_none(FM_GLOBAL, FM_TEST)};
    const standing global = {0, none, none};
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
    size_t diverged; /* not among those */
    fm_score pooled;
    double lowest;
    double highest;
    double worst_tenth;
} spread;

static double mean_of_worst_tenth(double *scores, size_t count, bool falls)
{
    qsort(scores, count, sizeof *scores, fm_compare_doubles);

    const size_t tenth = fm_divide_up(count, 10);
    double sum = 0;
    for (size_t i = 0; i < tenth; i++)
        sum += scores[falls ? count - 1 - i : i];
    return sum / (double)tenth;
}

static bool has_diverged(fm_score score)
{
    return score.samples > 0 && isnan(score.loss) && isnan(score.accuracy) && isnan(score.ndcg);
}

static fm_status measure(spread *out, const fm_standings *standings, bool best, fm_error *error)
{
    FM_OWNED_MEMORY double *scores = NULL;
    FM_TRY(FM_NEW(scores, count_of(standings), error));
    *out = (spread){.lowest = NAN, .highest = NAN, .worst_tenth = NAN};

    const standing *nodes = standings->nodes.data;
    fm_score_sum sum = {0};
    for (size_t i = 1; i < count_of(standings); i++) {
        const fm_score score = best ? nodes[i].best.score : nodes[i].last.score;
        const double value = fm_score_value(score, standings->criterion);
        fm_score_sum_add(&sum, score);
        out->diverged += has_diverged(score);
        if (isnan(value))
            continue;

        out->lowest = fmin(out->lowest, value);
        out->highest = fmax(out->highest, value);
        scores[out->count++] = value;
    }

    out->pooled = fm_score_sum_mean(&sum, FM_LOCAL, FM_HOLDOUT);
    if (out->count > 0)
        out->worst_tenth =
            mean_of_worst_tenth(scores, out->count, fm_criterion_falls(standings->criterion));
    return FM_OK;
}

static json_t *value_of(fm_score score, fm_criterion criterion)
{
    return fm_json_number(fm_score_value(score, criterion));
}

static json_t *round_of(mark m, fm_criterion criterion)
{
    return isnan(fm_score_value(m.score, criterion)) ? json_null()
                                                     : json_integer((json_int_t)m.round);
}

/* Each measure under its name after `prefix`; with `only`, all others as null. */
static bool set_measures(json_t *object, const char *prefix, fm_score score, fm_criterion only)
{
    bool whole = true;
    for (fm_criterion c = FM_BY_ACCURACY; c <= FM_BY_LOSS; c++) {
        const fm_phrase key = fm_phrase_of("%s%s", prefix, fm_criterion_name(c));
        whole &= json_object_set_new(object, key.text,
                                     !only || c == only ? value_of(score, c) : json_null()) == 0;
    }
    return whole;
}

fm_status fm_standings_summarize(json_t *run, const fm_standings *standings, fm_error *error)
{
    spread last;
    spread best;
    FM_TRY(measure(&last, standings, false, error));
    FM_TRY(measure(&best, standings, true, error));
    const standing *global = standings->nodes.data;
    const fm_criterion by = standings->criterion;

    FM_OWNED(json_t) *lasts =
        json_pack("{so so so sI sI}", "global", value_of(global->last.score, by), "local",
                  value_of(last.pooled, by), "worst_tenth", fm_json_number(last.worst_tenth),
                  "nodes", (json_int_t)last.count, "diverged_nodes", (json_int_t)last.diverged);
    FM_OWNED(json_t) *bests =
        json_pack("{so so so so so sI}", "global_round", round_of(global->best, by), "global",
                  value_of(global->best.score, by), "local", value_of(best.pooled, by),
                  "local_lowest", fm_json_number(best.lowest), "local_highest",
                  fm_json_number(best.highest), "nodes", (json_int_t)best.count);

    if (!set_measures(lasts, "global_", global->last.score, 0) ||
        !set_measures(lasts, "local_", last.pooled, 0) ||
        json_object_set(run, "last", lasts) != 0 || json_object_set(run, "best", bests) != 0)
        return FM_FAIL(error, "out of memory");
    return FM_OK;
}

static json_t *describe(const standing *s, fm_criterion criterion)
{
    FM_OWNED(json_t) *node =
        json_pack("{sI sI so}", "node", (json_int_t)s->node, "holdout_rows",
                  (json_int_t)s->last.score.samples, "best_round", round_of(s->best, criterion));
    const bool whole = set_measures(node, "", s->last.score, 0) &&
                       set_measures(node, "best_", s->best.score, criterion);
    return whole ? FM_MOVE(node) : NULL;
}

static bool has_scored(const standing *s, fm_criterion criterion)
{
    return !isnan(fm_score_value(s->best.score, criterion)) || !isnan(s->last.score.accuracy) ||
           has_diverged(s->last.score);
}

fm_status fm_standings_list(json_t **out, const fm_standings *standings, fm_error *error)
{
    FM_OWNED(json_t) *list = json_array();
    if (!list)
        return FM_FAIL(error, "out of memory");

    const standing *nodes = standings->nodes.data;
    for (size_t i = 1; i < count_of(standings); i++)
        if (has_scored(&nodes[i], standings->criterion) &&
            json_array_append_new(list, describe(&nodes[i], standings->criterion)) != 0)
            return FM_FAIL(error, "out of memory");

    *out = FM_MOVE(list);
    return FM_OK;
}
