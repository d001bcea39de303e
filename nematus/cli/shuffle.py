"""Shuffle the lines of parallel files in one order, and write each FILE as FILE.shuf."""

from collections.abc import Sequence

from nematus.cli.arguments import add_output_folder, text_parser
from nematus.text.files import output_stems
from nematus.text.shuffling import shuffle_files


def main(argv: Sequence[str] | None = None) -> None:
    parser = text_parser(__doc__)
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--seed", type=int, help="gives the same order each time")
    add_output_folder(parser)
    options = parser.parse_args(argv)
    stems = output_stems(options.files, options.out)
    shuffle_files(
        {path: f"{stem}.shuf" for path, stem in stems.items()}, options.seed, options.encoding
    )
