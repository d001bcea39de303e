"""Write FILE.json for each prepared FILE, and FILE.0.json, FILE.1.json ... if it is factored."""

import logging
from collections.abc import Sequence

from nematus.cli.arguments import add_output_folder, positive_integer, text_parser, whole_number
from nematus.text.dictionaries import count_files
from nematus.text.files import output_stems, write_json
from nematus.text.vocabulary import build_dictionary

logger = logging.getLogger(__name__)


def main(argv: Sequence[str] | None = None) -> None:
    parser = text_parser(__doc__)
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument(
        "--factors",
        type=positive_integer,
        metavar="N",
        help="factors per token, 1 for plain text (default: the number that most tokens have)",
    )
    parser.add_argument(
        "--bag_factors",
        type=whole_number,
        nargs="+",
        default=(),
        metavar="I",
        help="columns, from 0, whose values are members joined by +",
    )
    add_output_folder(parser)
    arguments = parser.parse_args(argv)
    stems = output_stems(arguments.files, arguments.out)
    counted = count_files(stems, arguments.factors, arguments.bag_factors, arguments.encoding)
    for path, counts in counted.items():
        dictionary = build_dictionary(counts)
        write_json(path, dictionary)
        logger.info("Wrote %s: %s entries", path, f"{len(dictionary):,}")
