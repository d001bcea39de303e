"""Print the text of an SGML test set, one segment a line."""

from collections.abc import Sequence

from nematus.cli.arguments import add_file, text_parser
from nematus.text.files import display_name, read_lines, write_lines
from nematus.text.sgml import strip_markup


def main(argv: Sequence[str] | None = None) -> None:
    parser = text_parser(__doc__)
    add_file(parser, "input", "the SGML")
    add_file(parser, "output", "the text")
    options = parser.parse_args(argv)
    lines = list(read_lines(options.input, options.encoding))
    write_lines(options.output, strip_markup(lines, display_name(options.input)))
