"""A child process that starts a server on loopback, times requests to it, and stops it.

Its arguments are a size, a file of prepared sentences, and the server's command line.
"""

import json
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http import HTTPStatus
from http.client import HTTPConnection

from nematus.benchmark.features import SMALL
from nematus.benchmark.process import kill_family
from nematus.errors import NematusError
from nematus.text.files import read_own_lines

_HOST = "127.0.0.1"
_PATIENCE_SECONDS = 300
_WARM_UP, _REPEATS, _CLIENTS = 3, 51, 8


def _request(port: int, line: str) -> float:
    """The seconds that one sentence takes, with the server's own beam."""
    body = json.dumps({"segments": [line.split()]})
    start = time.perf_counter()
    with closing(HTTPConnection(_HOST, port, timeout=_PATIENCE_SECONDS)) as connection:
        connection.request(
            "POST", "/translate", body.encode(), {"Content-Type": "application/json"}
        )
        response = connection.getresponse()
        answer = response.read()
    if response.status != HTTPStatus.OK:
        raise NematusError(f"the server answered {response.status}: {answer[:200]!r}")
    return time.perf_counter() - start


def _await_answer(server: subprocess.Popen[bytes], port: int, line: str) -> float:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            return _request(port, line)
        except ConnectionRefusedError:
            time.sleep(0.05)
    raise NematusError("the server did not start")


def report(size: str, lines: Sequence[str], command: Sequence[str]) -> str:
    """The log line: one sentence's latency, or the speed of several clients at once."""
    with socket.create_server((_HOST, 0)) as probe:
        port = probe.getsockname()[1]
    request = partial(_request, port)
    with subprocess.Popen([*command, "--host", _HOST, "--port", str(port)]) as server:
        try:
            for _ in range(_WARM_UP):
                _await_answer(server, port, lines[0])
            if size == SMALL:
                median = statistics.median(map(request, [lines[0]] * _REPEATS))
                return f"Median latency: {1000 * median} ms"
            start = time.perf_counter()
            with ThreadPoolExecutor(_CLIENTS) as clients:
                count = len(list(clients.map(request, lines)))
            took = time.perf_counter() - start
            return f"Translated {count} sents in {took} sec. Speed {count / took} sents/sec"
        finally:
            kill_family(server.pid)


if __name__ == "__main__":
    try:
        print(report(sys.argv[1], [*read_own_lines(sys.argv[2])], sys.argv[3:]), file=sys.stderr)
    except (NematusError, OSError) as error:
        sys.exit(str(error))
