"""Arguments of the commands that start from a raw corpus."""

import argparse
from collections.abc import Sequence
from typing import Any

from nematus.cli.arguments import positive_integer, text_parser
from nematus.config.command_line import parse
from nematus.config.training import TrainingOptions


def corpus_parser(
    description: str | None, held_out_required: bool = False
) -> argparse.ArgumentParser:
    parser = text_parser(description)
    add = parser.add_argument
    add(
        "--train",
        nargs="+",
        required=True,
        metavar=("SRC", "TRG"),
        help="raw Chinese and English: two files, or one with tab-separated columns",
    )
    for name in ("dev", "test"):
        add(
            f"--{name}",
            nargs="+",
            required=held_out_required,
            metavar=("SRC", "REF"),
            help=f"the {name} set, with one or more translations: plain text or NIST's SGML, or "
            "one tab-separated file",
        )
    add(
        "--columns",
        nargs=2,
        type=positive_integer,
        default=(),
        metavar=("ZH", "EN"),
        help="in tab-separated files, counted from 1 (default: the only two that hold such text)",
    )
    add("--out", required=True, metavar="DIR", help="the folder to write")
    return parser


def corpus_sets(
    parser: argparse.ArgumentParser, arguments: argparse.Namespace
) -> dict[str, list[str]]:
    """The small sets come first, so that their faults are reported at once."""
    sets = {name: paths for name in ("dev", "test", "train") if (paths := vars(arguments)[name])}
    if len(arguments.train) > 2:
        parser.error("--train takes a Chinese and an English file, or one tab-separated file")
    if arguments.columns and all(len(paths) > 1 for paths in sets.values()):
        parser.error("--columns is for a set that is one tab-separated file")
    if len(set(arguments.columns)) == 1:
        parser.error("--columns names one column twice")
    return sets


def parse_with_training(
    parser: argparse.ArgumentParser, argv: Sequence[str] | None
) -> tuple[argparse.Namespace, dict[str, Any]]:
    """The parser's own arguments, and the options of train.py among the rest."""
    parser.allow_abbrev = False  # --seed is not --seeds
    parser.epilog = "Any other option is one of train.py, and takes the place of the recipe's."
    arguments, rest = parser.parse_known_args(argv)
    return arguments, parse(TrainingOptions, rest, None)
