"""Convert an RNN between the Theano version's .npz file and a TensorFlow checkpoint."""

import argparse
from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    direction = parser.add_mutually_exclusive_group(required=True)
    direction.add_argument("--from_theano", action="store_true", help="read .npz; write a prefix")
    direction.add_argument("--from_tf", action="store_true", help="read a prefix; write .npz")
    parser.add_argument("--in", dest="model", required=True, metavar="PATH", help="the model")
    parser.add_argument(
        "--out", required=True, metavar="PATH", help="the new model; its config goes beside it"
    )
    arguments = parser.parse_args(argv)
    from nematus.inference.conversion import from_theano, to_theano

    (from_theano if arguments.from_theano else to_theano)(arguments.model, arguments.out)
