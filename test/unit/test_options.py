import pytest

from nematus.config.command_line import parse
from nematus.config.training import TrainingOptions
from nematus.errors import NematusError

BASE = "--datasets s t --dictionaries a b"


def options(line):
    return TrainingOptions.from_given(parse(TrainingOptions, line.split(), ""))


def test_both_sides_can_be_given_at_once():
    apart = "--source_dataset s --target_dataset t --valid_source_dataset v"
    apart += " --valid_target_dataset w --dictionaries a b"
    assert options(f"{BASE} --valid_datasets v w") == options(apart) != options(BASE)


def test_summaries_go_beside_the_model():
    assert options(f"{BASE} --model /runs/a/model").summary_folder == "/runs/a"


def test_bare_flags_of_old_recipes():
    given = options(f"{BASE} --reload --use_dropout --dropout_hidden 0.1")
    assert given.reload == "latest_checkpoint"
    assert (given.rnn_dropout_embedding, given.rnn_dropout_hidden) == (0.2, 0.1)


def test_a_preset_gives_defaults_only():
    line = "--datasets s t --dictionaries a b c d --factors 3"
    paper = options(f"{line} --preset radical-paper")
    assert (paper.embedding_size, paper.target_width, paper.state_size) == (1860, 620, 1000)
    assert (paper.source_vocab_sizes, paper.optimizer) == ([30000, 2500, 1000], "adadelta")
    assert paper.bag_factors == [1, 2]
    smaller = options(f"{line} --preset radical-paper --dim_per_factor 4 2 2 --state_size 8")
    assert (smaller.embedding_size, smaller.state_size, smaller.beam_size) == (8, 8, 10)


@pytest.mark.parametrize(
    "line, message",
    [
        (f"{BASE} c --factors 2 --dim_per_factor 3 4", "adds up to 7, but --embedding_size is 512"),
        (f"{BASE} c --factors 2", "--dim_per_factor needs one width for each of 2"),
        (f"{BASE} --factors 2 --dim_per_factor 256 256", "--dictionaries needs 3 files"),
        (f"{BASE} --bag_factors 1", "--bag_factors counts from 0"),
        (f"{BASE} --batch_size 0", "--batch_size must be above 0"),
        (f"{BASE} --lrate nan", "--learning_rate cannot be nan"),
        (f"{BASE} --dropout_hidden 1", "below 1"),
        (f"{BASE} --valid_source_dataset v", "needs --valid_target_dataset"),
        (f"{BASE} --source_dataset x", "give either --datasets"),
        ("--dictionaries a b", "needs --source_dataset"),
    ],
)
def test_refusals(line, message):
    with pytest.raises(NematusError, match=message):
        options(line)


def test_later_flags_pass_when_they_ask_for_nothing():
    assert options(f"{BASE} --model_type rnn --decay_c 0.0 --summaryFreq 0") == options(BASE)
