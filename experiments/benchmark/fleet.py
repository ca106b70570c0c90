"""An aggregator and its nodes as processes on loopback, under TLS."""

import json
import re
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from .program import BUILD
from .workloads import Experiment

PATIENCE_SECONDS = 600
Process = subprocess.Popen[bytes]


def memory_of(process: Process, field: str) -> int:
    """In bytes: VmRSS is what it holds now, and VmHWM the most that it has held."""
    found = re.search(rf"{field}:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text())
    return 1024 * int(found[1]) if found else 0


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("the daemons did not get there in time")
        time.sleep(0.02)


class Fleet:
    def __init__(self, folder: Path, experiment: Experiment, stack: ExitStack) -> None:
        self.folder, self.stack = folder, stack
        (folder / "experiment.json").write_text(json.dumps(experiment))
        self.run("data", "split", "experiment.json", "-o", "shares")
        self.run("certs", "init")
        self.run("certs", "issue", "hub", "--host", "127.0.0.1")
        for node in range(1, experiment["nodes"] + 1):
            self.run("certs", "issue", f"node-{node}")

        listen = "--listen", "tls+tcp://127.0.0.1:0", "--certs", "ca/hub"
        self.aggregator = self.start("hub", "aggregator", "experiment.json", *listen)
        self.url = self.await_event("hub", "listening")

    def run(self, *words: str) -> str:
        command = [str(BUILD / "fedmeme"), *words]
        return subprocess.check_output(
            command, cwd=self.folder, text=True, stderr=subprocess.DEVNULL
        )

    def start(self, name: str, *words: str) -> Process:
        command = [str(BUILD / "fedmeme"), *words, "--log", "json"]
        with (self.folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen(
                command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=log
            )
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def start_node(self, node: int) -> Process:
        """It stays, so that its memory can still be read when the run has ended."""
        name = f"node-{node}"
        files = "--data", f"shares/{name}.npz", "--state", name, "--certs", f"ca/{name}"
        return self.start(name, "node", "--connect", self.url, "--id", str(node), "--stay", *files)

    def await_event(self, name: str, event: str) -> str:
        """The message of the first such entry in that daemon's log."""

        def messages() -> list[str]:
            lines = (self.folder / f"{name}.log").read_text().split("\n")[:-1]
            return [entry["message"] for entry in map(json.loads, lines) if entry["event"] == event]

        wait_until(messages)
        return messages()[0]

    def finish(self) -> int:
        """Waits for the aggregator, and returns its peak memory."""
        peaks = [0]

        def has_ended() -> bool:
            peaks.append(memory_of(self.aggregator, "VmHWM"))
            return self.aggregator.poll() is not None

        wait_until(has_ended)
        if self.aggregator.returncode != 0:
            raise SystemExit((self.folder / "hub.log").read_text())
        return max(peaks)

    def query(self, sql: str) -> list[Any]:
        with closing(sqlite3.connect(self.folder / "runs.db")) as db:
            return db.execute(sql).fetchall()


@contextmanager
def fleet_for(experiment: Experiment) -> Iterator[Fleet]:
    with tempfile.TemporaryDirectory(dir=BUILD) as name, ExitStack() as stack:
        yield Fleet(Path(name), experiment, stack)
