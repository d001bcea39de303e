"""Draw the attention of the first translations in an alignment file as heat maps."""

import logging
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from tempfile import mkdtemp

from nematus.cli.arguments import add_file, positive_integer, text_parser
from nematus.errors import NematusError
from nematus.text.alignments import read_alignments
from nematus.text.files import display_name

logger = logging.getLogger(__name__)


def main(argv: Sequence[str] | None = None) -> None:
    parser = text_parser(__doc__)
    add = parser.add_argument
    add_file(parser, "input", "alignments from translate.py --output_alignment, text or JSON")
    add("-j", "--json", action="store_true", help="accept only JSON")
    add("-n", type=positive_integer, default=11, help="how many to draw (default: 11)")
    add(
        "-o",
        "--output",
        type=Path,
        metavar="PATH",
        help="a .pdf with a page for each, or a .png or .svg, numbered if there are several "
        "(default: the screen or, if there is none, a new temporary folder)",
    )
    options = parser.parse_args(argv)
    alignments = list(
        islice(read_alignments(options.input, options.encoding, options.json), options.n)
    )
    if not alignments:
        raise NematusError(f"{display_name(options.input)} holds no alignments")

    from nematus.figures.heatmap import has_screen, save_heatmaps, show_heatmaps

    if not options.output and has_screen():
        show_heatmaps(alignments)
        return
    if not options.output:
        logger.info("There is no screen, so the pictures are saved; -o says where")
    path = options.output or Path(mkdtemp(prefix="heatmaps-"), "attention.png")
    print(*save_heatmaps(alignments, path), sep="\n")
