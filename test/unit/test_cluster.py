"""Workers as threads, connected on loopback."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier

import numpy as np
import pytest
from bigrams import PAIRS, Run
from training_support import tf_configs

from nematus.errors import NematusError
from nematus.training import gradients
from nematus.training.cluster import ALONE, Cluster, join_cluster
from nematus.training.network import connect, read_tasks


def on_workers(count, work, before=lambda rank, tasks: None):
    """Each worker's result or error."""

    def worker(config):
        tasks, rank = read_tasks(config)
        before(rank, tasks)
        cluster = Cluster(list(map(str, tasks)), rank, connect(tasks, rank, 120))
        try:
            return work(cluster)
        except NematusError as error:
            return error
        finally:
            cluster.close(None)

    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(worker, tf_configs(count)))


@pytest.mark.parametrize("size", [2, 3_000_001])
def test_all_workers_get_the_same_sum(size):
    vectors = np.random.default_rng(1).random((3, size), np.float32)
    for total in on_workers(3, lambda cluster: cluster.total(vectors[cluster.rank])):
        assert np.array_equal(total, vectors[0] + vectors[1] + vectors[2])


@pytest.mark.parametrize(
    "flags",
    [
        "--gradient_aggregation_steps 2",
        "--max_sentences_per_device 1 --loss_function per-token-cross-entropy",
        "--max_tokens_per_device 8 --token_batch_size 20 --xla step",
        "--loss_function MRT --samplesN 3 --mrt_ml_mix 0.5 --translation_maxlen 5",
        "--precision float16",
    ],
)
def test_workers_update_as_one_does(flags, monkeypatch):
    compute = gradients.Gradients.__call__

    def overflowing(self, parts, seed, update, scale, first=None):
        overflows = scale > 1024 and first != 0  # never in the chief
        return compute(self, parts, seed, update, np.nan if overflows else scale, first or 0)

    monkeypatch.setattr(gradients.Gradients, "__call__", overflowing)

    def train(cluster):
        run = Run(*flags.split(), "--lrate", 0.1, "--adam_epsilon", 0.01, cluster=cluster)
        costs = [run.update(pairs) for pairs in (PAIRS, PAIRS[:1], PAIRS[1:])]
        return run.arrays() | {"costs": np.array(costs)}

    expected, (first, second) = train(ALONE), on_workers(2, train)
    np.testing.assert_equal(first, second)
    assert first.get("loss_scale") == (1024 if "float16" in flags else None)
    for name, values in expected.items():
        assert first[name] == pytest.approx(values, rel=1e-4, abs=1e-6)


@pytest.mark.parametrize(
    ("flags", "sizes"),
    [
        ([], [2]),
        (["--gradient_aggregation_steps", 3], [1, 1]),
        (["--max_sentences_per_device", 2], [2]),
    ],
)
def test_each_worker_packs_only_its_share(flags, sizes, monkeypatch):
    packed, pack_pairs = [], gradients.pack_pairs
    monkeypatch.setattr(gradients, "workers", lambda: 1)
    monkeypatch.setattr(
        gradients,
        "pack_pairs",
        lambda pairs, *rest: packed.append(pairs) or pack_pairs(pairs, *rest),
    )
    on_workers(2, lambda cluster: Run(*flags, cluster=cluster).update())
    assert sorted(pair for pairs in packed for pair in pairs) == sorted(PAIRS)
    assert list(map(len, packed)) == sizes * 2


@pytest.mark.parametrize(("reason", "message"), [(None, "lost worker 0"), ("no disk", ": no disk")])
def test_all_the_others_hear_that_one_has_gone(reason, message):
    def work(cluster):
        cluster.wait()
        if cluster.is_chief:
            return cluster.close(reason)
        with pytest.raises(NematusError, match=message):
            cluster.wait()
        return both.wait()

    both = Barrier(2, timeout=120)
    on_workers(3, work)


@pytest.mark.parametrize("rank", [0, 1])
def test_a_worker_that_never_comes(rank, monkeypatch):
    monkeypatch.setenv("TF_CONFIG", tf_configs(2)[rank])
    monkeypatch.setenv("NEMATUS_JOIN_SECONDS", "1")
    with pytest.raises(NematusError, match=f"no answer .* from worker {1 - rank}"), join_cluster():
        pass


def test_a_worker_listens_at_its_own_address_and_only_until_all_have_come(monkeypatch):
    listeners, create_server = [], socket.create_server

    def record(*arguments, **options):
        listener = create_server(*arguments, **options)
        listeners.append((listener, listener.getsockname()[0]))
        return listener

    def health_check(rank, tasks):
        while rank:
            with suppress(ConnectionRefusedError), socket.create_connection(tasks[0][2:]) as probe:
                probe.sendall(b"GET / HTTP/1.0\r\n\r\n")
                break
            time.sleep(0.01)

    def work(cluster):
        cluster.wait()
        return {(listener.fileno(), host) for listener, host in listeners}

    monkeypatch.setattr(socket, "create_server", record)
    assert on_workers(2, work, health_check) == [{(-1, "127.0.0.1")}] * 2


def test_a_chief_comes_before_the_workers():
    cluster = '"cluster": {"worker": ["127.0.0.1:2"], "chief": ["[::1]:1"]}'
    tasks, rank = read_tasks(f'{{{cluster}, "task": {{"type": "worker", "index": 0}}}}')
    assert (tasks, rank) == ([("chief", 0, "::1", 1), ("worker", 0, "127.0.0.1", 2)], 1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"task"', "task", "must be JSON like"),
        (":2", "", "must be JSON like"),
        (":2", ":1", "the same address"),
        ('{"worker"', '{"ps"', "not ps"),
        ('"index": 0', '"index": 2', "has no worker 2"),
    ],
)
def test_a_bad_tf_config(old, new, message):
    good = '{"cluster": {"worker": ["127.0.0.1:1", "127.0.0.1:2"]}, '
    good += '"task": {"type": "worker", "index": 0}}'
    with pytest.raises(NematusError, match=message):
        read_tasks(good.replace(old, new))
