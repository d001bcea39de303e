"""Replace each unknown word of a translation by the source word that it attends to most."""

from collections.abc import Sequence

from nematus.cli.arguments import add_file, text_parser
from nematus.text.alignments import read_alignments
from nematus.text.files import write_lines


def main(argv: Sequence[str] | None = None) -> None:
    parser = text_parser(__doc__)
    add_file(parser, "input", "alignments from translate.py --output_alignment, text or JSON")
    add_file(parser, "output", "one JSON object for each")
    parser.add_argument(
        "-u",
        "--unknown",
        nargs="?",
        metavar="WORD",
        help="the unknown word (default: UNK and <UNK>)",
    )
    parser.add_argument("--plain", action="store_true", help="write the translations alone")
    options = parser.parse_args(argv)
    unknown = [options.unknown] if options.unknown else ["UNK", "<UNK>"]
    alignments = read_alignments(options.input, options.encoding)
    results = (alignment.with_copied_words(unknown) for alignment in alignments)
    write_lines(
        options.output,
        (" ".join(result.target) if options.plain else result.to_json() for result in results),
    )
