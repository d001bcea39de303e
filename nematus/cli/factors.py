"""Write Chinese text in an input scheme, from standard input to standard output."""

import argparse
from collections.abc import Sequence

from nematus.cli.arguments import text_parser, whole_number
from nematus.errors import LineError, NematusError
from nematus.text.bpe import Bpe
from nematus.text.chinese.encoder import SourceEncoder
from nematus.text.chinese.extractors import EXTRACTORS
from nematus.text.chinese.schemes import SCHEMES, Scheme
from nematus.text.factored import FactorError
from nematus.text.files import STANDARD_STREAM, display_name, open_output, read_lines
from nematus.text.pipeline import Pipeline


def add_scheme_options(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    add = parser.add_argument_group("the Chinese side").add_argument
    add(
        "--scheme",
        metavar="NAME",
        help=f"one of {', '.join(SCHEMES)}; or your own as [UNIT:]EXTRACTOR,... "
        f"from {', '.join(EXTRACTORS)}" + (f" (default: {default})" if default else ""),
    )
    # Absent unless given, so that the defaults are the scheme's own.
    unset = argparse.SUPPRESS
    add("--segmented", action="store_true", default=unset, help="words are already spaced")
    add(
        "--carry",
        dest="carried",
        type=whole_number,
        default=unset,
        metavar="N",
        help="the input is segmented as word|A|B..., and these N columns follow the scheme's",
    )
    add(
        "--simplify",
        dest="simplified",
        action="store_true",
        default=unset,
        help="write traditional characters as simplified ones",
    )
    add(
        "--radical_level",
        type=int,
        choices=(1, 2),
        default=unset,
        help="1 splits a character once (default); 2 goes on down to radicals",
    )
    add("--inside_tag", action="store_true", default=unset, help="tag pieces B I E, not B B E")


def scheme_options(arguments: argparse.Namespace) -> dict[str, object]:
    fields = Scheme.__dataclass_fields__
    return {name: value for name, value in vars(arguments).items() if name in fields}


def require_pieces(scheme: Scheme, flag: str) -> None:
    if not scheme.piece_extractor:
        raise NematusError(
            f"this scheme has no source BPE, so {flag} does not apply; "
            "to split words, compose one with 'piece', such as --scheme piece,characters"
        )


def _encoder(arguments: argparse.Namespace) -> SourceEncoder:
    options = scheme_options(arguments)
    if arguments.pipeline:
        if arguments.scheme or arguments.bpe_codes or options:
            raise NematusError("--pipeline holds all the settings; give no other option with it")
        return Pipeline.load(arguments.pipeline).source
    scheme = Scheme.parse(arguments.scheme, **options)
    if arguments.bpe_codes is None:
        return SourceEncoder(scheme)
    require_pieces(scheme, "--bpe_codes")
    return SourceEncoder(scheme, Bpe.load(arguments.bpe_codes))


def main(argv: Sequence[str] | None = None) -> None:
    parser = text_parser(__doc__)
    add_scheme_options(parser)
    parser.add_argument(
        "--bpe_codes", metavar="FILE", help="subword-nmt codes; without them no BPE is applied"
    )
    parser.add_argument(
        "--pipeline", metavar="FILE", help="take everything from a pipeline.json of prepare.py"
    )
    arguments = parser.parse_args(argv)
    if not (arguments.scheme or arguments.pipeline):
        parser.error("give --scheme or --pipeline")
    encoder = _encoder(arguments)
    with open_output(STANDARD_STREAM) as output:
        for number, line in enumerate(read_lines(STANDARD_STREAM, arguments.encoding), 1):
            try:
                output.write(f"{encoder.encode(line)}\n")
            except FactorError as error:
                raise LineError(display_name(STANDARD_STREAM), number, str(error)) from None
