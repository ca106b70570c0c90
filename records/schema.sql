-- The records. Users query these with any SQLite client, so a later version may add, and not change.
-- This is version 1, the first of the steps in db.c. A change is a further step, in a file of its own.

CREATE TABLE runs (
    id               INTEGER PRIMARY KEY AUTOINCREMENT,
    name             TEXT NOT NULL,
    status           TEXT NOT NULL CHECK (status IN ('running', 'finished', 'interrupted', 'failed')),
    algorithm        TEXT NOT NULL,
    seed             INTEGER NOT NULL,
    config           TEXT NOT NULL,    -- JSON: the experiment with every default filled in
    started_at       TEXT NOT NULL,    -- UTC
    finished_at      TEXT,
    error            TEXT,
    note             TEXT,
    model_sha256     TEXT,             -- of the final global weights
    global_accuracy  REAL,             -- these eight are filled in when the run stops
    local_accuracy   REAL,
    global_rmse      REAL,
    local_rmse       REAL,
    global_auc       REAL,
    local_auc        REAL,
    global_ndcg      REAL,
    local_ndcg       REAL,
    metric           TEXT NOT NULL DEFAULT 'accuracy', -- the column of `metrics` that "best" goes by
    epsilon          REAL,             -- under privacy: spent so far
    mode             TEXT NOT NULL,    -- simulated, deployed, or in a node's state folder, node or peer
    uuid             TEXT NOT NULL,    -- tells the run from those of other databases
    build            TEXT NOT NULL,
    kernels          TEXT NOT NULL,
    data             TEXT NOT NULL,    -- JSON: the shape of a row, the classes, the numbers of rows
    data_sha256      TEXT NOT NULL,
    init_sha256      TEXT NOT NULL,    -- of the weights read from init and local_init, if any
    state_version    INTEGER NOT NULL, -- of the layouts in state.data
    checkpoint       INTEGER NOT NULL DEFAULT 0, -- the number of the last one
    checkpoint_round INTEGER NOT NULL DEFAULT 0,
    diverged         INTEGER NOT NULL DEFAULT 0, -- in that round, so that it cannot go on
    finished_round   INTEGER           -- the round that it last finished with
);

CREATE TABLE tags (
    run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    tag    TEXT NOT NULL,
    PRIMARY KEY (run_id, tag)
) WITHOUT ROWID;

CREATE TABLE rounds (
    run_id          INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    round           INTEGER NOT NULL,
    lr              REAL NOT NULL,
    participants    INTEGER NOT NULL, -- nodes that had rows to train on, and whose update counted
    seconds         REAL NOT NULL,
    bytes_up        INTEGER NOT NULL,
    bytes_down      INTEGER NOT NULL,
    virtual_seconds REAL,             -- if the experiment has devices, and is simulated
    epsilon         REAL,             -- under privacy: spent by the end of this round
    bytes_peer      INTEGER NOT NULL DEFAULT 0, -- between nodes and shards, past the aggregator
    staleness       REAL,             -- under asynchrony: the mean of the updates that counted
    distance        REAL,             -- between the nodes' memes, or between replicas
    global_step     INTEGER,          -- with such a table: the batches of all nodes so far
    bytes_shards    INTEGER NOT NULL DEFAULT 0, -- of bytes_peer, those from shard to shard
    best_round      INTEGER,          -- so far, by eval.metric and eval.on
    out_of_patience INTEGER NOT NULL DEFAULT 0, -- eval.patience made this round the last
    PRIMARY KEY (run_id, round)
) WITHOUT ROWID;

CREATE TABLE metrics (
    run_id   INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    round    INTEGER NOT NULL,
    node     INTEGER NOT NULL, -- 0 is the global model
    model    TEXT NOT NULL,    -- global, local, meme or tuned
    split    TEXT NOT NULL,    -- train, holdout or test
    loss     REAL,             -- mean cross-entropy or squared error; NULL where undefined, as is accuracy
    accuracy REAL,
    samples  INTEGER NOT NULL,
    lr       REAL,             -- in train rows, the rate that the node used
    rmse     REAL,             -- in regression, which has no accuracy
    auc      REAL,             -- with two classes
    ndcg     REAL,             -- in ranking, which has no other measure
    weight   REAL,             -- of its rows, or in ranking its queries; NULL if that is `samples`
    PRIMARY KEY (run_id, round, node, model, split)
) WITHOUT ROWID;

-- A round's metrics, pooled over nodes by their weight. Kept, so that a curve is quick to read.
CREATE TABLE curves (
    run_id          INTEGER NOT NULL,
    round           INTEGER NOT NULL,
    train_loss      REAL, -- of the local models, or without those, of the memes
    global_accuracy REAL, -- on the test set
    local_accuracy  REAL, -- of the nodes' own models, on the holdouts scored in this round
    meme_accuracy   REAL,
    global_rmse     REAL,
    local_rmse      REAL,
    meme_rmse       REAL,
    global_auc      REAL,
    local_auc       REAL, -- the mean of the nodes' AUCs, and not the AUC of all their rows
    global_ndcg     REAL,
    local_ndcg      REAL,
    global_loss     REAL,
    local_loss      REAL,
    PRIMARY KEY (run_id, round),
    FOREIGN KEY (run_id, round) REFERENCES rounds ON DELETE CASCADE
) WITHOUT ROWID;

CREATE TABLE rejections (
    run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    round  INTEGER NOT NULL,
    node   INTEGER NOT NULL,
    tensor TEXT,
    reason TEXT NOT NULL,
    name   TEXT -- of a deployed node
);

CREATE INDEX rejections_by_round ON rejections (run_id, round);

-- The registry of a deployed run.
CREATE TABLE nodes (
    run_id     INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    node       INTEGER NOT NULL,
    name       TEXT NOT NULL,
    status     TEXT NOT NULL
               CHECK (status IN ('idle', 'working', 'lost', 'left', 'revoked', 'finished')),
    address    TEXT NOT NULL,
    train_rows INTEGER NOT NULL,
    last_round INTEGER NOT NULL, -- that it sent an update for
    heard_at   TEXT,             -- UTC
    token      INTEGER NOT NULL, -- stands for its state folder and its process
    role       TEXT NOT NULL DEFAULT 'node', -- or 'shard'; those are numbered after the nodes
    url        TEXT,             -- of its office, if it listens; 0.0.0.0 is the aggregator's
    serial     TEXT,             -- of the certificate that it last showed, as `certs list` has it
    PRIMARY KEY (run_id, node)
) WITHOUT ROWID;

-- The partition of a simulated run, for its first 1,000 nodes.
CREATE TABLE shares (
    run_id  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    node    INTEGER NOT NULL,
    class   INTEGER NOT NULL, -- 1 to 100, in the order of runs.data; 0 for others or none
    samples INTEGER NOT NULL, -- training and holdout rows; never 0
    name    TEXT,             -- of the node's group, where the partition goes by a column or by file
    PRIMARY KEY (run_id, node, class)
) WITHOUT ROWID;

-- Models and all else that a resume needs; node 0 is the aggregator. A row is written under the
-- number of the checkpoint to come, and so never over one that the last checkpoint stands on.
CREATE TABLE state (
    run_id     INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    node       INTEGER NOT NULL,
    part       TEXT NOT NULL,
    checkpoint INTEGER NOT NULL,
    start      INTEGER NOT NULL, -- of this chunk, within the part
    data       BLOB NOT NULL,
    UNIQUE (run_id, node, part, checkpoint, start)
);

-- The scores that models are judged by: the global one's on the test set, a node's own on its holdout.
-- Fine-tuning counts here as one more round, until the run is extended.
-- `merit` is the run's metric, negated where less is better.
CREATE VIEW own AS
SELECT run_id, round + (model = 'tuned') AS round, node, model, loss, accuracy, samples, rmse, auc,
       ndcg, weight,
       CASE (SELECT metric FROM runs WHERE id = run_id)
           WHEN 'accuracy' THEN accuracy WHEN 'auc' THEN auc WHEN 'ndcg' THEN ndcg
           WHEN 'rmse' THEN -rmse ELSE -loss END AS merit
FROM metrics AS m
WHERE (node = 0 OR split = 'holdout' AND model <> 'meme')
  AND (model <> 'tuned' OR round = (SELECT max(round) FROM metrics WHERE run_id = m.run_id));

-- The best of those for each node, the earliest if there is a tie.
CREATE VIEW best AS
SELECT run_id, node, round, model, loss, accuracy, samples, rmse, auc, ndcg
FROM (SELECT *, row_number() OVER (PARTITION BY run_id, node ORDER BY merit DESC, round) AS place
      FROM own WHERE merit IS NOT NULL)
WHERE place = 1;
