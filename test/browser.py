"""Headless Chromium, driven through its DevTools pipe. It can reach this machine alone."""

import base64
import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest

_FLAGS = [
    *("--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-dev-shm-usage"),
    *("--disable-background-networking", "--disable-component-update", "--no-first-run"),
    *("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
    *(["--no-sandbox"] if os.geteuid() == 0 else []),  # it will not start as root otherwise
]


class Browser:
    def __init__(self, process):
        self._process, self._ids, self._unread = process, count(1), b""
        self._session, self.events = {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Network", "Runtime", "Log", "Page"):
            self.call(f"{domain}.enable")
        self.resize(1100)

    def call(self, method, **params):
        message = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while (answer := self._receive()).get("id") != message["id"]:
            self.events.append(answer)
        assert "error" not in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            part = self._process.stdout.read1()
            assert part, "Chromium has ended"
            self._unread += part
        message, self._unread = self._unread.split(b"\0", 1)
        return json.loads(message)

    def resize(self, width):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def open(self, url):
        self.events.clear()
        self.call("Page.navigate", url=url)
        self.wait_for("document.readyState == 'complete' && location.href != 'about:blank'")

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait_for(self, condition):
        deadline = time.monotonic() + 300
        while not self.value(condition):
            assert time.monotonic() < deadline, condition
            time.sleep(0.1)

    def each(self, selector, expression="e.textContent"):
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.value(f"[...{found}].map(e => {expression})")

    def rows(self, table):
        return self.each(f"{table} tr", "[...e.cells].map(cell => cell.textContent)")

    def fits_the_window(self):
        return self.value("document.documentElement.scrollWidth <= innerWidth")

    def _params(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def requests(self):
        return [each["request"]["url"] for each in self._params("Network.requestWillBeSent")]

    def faults(self):
        """Uncaught exceptions, and what the page's policy blocked."""
        logged = [each["entry"] for each in self._params("Log.entryAdded")]
        blocked = [entry for entry in logged if entry["source"] == "security"]
        return self._params("Runtime.exceptionThrown") + blocked

    def screenshot(self, name):
        """Kept, to be looked at, if SCREENSHOTS names a folder."""
        if folder := os.environ.get("SCREENSHOTS"):
            image = self.call("Page.captureScreenshot", captureBeyondViewport=True)["data"]
            Path(folder, f"{name}.png").write_bytes(base64.b64decode(image))


@contextmanager
def chromium(profile):
    if not shutil.which("chromium"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Debian's chromium")
    # It reads descriptor 3 and writes 4.
    command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
    command += [*_FLAGS, f"--user-data-dir={profile}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()
