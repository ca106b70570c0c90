-- The statements behind a report, named as in statements.sql. Each yields a bounded number of rows
-- for a run, however many rounds and nodes it has.

-- name: add_share
INSERT INTO shares (run_id, node, class, samples, name) VALUES (?1, ?2, ?3, ?4, ?5);

-- name: report_stamp
PRAGMA data_version;

-- name: report_facts
-- Cheap, and different whenever anything else in the report of the run would be.
SELECT id AS run, uuid, name, status, mode, algorithm, CAST(seed AS TEXT) AS seed, config, error,
       note, started_at, substr(data_sha256, 1, 8) AS data_sha256,
       substr(init_sha256, 1, 8) AS init_sha256, local_accuracy, local_rmse, local_auc,
       local_ndcg, metric, epsilon,
       coalesce(last.round, 0) AS rounds, last.seconds AS last_seconds,
       (SELECT count(*) FROM nodes WHERE run_id = ?1 AND role = 'node') AS joined,
       EXISTS (SELECT 1 FROM shares WHERE run_id = ?1) AS has_shares,
       (SELECT count(*) FROM rejections
        WHERE run_id = ?1 AND reason NOT GLOB 'unscored:*') AS rejections,
       (SELECT group_concat(tag, ', ') FROM tags WHERE run_id = ?1) AS tags
FROM runs
LEFT JOIN (SELECT round, seconds FROM rounds WHERE run_id = ?1 ORDER BY round DESC LIMIT 1) AS last
WHERE id = ?1;

-- name: report_rounds
-- At most about ?2 rounds, and as many evaluated ones. The strides are powers of two, so that the
-- rounds kept of a long run are also kept of a shorter one.
WITH RECURSIVE
plan AS (
    SELECT (SELECT max(round) FROM rounds WHERE run_id = ?1) AS last,
           max(coalesce(iif(json_valid(config), json_extract(config, '$.eval.every'), 1), 1), 1)
               AS every
    FROM runs WHERE id = ?1),
powers (power) AS (SELECT 1 UNION ALL SELECT 2 * power FROM powers WHERE power < 1 << 32),
strides AS (
    SELECT last, last / every * every AS last_evaluated,
           (SELECT min(power) FROM powers WHERE last <= ?2 * power) AS stride,
           (SELECT min(power) FROM powers WHERE last <= ?2 * power * every) * every AS eval_stride
    FROM plan),
totals AS (
    SELECT round, lr, epsilon, distance, sum(seconds) OVER so_far AS seconds,
           sum(virtual_seconds) OVER so_far AS virtual_seconds,
           sum(bytes_up) OVER so_far AS bytes_up, sum(bytes_down) OVER so_far AS bytes_down,
           iif(EXISTS (SELECT 1 FROM rounds WHERE run_id = ?1 AND bytes_peer > 0),
               sum(bytes_peer) OVER so_far, NULL) AS bytes_peer,
           sum(staleness * participants) OVER so_far
               / sum(participants) FILTER (WHERE staleness IS NOT NULL) OVER so_far AS staleness
    FROM rounds WHERE run_id = ?1 WINDOW so_far AS (ORDER BY round))
SELECT totals.* FROM strides, totals
WHERE round IN (1, last, last_evaluated) OR round % stride = 0 OR round % eval_stride = 0
ORDER BY round;

-- name: report_scores
-- One round's scores, each pooled over the nodes by their weight.
SELECT iif(node = 0, 'global', iif(model = 'meme', 'meme', 'own') || '_' || split) AS curve,
       sum(accuracy * w) / sum(w) FILTER (WHERE accuracy IS NOT NULL) AS accuracy,
       sum(auc * w) / sum(w) FILTER (WHERE auc IS NOT NULL) AS auc,
       sqrt(sum(rmse * rmse * w) / sum(w) FILTER (WHERE rmse IS NOT NULL)) AS rmse,
       sum(ndcg * w) / sum(w) FILTER (WHERE ndcg IS NOT NULL) AS ndcg,
       sum(loss * w) / sum(w) FILTER (WHERE loss IS NOT NULL) AS loss
FROM (SELECT *, coalesce(weight, samples) AS w FROM metrics WHERE run_id = ?1 AND round = ?2)
WHERE model <> 'tuned' GROUP BY curve;

-- name: report_spread
-- The latest score of each node's own model, worst to best, as means of at most ?2 equal parts.
-- Nodes are in another order by AUC than by accuracy, so that has a ranking of its own.
WITH latest AS (
    SELECT max(round), accuracy, auc, rmse, ndcg FROM own WHERE run_id = ?1 AND node > 0
    GROUP BY node),
ranked AS (
    SELECT accuracy, rmse, ndcg, row_number() OVER (ORDER BY accuracy, rmse DESC, ndcg) - 1 AS place,
           count(*) OVER () AS nodes
    FROM latest WHERE coalesce(accuracy, rmse, ndcg) IS NOT NULL),
by_auc AS (
    SELECT auc, row_number() OVER (ORDER BY auc) - 1 AS place FROM latest WHERE auc IS NOT NULL)
SELECT avg(accuracy) AS accuracy, avg(auc) AS auc, avg(rmse) AS rmse, avg(ndcg) AS ndcg
FROM ranked LEFT JOIN by_auc USING (place)
GROUP BY place * ?2 / nodes ORDER BY place * ?2 / nodes;

-- name: report_classes
SELECT value AS name FROM runs, json_each(iif(json_valid(data), data, '{}'), '$.classes')
WHERE runs.id = ?1 LIMIT ?2;

-- name: report_shares
-- Of the first ?2 nodes, and not their means with the others, which would hide any skew.
SELECT node, name, json_group_object(CAST(class AS TEXT), samples) AS samples
FROM shares WHERE run_id = ?1 AND node <= ?2 GROUP BY node ORDER BY node;

-- name: report_registry
SELECT node, name, json_object('0', train_rows) AS samples
FROM nodes WHERE run_id = ?1 AND role = 'node' ORDER BY node LIMIT ?2;
