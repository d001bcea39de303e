from collections import Counter

import numpy as np
import pytest
from toy_models import RNN, case, lines_of, n_best_fields

from nematus.config.inference import SearchOptions
from nematus.corpus.encoding import Pair
from nematus.inference.saved_model import SavedModel
from nematus.inference.scorer import Scorer
from nematus.inference.translator import Translator
from support import TEXT, write_lines

SAMPLE = ["translate", "--translation_strategy", "sampling", "--n_best", "-k", 3]
LINES = lines_of(TEXT / "test.zh")


@pytest.mark.parametrize("model", [RNN, case("transformer")], ids=["rnn", "transformer"])
def test_a_seeded_sample_depends_on_neither_batching_nor_neighbours(model, command, tmp_path):
    def sample(lines, *more):
        source = write_lines(tmp_path / "in", lines)
        arguments = ["-m", model, "-i", source, "--sampling_temperature", 2, "--seed", 1]
        numbers, texts, _ = n_best_fields(command(*SAMPLE, *arguments, *more))
        return list(zip(numbers, texts, strict=True))

    together = sample([LINES[1]] * 8)
    assert [number for number, _ in together] == sorted([*range(8)] * 3)
    assert len({text for _, text in together}) > 12
    apart = sample(["", LINES[0], *[LINES[1]] * 6], "-b", 3, "--maxibatch_size", 1)
    assert apart[-18:] == together[-18:]


@pytest.fixture(scope="module")
def live():
    saved = SavedModel.open(str(RNN))
    model, codec = saved.load(), saved.codec
    sentences = list(codec.encode_sources(LINES, "test"))
    return Translator(model, codec, SearchOptions()), Scorer(model, codec), sentences


def test_samples_come_as_often_as_the_scorer_expects(live):
    translator, scorer, sentences = live
    (samples,) = translator.samples(sentences[3:4], 1000, seed=0)
    common = Counter(tuple(each.words) for each in samples).most_common(3)
    costs = scorer.costs([Pair(sentences[3], list(words)) for words, _ in common], 3)
    assert [count / 1000 for _, count in common] == pytest.approx(np.exp(-costs), abs=0.05)
    assert samples[0].score == pytest.approx(-costs[0], abs=1e-4)


def test_seeds_temperatures_and_limits(live):
    translator, _, sentences = live

    def words(*arguments):
        return [each.words for each in translator.sample(sentences, *arguments)]

    assert words(1, 2.0) == words(1, 2.0) != words(2, 2.0)
    assert words(None, 2.0) != words(None, 2.0)
    assert words(1, 1e-4) == words(2, 1e-4)
    assert [len(each) for each in words(1, 1e-4, [2, 4] * 8)] == [1, 3] * 8
