"""Translate text with a trained model or an ensemble, by beam search or sampling."""

from collections.abc import Sequence

from nematus.cli.verbosity import set_verbosity
from nematus.config.command_line import parse
from nematus.config.inference import TranslateOptions


def main(argv: Sequence[str] | None = None) -> None:
    options = TranslateOptions(**parse(TranslateOptions, argv, __doc__))
    set_verbosity(options.verbose)

    from nematus.inference.translate_file import translate_file

    translate_file(options)
