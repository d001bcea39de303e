"""Print the greatest, least and average number of tokens in the lines of each file."""

from collections import Counter
from collections.abc import Sequence

from nematus.cli.arguments import text_parser
from nematus.errors import NematusError
from nematus.text.files import display_name, read_together


def main(argv: Sequence[str] | None = None) -> None:
    parser = text_parser(__doc__)
    parser.add_argument("files", nargs="+", metavar="FILE")
    options = parser.parse_args(argv)
    for path, lines in zip(
        options.files, read_together(options.files, options.encoding), strict=True
    ):
        lengths = Counter(map(len, map(str.split, lines)))
        if not lengths:
            raise NematusError(f"{display_name(path)} is empty")
        average = sum(length * count for length, count in lengths.items()) / lengths.total()
        print(f"{path}  max  {max(lengths)}  min  {min(lengths)}  average  {average}")
