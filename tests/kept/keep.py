"""Writes tests/kept/VERSION: files of this release, which every later one must open and go on with.

    python3 tests/kept/keep.py build/release/fedmeme

Run it once for a release. The folder of a release that is out is never written again.

Each scene is a folder, as `kill -9` in round 4 of 6 has left it, with its databases gzipped. Its
session.txt has commands and what they print, which releases_test.c plays. What they print after a
resume is taken from runs that were never broken off.
"""

import gzip
import json
import random
import shlex
import shutil
import sqlite3
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAM = Path(sys.argv[1]).resolve()

# Holds a process for ever as it records round 4, so that it is killed at a known place.
STALL = """CREATE TRIGGER IF NOT EXISTS stall BEFORE INSERT ON rounds WHEN NEW.round = 4 BEGIN
    SELECT (WITH RECURSIVE up(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM up)
            SELECT max(n) FROM up);
END"""

RUNS = 'runs sql "SELECT id, name, status, checkpoint_round FROM runs" --format csv'
LOSSES = (
    'runs sql "SELECT run_id, round, count(*), round(sum(loss), 6) FROM metrics'
    ' GROUP BY 1, 2" --format csv'
)

Experiment = dict[str, object]

TABLE = {"label": "diagnosis", "ignore": ["visit_id"]}
DENSE = {"layers": ["flatten", {"kind": "dense", "out": 4}, "tanh", "dense"]}
CONV = {
    "layers": [
        {"kind": "conv", "out": 2, "kernel": 3},
        {"kind": "conv", "out": 2, "kernel": 2},
        "batchnorm",
        "tanh",
        "flatten",
        "dense",
    ]
}
MUTUAL: Experiment = {
    "nodes": 2,
    "rounds": 6,
    "data": {"source": "visits.csv", **TABLE},
    "algorithm": "fml",
    "model": DENSE,
    "train": {"batch": 16, "optimizer": {"kind": "sgd", "momentum": 0.9}},
    "lr": {"base": 0.05},
}
SHARDED = {"kind": "servers", "shards": 2}
HOGWILD = {"kind": "hogwild", "groups": 2}
MOMENTUM = {"kind": "sgd", "momentum": 0.5}
FEDBUFF = {"kind": "fedbuff", "buffer": 2}
DEVICES = {"speed": {"kind": "lognormal", "median": 1, "sigma": 1}}
TREES: Experiment = {
    "nodes": 2,
    "rounds": 6,
    "data": MUTUAL["data"],
    "algorithm": "boost",
    "model": {"kind": "gbdt", "num_leaves": 3, "min_data_in_leaf": 5, "max_bin": 15},
}

# Runs 3 and up. Runs 1 and 2 are of "mutual" and "trees", and have finished.
BROKEN: dict[str, Experiment] = {
    "mutual": MUTUAL,
    "adam": {**MUTUAL, "train": {"optimizer": "adam"}, "server_optimizer": "yogi", "codec": "topk"},
    "scaffold": {**MUTUAL, "algorithm": "scaffold", "train": {"optimizer": "sgd", "steps": 2}},
    "fedbn": {**MUTUAL, "algorithm": "fedbn", "model": CONV, "data": {"source": "images"}},
    "fedbuff": {**MUTUAL, "nodes": 4, "asynchrony": FEDBUFF, "devices": DEVICES},
    "gossip": {**MUTUAL, "nodes": 3, "route": "gossip"},
    "relay": {**MUTUAL, "route": "relay"},
    "servers": {**MUTUAL, "route": SHARDED, "server_optimizer": MOMENTUM},
    "hogwild": {**MUTUAL, "nodes": 4, "route": HOGWILD, "asynchrony": FEDBUFF},
    "trees": TREES,
}
ON_NODES: Experiment = {**MUTUAL, "data": {"source": "nodes"}, "attendance": {"quorum": "all"}}


@dataclass
class Scene:
    name: str
    prepare: Callable[[Path], None]
    teams: list[list[str]]  # one after another, each is started together, and its first is stalled
    database: str  # of those first ones
    before: list[str]
    resumes: list[str]
    after: list[str]


def start(folder: Path, line: str) -> subprocess.Popen[str]:
    words = [str(PROGRAM), *shlex.split(line)]
    return subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, text=True)


def finish(process: subprocess.Popen[str]) -> str:
    output = process.communicate(timeout=60)[0]
    if process.returncode != 0:
        sys.exit(f"failed: {process.args!r}")
    return output


def run(folder: Path, *lines: str) -> None:
    for line in lines:
        finish(start(folder, line))


def write_experiment(path: Path, experiment: Experiment) -> None:
    path.write_text(json.dumps(experiment) + "\n")


def write_visits(path: Path, first: int, count: int) -> None:
    header, *rows = (HERE / "../../docs/visits.csv").read_text().splitlines(keepends=True)
    path.write_text("".join([header, *rows[first : first + count]]))


def write_images(folder: Path) -> None:
    """40 images of 6 x 6, in which the class says which half is the brighter."""
    draw = random.Random(1)
    labels = bytes(row % 2 for row in range(40))
    pixels = bytes(draw.randrange(200) + 50 * (i // 18 == y) for y in labels for i in range(36))
    folder.mkdir()
    (folder / "train-images-idx3-ubyte").write_bytes(struct.pack(">4I", 0x803, 40, 6, 6) + pixels)
    (folder / "train-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 0x801, 40) + labels)


def prepare_simulated(folder: Path) -> None:
    write_visits(folder / "visits.csv", 0, 120)
    write_visits(folder / "new.csv", 120, 3)
    write_images(folder / "images")
    for name, experiment in BROKEN.items():
        write_experiment(folder / f"{name}.json", experiment)
    run(folder, "sim mutual.json", "export 1 -o network.safetensors")
    run(folder, "sim trees.json", "export 2 -o trees.txt")


def prepare_deployed(folder: Path) -> None:
    write_visits(folder / "rows-1.csv", 0, 60)
    write_visits(folder / "rows-2.csv", 60, 60)
    write_visits(folder / "new.csv", 120, 3)
    write_experiment(folder / "experiment.json", {**ON_NODES, "data": {"source": "nodes", **TABLE}})


def prepare_split(folder: Path, experiment: Experiment) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_images(Path(scratch, "images"))
        write_experiment(Path(scratch, "split.json"), {"nodes": 2, "data": {"source": "images"}})
        run(Path(scratch), f"data split split.json -o {shlex.quote(str(folder))}")
    write_experiment(folder / "experiment.json", experiment)


def prepare_shards(folder: Path) -> None:
    prepare_split(folder, {**ON_NODES, "route": SHARDED, "server_optimizer": MOMENTUM})


def prepare_peers(folder: Path) -> None:
    prepare_split(folder, {**MUTUAL, "data": {"source": "nodes"}, "route": "gossip"})
    (folder / "peers.txt").write_text("ipc://peer-1.socket one\nipc://peer-2.socket two\n")


def predictions(model: str) -> str:
    return f"predict {model} new.csv --give scores"


def exports(*models: str) -> Iterator[str]:
    for model in models:
        yield f"export {model} -o exported"
        yield predictions("exported")


def nodes(data: str) -> list[str]:
    return [
        f"node --connect ipc://hub.socket --data {data.format(n)} --state state-{n} --id {n}"
        f" --name node-{n}"
        for n in (1, 2)
    ]


def fleet(
    name: str, prepare: Callable[[Path], None], team: list[str], database: str, after: list[str]
) -> Scene:
    queries = [f"{query} --db {database}" for query in (RUNS, LOSSES)]
    resumes = [*(f"{line} &" for line in team), "wait"]
    return Scene(name, prepare, [team], database, queries, resumes, queries + after)


HUB = "aggregator experiment.json --listen ipc://hub.socket"
SHARD = "shard --connect ipc://hub.socket --listen ipc://shard.socket --state shard --name s --id 2"
PEER = "peer experiment.json --peers peers.txt --id {0} --data node-{0}.npz --state state-{0}"

SCENES = [
    Scene(
        "simulated",
        prepare_simulated,
        [[f"sim {name}.json --checkpoint-every 0"] for name in BROKEN],
        "runs.db",
        before=[
            RUNS,
            "runs list",
            "runs show 1",
            "runs compare",
            "runs report",
            predictions("network.safetensors"),
            predictions("trees.txt"),
            *exports("1 --node 2", "2", "3 --best", "4 --node 1 --best", "4 --node 2 --best", "10"),
        ],
        resumes=[f"sim --resume {3 + i}" for i in range(len(BROKEN))],
        after=["sim --resume 1 --set rounds=7", "sim --resume 2 --set rounds=7", RUNS, LOSSES],
    ),
    fleet(
        "deployed",
        prepare_deployed,
        [HUB, *nodes("rows-{}.csv")],
        "runs.db",
        [
            "status",
            *exports("1"),
            predictions("--state state-1"),
        ],
    ),
    fleet(
        "shards",
        prepare_shards,
        [f"{HUB} --shards 1 --shard-listen ipc://inner.socket", SHARD, *nodes("node-{}.npz")],
        "runs.db",
        [],
    ),
    fleet(
        "peers",
        prepare_peers,
        [PEER.format(n) for n in (1, 2)],
        "state-1/node.db",
        [f"{query} --db state-2/node.db" for query in (RUNS, LOSSES)],
    ),
]


@contextmanager
def opened(database: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        yield connection


def await_row(database: Path, sql: str) -> None:
    for _ in range(600):
        time.sleep(0.05)
        if database.exists():
            with opened(database) as connection:
                is_laid_out = connection.execute("PRAGMA user_version").fetchone()[0] > 0
                if is_laid_out and connection.execute(sql).fetchone():
                    return
    sys.exit(f"{database}: nothing came of {sql}")


def stall(database: Path) -> None:
    with opened(database) as connection:
        connection.execute(STALL)


def break_off(folder: Path, team: list[str], database: Path) -> None:
    """A daemon makes its database, and then waits for the rest of its team."""
    if database.exists():
        stall(database)
    processes = [start(folder, team[0])]
    try:
        if len(team) > 1:
            await_row(database, "SELECT 1 FROM runs")
            stall(database)
            processes += [start(folder, line) for line in team[1:]]
        await_row(database, "SELECT 1 FROM runs WHERE status = 'running' AND checkpoint_round = 3")
        time.sleep(1)  # for the others to get as far as they can
    finally:
        for process in processes:
            process.kill()
            process.wait()


def tidy(folder: Path, database: Path) -> None:
    """Recorded paths become relative, so that the files work in any folder."""
    with opened(database) as connection:
        connection.execute("DROP TRIGGER IF EXISTS stall")
        connection.execute("UPDATE runs SET config = replace(config, ?, '')", [f"{folder}/"])
        connection.execute("VACUUM")


def transcript(folder: Path, lines: list[str]) -> str:
    """Only answers are shown: what is printed for people may change with a release."""
    text = ""
    for line in lines:
        output = finish(start(folder, line))
        text += f"$ fedmeme {line}\n{output if line.startswith(('runs sql', 'predict')) else ''}"
    return text


def keep(folder: Path, target: Path) -> None:
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        contents = path.read_bytes()
        if str(folder.parent).encode() in contents:
            sys.exit(f"{path} holds a path of this machine")

        copy = target / path.relative_to(folder)
        if path.suffix == ".db":
            copy, contents = copy.with_suffix(".db.gz"), gzip.compress(contents, mtime=0)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(contents)


def write_scene(scene: Scene, scratch: Path, target: Path) -> None:
    broken, unbroken = scratch / "broken", scratch / "unbroken"
    for folder in broken, unbroken:
        folder.mkdir()
        scene.prepare(folder)

    for team in scene.teams:
        break_off(broken, team, broken / scene.database)
        for process in [start(unbroken, line) for line in team]:
            finish(process)
    for database in broken.rglob("*.db"):
        tidy(broken, database)
    keep(broken, target)

    resumes = "".join(f"$ {'' if line == 'wait' else 'fedmeme '}{line}\n" for line in scene.resumes)
    session = transcript(broken, scene.before) + resumes + transcript(unbroken, scene.after)
    (target / "session.txt").write_text(session)


def main() -> None:
    release = HERE / finish(start(HERE, "--version")).split()[1]
    shutil.rmtree(release, ignore_errors=True)
    for scene in SCENES:
        with tempfile.TemporaryDirectory() as scratch:
            write_scene(scene, Path(scratch).resolve(), release / scene.name)


if __name__ == "__main__":
    main()
