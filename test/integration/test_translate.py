import shutil
import subprocess
import sys

import pytest
import tensorflow as tf

from nematus.checkpoint.arrays import write_arrays
from nematus.errors import NematusError
from support import CASES, ROOT, TEXT, refusal, run, write_lines

MODEL, FACTORED = CASES / "rnn_stacked" / "model-1500", CASES / "rnn_factors" / "model-1500"


def lines_of(path):
    return path.read_text(encoding="utf-8").splitlines()


def test_batching_and_order_change_no_output(command, tmp_path):
    lines = lines_of(TEXT / "train.zh")[:60]
    search = ["translate", "-m", MODEL, "-k", 4, "-n", "-i"]
    alone = command(*search, write_lines(tmp_path / "in", lines), "-b", 1)
    assert len(set(alone)) > 50
    assert command(*search, tmp_path / "in", "-b", 7, "--maxibatch_size", 2) == alone
    assert command(*search, write_lines(tmp_path / "back", lines[::-1]))[::-1] == alone


def test_the_scorer_agrees_with_the_decoder(command, tmp_path):
    sources = lines_of(TEXT / "test.factors.zh")
    found = command("translate", "-m", FACTORED, "-i", TEXT / "test.factors.zh", "--n-best", "-n")
    numbers, texts, scores = zip(*(line.split(" ||| ") for line in found), strict=True)
    source = write_lines(tmp_path / "source", [sources[int(number)] for number in numbers])
    target = write_lines(tmp_path / "target", texts)
    scored = command("score", "-m", FACTORED, FACTORED, "-s", source, "-t", target, "-n", "-v")
    rows = [line.rsplit(" ", 2) for line in scored]
    assert [row[0] for row in rows] == [text.strip() for text in texts]
    for column in (1, 2):
        costs = [float(row[column]) for row in rows]
        assert costs == pytest.approx([-float(score) for score in scores], abs=1e-4)


def test_pipes_blank_lines_and_the_c_locale():
    line, expected = lines_of(TEXT / "test.zh")[1], lines_of(MODEL.parent / "beam5.txt")[1]
    result = run(
        "nematus/translate.py",
        *("-m", MODEL),
        stdin=f"\n\ufeff{line}\r\n \n{line.replace(' ', chr(9))}",
        env={"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"},
    )
    assert result.stdout == f"\n{expected}\n\n{expected}\n"
    assert all(line.startswith("INFO: ") for line in result.stderr.splitlines())
    assert "INFO: Translated 4 sents in " in result.stderr


def test_a_file_can_be_its_own_output_and_cuts_are_reported(command, caplog, tmp_path):
    path = write_lines(tmp_path / "text", lines_of(TEXT / "test.zh")[:1])
    command("translate", "-m", MODEL, "-i", path, "-o", path, "--translation_maxlen", 3)
    assert lines_of(path) == ["the teachers"]
    assert "1 translations were cut off" in caplog.text


def test_suppressing_the_unknown_word(command, tmp_path):
    # With the two ids swapped, the model writes the unknown word for every full stop.
    reader = tf.train.load_checkpoint(MODEL)
    arrays = {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()}
    for name in ("W", "b"):
        values = arrays[f"decoder/next_word_predictor/hidden_to_logits/{name}"]
        values[..., [2, 3]] = values[..., [3, 2]]
    write_arrays(str(tmp_path / "m"), arrays)
    shutil.copy(f"{MODEL}.json", tmp_path / "m.json")
    shutil.copytree(TEXT, tmp_path / "text")
    arguments = ["translate", "-m", tmp_path / "m", "-i", TEXT / "test.zh"]
    assert "<UNK>" in "".join(command(*arguments))
    assert "<UNK>" not in "".join(command(*arguments, "--suppress-unk", "--n_best"))


def test_a_late_bad_token_leaves_the_output_alone(command, tmp_path):
    source = write_lines(tmp_path / "in", ["我|wo|3"] * 3 + ["我|wo|3 书|shu"])
    output = write_lines(tmp_path / "out", ["precious"])
    with pytest.raises(NematusError, match="in, line 4: expected 3 factors, but '书.shu' has 2"):
        command(
            "translate", "-m", FACTORED, "-i", source, "-o", output, "-b1", "--maxibatch_size=1"
        )
    assert lines_of(output) == ["precious"]
    assert sorted(tmp_path.iterdir()) == [source, output]


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["-m", f"{MODEL}.meta"], f"these exist: {MODEL}"),
        (["-m", MODEL, "-i", "absent.zh"], "cannot read absent.zh"),
        (["-m", MODEL, "--raw"], "--raw needs"),
        (["-m", MODEL, "-k", 0], "--beam_size must be above 0"),
    ],
)
def test_one_message_and_no_output(arguments, message, tmp_path):
    stderr = refusal("nematus/translate.py", *arguments, "-o", tmp_path / "out")
    assert message in stderr
    assert len(stderr.splitlines()) == 1
    assert not list(tmp_path.iterdir())


def test_scoring_unequal_files():
    sides = ["-s", TEXT / "test.zh", "-t", TEXT / "train.en"]
    assert "test.zh has 16" in refusal("nematus/score.py", "-m", MODEL, *sides)


def test_a_moved_model_and_its_damage(command, tmp_path):
    folder = shutil.copytree(MODEL.parent, tmp_path / "模 型")
    arguments = ["translate", "-m", folder / "model", "-i", TEXT / "test.zh"]
    with pytest.raises(NematusError, match="zh.json is missing"):
        command(*arguments)
    for name in ("zh.json", "en.json"):
        shutil.copy(TEXT / name, folder)
    assert command(*arguments) == lines_of(MODEL.parent / "beam5.txt")

    config = folder / "model-1500.json"
    intact = config.read_text()
    config.write_text(intact.replace('"rnn_dec_depth": 2', '"rnn_dec_depth": 1'))
    with pytest.raises(NematusError, match="does not fit the options"):
        command(*arguments)
    config.write_text(intact)
    (folder / "model-1500.data-00000-of-00001").write_bytes(b"cut short")
    with pytest.raises(NematusError, match="missing or damaged"):
        command(*arguments)


@pytest.mark.parametrize("script", ["train", "translate", "score"])
def test_help_needs_no_tensorflow(script):
    path = ROOT / "nematus" / f"{script}.py"
    result = subprocess.run(
        [sys.executable, "-X", "importtime", path, "--help"], capture_output=True, text=True
    )
    assert "--model" in result.stdout
    assert "tensorflow" not in result.stderr
