"""Boosted trees over four skewed nodes, beside LightGBM on all their rows."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import datasets

from .markdown import megabytes, row, spread, table
from .peer import read_rows
from .program import BUILD, Outcome, simulate

TRIES = 3
SPLITS = 10
Arrays = dict[str, Any]


@dataclass
class Goal:
    task: str
    measure: str  # fedmeme's name for it
    settings: dict[str, Any]  # LightGBM's
    rounds: int = 100


BINARY = Goal("classify", "auc", {"objective": "binary", "metric": "auc"})
REGRESSION = Goal("regress", "rmse", {"objective": "regression", "metric": "rmse"})
RANKING = Goal("rank", "ndcg", {"objective": "lambdarank", "metric": "ndcg", "eval_at": 5})
TEN_CLASSES = Goal(
    "classify",
    "accuracy",
    {"objective": "multiclass", "num_class": 10, "metric": "multi_error"},
    10,
)


@contextmanager
def saved(train: Arrays, test: Arrays) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        np.savez(Path(name) / "train.npz", **train)
        np.savez(Path(name) / "test.npz", **test)
        yield Path(name)


def pooled(folder: Path, goal: Goal) -> tuple[float, int, float]:
    """Seconds, bytes beyond those of Python and its modules, and the score."""
    settings = json.dumps(goal.settings | {"num_threads": 2, "verbose": -1})
    script = Path(__file__).with_name("pooled.py")
    output = subprocess.check_output([sys.executable, script, folder, str(goal.rounds), settings])
    seconds, peak, score = json.loads(output)
    return seconds, peak, 1 - score if goal.measure == "accuracy" else score


def federated(folder: Path, goal: Goal, learner: str) -> Outcome:
    """Classes are skewed where there are any, and else the sizes of the shares."""
    data = {
        "source": str(folder / "train.npz"),
        "test": str(folder / "test.npz"),
        "task": goal.task,
        "partition": {"kind": "dirichlet" if goal.task == "classify" else "quantity", "alpha": 0.5},
    }
    algorithm = {"kind": "boost", "learner": learner}
    experiment = {"data": data, "nodes": 4, "rounds": goal.rounds, "algorithm": algorithm}
    return simulate(experiment, "--threads", "2")


def fashion() -> tuple[Arrays, Arrays]:
    def arrays(part: str, count: int) -> Arrays:
        images, labels = read_rows(part, count)
        return {"x": ((images + 1) * 127.5).round().byte().flatten(1).numpy(), "y": labels.numpy()}

    return arrays("train", 60_000), arrays("t10k", 10_000)


def million() -> tuple[Arrays, Arrays]:
    """Every third column is lopsided, and the label comes from a small random network."""
    draw = np.random.default_rng(1)
    x = draw.standard_normal((1_100_000, 28), dtype=np.float32)
    x[:, ::3] = np.exp(x[:, ::3])
    odds = np.tanh(x @ draw.standard_normal((28, 16)) / 4) @ draw.standard_normal(16)
    y = (odds - np.median(odds) + draw.logistic(size=len(odds)) > 0).astype(np.uint8)
    return {"x": x[: 10**6], "y": y[: 10**6]}, {"x": x[10**6 :], "y": y[10**6 :]}


def trees() -> None:
    """Both are timed from rows in memory to the last score, binning included, on two threads."""
    table("Data", "By", "Seconds", "Of LightGBM's", "Peak memory", "Sent up", "Score")
    for name, make, goal in (
        ("Fashion-MNIST, 10 rounds", fashion, TEN_CLASSES),
        ("1,000,000 x 28, 100 rounds", million, BINARY),
    ):
        theirs = []
        ours: dict[str, list[Outcome]] = {"data": [], "voting": [], "feature": []}
        with saved(*make()) as folder:
            for _ in range(TRIES):
                theirs.append(pooled(folder, goal))
                for learner, outcomes in ours.items():
                    outcomes.append(federated(folder, goal, learner))

        times, peaks, scores = zip(*theirs, strict=True)
        figures = (
            f"{statistics.median(times):.1f}",
            "",
            megabytes(min(peaks)),
            "",
            f"{scores[0]:.4f}",
        )
        row(name, "LightGBM", *figures)
        for learner, outcomes in ours.items():
            row(
                "",
                f"`{learner}`",
                f"{statistics.median(outcome.seconds for outcome in outcomes):.1f}",
                spread([run.seconds / time for run, time in zip(outcomes, times, strict=True)]),
                megabytes(max(outcome.peak_bytes for outcome in outcomes)),
                megabytes(outcomes[0].result["bytes_up"]),
                f"{outcomes[0].result[f'global_{goal.measure}']:.4f}",
            )


def examples(name: str) -> Arrays:
    """LightGBM's own, training and test rows together."""
    paths = [Path(os.environ["LIGHTGBM_EXAMPLES"]) / f"{name}.{part}" for part in ("train", "test")]
    if name == "binary":
        rows = np.concatenate([np.loadtxt(path) for path in paths])
        return {"x": rows[:, 1:], "y": rows[:, 0].astype(int)}

    x, y, test_x, test_y = datasets.load_svmlight_files(paths)
    sizes = np.concatenate([np.loadtxt(f"{path}.query", dtype=int) for path in paths])
    return {
        "x": np.concatenate([x.toarray(), test_x.toarray()]),
        "y": np.concatenate([y, test_y]),
        "query": np.repeat(np.arange(len(sizes)), sizes),
    }


def split(arrays: Arrays, seed: int) -> tuple[Arrays, Arrays]:
    """A fifth of the rows, or of the queries, is for testing."""
    units = arrays.get("query", np.arange(len(arrays["y"])))
    is_test = np.random.default_rng(seed).permutation(units.max() + 1)[units] % 5 == 0
    arrays = arrays | {"x": arrays["x"].astype(np.float32)}
    train, test = ({key: a[rows] for key, a in arrays.items()} for rows in (~is_test, is_test))
    return train, test


def trees_accuracy() -> None:
    """Means over re-splits, and the standard error of each difference from LightGBM."""

    def named(pair: tuple[Any, Any]) -> Arrays:
        return {"x": pair[0], "y": pair[1]}

    sets: list[tuple[str, Callable[[], Arrays], Goal]] = [
        ("diabetes", lambda: named(datasets.load_diabetes(return_X_y=True)), REGRESSION),
        (
            "Friedman 1",
            lambda: named(datasets.make_friedman1(10**4, 60, noise=1, random_state=1)),
            REGRESSION,
        ),
    ]
    if "LIGHTGBM_EXAMPLES" in os.environ:
        sets += [
            (name, partial(examples, name), goal)
            for name, goal in (("binary", BINARY), ("rank", RANKING))
        ]

    table("Data", "Measure", "LightGBM", "`data`", "Difference", "`voting`", "Difference")
    for name, make, goal in sets:
        arrays, scores = make(), []
        for seed in range(SPLITS):
            with saved(*split(arrays, seed)) as folder:
                runs = [federated(folder, goal, learner) for learner in ("data", "voting")]
                ours = [run.result[f"global_{goal.measure}"] for run in runs]
                scores.append([pooled(folder, goal)[2], *ours])

        theirs, *learners = np.array(scores).T
        cells = [f"{theirs.mean():.4f}"]
        for own in learners:
            error = (own - theirs).std(ddof=1) / SPLITS**0.5
            cells += [f"{own.mean():.4f}", f"{(own - theirs).mean():+.4f} ± {error:.4f}"]
        row(name, goal.measure, *cells)
