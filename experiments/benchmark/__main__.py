"""Measures fedmeme, and prints Markdown tables."""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import torch

from . import peer, records
from .fleet import fleet_for, memory_of
from .markdown import megabytes, row, spread, table
from .program import BUILD, Outcome, child_of, fma_peaks, simulate
from .tables import write_table
from .trees import trees, trees_accuracy
from .workloads import CROWD, DEPLOYED, EDGE, GOSSIP, SPEED, Experiment, ready_made

TRIES = 2
THREAD_TRIES = 5


@contextmanager
def one_core() -> Iterator[None]:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    yield
    os.sched_setaffinity(0, allowed)


def fastest(outcomes: list[Outcome]) -> Outcome:
    return min(outcomes, key=lambda outcome: outcome.seconds)


def compare(name: str, experiment: Experiment, sets: list[str]) -> None:
    """All take turns, so that a slow minute of the machine slows them all."""
    peak = 0.0
    theirs: list[tuple[float, float]] = []
    ours: dict[str, list[Outcome]] = {kernels: [] for kernels in sets}
    for _ in range(TRIES):
        for layout in torch.contiguous_format, torch.channels_last:
            peak = max(peak, *fma_peaks().values())
            theirs.append(peer.run(experiment, layout))
            ours[sets[0]].append(simulate(experiment, "--threads", "1", kernels=sets[0]))
        for kernels in sets[1:]:
            ours[kernels].append(simulate(experiment, "--threads", "1", kernels=kernels))

    seconds, accuracy = min(theirs)
    row(name, "PyTorch", f"{seconds:.2f}", "1.0x", "", "", f"{accuracy:.3f}")
    to_judge, to_train = peer.flops_per_row(experiment)
    for kernels in sets:
        best = fastest(ours[kernels])
        rate = (best.trained_rows * to_train + best.judged_rows * to_judge) / best.seconds / 1e9
        times = f"{best.seconds:.2f}", f"{seconds / best.seconds:.1f}x"
        row(
            "",
            kernels,
            *times,
            f"{rate:.0f}",
            f"{rate / peak:.0%} of {peak:.0f}",
            f"{best.accuracy:.3f}",
        )


def speed() -> None:
    with one_core():
        sets = [name for name in fma_peaks() if name != "portable"] + ["openblas"]
        table("Workload", "By", "Seconds", "Speed", "GFLOP/s", "Of the FMA peak", "Accuracy")
        for name, experiment in SPEED.items():
            compare(name, experiment, sets)


def threads() -> None:
    """Two separate runs at once show how much two cores of this machine can give at all."""
    table("Workload", "1 thread", "2 threads", "2 runs at once", "Round 1 starts", "Peak memory")
    for name, experiment in SPEED.items():
        ones, twos, pairs = [], [], []
        for _ in range(THREAD_TRIES):
            twos.append(simulate(experiment, "--threads", "2"))
            ones.append(simulate(experiment, "--threads", "1"))
            with ThreadPoolExecutor(2) as pool:
                both = [pool.submit(simulate, experiment, "--threads", "1") for _ in range(2)]
            pairs.append(statistics.mean(run.result().seconds for run in both))

        alone = [one.seconds for one in ones]
        start = statistics.median(outcome.start_seconds for outcome in ones + twos)
        row(
            name,
            f"{statistics.median(alone):.2f} s",
            spread([one / two.seconds for one, two in zip(alone, twos, strict=True)]),
            spread([2 * one / pair for one, pair in zip(alone, pairs, strict=True)]),
            f"{start:.2f} s",
            megabytes(ones[0].peak_bytes),
        )


def ranks() -> None:
    """Every rank has one thread. Two threads in one process are there for comparison."""
    table("Workload", "1 rank", "2 ranks", "2 threads", "2 ranks, rounds alone", "Same model")
    workloads = {"demo, 3 rounds": ready_made("demo") | {"rounds": 3}}
    workloads |= {name: SPEED[name] for name in ("lenet5-b32", "cnn-b10", "mlp-b10")}
    workloads["gossip, ring of 1,000"] = GOSSIP | {"route": "gossip", "rounds": 3}
    for name, experiment in workloads.items():
        ones, twos, threaded = [], [], []
        for _ in range(THREAD_TRIES):
            twos.append(simulate(experiment, "--threads", "1", ranks=2))
            ones.append(simulate(experiment, "--threads", "1", ranks=1))
            threaded.append(simulate(experiment, "--threads", "2"))

        speeds = (
            spread([one.seconds / run.seconds for one, run in zip(ones, runs, strict=True)])
            for runs in (twos, threaded)
        )
        pairs = zip(ones, twos, strict=True)
        in_rounds = spread([sum(one.round_seconds) / sum(two.round_seconds) for one, two in pairs])
        same = len({run.model_sha256 for run in ones + twos + threaded}) == 1
        alone = statistics.median(one.seconds for one in ones)
        row(name, f"{alone:.2f} s", *speeds, in_rounds, "yes" if same else "NO")


def checkpoints() -> None:
    table("Run", "Seconds", "Outside rounds: checkpoints and records")
    demo = ready_made("demo")
    for name, experiment in {
        "demo, 40 rounds": demo | {"rounds": 40},
        "demo with `cnn`, 6 rounds": demo | {"model": "cnn", "rounds": 6},
    }.items():
        outcome = simulate(experiment)
        share = 1 - sum(outcome.round_seconds) / outcome.seconds
        row(name, f"{outcome.seconds:.0f}", f"{share:.1%}")


def paging() -> None:
    outcome = simulate(ready_made("100k-nodes"), "--memory", "512M")
    table("Run", "Seconds", "Peak memory", "Nodes that trained", "Disk", "Disk for each")
    row(
        "100k-nodes, `--memory 512M`",
        f"{outcome.seconds:.0f}",
        megabytes(outcome.peak_bytes),
        f"{outcome.trained_nodes:,}",
        megabytes(outcome.disk_bytes),
        f"{outcome.disk_bytes / outcome.trained_nodes / 1e3:.0f} kB",
    )


def population() -> None:
    experiment = ready_made("100k-nodes") | {"algorithm": "fedavg", "rounds": 5}
    runs = [[simulate(experiment | {"nodes": n}) for n in (10**4, 10**6)] for _ in range(TRIES)]
    medians = [statistics.median(s for pair in runs for s in pair[i].round_seconds) for i in (0, 1)]

    table("Nodes under `fedavg`, 1,000 a round", "Median round", "Ratio", "Peak memory")
    for name, median, outcome in zip(("10,000", "1,000,000"), medians, runs[0], strict=True):
        row(name, f"{median:.3f} s", f"{median / medians[0]:.2f}", megabytes(outcome.peak_bytes))


def gossip() -> None:
    """The same nodes under an aggregator come first, for comparison."""
    table("1,000 nodes, `lenet5`", "Median round", "Ratio", "Between nodes a round", "Peak memory")
    routes = {"aggregator": {"kind": "aggregator"}} | {
        f"gossip, {topology}": {"kind": "gossip", "topology": topology}
        for topology in ("ring", "torus", "regular", "random")
    }
    usual = 0.0
    for name, route in routes.items():
        outcome = fastest([simulate(GOSSIP | {"route": route}) for _ in range(TRIES)])
        median = statistics.median(outcome.round_seconds)
        usual = usual or median
        sizes = megabytes(outcome.peer_bytes / GOSSIP["rounds"]), megabytes(outcome.peak_bytes)
        row(name, f"{median:.2f} s", f"{median / usual:.2f}", *sizes)


def million() -> None:
    """What one node costs when all train in every round, from the launch to the last save."""
    table("Run", "Nodes", "Processor, a node and round", "Peak memory, a node", "Disk, a node")
    small = {"nodes": 1000, "rounds": 10, "eval": {"every": 10}}
    trained = ready_made("100k-nodes") | small
    for name, experiment, ranks in (
        ("20 parameters", CROWD | {"nodes": 10**5}, 0),
        ("20 parameters, 2 ranks", CROWD, 2),
        ("`fml`, `lenet5`", trained, 0),
        ("`fml`, `lenet5`, gossip on a ring", trained | {"route": "gossip"}, 0),
    ):
        outcome = simulate(experiment, "--threads", "1", ranks=ranks)
        nodes = experiment["nodes"]
        each = outcome.processor_seconds / nodes / experiment["rounds"]
        sizes = (size / nodes / 1e3 for size in (outcome.peak_bytes, outcome.disk_bytes))
        row(name, f"{nodes:,}", f"{each * 1e6:,.0f} µs", *(f"{size:.3g} kB" for size in sizes))


def endurance() -> None:
    table("Round", "Resident memory", "Open files")

    def probe(number: int, pid: int) -> None:
        if number in (50, 1000, 2000):
            process = Path(f"/proc/{child_of(pid)}")
            pages = int((process / "statm").read_text().split()[1])
            resident = pages * os.sysconf("SC_PAGESIZE") / 1e6
            row(f"{number:,}", f"{resident:.1f} MB", str(len(list((process / "fd").iterdir()))))

    small = {"nodes": 40, "nodes_per_round": 10, "rounds": 2100, "eval": {"every": 5}}
    experiment = ready_made("100k-nodes") | small
    experiment["data"]["test_limit"] = 500
    simulate(experiment, "--memory", "8M", probe=probe)


def deploy(name: str, experiment: Experiment) -> None:
    with fleet_for(experiment) as fleet:
        nodes = [fleet.start_node(node) for node in range(1, experiment["nodes"] + 1)]
        aggregator_peak = fleet.finish()
        node_peak = max(memory_of(node, "VmHWM") for node in nodes)
        fleet.run("sim", "experiment.json")

        deployed, simulated = (
            fleet.query(f"SELECT seconds, bytes_up + bytes_down FROM rounds WHERE run_id = {run}")
            for run in (1, 2)
        )
        hashes = fleet.query("SELECT DISTINCT model_sha256 FROM runs")

    times = (f"{statistics.median(s for s, _ in run):.2f} s" for run in (deployed, simulated))
    sizes = megabytes(deployed[0][1]), megabytes(aggregator_peak), megabytes(node_peak)
    row(name, *times, *sizes, "yes" if len(hashes) == 1 else "NO")


def deployment() -> None:
    table("Run", "Round", "Simulated", "Traffic", "Aggregator", "Largest node", "Same model")
    for name, experiment in DEPLOYED.items():
        deploy(name, experiment)


def footprint() -> None:
    table("A node with `lenet5` and 3,000 images", "Resident memory")
    with fleet_for(EDGE) as fleet:
        node = fleet.start_node(1)
        fleet.await_event("node-1", "joined")
        time.sleep(1)
        row("idle, waiting for a round", f"{memory_of(node, 'VmRSS') / 1e6:.1f} MB")

        fleet.start_node(2)
        fleet.finish()
        time.sleep(1)
        row("training, at its peak", f"{memory_of(node, 'VmHWM') / 1e6:.1f} MB")
        row("idle, waiting for the next run", f"{memory_of(node, 'VmRSS') / 1e6:.1f} MB")


def queries() -> None:
    """In brackets, the seconds on the processor."""
    table("Run", "Metric rows", *(f"`runs {words[0]}`" for words in records.QUERIES))
    for cells in records.measure():
        row(*cells)


def csv() -> None:
    """Until round 1 the file is read, hashed, dealt to the nodes and surveyed, on one thread."""
    table("CSV of 24 columns", "Rows", "Round 1 starts", "Speed", "Peak memory")
    experiment = {"nodes": 100, "nodes_per_round": 1, "rounds": 1, "model": "linear"}
    for size in 10**8, 10**9:
        with tempfile.TemporaryDirectory(dir=BUILD) as folder:
            path = Path(folder) / "table.csv"
            rows = write_table(path, size)
            reading = experiment | {"data": {"source": str(path)}}
            outcomes = [simulate(reading, "--threads", "1") for _ in range(TRIES)]

        seconds = min(outcome.start_seconds for outcome in outcomes)
        rate = f"{megabytes(size / seconds)}/s"
        peak = megabytes(outcomes[0].peak_bytes)
        row(megabytes(size), f"{rows:,}", f"{seconds:.2f} s", rate, peak)


PARTS: list[Callable[[], None]] = [
    speed, threads, ranks, checkpoints, paging, population, gossip, million, endurance,
    deployment, footprint, csv, queries, trees, trees_accuracy,
]  # fmt: skip


def main() -> None:
    names = [part.__name__ for part in PARTS]
    parser = argparse.ArgumentParser("experiments/bench", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(names)}; by default all")
    wanted = parser.parse_args().parts or names
    if unknown := set(wanted) - set(names):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")

    torch.set_num_threads(1)
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    build = subprocess.check_output([BUILD / "fedmeme", "--version"], text=True).strip()
    cores = len(os.sched_getaffinity(0))
    print(f"{build}; PyTorch {torch.__version__}; {cores} cores of {processor and processor[1]}")

    for part in PARTS:
        if part.__name__ in wanted:
            part()


main()
