"""Precisions and shortlists in translation."""

import shutil

import numpy as np
import pytest

from nematus import runtime
from nematus.corpus.encoding import Pair
from nematus.corpus.lexicon import learn_shortlist
from nematus.errors import NematusError
from nematus.inference.saved_model import SavedModel
from support import CASES, TEXT

SEARCH = ["-i", TEXT / "test.zh", "--translation_maxlen", 40, "--n_best", "-k", 4]
CORPUS = ["--datasets", TEXT / "train.zh", TEXT / "train.en"]


@pytest.fixture
def model(tmp_path):
    for folder in ("rnn", "text"):
        shutil.copytree(CASES / folder, tmp_path / folder)
    return tmp_path / "rnn" / "model-1500"


def best(lines):
    """The first hypothesis of each sentence, and its score."""
    firsts = {}
    for number, text, score in (line.split(" ||| ") for line in lines):
        firsts.setdefault(number, (text, float(score)))
    texts, scores = zip(*firsts.values(), strict=True)
    return texts, np.array(scores)


@pytest.mark.parametrize("case", ["rnn_lexical_rmsnorm", "transformer"])
def test_narrow_precisions_change_the_scores_only_a_little(case, command):
    arguments = ["translate", "-m", CASES / case / "model-1500", *SEARCH]
    texts, scores = best(command(*arguments))
    for precision in ("bfloat16", "int8"):
        our_texts, our_scores = best(command(*arguments, "--precision", precision))
        assert np.mean(np.equal(texts, our_texts)) >= 0.9
        assert 1e-5 < np.abs(scores - our_scores).mean() < 0.05


@pytest.mark.parametrize("features, says", [("avx2", True), ("avx2 avx512_bf16", False)])
def test_a_slow_precision_is_named(features, says, tmp_path, monkeypatch, caplog):
    (tmp_path / "cpuinfo").write_text(f"flags\t: {features}\n")
    monkeypatch.setattr(runtime, "_CPU_INFO", tmp_path / "cpuinfo")
    runtime.say_if_slow("bfloat16")
    assert ("no fast path for bfloat16" in caplog.text) == says


def test_a_shortlist_keeps_the_translations_whatever_the_batch(model, command):
    texts, _ = best(command("translate", "-m", model, *SEARCH))
    command("shortlist", "-m", model, *CORPUS, "--common", 8, "--translations", 4)
    together = command("translate", "-m", model, *SEARCH, "--shortlist")
    alone = command("translate", "-m", model, *SEARCH, "--shortlist", "-b", 1)
    assert np.mean(np.equal(texts, best(together)[0])) >= 0.9
    assert [line.rsplit(" ||| ", 1)[0] for line in alone] == [
        line.rsplit(" ||| ", 1)[0] for line in together
    ]
    assert best(alone)[1] == pytest.approx(best(together)[1], abs=1e-4)


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_only_listed_words_are_written(precision, model, command):
    path = model.with_name("elsewhere")
    command("shortlist", "-m", model, *CORPUS, "--common", 0, "--translations", 1, "-o", path)
    flags = ["--shortlist", path, "--precision", precision, "--suppress-unk"]
    lines = command("translate", "-m", model, *SEARCH, *flags, "-k", 12)
    codec, table = SavedModel.open(str(model)).codec, np.load(flags[1])["translations"]
    sources = (TEXT / "test.zh").read_text(encoding="utf-8").splitlines()
    for number, text, score in (line.split(" ||| ") for line in lines):
        allowed = table[codec.sources[0].encode(sources[int(number)].split())]
        assert set(text.split()) <= {"<GO>", *codec.target.decode(allowed.ravel())}
        assert float(score) > -1000


def test_the_aligner_finds_a_cipher_over_several_parts(model, monkeypatch):
    monkeypatch.setattr("nematus.corpus.lexicon._LINKS_AT_ONCE", 5000)
    codec, random = SavedModel.open(str(model)).codec, np.random.default_rng(0)
    words = np.arange(3, 25)
    sentences = [random.choice(words, 5) for _ in range(600)]
    sentence = type(codec.encode_source("", "", 0))
    pairs = [Pair(sentence(5, list(ids)), [30, *random.permutation(ids + 1)]) for ids in sentences]
    shortlist = learn_shortlist(pairs, codec, common=1, each=1)
    assert shortlist.common.tolist() == [30]
    assert shortlist.translations[words, 0].tolist() == (words + 1).tolist()


def test_mistakes_with_a_shortlist_are_named(model, command, tmp_path):
    translate = ["translate", *SEARCH, "--shortlist"]
    with pytest.raises(NematusError, match="learn it with"):
        command(*translate, "-m", model)
    command("shortlist", "-m", model, *CORPUS)
    with pytest.raises(NematusError, match="other vocabularies"):
        command(*translate, f"{model}.shortlist.npz", "-m", CASES / "transformer/model-1500")
    with pytest.raises(NematusError, match="for beam search"):
        command(*translate, "-m", model, "--translation_strategy", "sampling")
    whole = (tmp_path / "rnn/model-1500.shortlist.npz").read_bytes()
    for damaged in (b"", b"text", whole[:-30], whole[:200] + bytes(50) + whole[250:]):
        (tmp_path / "damaged").write_bytes(damaged)
        with pytest.raises(NematusError, match="damaged, or is not a shortlist"):
            command(*translate, tmp_path / "damaged", "-m", model)


def test_no_shortlist_is_learnt_from_swapped_files(model, command):
    with pytest.raises(NematusError, match="unknown to the model"):
        command("shortlist", "-m", model, "--datasets", TEXT / "train.en", TEXT / "train.zh")
    assert not list(model.parent.glob("*.npz"))


def test_the_corpus_of_a_moved_model_is_found_beside_it(model, command):
    (model.parent.parent / "text/train.zh").unlink()
    with pytest.raises(NematusError, match="is not there; give --datasets"):
        command("shortlist", "-m", model)
    for name in ("train.zh", "train.en"):
        shutil.copy(TEXT / name, model.parent)
    command("shortlist", "-m", model, "--common", 8)
    assert np.load(f"{model}.shortlist.npz")["translations"].any()
