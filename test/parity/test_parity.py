import json

import pytest

from support import CASES, TEXT, logged_losses, recorded, write_lines

MASTER_CASES = sorted(path.parent.name for path in CASES.glob("*/losses.txt"))


@pytest.fixture(autouse=True)
def in_cases_folder(monkeypatch):
    monkeypatch.chdir(CASES)


def same_input(case, tmp_path):
    """Spell out how the original misreads unknown words when the dictionary is old."""
    if case != "rnn_old_dictionary":
        return []
    known = json.loads((TEXT / "old.zh.json").read_bytes())
    lines = (TEXT / "test.zh").read_text(encoding="utf-8").splitlines()
    misread = [" ".join(w if w in known else "。" for w in line.split()) for line in lines]
    assert [n for n, line in enumerate(lines) if line != misread[n]] == [3]
    return ["-i", write_lines(tmp_path / "misread.zh", misread)]


def close_to(values, tolerance):
    return pytest.approx([float(value) for value in values], rel=tolerance, abs=tolerance)


@pytest.mark.parametrize("case", MASTER_CASES)
def test_translations(case, command, tmp_path):
    arguments, expected = recorded(case, "beam5.txt")
    assert command(*arguments, *same_input(case, tmp_path)) == expected


@pytest.mark.parametrize("case", MASTER_CASES)
def test_n_best_lists(case, command, tmp_path):
    arguments, lines = recorded(case, "nbest.txt")
    expected = [line.rsplit(" ||| ", 1) for line in lines]
    ours = [line.rsplit(" ||| ", 1) for line in command(*arguments, *same_input(case, tmp_path))]
    assert [text for text, _ in ours] == [text for text, _ in expected]
    assert [float(score) for _, score in ours] == close_to((s for _, s in expected), 1e-4)


@pytest.mark.parametrize("case", MASTER_CASES)
def test_scores(case, command):
    arguments, expected = recorded(case, "scores.txt")
    assert list(map(float, command(*arguments))) == close_to(expected, 1e-4)


@pytest.mark.parametrize(
    "case, extra",
    [
        *((case, []) for case in MASTER_CASES),
        ("rnn_factors", ["--xla", "blocks"]),
        ("rnn_factors", ["--xla", "step"]),
        ("transformer_factors", ["--xla", "step"]),
    ],
)
def test_ten_training_losses(case, extra, command, caplog, tmp_path):
    arguments, expected = recorded(case, "losses.txt")
    if "--learning_schedule" in arguments:
        # The original's schedule went on from the saved step even so. Ours does without the flag.
        arguments.remove("--no_reload_training_progress")
        extra = ["--finish_after", 1510]
    command(*arguments, *extra, "--model", tmp_path / "model")
    assert logged_losses(caplog.text) == close_to(expected, 1e-3)


@pytest.mark.parametrize("case", ["rnn_stacked", "rnn_tied_smoothed", "transformer"])
def test_we_save_the_arrays_that_the_original_saves(case, command, tmp_path):
    import tensorflow as tf

    arguments, _ = recorded(case, "losses.txt")
    command(*arguments, "--finish_after", 1, "--model", tmp_path / "model")
    ours, theirs = map(tf.train.load_checkpoint, [tmp_path / "model-1", f"{case}/model-1500"])
    assert ours.get_variable_to_shape_map() == theirs.get_variable_to_shape_map()
    assert ours.get_variable_to_dtype_map() == theirs.get_variable_to_dtype_map()
    assert tf.train.latest_checkpoint(tmp_path) == str(tmp_path / "model-1")
