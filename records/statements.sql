-- Every statement that fedmeme runs, each under the name that the code asks for it by.

-- name: identify
SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master), page_size
FROM pragma_application_id, pragma_user_version, pragma_page_size;

-- name: begin
BEGIN IMMEDIATE;

-- name: begin_reading
BEGIN;

-- name: commit
COMMIT;

-- name: rollback
ROLLBACK;

-- name: add_run
INSERT INTO runs (name, status, algorithm, seed, config, started_at, build, kernels, data,
                  data_sha256, init_sha256, state_version, mode, uuid, metric)
VALUES (?1, 'running', ?2, ?3, ?4, strftime('%Y-%m-%d %H:%M:%f', 'now'), ?5, ?6, ?7, ?8, ?9, ?10,
        ?11, coalesce(?12, lower(hex(randomblob(16)))), ?13)
RETURNING id;

-- name: describe_run
UPDATE runs SET data = ?2, init_sha256 = ?3 WHERE id = ?1;

-- name: run_with_uuid
SELECT max(id) FROM runs WHERE uuid = ?1;

-- name: last_run
SELECT max(id) FROM runs WHERE mode = ?1;

-- name: unfinished_runs
SELECT id AS run, config FROM runs WHERE mode = 'deployed' AND status <> 'finished' ORDER BY id DESC;

-- name: peer_runs
SELECT id AS run, config FROM runs JOIN nodes ON run_id = id
WHERE mode = 'peer' AND node = ?1 ORDER BY id DESC;

-- name: unfinished_namesake
SELECT max(id) FROM runs
WHERE mode = 'deployed' AND status <> 'finished' AND NOT diverged AND name = ?1;

-- name: namesake
SELECT max(id) FROM runs WHERE mode = 'deployed' AND NOT diverged AND name = ?1;

-- name: twin_runs
SELECT id AS run, config FROM runs
WHERE mode = 'simulated' AND data_sha256 = ?2 AND init_sha256 = ?3 AND build LIKE '%' || ?4
  AND (config = ?1 OR instr(build, ?5) <> 1 AND seed = json_extract(?1, '$.seed'))
ORDER BY status = 'finished' DESC, status = 'running' DESC, checkpoint_round DESC, id DESC;

-- name: running_runs
SELECT id FROM runs WHERE status = 'running' AND state_version <= ?1;

-- name: mark_dead
UPDATE runs SET status = 'interrupted' WHERE id = ?1 AND status = 'running';

-- name: reopen_run
UPDATE runs
SET status = 'running', config = ?2, finished_at = NULL, error = NULL, model_sha256 = NULL,
    global_accuracy = NULL, local_accuracy = NULL, global_rmse = NULL, local_rmse = NULL,
    global_auc = NULL, local_auc = NULL, global_ndcg = NULL, local_ndcg = NULL
WHERE id = ?1 RETURNING id;

-- name: state_version
SELECT max(state_version) FROM runs WHERE id = ?1;

-- name: last_checkpoint
SELECT checkpoint, checkpoint_round FROM runs WHERE id = ?1;

-- name: forget_rounds
DELETE FROM rounds WHERE run_id = ?1 AND round > (SELECT checkpoint_round FROM runs WHERE id = ?1);

-- name: forget_metrics
DELETE FROM metrics WHERE run_id = ?1 AND round > (SELECT checkpoint_round FROM runs WHERE id = ?1);

-- name: forget_rejections
DELETE FROM rejections WHERE run_id = ?1 AND round > (SELECT checkpoint_round FROM runs WHERE id = ?1);

-- name: forget_state
DELETE FROM state WHERE run_id = ?1 AND checkpoint > (SELECT checkpoint FROM runs WHERE id = ?1);

-- name: add_round
INSERT INTO rounds (run_id, round, lr, participants, seconds, bytes_up, bytes_down, virtual_seconds,
                    epsilon, bytes_peer, staleness, distance, global_step, bytes_shards,
                    best_round, out_of_patience)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, nullif(?9, 0), ?10, ?11, ?12, nullif(?13, 0), ?14,
        nullif(?15, 0), ?16)
ON CONFLICT DO UPDATE
SET participants = participants + ?4, seconds = seconds + ?5, bytes_up = bytes_up + ?6,
    bytes_down = bytes_down + ?7, bytes_peer = bytes_peer + ?10,
    bytes_shards = bytes_shards + ?14;

-- name: spend
UPDATE runs SET epsilon = max(coalesce(epsilon, 0), ?2) WHERE id = ?1;

-- name: add_metric
INSERT OR REPLACE INTO metrics (run_id, round, node, model, split, loss, accuracy, samples, lr, rmse,
                                auc, ndcg, weight)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, nullif(?13, 0));

-- name: pool_round
WITH pooled AS (
    SELECT iif(split = 'holdout' AND model <> 'meme', 'local', model) AS whose, split,
           sum(loss * w) / sum(w) FILTER (WHERE loss IS NOT NULL) AS loss,
           sum(coalesce(accuracy * weight, round(accuracy * samples)))
               / sum(w) FILTER (WHERE accuracy IS NOT NULL) AS accuracy,
           sqrt(sum(loss * w) FILTER (WHERE rmse IS NOT NULL)
                / sum(w) FILTER (WHERE rmse IS NOT NULL)) AS rmse,
           sum(auc * w) / sum(w) FILTER (WHERE auc IS NOT NULL) AS auc,
           sum(ndcg * w) / sum(w) FILTER (WHERE ndcg IS NOT NULL) AS ndcg
    FROM (SELECT *, coalesce(weight, samples) AS w FROM metrics WHERE run_id = ?1 AND round = ?2)
    WHERE model <> 'tuned' GROUP BY 1, 2)
INSERT OR REPLACE INTO curves
SELECT ?1, ?2,
       coalesce(max(loss) FILTER (WHERE whose = 'local' AND split = 'train'),
                max(loss) FILTER (WHERE split = 'train')),
       max(accuracy) FILTER (WHERE whose = 'global' AND split = 'test'),
       max(accuracy) FILTER (WHERE whose = 'local' AND split = 'holdout'),
       max(accuracy) FILTER (WHERE whose = 'meme' AND split = 'holdout'),
       max(rmse) FILTER (WHERE whose = 'global' AND split = 'test'),
       max(rmse) FILTER (WHERE whose = 'local' AND split = 'holdout'),
       max(rmse) FILTER (WHERE whose = 'meme' AND split = 'holdout'),
       max(auc) FILTER (WHERE whose = 'global' AND split = 'test'),
       max(auc) FILTER (WHERE whose = 'local' AND split = 'holdout'),
       max(ndcg) FILTER (WHERE whose = 'global' AND split = 'test'),
       max(ndcg) FILTER (WHERE whose = 'local' AND split = 'holdout'),
       max(loss) FILTER (WHERE whose = 'global' AND split = 'test'),
       max(loss) FILTER (WHERE whose = 'local' AND split = 'holdout')
FROM pooled;

-- name: add_rejection
INSERT INTO rejections (run_id, round, node, tensor, reason, name)
VALUES (?1, ?2, ?3, nullif(?4, ''), ?5, (SELECT name FROM nodes WHERE run_id = ?1 AND node = ?3));

-- name: set_node
INSERT INTO nodes (run_id, node, name, status, address, train_rows, last_round, token, heard_at,
                   role, url, serial)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, strftime('%Y-%m-%d %H:%M:%f', julianday('now') - ?9 / 86400),
        ?10, nullif(?11, ''), iif(?12, printf('%016x', ?12), NULL))
ON CONFLICT DO UPDATE
SET name = ?3, status = ?4, address = ?5, train_rows = ?6, last_round = ?7, token = ?8,
    heard_at = coalesce(excluded.heard_at, heard_at), url = excluded.url, serial = excluded.serial;

-- name: forget_nodes
DELETE FROM nodes WHERE run_id = ?1;

-- name: read_nodes
SELECT node, name, status, address, train_rows, last_round, token, role, url, serial FROM nodes
WHERE run_id = ?1 ORDER BY node;

-- name: run_registry
-- Of those whose role is ?2. People number shards from 1.
SELECT node, name, status, address, url, train_rows, last_round, heard_at,
       nullif(max(node - (SELECT json_extract(config, '$.nodes') FROM runs WHERE id = ?1), 0), 0) AS shard,
       max((julianday('now') - julianday(heard_at)) * 86400, 0) AS silent_seconds,
       coalesce(rejected, 0) AS rejections
FROM nodes LEFT JOIN (SELECT node, count(*) AS rejected FROM rejections
                      WHERE run_id = ?1 AND reason NOT GLOB 'unscored:*' GROUP BY node)
     USING (node)
WHERE run_id = ?1 AND role = ?2 ORDER BY node;

-- name: drop_part
DELETE FROM state WHERE run_id = ?1 AND node = ?2 AND part = ?3 AND checkpoint = ?4;

-- name: add_chunk
INSERT INTO state (run_id, node, part, checkpoint, start, data) VALUES (?1, ?2, ?3, ?4, ?5, ?6);

-- name: read_state
SELECT part, start, data FROM state
WHERE run_id = ?1 AND node = ?2
  AND checkpoint = (SELECT max(checkpoint) FROM state AS same
                    WHERE (same.run_id, same.node, same.part) = (?1, ?2, state.part)
                      AND same.checkpoint <= ?3)
ORDER BY part DESC, checkpoint DESC, start DESC;

-- name: saved_nodes
SELECT DISTINCT node FROM state WHERE run_id = ?1;

-- name: drop_old_state
DELETE FROM state
WHERE run_id = ?1 AND checkpoint < ?2
  AND EXISTS (SELECT 1 FROM state AS new
              WHERE (new.run_id, new.node, new.part, new.checkpoint) = (?1, state.node, state.part, ?2));

-- name: set_checkpoint
UPDATE runs SET checkpoint = ?2, checkpoint_round = ?3 WHERE id = ?1;

-- name: mark_diverged
UPDATE runs SET diverged = 1 WHERE id = ?1;

-- name: end_run
UPDATE runs
SET status = ?2, error = ?3, model_sha256 = ?4,
    finished_round = iif(?2 = 'finished', checkpoint_round, finished_round),
    finished_at = strftime('%Y-%m-%d %H:%M:%f', 'now'),
    (global_accuracy, global_rmse, global_auc, global_ndcg) = (
        SELECT accuracy, rmse, auc, ndcg FROM metrics WHERE run_id = ?1 AND node = 0
        ORDER BY round DESC LIMIT 1),
    (local_accuracy, local_rmse, local_auc, local_ndcg) = (
        SELECT sum(coalesce(accuracy * weight, round(accuracy * samples))) / sum(w),
               sqrt(sum(rmse * rmse * w) / sum(w)),
               sum(auc * w) / sum(w) FILTER (WHERE auc IS NOT NULL), sum(ndcg * w) / sum(w)
        FROM (SELECT max(round), *, coalesce(weight, samples) AS w FROM own
              WHERE run_id = ?1 AND node > 0 GROUP BY node)
        WHERE coalesce(accuracy, rmse, ndcg) IS NOT NULL)
WHERE id = ?1;

-- name: has_run
SELECT count(*) FROM runs WHERE id = ?1;

-- name: set_note
UPDATE runs SET note = nullif(?2, '') WHERE id = ?1;

-- name: add_tag
INSERT OR IGNORE INTO tags (run_id, tag) VALUES (?1, ?2);

-- name: drop_tag
DELETE FROM tags WHERE run_id = ?1 AND tag = ?2;

-- name: drop_run
DELETE FROM runs WHERE id = ?1;

-- name: give_back_pages
PRAGMA incremental_vacuum(256);

-- name: spare_bytes
SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size;

-- name: catalog
SELECT id AS run, name, status, mode, algorithm, config,
       (SELECT json_group_array(tag) FROM tags WHERE run_id = id) AS tags
FROM runs ORDER BY id;

-- name: list_runs
SELECT id AS run, name, status, algorithm, seed, json_extract(config, '$.nodes') AS nodes,
       (SELECT coalesce(max(round), 0) FROM rounds WHERE run_id = id) AS rounds,
       json_extract(config, '$.rounds') AS planned_rounds,
       (SELECT total(seconds) FROM rounds WHERE run_id = id) AS seconds,
       coalesce(runs.global_accuracy, latest.global_accuracy) AS global_accuracy,
       coalesce(runs.local_accuracy, latest.local_accuracy) AS local_accuracy,
       coalesce(runs.global_rmse, latest.global_rmse) AS global_rmse,
       coalesce(runs.local_rmse, latest.local_rmse) AS local_rmse,
       coalesce(runs.global_auc, latest.global_auc) AS global_auc,
       coalesce(runs.local_auc, latest.local_auc) AS local_auc,
       coalesce(runs.global_ndcg, latest.global_ndcg) AS global_ndcg,
       coalesce(runs.local_ndcg, latest.local_ndcg) AS local_ndcg,
       started_at, note, (SELECT json_group_array(tag) FROM tags WHERE run_id = id) AS tags
FROM runs
LEFT JOIN curves AS latest
       ON finished_at IS NULL AND latest.run_id = id
      AND latest.round = (SELECT round FROM curves
                          WHERE run_id = id
                            AND coalesce(curves.global_accuracy, curves.local_accuracy,
                                         curves.global_rmse, curves.local_rmse,
                                         curves.global_ndcg, curves.local_ndcg) IS NOT NULL
                          ORDER BY round DESC LIMIT 1)
ORDER BY id;

-- name: one_run
SELECT id AS run, name, status, mode, uuid, algorithm, seed, started_at, finished_at, error, note,
       (SELECT json_group_array(tag) FROM tags WHERE run_id = id) AS tags,
       (SELECT coalesce(max(round), 0) FROM rounds WHERE run_id = id) AS rounds,
       (SELECT total(seconds) FROM rounds WHERE run_id = id) AS seconds,
       (SELECT sum(virtual_seconds) FROM rounds WHERE run_id = id) AS virtual_seconds,
       (SELECT coalesce(sum(bytes_up), 0) FROM rounds WHERE run_id = id) AS bytes_up,
       (SELECT coalesce(sum(bytes_down), 0) FROM rounds WHERE run_id = id) AS bytes_down,
       (SELECT nullif(sum(bytes_peer), 0) FROM rounds WHERE run_id = id) AS bytes_peer,
       (SELECT sum(staleness * participants) / sum(participants) FROM rounds
        WHERE run_id = id AND staleness IS NOT NULL) AS staleness,
       (SELECT distance FROM rounds WHERE run_id = id AND distance IS NOT NULL
        ORDER BY round DESC LIMIT 1) AS distance,
       (SELECT count(*) FROM rejections WHERE run_id = id AND reason NOT GLOB 'unscored:*') AS rejections,
       global_accuracy, local_accuracy, global_rmse, local_rmse, global_auc, local_auc, global_ndcg,
       local_ndcg, metric, epsilon, model_sha256, build, kernels, data_sha256, init_sha256,
       state_version, checkpoint, checkpoint_round, finished_round, diverged, config, data,
       saved.best_round, coalesce(saved.out_of_patience, 0) AS out_of_patience
FROM runs
LEFT JOIN (SELECT round, best_round, out_of_patience FROM rounds WHERE run_id = ?1) AS saved
       ON saved.round = checkpoint_round
WHERE id = ?1;

-- name: run_scores
SELECT node, round, loss, accuracy, samples, auc, ndcg, weight FROM own WHERE run_id = ?1;

-- name: node_names
SELECT node, name FROM nodes WHERE run_id = ?1 AND role = 'node'
UNION SELECT node, name FROM shares WHERE run_id = ?1 AND name <> ''
ORDER BY node;

-- name: run_rounds
SELECT round, lr, participants, seconds, virtual_seconds, bytes_up, bytes_down, train_loss,
       global_accuracy, local_accuracy, meme_accuracy, global_rmse, local_rmse, meme_rmse,
       global_auc, local_auc, global_ndcg, local_ndcg, global_loss, local_loss, epsilon,
       iif(EXISTS (SELECT 1 FROM rounds WHERE run_id = ?1 AND bytes_peer > 0), bytes_peer, NULL)
           AS bytes_peer,
       staleness, distance
FROM rounds LEFT JOIN curves USING (run_id, round)
WHERE run_id = ?1 ORDER BY round;

-- name: run_cost
SELECT max(round) AS target_rounds, sum(seconds) AS target_seconds,
       sum(virtual_seconds) AS target_virtual_seconds,
       sum(bytes_up + bytes_down + bytes_peer) AS target_bytes
FROM rounds
WHERE run_id = ?1
  AND round <= (SELECT min(round) FROM curves
                WHERE run_id = ?1 AND CASE (SELECT metric FROM runs WHERE id = ?1)
                    WHEN 'accuracy' THEN iif(?2, local_accuracy, global_accuracy) >= ?3
                    WHEN 'auc' THEN iif(?2, local_auc, global_auc) >= ?3
                    WHEN 'ndcg' THEN iif(?2, local_ndcg, global_ndcg) >= ?3
                    WHEN 'rmse' THEN iif(?2, local_rmse, global_rmse) <= ?3
                    ELSE iif(?2, local_loss, global_loss) <= ?3 END);

-- name: best_global_round
SELECT max(best_round) FROM rounds WHERE run_id = ?1 AND round = ?2;

-- name: best_round
SELECT round FROM own WHERE run_id = ?1 AND node = ?2 AND round - (model = 'tuned') <= ?3
  AND merit IS NOT NULL
ORDER BY merit DESC, round LIMIT 1;
