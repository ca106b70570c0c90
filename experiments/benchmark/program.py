"""Running fedmeme, and reading what it cost."""

import json
import os
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .workloads import ROOT, Experiment

BUILD = ROOT / "build" / "release"

# Given a round's number and the process's id, as the round is reported.
Probe = Callable[[int, int], None]


@dataclass
class Outcome:
    seconds: float
    accuracy: float
    round_seconds: list[float]
    start_seconds: float  # from the launch until round 1 began
    processor_seconds: float  # from the launch, of all threads and ranks
    peak_bytes: int
    disk_bytes: int
    trained_rows: int  # over all models and rounds
    judged_rows: int
    trained_nodes: int
    peer_bytes: int
    model_sha256: str = field(kw_only=True)
    result: dict[str, Any] = field(kw_only=True)  # as --json has it


def child_of(pid: int) -> int:
    return int(Path(f"/proc/{pid}/task/{pid}/children").read_text())


def mpirun(ranks: int) -> list[str]:
    """Open MPI's, held to this machine's shared memory and loopback."""
    settings = {"plm": "isolated", "pml": "ob1", "btl": "self,vader", "oob_tcp_if_include": "lo"}
    words = [word for setting in settings.items() for word in ("--mca", *setting)]
    unbound = ["--oversubscribe", "--bind-to", "none"]
    return ["mpirun", "--allow-run-as-root", *words, *unbound, "-n", str(ranks)]


def follow(
    command: list[str], folder: Path, kernels: str, probe: Probe | None
) -> tuple[str, float]:
    """The command's output, and the seconds from its launch until it reported round 1."""
    began, first_round, log = time.perf_counter(), 0.0, []
    with subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | {"FEDMEME_KERNELS": kernels},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        assert process.stdout and process.stderr
        for line in process.stderr:
            log.append(line)
            if line.startswith("round "):
                first_round = first_round or time.perf_counter() - began
                if probe:
                    probe(int(line.removeprefix("round ").split("/")[0]), process.pid)
        output = process.stdout.read()

    if process.returncode != 0:
        raise SystemExit(f"fedmeme failed: {log[-1]}")
    return output, first_round


def simulate(
    experiment: Experiment,
    *flags: str,
    kernels: str = "",
    probe: Probe | None = None,
    ranks: int = 0,
) -> Outcome:
    # Not in /tmp, which may be in memory, and would flatter the checkpoints.
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        folder = Path(name)
        (folder / "experiment.json").write_text(json.dumps(experiment))

        # A child of this process would inherit its peak memory, and a child of `time` does not.
        timed = ["time", "--format=%U %S %M", "--output=usage"]
        program = [*(mpirun(ranks) if ranks else []), str(BUILD / "fedmeme")]
        command = [*timed, *program, "sim", "experiment.json", "--json", *flags]
        output, first_round = follow(command, folder, kernels, probe)
        result = json.loads(output)
        user, system, peak = (folder / "usage").read_text().split()

        with closing(sqlite3.connect(folder / "runs.db")) as db:
            rounds = [row[0] for row in db.execute("SELECT seconds FROM rounds ORDER BY round")]
            counts = db.execute(
                "SELECT sum(samples * (split = 'train')), sum(samples * (split <> 'train')),"
                " count(DISTINCT nullif(node, 0)), (SELECT sum(bytes_peer) FROM rounds)"
                " FROM metrics"
            ).fetchone()

        return Outcome(
            result["seconds"],
            result["global_accuracy"],
            rounds,
            first_round - rounds[0],
            float(user) + float(system),
            1024 * int(peak),
            (folder / "runs.db").stat().st_size,
            *counts,
            model_sha256=result["model_sha256"],
            result=result,
        )


def fma_peaks() -> dict[str, float]:
    """GFLOP/s by instruction set, the widest first."""
    lines = subprocess.check_output([BUILD / "peak"], text=True).splitlines()
    return {name: float(rate) for name, rate in map(str.split, lines)}
