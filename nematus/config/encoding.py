"""--encoding, declared once for every command that reads text."""

import argparse
from dataclasses import dataclass

from nematus.config.option import Check, Options, option, options_of
from nematus.text.files import UTF8, is_encoding


@dataclass
class EncodingOptions(Options):
    """text files"""

    # Inherit this class and pass the value on as it is, for the user's own text files only:
    #   read_lines(source, options.encoding)
    #   read_aligned(source, target, *more_targets, encoding=options.encoding)
    #   read_lines(target, target_encoding(options.encoding))
    # What we wrote ourselves (n-best lists, dictionaries, translations) is always UTF-8.
    encoding: str = option(
        UTF8,
        "the encoding of the input text, such as gb18030, big5 or utf-16; where source and target "
        "files differ, name both, as in gb18030,utf-8; output is always UTF-8",
        check=Check("the name of a text encoding, or two joined by a comma", is_encoding),
        metavar="NAME",
    )


def add_encoding_argument(parser: argparse.ArgumentParser) -> None:
    """For commands that build their own parser. The readers check the value."""
    (declared,) = options_of(EncodingOptions)
    declared.add_to(parser)
    parser.set_defaults(encoding=declared.default)
