"""What train.py makes of its text and of the flags that shape batches. No model is built."""

import gzip
import json
import logging
import os
import subprocess
from collections import Counter
from contextlib import ExitStack, contextmanager

import pytest

from nematus.config.command_line import parse
from nematus.config.training import TrainingOptions
from nematus.errors import NematusError
from nematus.text.vocabulary import build_dictionary
from nematus.training.plan import plan_run
from support import TEXT, toy_training, write_lines

FILES = ("train.zh", "train.en", "test.zh", "test.en")
FACTORS = ["--datasets", TEXT / "train.factors.zh", TEXT / "train.en"]
FACTORS += ["--factors", 3, "--dim_per_factor", 4, 4, 4, "--dictionaries"]


@pytest.fixture
def plan(tmp_path):
    def make(*flags):
        line = list(map(str, [*toy_training(tmp_path / "out"), *flags]))
        return plan_run(TrainingOptions.from_given(parse(TrainingOptions, line, "")))

    return make


@pytest.fixture
def batches(plan):
    def read(*flags):
        with plan(*flags) as made:
            return [made.data.corpus.read(indices) for indices in made.data.batches()]

    return read


def lengths(batch):
    return [max(pair.source.length, len(pair.target)) for pair in batch]


@contextmanager
def piped(paths):
    with ExitStack() as stack:
        cats = [stack.enter_context(subprocess.Popen(["cat", path], stdout=-1)) for path in paths]
        yield [f"/dev/fd/{cat.stdout.fileno()}" for cat in cats]


VARIATIONS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "spaces": lambda text: text.replace(" ", " \t ").replace("\n", "  \n").encode(),
    "lone cr": lambda text: text.replace(" ", "\r", 1).encode(),
    "gz": lambda text: gzip.compress(text.encode()),
    "pipes": str.encode,
    "gb18030": lambda text: text.encode("gb18030"),
    "utf-16": lambda text: text.encode("utf-16"),
}


@pytest.mark.parametrize("kind", VARIATIONS)
def test_ordinary_files_read_as_clean_ones(kind, plan, tmp_path):
    def everything(paths, *flags):
        sets = ["--datasets", *paths[:2], "--valid_datasets", *paths[2:]]
        with plan(*sets, "--valid_references", paths[3], *flags) as made:
            valid = made.validation
            references = [line.split() for line in valid.references[0]]
            pairs = made.data.corpus.read(range(600)), valid.corpus.read(range(16))
            return pairs, valid.sources, references

    (folder := tmp_path / "语料 read only").mkdir()
    paths = [folder / f"{name}.{kind}" for name in FILES]
    for name, path in zip(FILES, paths, strict=True):
        path.write_bytes(VARIATIONS[kind]((TEXT / name).read_text()))
    folder.chmod(0o555)
    changed = folder.stat().st_mtime_ns
    encoding = ["--encoding", kind] if kind in ("gb18030", "utf-16") else []
    with ExitStack() as stack:
        given = stack.enter_context(piped(paths)) if kind == "pipes" else paths
        assert everything(given, *encoding) == everything([TEXT / name for name in FILES])
    assert folder.stat().st_mtime_ns == changed
    if encoding:
        with pytest.raises(NematusError, match="line 1: .*--encoding"):
            everything(paths)


def test_dropped_pairs_are_counted_in_validation_too(plan, caplog, tmp_path):
    sides = [
        write_lines(tmp_path / name, ["", *(TEXT / name).read_text().splitlines()])
        for name in ("test.zh", "test.en")
    ]
    flags = ["--datasets", *sides, "--valid_datasets", *sides, "--maxlen", 7]
    with caplog.at_level(logging.INFO, "nematus"), plan(*flags) as made:
        kept = len(made.data.corpus)
        assert 0 < kept < 16 and len(made.validation.corpus) == kept + 1
    assert "dropped 1 with an empty side" in caplog.text
    assert caplog.text.count(f"{16 - kept} longer than --maxlen 7") == 2


def test_the_flags_that_shape_batches(batches):
    in_order = batches("--no_shuffle", "--no_sort_by_length", "--batch_size", 250)
    assert list(map(len, in_order)) == [250, 250, 100]
    words = [len(line.split()) for line in (TEXT / "train.en").read_text().splitlines()]
    assert [len(pair.target) for batch in in_order for pair in batch] == words

    shuffled = batches("--no_sort_by_length", "--batch_size", 250)
    assert shuffled != in_order and sorted(sum(shuffled, [])) == sorted(sum(in_order, []))
    assert batches("--no_sort_by_length", "--batch_size", 250, "--seed", 2) != shuffled
    assert batches("--keep_train_set_in_memory") == batches()

    sorted_in_twos = batches("--no_shuffle", "--batch_size", 125, "--maxibatch_size", 2)
    assert lengths(sum(sorted_in_twos[:2], [])) == sorted(lengths(in_order[0]), reverse=True)

    by_tokens = batches("--token_batch_size", 9)
    assert sum(map(len, by_tokens)) == 600 and max(lengths(by_tokens[0])) > 9
    assert all(len(batch) == 1 or len(batch) * max(lengths(batch)) <= 9 for batch in by_tokens)


def test_a_corpus_in_memory_needs_no_file(plan):
    def open_files(*flags):
        with plan(*flags):
            return len(os.listdir("/dev/fd"))

    assert open_files("--keep_train_set_in_memory") == open_files() - 1


@pytest.mark.parametrize(
    "order, message",
    [
        ("zh tone pinyin en", "tone.json and .*pinyin.json seem to be swapped"),
        ("pinyin tone zh en", "seem to be swapped"),
        ("en pinyin tone zh", "en.json and .*zh.json seem to be swapped"),
        ("zh zh tone en", "zh.json does not fit factor 1 of"),
        ("zh pinyin tone zh", "zh.json does not fit .*train.en"),
    ],
)
def test_dictionaries_that_do_not_fit_are_refused(order, message, batches):
    flags = [*FACTORS, *(TEXT / f"{name}.json" for name in order.split())]
    with pytest.raises(NematusError, match=message):
        batches(*flags)
    assert batches(*flags, "--no_dictionary_check")


def test_words_and_their_characters_are_told_apart(batches, tmp_path):
    words = ["我", "是", "学生", "的", "朋友", "他", "我", "的", "老师", "生"]
    text = [" ".join(f"{word}|{'+'.join(word)}" for word in words)]
    paths = [tmp_path / "words.json", tmp_path / "characters.json"]
    for path, tokens in zip(paths, (words, "".join(words)), strict=True):
        path.write_text(json.dumps(build_dictionary(Counter(tokens))))
    target = write_lines(tmp_path / "t", (TEXT / "test.en").read_text().splitlines()[:1])
    flags = ["--datasets", write_lines(tmp_path / "s", text), target, "--factors", 2]
    flags += ["--dim_per_factor", 6, 6, "--bag_factors", 1, "--dictionaries"]
    assert batches(*flags, *paths, TEXT / "en.json", "--source_vocab_sizes", 4)
    with pytest.raises(NematusError, match="seem to be swapped"):
        batches(*flags, *paths[::-1], TEXT / "en.json")


def test_small_and_joint_vocabularies_are_no_mistake(batches, caplog, tmp_path):
    assert batches("--source_vocab_sizes", 4, "--target_vocab_size", 4)
    assert caplog.text.count("The vocabulary of") == 2
    entries = json.loads((TEXT / "zh.json").read_text())
    (tmp_path / "top.json").write_text(json.dumps({k: v for k, v in entries.items() if v < 5}))
    assert batches("--dictionaries", tmp_path / "top.json", TEXT / "en.json")
    assert batches("--dictionaries", TEXT / "joint.json", TEXT / "joint.json", "--n_words", 5)
