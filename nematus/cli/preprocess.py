"""Tokenise PREFIX.SRC and PREFIX.TRG, split both by one BPE, and build their dictionaries.

Each FILE gives FILE.tok, FILE.tok.bpe and FILE.tok.bpe.json. The codes go to SRCTRG.bpe in the
current folder.
"""

import os
from collections.abc import Sequence

from nematus.cli.arguments import add_output_folder, positive_integer, text_parser
from nematus.text.files import output_stems
from nematus.text.joint_bpe import preprocess


def main(argv: Sequence[str] | None = None) -> None:
    parser = text_parser(__doc__)
    add = parser.add_argument
    add("prefix", metavar="PREFIX", help="the corpus's files, without their suffixes")
    add("source", metavar="SRC", help="the source's suffix and language, such as de")
    add("target", metavar="TRG", help="the target's")
    add(
        "tools",
        nargs="*",
        default=[],
        metavar="DIR",
        help="the original's two tool folders; not needed",
    )
    add(
        "--merges",
        type=positive_integer,
        default=20_000,
        metavar="N",
        help="of BPE (default: 20000)",
    )
    add_output_folder(parser)
    options = parser.parse_args(argv)
    languages = options.source, options.target
    if options.source == options.target:
        parser.error("SRC and TRG name the same file")
    names = [f"{options.prefix}.{language}" for language in languages]
    paths = [
        f"{name}.gz" if os.path.exists(f"{name}.gz") and not os.path.exists(name) else name
        for name in names
    ]
    stems = list(output_stems(names, options.out).values())
    codes = os.path.join(options.out or "", f"{options.source}{options.target}.bpe")
    preprocess(paths, stems, languages, codes, options.merges, options.encoding)
