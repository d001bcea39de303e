"""Each flag of the original is accepted, has its default, and has a test of its effect."""

import json
import re

import original_flags
import pytest
from named_tests import source_of
from original_flags import flags_of

from nematus.config.command_line import parse
from nematus.config.inference import RescoreOptions, ScoreOptions, TranslateOptions
from nematus.config.option import options_of
from nematus.config.serving import ServerOptions
from nematus.config.training import TrainingOptions
from support import CASES

# Each command's options, its table, and the flags that it needs.
COMMANDS = {
    "train": (TrainingOptions, original_flags.TRAIN, ""),
    "translate": (TranslateOptions, original_flags.TRANSLATE, "-m m"),
    "score": (ScoreOptions, original_flags.SCORE, "-m m -s s -t t"),
    "rescore": (RescoreOptions, original_flags.RESCORE, "-m m -s s"),
    "server": (ServerOptions, original_flags.SERVER, "-m m"),
}
FLAGS = [
    pytest.param(name, flag, id=f"{name} {flag.spellings[0]}")
    for name, (_, table, _) in COMMANDS.items()
    for flag in flags_of(table)
]
RECORDED = {"test_ten_training_losses": "losses.txt", "test_n_best_lists": "nbest.txt"}


def given(command, *words):
    kind, _, required = COMMANDS[command]
    return parse(kind, [*required.split(), *words], None)


def declared(command, flag):
    options = options_of(COMMANDS[command][0])
    (found,) = [each for each in options if flag in (*each.flags, *each.old_flags)]
    return found


def what_it_gives(test):
    """A test's code, with the commands that it replays and the names that it puts together."""
    text = source_of(test)
    if file := RECORDED.get(test.split("::")[1]):
        for path in CASES.glob("*/commands.json"):
            text += " " + json.loads(path.read_text()).get(file, "")
    for start, endings in re.findall(r"f'(\w+)\{kind\}' for kind in \((.*?)\)", text):
        text += "".join(f" {start}{ending}" for ending in re.findall(r"\w+", endings))
    return text


@pytest.mark.parametrize("command, flag", FLAGS)
def test_every_flag(command, flag):
    option = declared(command, flag.spellings[0])
    if flag.default == "-":
        assert option.default in (None, [], "-")
    elif flag.default != "!":
        assert str(option.default).removesuffix(".0") == flag.default

    values = list(map(option.kind, flag.example)) or [flag.default == "False"]
    expected = values if option.is_list else values[0]
    for spelling in flag.spellings:
        assert given(command, spelling, *flag.example)[option.name] == expected
    option.validate(expected)

    names = [*flag.spellings, *[option.name] * ("test_model.py" in flag.test)]
    assert {*names} & {*re.findall(r"[\w-]+", what_it_gives(flag.test))}


@pytest.mark.parametrize(
    "command, line, expected",
    [
        *((name, "--normalization_alpha", 1) for name in COMMANDS if name != "server"),
        ("translate", "--sampling_temperature", 1),
        # These are the Theano branch's.
        *((name, "-p 2", 2) for name in ("translate", "score", "rescore")),
        *(("translate", f"{flag} a", "a") for flag in ("-a", "--output_alignment")),
        *(("translate", f"{flag} 2.5", 2.5) for flag in ("-mr", "--max-ratio")),
        *(("translate", flag, True) for flag in ("-wp", "--print-word-probabilities", "-c")),
        *(("translate", flag, True) for flag in ("--suppress-unk", "--json_alignment")),
    ],
)
def test_bare_flags_and_those_of_the_theano_branch(command, line, expected):
    option = declared(command, line.split()[0])
    assert given(command, *line.split())[option.name] == expected
    assert not option.default or option.name == "sampling_temperature"
