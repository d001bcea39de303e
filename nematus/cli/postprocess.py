"""Join the pieces that BPE marked with @@."""

from collections.abc import Sequence

from nematus.cli.arguments import add_file, text_parser
from nematus.text.bpe import join_line
from nematus.text.files import read_lines, write_lines


def main(argv: Sequence[str] | None = None) -> None:
    parser = text_parser(__doc__)
    add_file(parser, "input", "the pieces")
    add_file(parser, "output", "the words")
    options = parser.parse_args(argv)
    write_lines(options.output, map(join_line, read_lines(options.input, options.encoding)))
