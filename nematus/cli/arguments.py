"""Arguments that several of the text commands share."""

import argparse

from nematus.config.encoding import add_encoding_argument
from nematus.text.files import STANDARD_STREAM


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)


def positive_integer(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def text_parser(description: str | None) -> argparse.ArgumentParser:
    """A parser that has --encoding."""
    parser = argparse.ArgumentParser(description=description)
    add_encoding_argument(parser)
    return parser


def add_file(parser: argparse.ArgumentParser, name: str, help: str) -> None:
    """Add -i/--input or -o/--output."""
    help += f" (default: standard {name})"
    parser.add_argument(
        f"-{name[0]}", f"--{name}", default=STANDARD_STREAM, metavar="PATH", help=help
    )


def add_output_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", help="write here, and not beside each file")
