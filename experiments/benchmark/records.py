"""A database with a million metric rows, from a real run, and what it takes to query it."""

import json
import resource
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from .program import BUILD

TRIES = 5

# Under FML a node leaves four rows in a round.
SHAPES = [(10, 25_000), (1_000, 250), (50_000, 5)]

QUERIES = [
    ["list"],
    ["show", "1"],
    ["compare", "--target", "0.9"],
    ["sql", "SELECT * FROM metrics", "--format", "csv"],
]


def fedmeme(folder: Path, *words: str) -> tuple[float, float]:
    """The seconds that the command took on the clock, and on the processor."""
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    quiet = subprocess.DEVNULL
    subprocess.run([BUILD / "fedmeme", *words], cwd=folder, stdout=quiet, stderr=quiet, check=True)
    after, seconds = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter() - began
    return seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def record(folder: Path, nodes: int, rounds: int) -> int:
    """Runs an experiment that costs little but its records, and counts their metric rows."""
    x = np.random.default_rng(1).random((10 * nodes, 2))
    y = (x[:, 0] > x[:, 1]).astype(int)
    np.savez(folder / "rows.npz", x=x, y=y)
    np.savez(folder / "test.npz", x=x[:50], y=y[:50])
    data = {"source": "rows.npz", "test": "test.npz", "partition": "iid", "holdout": 0.5}
    experiment = {"nodes": nodes, "rounds": rounds, "model": "linear", "data": data}
    (folder / "experiment.json").write_text(json.dumps(experiment))

    fedmeme(folder, "sim", "experiment.json")
    with closing(sqlite3.connect(folder / "runs.db")) as db:
        return int(db.execute("SELECT count(*) FROM metrics").fetchone()[0])


def measure() -> Iterator[list[str]]:
    """For each shape of run, its size and the best times of each query."""
    for nodes, rounds in SHAPES:
        with tempfile.TemporaryDirectory(dir=BUILD) as name:
            folder = Path(name)
            count = record(folder, nodes, rounds)
            best = [min(fedmeme(folder, "runs", *query) for _ in range(TRIES)) for query in QUERIES]

        cells = (f"{clock:.2f} s ({processor:.2f})" for clock, processor in best)
        yield [f"{nodes:,} nodes, {rounds:,} rounds", f"{count:,}", *cells]
