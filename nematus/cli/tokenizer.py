"""Tokenise standard input by the rules of Moses."""

import logging
import time
from collections.abc import Sequence

from nematus.cli.arguments import positive_integer, text_parser
from nematus.text.files import STANDARD_STREAM, read_lines, write_lines
from nematus.text.tokenising import LINES_AT_ONCE, PROCESSES, tokenise

logger = logging.getLogger(__name__)

_SWITCHES = {
    "-a": "split words at hyphens, written @-@",
    "-x": "leave alone the lines that are one XML tag or element",
    "-penn": "follow the Penn Treebank",
    "-no-escape": "do not write & | < > ' \" [ ] as entities",
}


def main(argv: Sequence[str] | None = None) -> None:
    parser = text_parser(__doc__)
    add = parser.add_argument
    add("-l", dest="language", default="en", help="a code such as de (default: en)")
    for flag, help in _SWITCHES.items():
        add(flag, dest="switches", action="append_const", const=flag, default=[], help=help)
    add("-protected", metavar="FILE", help="Perl patterns, one a line, whose matches stay whole")
    for flag, default, help in (
        ("-threads", PROCESSES, "processes to use"),
        ("-lines", LINES_AT_ONCE, "lines that each process gets at once"),
    ):
        add(
            flag,
            type=positive_integer,
            default=default,
            metavar="N",
            help=f"{help} (default: {default})",
        )
    add("-b", action="store_true", help="answer each line at once")
    add("-q", action="store_true", help="do not log the language")
    add("-time", action="store_true", help="log the time taken")
    options, unknown = parser.parse_known_args(argv)
    if unknown:  # Moses passes over them too, and recipes rely on that
        logger.warning("Ignoring %s; the text is read from standard input", " ".join(unknown))
    if not options.q:
        logger.info("Tokenising with the rules for %s", options.language)
    start = time.perf_counter()
    protected = list(filter(str.strip, read_lines(options.protected))) if options.protected else []
    lines = read_lines(STANDARD_STREAM, options.encoding)
    sizes = (1, 1) if options.b else (options.threads, options.lines)
    tokenised = tokenise(lines, options.language, options.switches, protected, *sizes)
    if options.b:
        for line in tokenised:
            print(line, flush=True)
    else:
        write_lines(STANDARD_STREAM, tokenised)
    if options.time:
        logger.info("Took %.2f seconds", time.perf_counter() - start)
