"""Tabulate vocabularies, coverage and unknown words."""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from nematus.cli.arguments import positive_integer
from nematus.cli.evaluate import add_format_options
from nematus.config.encoding import add_encoding_argument
from nematus.errors import NematusError
from nematus.metrics.analysis import (
    Corpus,
    FactorFigures,
    OutputFigures,
    analyse_corpora,
    analyse_translations,
)
from nematus.metrics.inputs import without_blank_tails
from nematus.metrics.tables import Table, render
from nematus.text.files import (
    STANDARD_STREAM,
    display_name,
    read_together,
    target_encoding,
    write_json,
)
from nematus.text.held_out import common_length

EPILOG = """\
example:
  %(prog)s \\
    --train word/train.zh --test word/test.zh --vocab_sizes 30000 \\
    --train wcr/train.zh --test wcr/test.zh --vocab_sizes 30000 2500 1000 --bag_factors 1 2 \\
    -i word/output.en wcr/output.en
"""


class _OfLastCorpus(argparse.Action):
    def __call__(self, parser: Any, options: Any, value: Any, flag: str | None = None) -> None:
        if not options.corpora:
            parser.error(f"{flag} must follow the --train that it belongs to")
        if getattr(options.corpora[-1], self.dest):
            parser.error(f"{flag} is given twice; it belongs to the --train before it")
        options.corpora[-1] = replace(options.corpora[-1], **{self.dest: value})


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Tabulate vocabulary sizes, coverage and unknown words for each factor of\n"
        "prepared text, and <UNK> in translations. The first system is the baseline.",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "--train",
        dest="corpora",
        type=Corpus,
        action="append",
        default=[],
        metavar="FILE",
        help="one system's prepared training text; give --train once for each system",
    )
    add = parser.add_argument_group("for the --train before them").add_argument
    add("--test", action=_OfLastCorpus, metavar="FILE", help="test input, prepared the same way")
    add(
        "--vocab_sizes",
        "--source_vocab_sizes",
        action=_OfLastCorpus,
        type=positive_integer,
        nargs="+",
        metavar="N",
        help="each factor's cap, the three reserved symbols included (default: none)",
    )
    add(
        "--bag_factors",
        action=_OfLastCorpus,
        type=int,
        nargs="+",
        metavar="N",
        help="columns, counted from 0, whose members are joined by +",
    )
    add(
        "--factors",
        action=_OfLastCorpus,
        type=positive_integer,
        metavar="N",
        help="(default: as many as most tokens have)",
    )
    parser.add_argument(
        "-i",
        "--translations",
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="each system's translation of the same test set",
    )
    add_format_options(parser)
    add_encoding_argument(parser)
    options = parser.parse_args(argv)
    if not options.corpora and not options.translations:
        parser.error("give --train, -i or both")
    return options


_FACTOR_COLUMNS = {
    "tokens": "tokens",
    "vocabulary": "vocabulary",
    "ratio": "ratio %",
    "cap": "cap",
    "coverage": "coverage %",
}
_TEST_COLUMNS = {
    "test_tokens": "test tokens",
    "test_unknown": "unknown",
    "test_unknown_rate": "unknown %",
}
_OUTPUT_COLUMNS = {
    "words": "words",
    "unk": "<UNK>",
    "reduction": "reduction %",
    "lines": "lines",
    "lines_with_unk": "lines with <UNK>",
}


def _cells(figures: FactorFigures | OutputFigures, columns: Mapping[str, str]) -> list[str]:
    values = (getattr(figures, key) for key in columns)
    return ["-" if n is None else f"{n:.2f}" if isinstance(n, float) else str(n) for n in values]


def _factor_table(names: Sequence[str], corpora: Sequence[Sequence[FactorFigures]]) -> Table:
    tested = any(factors[0].test_tokens for factors in corpora)
    columns = _FACTOR_COLUMNS | (_TEST_COLUMNS if tested else {})
    rows = [
        [name, f"{index} (bag)" if factor.bag else str(index), *_cells(factor, columns)]
        for name, factors in zip(names, corpora, strict=True)
        for index, factor in enumerate(factors)
    ]
    return Table(["training text", "factor", *columns.values()], rows, text_columns=2)


def _output_table(names: Sequence[str], outputs: Sequence[OutputFigures]) -> Table:
    rows = [
        [name, *_cells(output, _OUTPUT_COLUMNS)]
        for name, output in zip(names, outputs, strict=True)
    ]
    return Table(["translation", *_OUTPUT_COLUMNS.values()], rows)


def main(argv: Sequence[str] | None = None) -> None:
    options = _parse(argv)
    names, paths = [corpus.train for corpus in options.corpora], options.translations
    if options.format == "json" and len(set(names)) < len(names):
        raise NematusError("JSON is keyed by path, so each --train needs a file of its own")
    # Prepared text is the source, and translations are the target.
    texts = read_together(paths, target_encoding(options.encoding))
    systems = without_blank_tails(list(map(list, texts)))
    common_length(systems, list(map(display_name, paths)))
    corpora, outputs = (
        analyse_corpora(options.corpora, options.encoding),
        analyse_translations(systems),
    )
    if options.format == "json":
        by_factor = [list(map(asdict, factors)) for factors in corpora]
        content = {
            "train": dict(zip(names, by_factor, strict=True)),
            "translations": dict(zip(paths, map(asdict, outputs), strict=True)),
        }
        write_json(STANDARD_STREAM, content)
    else:
        tables = _factor_table(names, corpora), _output_table(paths, outputs)
        print("\n\n".join(render(table, options.format) for table in tables if table.rows))
