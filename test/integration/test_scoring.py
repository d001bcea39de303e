import gzip
import os

import numpy as np
import pytest
from toy_models import FACTORED, RNN, case, lines_of, n_best_fields

from nematus.errors import NematusError
from support import TEXT, run, write_lines

SOURCES, TARGETS = lines_of(TEXT / "test.zh"), lines_of(TEXT / "test.en")
COSTS = [float(cost) for cost in lines_of(RNN.parent / "scores.txt")]


def test_pipes_in_another_encoding(command):
    descriptors = []
    for lines, encoding in ((SOURCES, "gb18030"), (TARGETS, "utf-16")):
        read, write = os.pipe()
        os.write(write, "\r\n".join(lines).encode(encoding))
        os.close(write)
        descriptors.append(read)
    source, target = (f"/dev/fd/{each}" for each in descriptors)
    arguments = ["-s", source, "-t", target, "--encoding", "gb18030,utf-16"]
    costs = command("score", "-m", RNN, *arguments, "-b", 3, "--maxibatch_size", 2)
    for each in descriptors:
        os.close(each)
    assert list(map(float, costs)) == pytest.approx(COSTS, abs=1e-4)


def test_each_model_has_its_column_whatever_its_vocabulary(command, tmp_path):
    other = case("rnn_old_dictionary")
    sides = ["-s", TEXT / "test.zh", "-t", TEXT / "test.en"]
    assert command("score", "-m", RNN, other, *sides, "-o", tmp_path / "out") == []
    expected = np.transpose([COSTS, np.loadtxt(other.parent / "scores.txt")])
    assert np.loadtxt(tmp_path / "out") == pytest.approx(expected, abs=1e-4)


def test_costs_leave_label_smoothing_out(command, tmp_path):
    """Fault 10 of the original: this model was trained with smoothing."""
    source = TEXT / "test.factors.zh"
    listed = lines_of(FACTORED.parent / "nbest.txt")
    rescored = command(
        "rescore", "-m", FACTORED, "-s", source, "-i", FACTORED.parent / "nbest.txt", "-n", 0.6
    )
    assert [line.rsplit(" ", 1)[0] for line in rescored] == listed
    costs = [-float(line.split()[-1]) for line in rescored]
    assert costs == pytest.approx(n_best_fields(listed)[2], abs=1e-4)


def test_rescoring_a_list_in_any_order_from_a_pipe(tmp_path):
    source = tmp_path / "源 文.gz"
    source.write_bytes(gzip.compress("\n".join(SOURCES).encode("gb18030")))
    listed = [f"5 ||| {TARGETS[5]} ||| LM=-3 ||| 1.5", "", f"0\t|||  {TARGETS[0]}"]
    arguments = ["-m", RNN, "-s", source, "--encoding", "gb18030", "-o", tmp_path / "out", "-v"]
    result = run("nematus/rescore.py", *arguments, "-b", 2, stdin="\ufeff" + " \r\n".join(listed))
    kept, _, costs = zip(
        *(line.rpartition(" ") for line in lines_of(tmp_path / "out")), strict=True
    )
    assert list(kept) == listed
    assert [float(costs[0]), costs[1], float(costs[2])] == pytest.approx(
        [COSTS[5], "", COSTS[0]], abs=1e-4
    )
    assert "DEBUG: " in result.stderr


@pytest.mark.parametrize(
    "line, message",
    [
        ("16 ||| trees ||| 0", "line 2: there is no sentence 16: the source has 16"),
        ("-1 ||| trees ||| 0", "line 2: not an n-best line"),
        ("trees", "line 2: not an n-best line"),
        ("0 ||| " + "a " * 5001, "line 2: 5,001 tokens are over the limit"),
    ],
    ids=["past the end", "negative", "plain", "long"],
)
def test_a_bad_n_best_line_leaves_the_list_alone(line, message, command, tmp_path):
    path = write_lines(tmp_path / "list", ["0 ||| trees ||| 0", line])
    with pytest.raises(NematusError, match=message):
        command("rescore", "-m", RNN, "-s", TEXT / "test.zh", "-i", path, "-o", path)
    assert lines_of(path)[1] == line


def test_other_refusals(command, tmp_path):
    with pytest.raises(NematusError, match="test.zh has 16"):
        command("score", "-m", RNN, "-s", TEXT / "test.zh", "-t", TEXT / "train.en")
    with pytest.raises(NematusError, match="only one of the two inputs"):
        command("rescore", "-m", RNN, "-s", "-")
    raw = write_lines(tmp_path / "raw", [line.replace(" ", "") for line in SOURCES])
    with pytest.raises(NematusError, match="plain Chinese"):
        command("score", "-m", RNN, "-s", raw, "-t", TEXT / "test.en")


def test_each_model_has_its_own_smoothing(command):
    """The original follows the first model."""
    models = [RNN, case("rnn_tied_smoothed")]
    costs = command("score", "-m", *models, "-s", TEXT / "test.zh", "-t", TEXT / "test.en")
    expected = np.transpose([np.loadtxt(model.parent / "scores.txt") for model in models])
    assert np.loadtxt(costs) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["translate", "score", "rescore"])
def test_translating_and_scoring_read_every_form(name, command, tmp_path):
    texts = {"-s": SOURCES[:3], "-t": TARGETS[:3]}
    if name != "score":
        listed = [f"{number} ||| {line}" for number, line in enumerate(TARGETS[:3])]
        texts = {"-i": SOURCES[:3]} if name == "translate" else {"-s": SOURCES[:3], "-i": listed}
    (folder := tmp_path / "我的 文件").mkdir()
    clean, messy = [], []
    for flag, lines in texts.items():
        text = "\ufeff" + " \r\n".join(lines).replace(" ", " \t ")
        (folder / f"{flag}.gz").write_bytes(gzip.compress(text.encode()))
        clean += [flag, write_lines(tmp_path / flag, lines)]
        messy += [flag, folder / f"{flag}.gz"]
    folder.chmod(0o555)
    expected, found = (command(name, "-m", RNN, *files) for files in (clean, messy))
    assert len(expected) == 3
    assert list(map(str.split, found)) == list(map(str.split, expected))
