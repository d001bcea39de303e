import json
import random
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import numpy as np
import psutil
import pytest
from toy_models import FACTORED, case, lines_of, n_best_fields, with_unknown_full_stops

from nematus.inference.ensemble import Ensemble
from nematus.runtime import start_tensorflow
from support import ROOT, TEXT, refusal, write_lines

LINES = lines_of(TEXT / "test.zh")
SEGMENTS = [line.split() for line in LINES]


class Server:
    def __init__(self, process, log):
        self.process, self.log = process, log
        while not (found := re.search(r"Listening on http://(.+):(\d+)\n", log.read_text())):
            assert process.poll() is None, log.read_text()
            time.sleep(0.1)
        self.host, self.port = found[1], int(found[2])

    def connect(self):
        return closing(HTTPConnection(self.host, self.port, timeout=300))

    def ask(self, body, path="/translate", method="POST"):
        with self.connect() as connection:
            return exchange(connection, body, path, method)

    def data(self, segments, **fields):
        status, answer = self.ask({"segments": segments, **fields})
        assert (status, answer["status"]) == (200, "ok"), answer
        return answer["data"]

    def begin(self, connection, body):
        """Have a request accepted, but hold its body back."""
        connection.putrequest("POST", "/translate")
        connection.putheader("Content-Length", len(body))
        connection.putheader("Expect", "100-continue")
        connection.endheaders()
        assert connection.sock.recv(100, socket.MSG_PEEK).startswith(b"HTTP/1.1 100")

    def memory(self):
        return psutil.Process(self.process.pid).memory_info().rss


def exchange(connection, body, path="/translate", method="POST"):
    connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body)
    response = connection.getresponse()
    return response.status, json.load(response)


@contextmanager
def serving(folder, *arguments):
    command = [sys.executable, ROOT / "nematus/server.py", "--port", "0", *map(str, arguments)]
    with open(folder / "log", "w") as log, subprocess.Popen(command, stderr=log) as process:
        try:
            yield Server(process, folder / "log")
        finally:
            process.kill()
    assert "Traceback" not in (folder / "log").read_text()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return with_unknown_full_stops(tmp_path_factory.mktemp("model"), "word")


@pytest.fixture(scope="module")
def server(model):
    with serving(model.parent, "-m", model) as running:
        yield running


def test_status_and_no_other_pages(server, model):
    assert server.host == "127.0.0.1"
    status, answer = server.ask(None, "/status", "GET")
    assert answer.pop("version")
    assert (status, answer) == (200, {"status": "ok", "models": [str(model)], "service": "nematus"})
    for path in ("/docs", "/redoc", "/openapi.json"):
        assert server.ask(None, path, "GET")[0] == 404
    assert server.ask(None, "/translate", "GET")[0] == 405


def test_concurrent_clients_get_what_translate_prints(server, model, command):
    translate = ["translate", "-m", model, "-i", TEXT / "test.zh"]
    plain = [{"translation": line.split()} for line in command(*translate)]
    numbers, texts, scores = n_best_fields(
        command(*translate, "-k", 3, "-n", "--n_best", "--suppress-unk")
    )
    settings = {"beam_width": 3, "normalize": True, "n_best": 2, "suppress_unk": True}

    def client(number):
        assert server.data(SEGMENTS[number:]) == plain[number:]
        (found,) = server.data([SEGMENTS[number]], **settings)
        first = numbers.index(number)
        assert found["translation"] == texts[first].split()
        assert found["n_best"] == [
            {"translation": texts[n].split(), "score": pytest.approx(scores[n], abs=1e-4)}
            for n in (first, first + 1)
        ]

    with ThreadPoolExecutor(16) as clients:
        list(clients.map(client, range(16)))
    assert len(server.data(SEGMENTS[:1], beam_width=2, n_best=9)[0]["n_best"]) == 2


def test_raw_text_alignments_and_probabilities(server, model, command, tmp_path):
    source, path = write_lines(tmp_path / "in", ["学生现在喜欢汽车。"]), tmp_path / "alignment"
    text, chances = command("translate", "-m", model, "-i", source, "--raw", "-wp", "-a", path)
    found, blank = server.data(
        ["学生现在喜欢汽车。\n", ""], return_word_alignment=True, return_word_probabilities=True
    )
    assert (found["translation"], blank["translation"]) == (text, "")
    assert found["source_tokens"] == ["学生", "现在", "喜欢", "汽车", "。"]
    assert len(found["target_tokens"]) + 1 == len(found["word_probabilities"])
    assert found["word_probabilities"] == pytest.approx(np.loadtxt([chances]), abs=1e-5)
    assert found["word_alignment"] == pytest.approx(np.loadtxt(path, skiprows=1), abs=1e-5)
    assert "<UNK>" in server.data(["学生现在喜欢汽车。"], suppress_unk=False)[0]["translation"]


def test_a_signal_that_ends_the_detokeniser_fails_no_request(server):
    before = server.data(["我要书。"])
    (perl,) = psutil.Process(server.process.pid).children()
    perl.terminate()
    assert server.data(["我要书。"]) == before


def test_characters_nothing_and_unknown_fields(server):
    assert server.data([["我要书。"]], character_level=True) == server.data([list("我要书。")])
    assert server.data([[]]) == [{"translation": []}]
    answer = {"status": "ok", "data": [], "ignored": ["beam_size"]}
    assert server.ask({"segments": [], "beam_size": 3}) == (200, answer)


BAD = [
    (b"{", 400, "JSON"),
    (b"\xff\xfe", 400, "UTF-8"),
    ({"segments": [[1]]}, 400, "list of lists of tokens"),
    ({"segments": [["我要书。"]]}, 400, "segment 1: this is plain Chinese"),
    ({"segments": [], "beam_width": 101}, 400, "limit of 100"),
    ({"segments": [[]] * 1001}, 413, "limit of 1,000"),
    ({"segments": [["a"], ["a"] * 1001]}, 413, "segment 2: 1,001 tokens"),
]


@pytest.mark.parametrize(
    "body, status, cause",
    [
        *BAD,
        ({"segments": ["书，" * 4000]}, 413, "segment 1: 8,000 tokens"),
        ({"segments": [["a"] * 1000] * 21, "return_word_alignment": True}, 413, "20,000 tokens"),
        (b" " * (8 << 20), 413, "1,048,576 bytes"),
        ([b" " * (1 << 16)] * 17, 413, "1,048,576 bytes"),  # in chunks, of no declared length
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_give_their_cause(server, body, status, cause):
    code, answer = server.ask(body)
    assert (code, answer["status"]) == (status, "error")
    assert cause in answer["message"]


def test_ten_thousand_mixed_requests(server):
    good = [
        {"segments": [segment], "beam_width": width}
        for segment in ([], *(f"{who} 要 {what} 。".split() for who in "我你" for what in "书茶"))
        for width in (1, 2)
    ]
    bodies = [json.dumps(each) for each in [*good, {"segments": ["我喜欢书。"], "beam_width": 1}]]
    expected = {body: server.ask(body) for body in bodies}
    expected |= {body: server.ask(body) for body in (bad for bad, _, _ in BAD[:2])}
    expected |= {body: server.ask(body) for body in (json.dumps(bad) for bad, _, _ in BAD[2:])}
    assert [status for status, _ in expected.values()] == [200] * 11 + [s for _, s, _ in BAD]

    def client(seed):
        with server.connect() as connection:
            for body in random.Random(seed).choices(list(expected), [1] * 11 + [4] * 7, k=50):
                assert exchange(connection, body) == expected[body]

    with ThreadPoolExecutor(100) as clients:
        list(clients.map(client, range(100)))
        settled = server.memory()
        list(clients.map(client, range(100, 200)))
    assert server.memory() - settled < 20 << 20


def test_an_ensemble_with_tight_limits_finishes_its_requests_on_sigterm(command, tmp_path):
    models = ["-m", FACTORED, case("transformer_factors"), "--translation_maxlen", 9]
    lines = lines_of(TEXT / "test.factors.zh")[:3]
    printed = command("translate", *models, "-i", write_lines(tmp_path / "in", lines))
    expected = [
        {"translation": line.split()} | ({} if line.endswith(" ") else {"cut_off": True})
        for line in printed
    ]
    assert ["cut_off" in each for each in expected] == [True, False, False]
    flags = ["-v", "-b2", "-p2", "--threads=1", "--style=Nematus", "--host=127.0.0.2"]
    flags += ["--max_queue=2", "--max_segments=3", "--max_segment_tokens=17", "--max_beam_width=5"]
    body = json.dumps({"segments": [line.split() for line in lines]}).encode()
    with serving(tmp_path, *models, *flags, "--max_body_bytes", 2000) as server:
        assert server.host == "127.0.0.2"
        for request, cause in [
            ({"segments": [["我|wo|3"], ["书|shu"]]}, "segment 2: expected 3 factors"),
            ({"segments": ["我要书。"]}, "takes no raw text"),
            ({"segments": [[]] * 4}, "limit of 3"),
            ({"segments": [["a|a|a"] * 18]}, "limit of 17"),
            ({"segments": [], "beam_width": 6}, "limit of 5"),
            (body * 4, "limit of 2,000 bytes"),
        ]:
            assert cause in server.ask(request)[1]["message"]

        with server.connect() as first, server.connect() as second:
            server.begin(first, body)
            server.begin(second, body)
            status, answer = server.ask(body)
            assert status == 503
            assert "limit of 2 requests" in answer["message"]

            server.process.send_signal(signal.SIGTERM)
            with pytest.raises(ConnectionError):
                while True:
                    server.ask(None, "/status", "GET")
            for connection in (first, second):
                connection.send(body)
                assert json.load(connection.getresponse())["data"] == expected
        assert server.process.wait(60) == 0
        assert "DEBUG: Accepted 3 segments" in server.log.read_text()


def test_a_port_in_use_and_an_unknown_style(server, model):
    message = refusal("nematus/server.py", "-m", model, "--port", server.port)
    assert f"cannot listen on 127.0.0.1, port {server.port}" in message
    assert "one of Nematus" in refusal("nematus/server.py", "-m", model, "--style", "Moses")


def test_threads_processes_and_the_batch_size(model, command, monkeypatch):
    sizes, side_by_side = [], threading.Barrier(2)

    def exercise(service, _options, threads):
        together = threading.Barrier(5)
        assert sorted(threads.map(together.wait, [60] * 5)) == [0, 1, 2, 3, 4]
        monkeypatch.setattr(Ensemble, "search", search)
        _, pending = service.accept(json.dumps({"segments": SEGMENTS[:6]}).encode())
        assert len(pending.result()) == 6
        raise InterruptedError

    def search(_self, sentences, *_):
        sizes.append(len(sentences))
        side_by_side.wait(60)
        return [[]] * len(sentences)

    monkeypatch.setattr("nematus.serving.application.create_application", exercise)
    with pytest.raises(InterruptedError):
        command("server", "-m", model, "--port", 0, "--threads", 5, "-p", 2, "-b", 3)
    start_tensorflow()  # undoes -p
    assert sizes == [3, 3]
