"""Headless Chromium with one tab, driven over a pair of pipes by the DevTools protocol."""

import json
import os
import select
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

PATIENCE = 60  # seconds, for anything

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--remote-debugging-pipe",
]


class Chromium:
    """Keeps its profile and its downloads in `folder`. `complaints` is what its console has got."""

    def __init__(self, folder: Path) -> None:
        program = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        if not program:
            raise FileNotFoundError("there is no chromium on PATH; name one in CHROMIUM")
        flags = [*FLAGS, f"--user-data-dir={folder / 'profile'}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # It does not start as root otherwise.

        # It takes commands from file 3 and answers on file 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", program, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.downloads = folder / "downloads"
        self.complaints: list[Any] = []
        self.events: list[Any] = []
        self.unread = b""
        self.calls = 0
        self.session: dict[str, str] = {}

        self.call(
            "Browser.setDownloadBehavior",
            behavior="allowAndName",
            downloadPath=str(self.downloads),
            eventsEnabled=True,
        )
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Log"):
            self.call(f"{domain}.enable")

    def close(self) -> None:
        """It quits when its pipe closes."""
        try:
            self.process.communicate(timeout=PATIENCE)
        finally:
            self.process.kill()

    def receive(self) -> Any:
        assert self.process.stdout
        while b"\0" not in self.unread:
            ready, _, _ = select.select([self.process.stdout], [], [], PATIENCE)
            more = os.read(self.process.stdout.fileno(), 1 << 20) if ready else b""
            if not more:
                raise ConnectionError("Chromium does not answer")
            self.unread += more

        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        method = message.get("method")
        if method in ("Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled"):
            self.complaints.append(message["params"])
        elif method:
            self.events.append(message)
        return message

    def call(self, method: str, **params: Any) -> Any:
        assert self.process.stdin
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()

        while (message := self.receive()).get("id") != self.calls:
            pass
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def await_event(self, method: str, **wanted: Any) -> Any:
        while True:
            while self.events:
                event = self.events.pop(0)
                if event["method"] == method and wanted.items() <= event["params"].items():
                    return event["params"]
            self.receive()

    def value(self, script: str) -> Any:
        answer = self.call(
            "Runtime.evaluate",
            expression=script,
            returnByValue=True,
            awaitPromise=True,
            userGesture=True,
        )
        if "exceptionDetails" in answer:
            raise RuntimeError(f"{script}: {answer['result'].get('description')}")
        return answer["result"].get("value")

    def await_true(self, script: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while not self.value(script):
            if time.monotonic() > deadline:
                raise TimeoutError(f"{script} never came true; {self.complaints}")
            time.sleep(0.05)

    def open(self, url: str, width: int = 1280, scheme: str = "light") -> None:
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=800,
            deviceScaleFactor=1,
            mobile=False,
        )
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", features=features)
        self.events.clear()
        self.call("Page.navigate", url=url)
        self.await_event("Page.loadEventFired")
        for _ in range(3):  # A page may draw again once it knows its width.
            self.value("new Promise(requestAnimationFrame)")

    def each(self, selector: str, member: str = "textContent") -> list[Any]:
        """That member of every element that matches."""
        return self.value(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.{member})"
        )

    def choose(self, selector: str, option: str) -> None:
        """In that menu."""
        self.each(selector, f"value = {json.dumps(option)}")
        self.each(selector, "dispatchEvent(new Event('change', {bubbles: true}))")

    def press(self, key: str) -> None:
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key)

    def download(self, selector: str) -> bytes:
        """What a click on that element saves."""
        self.each(selector, "click()")
        done = self.await_event("Browser.downloadProgress", state="completed")
        return (self.downloads / done["guid"]).read_bytes()
