import io
import logging
import tracemalloc

import numpy as np
import pytest
import tensorflow as tf

from nematus.corpus import parallel
from nematus.corpus.batching import Batching, inference_batches
from nematus.corpus.encoding import Codec, Pair, Sentence
from nematus.corpus.packing import pack_pairs
from nematus.corpus.parallel import ParallelCorpus
from nematus.corpus.shapes import StepShapes
from nematus.corpus.shuffling import ComputedOrder
from nematus.text.vocabulary import Vocabulary

LETTERS = Vocabulary({"<EOS>": 0, "<GO>": 1, "<UNK>": 2, "a": 3, "b": 4, "a+b": 5})


def batches(batching, lengths):
    return [
        each.tolist() for each in batching.batches(np.arange(len(lengths)), np.array(lengths).take)
    ]


def test_sorting_stays_within_a_maxibatch():
    lengths = [1, 4, 2, 3, 9, 8]
    assert batches(Batching(2, 0, 2), lengths) == [[1, 3], [2, 0], [4, 5]]
    assert batches(Batching(2, 0, 2, sort=False), lengths) == [[0, 1], [2, 3], [4, 5]]


def test_token_batches_count_padding_and_keep_an_overlong_pair():
    assert batches(Batching(2, 10, 9), [30, 5, 4, 3, 3, 2]) == [[0], [1, 2], [4, 3, 5]]


def test_one_long_line_inflates_no_batch():
    assert inference_batches([5, 900, 3, 4], 8) == [[2, 3, 0], [1]]


def test_dropped_pairs_are_counted_and_epochs_differ(caplog):
    rows = [("", "a"), ("a a a", "a"), *[("a b", "b z")] * 20, ("b", " ")]
    with caplog.at_level(logging.INFO, "nematus"):
        codec = Codec((LETTERS,), LETTERS, (False,))
        corpus = ParallelCorpus(rows, "st", codec, io.BytesIO(), maxlen=2, keep_empty=False)
    assert "dropped 2 with an empty side and 1 longer than --maxlen 2" in caplog.text
    assert corpus.read([19]) == [Pair(Sentence(2, [3, 4]), [4, 2])]
    first, again, second = (corpus.order(7, epoch).tolist() for epoch in (0, 0, 1))
    assert first == again != second
    assert sorted(first) == corpus.order(None, 3)[:].tolist()


@pytest.mark.parametrize("size", [1, 2, 5, 1024, 1025, 100_003])
def test_a_computed_order_is_a_permutation(size):
    order = ComputedOrder(size, [7, 0])
    parts = [order[start : start + 1000] for start in range(0, size, 1000)]
    assert sorted(np.concatenate(parts)) == list(range(size))


def test_a_computed_order_mixes_the_whole_corpus():
    first, second = (ComputedOrder(10**6, [7, epoch])[:10_000] for epoch in (0, 1))
    assert np.histogram(first, 10, (0, 10**6))[0] == pytest.approx([1000] * 10, rel=0.15)
    correlations = np.corrcoef([first[:-1], first[1:], second[1:], np.arange(9999)])
    assert np.abs(correlations - np.eye(4)).max() < 0.04


def test_memory_stays_flat_and_an_epoch_has_every_pair(tmp_path, monkeypatch):
    monkeypatch.setattr(parallel, "_PAIRS_IN_MEMORY", 1000)
    monkeypatch.setattr(parallel, "_SAMPLE_ROWS", 10)
    codec = Codec((LETTERS,), LETTERS, (False,))

    def peak_memory(size):
        rows = (("a " * (1 + index % 5), "b") for index in range(size))
        tracemalloc.start()
        with open(tmp_path / "store", "w+b") as store:
            corpus, total = ParallelCorpus(rows, "st", codec, store, 9, False), 0
            for batch in Batching(50, 0, 4).batches(corpus.order(1, 0), corpus.lengths):
                lengths = [pair.source.length for pair in corpus.read(batch)]
                assert lengths == (1 + batch % 5).tolist() == sorted(lengths, reverse=True)
                total += batch.sum()
        assert total == sum(range(size))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    small = peak_memory(2100)
    assert peak_memory(21_000) < small + 10_000


def test_plus_is_ordinary_outside_bags():
    codec = Codec((LETTERS, LETTERS), LETTERS, (False, True))
    sentence = codec.encode_source("a+b|a+b z|a+z", "", 0)
    assert sentence == Sentence(2, [5, 2, 2, 2, 3, 4, 3, 2])
    assert codec.show_source(sentence) == "a+b|a+b <UNK>|a+<UNK>"


@pytest.mark.parametrize("tokens, most", [(0, 8), (2000, 24)])
def test_a_compiled_step_meets_few_shapes(tokens, most):
    sides = np.random.default_rng(0).integers(1, 101, (20_000, 2))
    pairs = [
        Pair(Sentence(source, [3] * source), [3] * target) for source, target in sides.tolist()
    ]
    shapes = set()
    for indices in Batching(80, tokens, 20).batches(np.arange(len(pairs)), sides.max(1).take):
        batch = pack_pairs([pairs[i] for i in indices], [False], StepShapes(None if tokens else 80))
        shapes.add(tuple(array.shape for array in tf.nest.flatten(batch)))
    assert len(shapes) <= most
