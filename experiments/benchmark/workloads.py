"""The experiments that are timed, all on Fashion-MNIST."""

import json
from pathlib import Path
from typing import Any

Experiment = dict[str, Any]

ROOT = Path(__file__).resolve().parents[2]
SHAPE = (1, 28, 28)
CLASSES = 10

PLAIN = {"kind": "sgd"}
MOMENTUM = {"kind": "sgd", "momentum": 0.9, "weight_decay": 0.0005}


def workload(
    algorithm: str,
    model: Any,
    *,
    nodes: int,
    rounds: int,
    rows: int,
    test_rows: int,
    holdout: float,
    batch: int,
    optimizer: dict[str, Any],
    rate: float,
    per_round: int | None = None,
    every: int = 1,
) -> Experiment:
    return {
        "algorithm": algorithm,
        "model": model,
        "nodes": nodes,
        "nodes_per_round": per_round or nodes,
        "rounds": rounds,
        "data": {
            "source": "fashion-mnist",
            "limit": rows,
            "test_limit": test_rows,
            "holdout": holdout,
            "normalize": {"mean": 0.5, "std": 0.5},
        },
        "train": {"batch": batch, "optimizer": optimizer},
        "lr": {"base": rate},
        "eval": {"every": every},
    }


# Shapes that no model of the zoo has, and that fill no vector evenly.
ODD_MODEL = {
    "layers": [
        *({"kind": "conv", "out": 10, "kernel": 3}, "relu", "maxpool"),
        *({"kind": "conv", "out": 28, "kernel": 3}, "relu", "maxpool"),
        *("flatten", {"kind": "dense", "out": 70}, "relu", "dense"),
    ]
}

# fmt: off
SPEED = {
    "mlp-b10": workload(
        "fedavg", "mlp", nodes=100, per_round=10, rounds=40, every=10,
        rows=60000, test_rows=10000, holdout=0, batch=10, optimizer=PLAIN, rate=0.05),
    "lenet5-b32": workload(
        "fml", "lenet5", nodes=10, rounds=2,
        rows=20000, test_rows=2000, holdout=0.2, batch=32, optimizer=MOMENTUM, rate=0.02),
    "cnn-b10": workload(
        "fml", "cnn", nodes=4, rounds=2,
        rows=4000, test_rows=1000, holdout=0.25, batch=10, optimizer=PLAIN, rate=0.05),
    "resnet18-b32": workload(
        "fedavg", "resnet18", nodes=2, rounds=1,
        rows=448, test_rows=128, holdout=0, batch=32, optimizer=MOMENTUM, rate=0.01),
    "odd-b24": workload(
        "fml", ODD_MODEL, nodes=10, rounds=2,
        rows=20000, test_rows=2000, holdout=0.2, batch=24, optimizer=MOMENTUM, rate=0.02),
}

DEPLOYED = {
    "200 nodes, `lenet5`": workload(
        "fml", "lenet5", nodes=200, rounds=5,
        rows=60000, test_rows=10000, holdout=0.2, batch=32, optimizer=MOMENTUM, rate=0.02),
    "3 nodes, `resnet18` (45 MB)": workload(
        "fedavg", "resnet18", nodes=3, rounds=3,
        rows=24, test_rows=16, holdout=0, batch=8, optimizer=MOMENTUM, rate=0.01),
}

GOSSIP = workload(
    "fml", "lenet5", nodes=1000, rounds=10, every=10,
    rows=60000, test_rows=10000, holdout=0.2, batch=16, optimizer=MOMENTUM, rate=0.02)

EDGE = workload(
    "fml", "lenet5", nodes=2, rounds=20,
    rows=6000, test_rows=1000, holdout=0.2, batch=32, optimizer=MOMENTUM, rate=0.02)
# fmt: on

# With 20 parameters and one row for each node, there is next to nothing but the engine to pay for.
CROWD: Experiment = {
    "algorithm": "fedavg",
    "model": {"layers": ["global_avgpool", "flatten", "dense"]},
    "nodes": 10**6,
    "rounds": 2,
    "data": {
        "source": "fashion-mnist",
        "limit": 1000,
        "test_limit": 100,
        "holdout": 0,
        "partition": {"kind": "sample", "rows": 1},
    },
}


def ready_made(name: str) -> Experiment:
    return json.loads((ROOT / "experiments" / f"{name}.json").read_text())


def layers_of(experiment: Experiment) -> list[Any]:
    model = experiment["model"]
    if isinstance(model, str):
        model = json.loads((ROOT / "models" / "zoo.json").read_text())[model]
    return model["layers"]
