"""Write a web page in which the likelier words of each translation are darker."""

from collections.abc import Sequence

from nematus.cli.arguments import add_file, text_parser
from nematus.figures.probabilities import page, read_probabilities
from nematus.text.files import write_lines


def main(argv: Sequence[str] | None = None) -> None:
    parser = text_parser(__doc__)
    add_file(parser, "input", "three lines a sentence: source, translation, probabilities")
    add_file(parser, "output", "the page")
    parser.add_argument(
        "-s",
        "--source",
        metavar="PATH",
        help="the source text, if the input is from translate.py --print-word-probabilities",
    )
    options = parser.parse_args(argv)
    sentences = list(read_probabilities(options.input, options.source, options.encoding))
    write_lines(options.output, page(sentences))
