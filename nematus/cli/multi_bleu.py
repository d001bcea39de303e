"""BLEU of the tokenised translations on standard input, as Moses' multi-bleu.perl prints it."""

from collections.abc import Sequence

from nematus.cli.arguments import text_parser
from nematus.metrics.multi_bleu import multi_bleu, reference_files
from nematus.text.files import STANDARD_STREAM, read_aligned


def main(argv: Sequence[str] | None = None) -> None:
    print_bleu(argv, __doc__, tokenise=False)


def print_bleu(argv: Sequence[str] | None, description: str | None, tokenise: bool) -> None:
    parser = text_parser(description)
    add = parser.add_argument
    add("-lc", action="store_true", help="lower-case the letters A to Z")
    add("stem", metavar="REFERENCE", help="a file, or the stem of REFERENCE0, REFERENCE1 ...")
    add("more", nargs="*", default=[], metavar="MORE", help="further references")
    options = parser.parse_args(argv)
    references = [*reference_files(options.stem), *options.more]
    rows = read_aligned(STANDARD_STREAM, *references, encoding=options.encoding)
    print(multi_bleu(rows, options.lc, tokenise))
