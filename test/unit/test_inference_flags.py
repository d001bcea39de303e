"""The original's flags and defaults. Their effects are tested with each command."""

import pytest

from nematus.config.command_line import parse
from nematus.config.inference import RescoreOptions, ScoreOptions, TranslateOptions
from nematus.config.serving import ServerOptions

# Spellings, the option that they set, its default, what follows the flag, and the value then.
COMMON = [
    ("-v --verbose", "verbose", False, "", True),
    ("-m --models", "models", ["m"], "a b", ["a", "b"]),
    ("-b --minibatch_size", "minibatch_size", 80, "3", 3),
]
FILES = [
    ("-o --output", "output", "-", "a", "a"),
    ("-n --normalization_alpha", "normalization_alpha", 0, "", 1),
    ("-n --normalization_alpha", "normalization_alpha", 0, "0.6", 0.6),
    ("-p", "num_processes", None, "2", 2),
]
INPUT = ("-i --input", "input", "-", "a", "a")
SOURCE = ("-s --source", "source", "s", "a", "a")
TRANSLATE = [
    ("-k --beam_size", "beam_size", 5, "12", 12),
    ("--n_best --n-best", "n_best", False, "", True),
    ("--maxibatch_size", "maxibatch_size", 20, "1", 1),
    ("--sampling_temperature", "sampling_temperature", 1, "0.5", 0.5),
    ("--sampling_temperature", "sampling_temperature", 1, "", 1),
    ("--translation_maxlen", "translation_maxlen", 200, "9", 9),
    ("--translation_strategy", "translation_strategy", "beam_search", "sampling", "sampling"),
    ("--suppress-unk", "suppress_unk", False, "", True),
    ("-a --output_alignment", "output_alignment", "", "a", "a"),
    ("--json_alignment", "json_alignment", False, "", True),
    ("-wp --print-word-probabilities", "word_probabilities", False, "", True),
    ("-mr --max-ratio", "max_ratio", 0, "2.5", 2.5),
    ("-c", "character_level", False, "", True),
]
SERVER = [
    ("--style", "style", "Nematus", "Nematus", "Nematus"),
    ("--host", "host", "127.0.0.1", "localhost", "localhost"),  # the original's is 0.0.0.0
    ("--port", "port", 8080, "1234", 1234),
    ("--threads", "threads", 4, "2", 2),
    ("-p --num_processes", "num_processes", 1, "2", 2),
]


@pytest.mark.parametrize(
    "kind, required, flags",
    [
        (TranslateOptions, "-m m", [*FILES, INPUT, *TRANSLATE]),
        (
            ScoreOptions,
            "-m m -s s -t t",
            [*FILES, SOURCE, ("-t --target", "target", "t", "a", "a")],
        ),
        (RescoreOptions, "-m m -s s", [*FILES, SOURCE, INPUT]),
        (ServerOptions, "-m m", SERVER),
    ],
    ids=["translate", "score", "rescore", "server"],
)
def test_spellings_and_defaults(kind, required, flags):
    def value(line, name):
        return getattr(kind(**parse(kind, f"{required} {line}".split(), None)), name)

    for spellings, name, default, argument, expected in [*COMMON, *flags]:
        assert value("", name) == default
        for flag in spellings.split():
            assert value(f"{flag} {argument}", name) == expected
