"""Print the cost of each sentence pair: its negative log-probability under each model."""

from collections.abc import Sequence

from nematus.cli.verbosity import set_verbosity
from nematus.config.command_line import parse
from nematus.config.inference import ScoreOptions


def main(argv: Sequence[str] | None = None) -> None:
    options = ScoreOptions(**parse(ScoreOptions, argv, __doc__))
    set_verbosity(options.verbose)

    from nematus.inference.score_files import score_files

    score_files(options)
