"""Average the weights of several checkpoints into one ordinary model."""

import argparse
from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "-m", "--models", nargs="+", required=True, metavar="PREFIX", help="checkpoints of one run"
    )
    parser.add_argument(
        "--last",
        type=int,
        metavar="N",
        help="take the last N numbered checkpoints of the one run that -m names",
    )
    parser.add_argument("-o", "--output", required=True, metavar="PREFIX", help="the new model")
    arguments = parser.parse_args(argv)
    models = arguments.models
    if arguments.last is not None and (arguments.last < 1 or len(models) > 1):
        parser.error("--last is at least 1, and goes with one prefix")
    if arguments.last is None and len(models) == 1:
        parser.error("name two models or more, or give --last")
    from nematus.inference.conversion import average, last_checkpoints

    if arguments.last:
        models = last_checkpoints(models[0], arguments.last)
    average(models, arguments.output)
