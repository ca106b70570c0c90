"""LightGBM on all rows of FOLDER/train.npz, in a process of its own, so that its memory shows.

As fedmeme does, it scores FOLDER/test.npz after every round. It scores no training rows.

    python pooled.py FOLDER ROUNDS SETTINGS
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np


def memory(kind: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(1024 * int(line.split()[1]) for line in lines if line.startswith(kind))


def read(path: Path, reference: Any = None) -> Any:
    arrays = np.load(path)
    group = np.unique(arrays["query"], return_counts=True)[1] if "query" in arrays else None
    return lightgbm.Dataset(arrays["x"], arrays["y"], group=group, reference=reference)


def main() -> None:
    folder, rounds, settings = Path(sys.argv[1]), int(sys.argv[2]), json.loads(sys.argv[3])
    idle = memory("VmRSS")
    train = read(folder / "train.npz")
    test = read(folder / "test.npz", train)

    log: dict[str, Any] = {}
    began = time.perf_counter()
    lightgbm.train(settings, train, rounds, [test], callbacks=[lightgbm.record_evaluation(log)])
    seconds = time.perf_counter() - began

    (scores,) = log["valid_0"].values()
    print(json.dumps([seconds, memory("VmHWM") - idle, scores[-1]]))


main()
