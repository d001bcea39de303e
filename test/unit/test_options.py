import json

import pytest

from nematus.config.command_line import parse
from nematus.config.training import TrainingOptions
from nematus.errors import NematusError
from support import CASES

BASE = "--datasets s t --dictionaries a b"


def options(line):
    return TrainingOptions.from_given(parse(TrainingOptions, line.split(), ""))


def test_old_spellings():
    old = options(
        f"{BASE} --saveto m --dim_word 8 --dim 9 --lrate 0.5 --n_words 7 --n_words_src 6 "
        "--validFreq 1 --dispFreq 2 --saveFreq 3 --sampleFreq 4 --beamFreq 5 --valid_datasets v w "
        "--layer_normalisation --enc_depth 2 --dec_depth 3 --dec_deep_context --dropout_source 0.1 "
        "--enc_recurrence_transition_depth 4 --dec_base_recurrence_transition_depth 5"
    )
    new = options(
        "--source_dataset s --target_dataset t --dictionaries a b --model m --embedding_size 8 "
        "--state_size 9 --learning_rate 0.5 --target_vocab_size 7 --source_vocab_sizes 6 "
        "--valid_freq 1 --disp_freq 2 --save_freq 3 --sample_freq 4 --beam_freq 5 "
        "--valid_source_dataset v --valid_target_dataset w --rnn_layer_normalisation "
        "--rnn_enc_depth 2 --rnn_dec_depth 3 --rnn_dec_deep_context --rnn_dropout_source 0.1 "
        "--rnn_enc_transition_depth 4 --rnn_dec_base_transition_depth 5"
    )
    assert old == new != options(BASE)


def test_defaults_are_the_originals():
    original = json.loads((CASES / "rnn" / "model-1500.json").read_text())
    original["print_per_token_pro"] = original["print_per_token_pro"] or None  # false: no file
    ours = vars(options(BASE))
    differing = {key for key in ours.keys() & original.keys() if ours[key] != original[key]}
    set_in_that_run = (
        "batch_size beam_freq datasets dictionaries dim_per_factor embedding_size finish_after "
        "learning_rate rnn_use_dropout sample_freq saveto shuffle_each_epoch sort_by_length "
        "source_dataset source_vocab_sizes state_size target_dataset target_embedding_size "
        "target_vocab_size valid_freq"
    )
    assert differing == set(set_in_that_run.split())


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
