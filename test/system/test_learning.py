"""Models that must really learn."""

import itertools
import os
import random
import subprocess
import sys

from nematus.metrics.bleu import corpus_bleu
from support import ROOT, run, write_lines


def accuracy_after_training(command, folder, train, test, widths, *flags):
    folder.mkdir()
    source, target = (
        write_lines(folder / name, side)
        for name, side in zip(("source", "target"), zip(*train, strict=True), strict=True)
    )
    run("data/build_dictionary.py", source, target, *flags)
    columns = (
        [f"{source}.{n}.json" for n in range(len(widths))] if widths[1:] else [f"{source}.json"]
    )
    command(
        *("train", "--datasets", source, target, "--dictionaries", *columns, f"{target}.json"),
        *("--factors", len(widths), "--dim_per_factor", *widths, "--embedding_size", sum(widths)),
        *("--state_size", 32, "--layer_normalisation", "--lrate", 0.01, "--batch_size", 40),
        *("--finish_after", 700, "--seed", 1, "--model", folder / "model", *flags),
    )
    questions = write_lines(folder / "test", [source for source, _ in test])
    answers = command("translate", "-m", folder / "model", "-i", questions)
    right = [answer.strip() == target for answer, (_, target) in zip(answers, test, strict=True)]
    return sum(right) / len(right)


def first_factor_only(pairs):
    return [(" ".join(t.split("|")[0] for t in source.split()), target) for source, target in pairs]


def test_a_task_that_only_the_second_factor_can_solve(command, tmp_path):
    draw = random.Random(1)

    def pair():
        digits = draw.choices("0123456", k=draw.randint(2, 4))
        return " ".join(f"{draw.choice('abc')}|{digit}" for digit in digits), " ".join(digits)

    train, test = [pair() for _ in range(2000)], [pair() for _ in range(100)]
    assert accuracy_after_training(command, tmp_path / "both", train, test, [12, 12]) >= 0.95
    plain = first_factor_only(train), first_factor_only(test)
    assert accuracy_after_training(command, tmp_path / "first", *plain, [24]) <= 0.1


def test_a_bag_model_translates_unseen_words_from_their_characters(command, tmp_path):
    colours = {"红": "red", "黄": "yellow", "蓝": "blue", "白": "white", "黑": "black"}
    things = {"花": "flower", "车": "car", "马": "horse", "鱼": "fish", "茶": "tea"}
    unseen = list(zip(colours, things, strict=True))

    def pairs(words):
        return [(f"{a}{b}|{a}+{b}", f"{colours[a]} {things[b]}") for a, b in words]

    train = pairs(word for word in itertools.product(colours, things) if word not in unseen) * 40
    test = pairs(unseen)
    # A word that was never seen is <UNK>, so training has to include some.
    train += [(f"<UNK>|{source.split('|')[1]}", target) for source, target in train]
    bags = [train, test, [8, 24], "--bag_factors", 1]
    assert accuracy_after_training(command, tmp_path / "bags", *bags) == 1
    plain = first_factor_only(train), first_factor_only(test)
    assert accuracy_after_training(command, tmp_path / "words", *plain, [32]) <= 0.2


def test_the_demo_goes_from_raw_text_to_cased_english(command, tmp_path):
    out = tmp_path / "演 示"
    result = subprocess.run(
        [ROOT / "data/demo/run.sh", out],
        env={**os.environ, "PYTHON": sys.executable},
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 0, result.stderr
    assert "BLEU" in result.stdout
    translations, references = (
        (out / name).read_text(encoding="utf-8").splitlines()
        for name in ("translations.en", "raw/test.en")
    )
    assert corpus_bleu(translations, [references]) > 80
    assert sum(map(str.__eq__, translations, references, strict=True)) > 60

    # The folder can move, and raw text is read as the training data was.
    work = (out / "work").rename(tmp_path / "moved")
    model = ["-m", work / "model"]
    raw = command("score", *model, "--raw", "-s", out / "raw/dev.zh", "-t", out / "raw/dev.en")
    assert raw == command("score", *model, "-s", work / "dev.zh", "-t", work / "dev.en")
    odd = write_lines(tmp_path / "odd", ["", "a|b + 𠮷@@ 😀 <UNK>", "他們喜歡書。"])
    blank, *others = command("translate", *model, "--raw", "-i", odd)
    assert blank == ""
    assert len(others) == 2
    assert "<UNK>" not in "".join(others)
