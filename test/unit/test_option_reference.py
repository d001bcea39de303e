import pytest

from nematus.cli.option_reference import options_class, reference
from nematus.config.command_line import parse
from support import ROOT


def test_the_page_is_current():
    page = (ROOT / "doc" / "options.md").read_text(encoding="utf-8")
    assert page == "\n".join(reference()) + "\n", "run `make docs`"
    assert "| `--save_freq` `INT` | `--saveFreq` | `30000` |" in page


@pytest.mark.parametrize(
    ("command", "short", "full"),
    [
        ("train", "--batch 3 --lr=0.5", "--batch_size 3 --learning_rate 0.5"),
        ("train", "--keep --pre x", "--keep_train_set_in_memory --preprocess_script x"),
        ("train", "--rnn_layer_norm --bag 1", "--rnn_layer_normalisation --bag_factors 1"),
        ("translate", "--mod m --out=o --n_b", "-m m -o o --n_best"),
        ("translate", "-m m --output_al a", "-m m --output_alignment a"),
    ],
)
def test_our_flags_take_no_abbreviation_from_the_originals(command, short, full):
    kind = options_class(command)
    assert parse(kind, short.split(), "") == parse(kind, full.split(), "")


def test_an_ambiguous_abbreviation_is_refused(capsys):
    with pytest.raises(SystemExit):
        parse(options_class("train"), ["--rnn_d", "1"], "")
    assert "ambiguous" in capsys.readouterr().err
