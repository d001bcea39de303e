"""Homophone typos in the training corpus."""

import numpy as np
import pytest
from training_support import arrays

import nematus
from nematus.api.session import run_training
from nematus.api.training import recipe_options
from nematus.config.training import TrainingOptions
from nematus.errors import NematusError
from nematus.training.plan import plan_run
from support import write_lines

PAIRS = [("他是学生。", "He is a student."), ("她在市里。", "She is in town."), ("OK", "OK")] * 40


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    sides = zip(("zh", "en"), zip(*PAIRS, strict=True), strict=True)
    files = [write_lines(folder / name, lines) for name, lines in sides]
    return nematus.prepare(files, folder / "prepared", scheme="character,pinyin")


def options(corpus, folder, **changes):
    own = {"saveto": str(folder / "model"), "source_typos": 0.2, "seed": 1}
    return TrainingOptions.from_given(recipe_options(corpus, {}) | own | changes)


def epochs(corpus, folder, *numbers, **changes):
    """For each epoch, the characters and the syllables that the model gets, as arrays of ids."""
    found = []
    with plan_run(options(corpus, folder, **changes)) as plan:
        for epoch in numbers:
            plan.data.start_epoch(plan.progress.seed, epoch)
            sources = [pair.source for pair in plan.data.corpus.read(range(len(PAIRS)))]
            found.append(np.hstack([np.reshape(each.ids, (2, -1)) for each in sources]))
    return found


def test_characters_change_and_their_syllables_stay(corpus, tmp_path):
    (clean,) = epochs(corpus, tmp_path, 0, source_typos=0.0)
    (typed,) = epochs(corpus, tmp_path, 0)
    characters, syllables = (clean != typed).sum(1)
    assert 0.1 < characters / (8 * 40) < 0.3 and syllables < characters / 5


def test_typos_depend_on_the_seed_and_the_epoch_alone(corpus, tmp_path):
    first, second, third = epochs(corpus, tmp_path, 0, 1, 2)
    assert (first != second).any() and (second != third).any()
    assert np.array_equal(*epochs(corpus, tmp_path, 2), third)
    assert (epochs(corpus, tmp_path, 0, seed=2)[0] != first).any()


def test_the_raw_text_must_be_that_of_the_corpus(corpus, tmp_path):
    other = write_lines(tmp_path / "other", ["你好。"] * len(PAIRS))
    with pytest.raises(NematusError, match="other, line 1: --pipeline does not turn this into"):
        epochs(corpus, tmp_path, 0, raw_source_dataset=str(other))
    with pytest.raises(NematusError, match="--source_typos needs --raw_source_dataset"):
        options(corpus, tmp_path, raw_source_dataset=None)
    with pytest.raises(NematusError, match="/dev/null is no file"):
        epochs(corpus, tmp_path, 0, raw_source_dataset="/dev/null")


def test_the_recipe_resumes_exactly_in_a_later_epoch(corpus, tmp_path):
    small = {"state_size": 8, "finish_after": 12, "save_freq": 7, "warmup_steps": 2}
    run_training(options(corpus, tmp_path, **small))
    again = {"reload": str(tmp_path / "model-7"), "saveto": str(tmp_path / "again")}
    run_training(options(corpus, tmp_path, **small, **again))
    expected, found = arrays(tmp_path / "model-12"), arrays(tmp_path / "again-12")
    assert any(name.endswith("/Soap_axes") for name in expected)
    assert all(np.array_equal(found[name], values) for name, values in expected.items())
