"""Export a Transformer as a model folder for CTranslate2."""

import argparse
from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-m", "--model", required=True, metavar="PREFIX", help="the model")
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="a new folder")
    parser.add_argument(
        "--quantization",
        choices=["float32", "float16", "bfloat16", "int8"],
        default="float32",
        help="the type in which the weights are stored (default: float32)",
    )
    arguments = parser.parse_args(argv)
    from nematus.inference.export import export

    export(arguments.model, arguments.output, arguments.quantization)
