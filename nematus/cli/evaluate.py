"""Score translations against references."""

import argparse
import logging
import sys
from collections.abc import Sequence

from nematus.config.encoding import add_encoding_argument
from nematus.metrics.inputs import read_texts
from nematus.metrics.report import describe, score_table
from nematus.metrics.settings import BUILT_IN, Settings
from nematus.metrics.tables import STYLES, render
from nematus.text.files import STANDARD_STREAM, display_name, write_json

logger = logging.getLogger(__name__)

_FEW_LINES = 50


def add_format_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-f", "--format", choices=[*STYLES, "json"], default="table", help="(default: table)"
    )
    parser.add_argument(
        "--json", dest="format", action="store_const", const="json", help="short for --format json"
    )


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Score translations against references. Files are plain text, one sentence a "
        "line, or NIST's SGML sets. Several systems are each tested against the first."
    )
    add = parser.add_argument
    add(
        "-r",
        "--references",
        nargs="+",
        action="extend",
        required=True,
        metavar="REF",
        help="one file per reference set; an SGML file may hold several",
    )
    add(
        "-i",
        "--input",
        nargs="+",
        action="extend",
        metavar="HYP",
        help="one file per system, the baseline first (default: -, standard input)",
    )
    add(
        "-m",
        "--metrics",
        nargs="+",
        type=str.lower,
        choices=BUILT_IN,
        default=BUILT_IN,
        metavar="NAME",
        help=f"any of {', '.join(BUILT_IN)} (default: all)",
    )
    add(
        "--beer",
        nargs="?",
        const="beer",
        metavar="PROGRAM",
        help="add BEER, by running your copy of BEER 2.0 (without PROGRAM: `beer` on the PATH)",
    )
    add("--cased", action="store_true", help="tell upper case from lower case")
    add(
        "--resamples",
        type=int,
        default=Settings.resamples,
        metavar="N",
        help="of the paired bootstrap; 0 leaves it out (default: %(default)s)",
    )
    add("--seed", type=int, default=Settings.seed, help="of the resamples (default: %(default)s)")
    add_format_options(parser)
    add_encoding_argument(parser)
    options = parser.parse_args(argv)
    if not options.input and sys.stdin.isatty():
        parser.error("name the translations with -i, or pipe them in")
    return options


def main(argv: Sequence[str] | None = None) -> None:
    options = _parse(argv)
    settings = Settings(
        options.metrics, options.cased, options.resamples, options.seed, options.beer
    )
    paths = options.input or [STANDARD_STREAM]
    systems, references = read_texts(paths, options.references, options.encoding)

    from nematus.metrics.evaluation import evaluate

    results = evaluate(systems, references, settings)
    lines = len(references[0])
    if "p_values" in results[-1] and lines < _FEW_LINES:
        logger.warning("the bootstrap is unreliable on fewer than %d lines", _FEW_LINES)
    notes = describe(settings, len(systems), len(references), lines)
    if options.format == "json":
        logger.info("%s", " ".join(notes))
        write_json(STANDARD_STREAM, dict(zip(paths, results, strict=True)))
    else:
        print(render(score_table(list(map(display_name, paths)), results, notes), options.format))
