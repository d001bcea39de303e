"""Minimum risk training against its formula, and its metrics. METEOR and BEER are stand-ins."""

import os
import sys

import numpy as np
import pytest
from bigrams import CODEC, LETTERS, PAIRS, START, Bigrams, assert_descends, cost, options_from
from sacrebleu.metrics import BLEU

from nematus.config.optimisation import check_update_files
from nematus.errors import NematusError
from nematus.inference.ensemble import Ensemble, pack_readings
from nematus.metrics.programs import BeerProgram
from nematus.metrics.sentence import SentenceBleu, SentenceChrf
from nematus.training.risk import MinimumRisk
from support import write_lines

MRT = ["--objective", "MRT", "--samplesN", 4]
RANDOM = ["--sample_way", "randomly_sample"]


def terms_of(*flags, seed=1, update=0):
    objective = MinimumRisk(Bigrams(START), options_from(*MRT, *flags), CODEC)
    try:
        return [term for part in objective.sub_batches(PAIRS, seed, update) for term in part]
    finally:
        objective.close()


def candidates(*flags, **keys):
    return [[pair.target for pair in term.pairs] for term in terms_of(*flags, **keys)]


@pytest.mark.parametrize(
    "flags, mix",
    [
        ([], 0),
        (["--mrt_reference"], 0.3),
        (RANDOM, 0.3),
        (["--max_tokens_per_device", 20], 0),
        (["--xla", "step"], 0.3),
    ],
)
def test_the_expected_risk_and_its_gradient(flags, mix):
    found = candidates(*flags)

    def loss(table):
        total = 0
        for (_, target), rivals in zip(PAIRS, found, strict=True):
            odds = [np.exp(-cost(table, words)) ** 0.5 for words in rivals]
            total += 1 - np.average(SentenceBleu(4)(rivals, target), weights=odds)
            total += mix * cost(table, target) / (len(target) + 1)
        return total / 4

    extra = sum(pair.target not in rivals for pair, rivals in zip(PAIRS, found, strict=True))
    count = sum(map(len, found)) + bool(mix) * extra
    settings = ["--mrt_alpha", 0.5, "--mrt_ml_mix", mix]
    assert_descends(loss, *MRT, *flags, *settings, pairs=count, scale=count / 4)


def test_the_beam_gives_distinct_candidates_and_makes_room_for_the_reference():
    plain, mixed = candidates("--mrt_samples", 3), candidates("--samplesN", 3, "--mrt_reference")
    for pair, before, after in zip(PAIRS, plain, mixed, strict=True):
        assert len(set(map(tuple, before))) == 3
        assert after == (before if pair.target in before else [*before[:2], pair.target])
    assert plain != mixed


def test_samples_depend_on_the_seed_and_the_update_alone():
    first = candidates(*RANDOM)
    assert first == candidates(*RANDOM, "--max_sentences_of_sampling", 1)
    assert candidates(*RANDOM, seed=2) != first != candidates(*RANDOM, update=1)


def test_cold_samples_are_all_alike_and_count_once():
    assert set(map(len, candidates(*RANDOM, "--sampling_temperature", 0.001))) == {1}


@pytest.mark.parametrize(
    "flags, most",
    [(["--max_len_a", 0.5, "--max_len_b", 2], 3), (["--translation_maxlen", 3], 2)],
)
def test_the_length_of_candidates(flags, most):
    found = candidates(*RANDOM, "--samplesN", 50, *flags)
    assert max(len(words) for rivals in found for words in rivals) == most


def test_sentences_searched_at_once(monkeypatch):
    sizes = []

    def watched(batch, codecs):
        sizes.append(len(batch))
        return pack_readings(batch, codecs)

    monkeypatch.setattr(f"{Ensemble.__module__}.pack_readings", watched)
    candidates("--max_sentences_of_sampling", 1)
    assert sizes == [1] * 4


def test_sentence_bleu_agrees_with_sacrebleu():
    draw = np.random.default_rng(1)
    for order in (1, 2, 4):
        peer = BLEU(smooth_method="add-k", max_ngram_order=order, effective_order=True)
        for _ in range(100):
            words, reference = (
                list(draw.choice(list("abcd"), draw.integers(n, 9))) for n in (0, 1)
            )
            expected = peer.sentence_score(" ".join(words), [" ".join(reference)]).score / 100
            assert SentenceBleu(order)([words], reference) == pytest.approx([expected])


def test_sentence_chrf():
    # Of "a b" in "a bc": 3 of 3 and 4 characters, and 2 of 2 and 3 pairs.
    recall = (3 / 4 + 2 / 3) / 2
    found = SentenceChrf(2, 2.0)([["a"], ["a", "b"], [], ["x"], ["a", "bc"]], ["a", "bc"])
    assert found == pytest.approx([5 * 0.25 / 4.25, 5 * recall / (4 + recall), 0, 0, 1])
    assert SentenceChrf(6, 1.0)([[], ["ab"]], []) == [1, 0]


def assert_risks(metric, score):
    for pair, term in zip(PAIRS, terms_of("--mrt_loss", metric), strict=True):
        texts = [LETTERS.decode(each.target) for each in term.pairs]
        expected = [(1 - score(words, LETTERS.decode(pair.target))) / 4 for words in texts]
        assert term.risks == pytest.approx(expected)


def test_interpolated_metrics():
    def score(words, reference):
        bleu, chrf = SentenceBleu(2)([words], reference), SentenceChrf(3, 0.5)([words], reference)
        return 0.3 * bleu[0] + 0.7 * chrf[0]

    assert_risks("INTERPOLATE w=0.3,0.7; SENTENCEBLEU n=2; CHRF n=3, beta=0.5", score)


def stand_in(path, arguments, answer):
    """A program that checks its arguments, notes its process and answers each line's fields."""
    path.parent.mkdir(exist_ok=True)
    lines = [
        f"#!{sys.executable}",
        "import os, sys",
        f"assert sys.argv[1:] == {arguments!r}",
        f"print(os.getpid(), file=open({str(path)!r} + '.pid', 'w'), flush=True)",
        "for line in sys.stdin:",
        "    verb, *fields = [field.split() for field in line.split('|||')]",
        f"    print({answer}, flush=True)",
    ]
    write_lines(path, lines).chmod(0o755)


def by_lengths(words, reference):
    return len(words) / (9 + len(reference))


BEER_ARGUMENTS = ["-l", "en", "--workingMode", "interactive"]


def test_beer_runs_without_a_shell_and_is_stopped(tmp_path):
    folder = tmp_path / "my $(beer) 啤酒"
    stand_in(folder / "beer", BEER_ARGUMENTS, "len(fields[0]) / (9 + len(fields[1]))")
    assert_risks(f"BEER beer_path={folder},beer_language=en", by_lengths)
    with pytest.raises(ProcessLookupError):
        os.kill(int((folder / "beer.pid").read_text()), 0)


def test_meteor(tmp_path, monkeypatch):
    jar = write_lines(tmp_path / "meteor-1.5.jar", [])
    stand_in(
        tmp_path / "java",
        ["-Xmx2G", "-jar", str(jar), "-", "-", "-l", "de", "-stdio"],
        "f'{len(fields[1])} {len(fields[0])}' if verb == ['SCORE'] "
        "else int(fields[0][0]) / (9 + int(fields[0][1]))",
    )
    monkeypatch.setenv("PATH", str(tmp_path))
    assert_risks(f"METEOR meteor_language=de, meteor_path={tmp_path}", by_lengths)


def test_bars_in_the_text_stay_text(tmp_path):
    stand_in(tmp_path / "beer", [], "len(fields)")
    program = BeerProgram([str(tmp_path / "beer")])
    assert program([["a", "|||", "||||||"]], ["|||"]) == [2]
    program.close()


@pytest.mark.parametrize(
    "answer, message",
    [("sys.exit('no heap')", "BEER has stopped.*no heap"), ("'nan'", "not a score")],
)
def test_a_failing_program_is_found_before_any_update(answer, message, tmp_path):
    stand_in(tmp_path / "beer", BEER_ARGUMENTS, answer)
    options = options_from(*MRT, "--mrt_loss", f"BEER beer_language=en,beer_path={tmp_path}")
    with pytest.raises(NematusError, match=message):
        MinimumRisk(Bigrams(START), options, CODEC)


@pytest.mark.parametrize(
    "metric, message",
    [
        ("BLEU", "not one of SENTENCEBLEU"),
        ("SENTENCEBLEU n=0", "above 0"),
        ("SENTENCEBLEU n=x", "cannot read --mrt_loss"),
        ("CHRF order=3", "takes n and beta"),
        ("INTERPOLATE w=0.5,0.6; CHRF; CHRF", "add up to 1"),
        ("INTERPOLATE w=1; CHRF; CHRF", "one weight for each"),
        ("BEER beer_path={}", "needs beer_language"),
        ("BEER beer_path={},beer_language=en", "no executable"),
        ("METEOR meteor_path={},meteor_language=en", "needs one meteor-"),
    ],
)
def test_a_metric_that_cannot_be_used(metric, message, tmp_path):
    with pytest.raises(NematusError, match=message):
        check_update_files(options_from(*MRT, "--mrt_loss", metric.format(tmp_path)))
