"""Add each model's cost, a negative log-probability, to every line of an n-best list."""

from collections.abc import Sequence

from nematus.cli.verbosity import set_verbosity
from nematus.config.command_line import parse
from nematus.config.inference import RescoreOptions


def main(argv: Sequence[str] | None = None) -> None:
    options = RescoreOptions(**parse(RescoreOptions, argv, __doc__))
    set_verbosity(options.verbose)

    from nematus.inference.score_files import rescore_file

    rescore_file(options)
