"""Turn a raw Chinese-English corpus into training data, and print the command that trains on it."""

import argparse
import logging
import shlex
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nematus
from nematus.api.training import DEFAULT_SCHEME, recipe_flags
from nematus.cli.arguments import whole_number
from nematus.cli.corpus_arguments import corpus_parser, corpus_sets
from nematus.cli.factors import add_scheme_options, require_pieces, scheme_options
from nematus.config.presets import PRESETS
from nematus.config.recipe import Budget, bpe_merges
from nematus.text.chinese.schemes import Scheme
from nematus.text.preparation import PreparedCorpus, Settings, prepare
from nematus.text.sides import Side

logger = logging.getLogger(__name__)


def preparation_parser(description: str | None) -> argparse.ArgumentParser:
    parser = corpus_parser(description)
    add = parser.add_argument
    add("--preset", choices=PRESETS, help="a paper's scheme, text settings and training settings")
    add("--lowercase", action="store_true", help="lower-case the English, in place of truecasing")
    for side in ("source", "target"):
        add(
            f"--{side}_merges",
            type=whole_number,
            metavar="N",
            help=f"BPE merges for the {side}, 0 for no BPE (default: by the corpus's size)",
        )
    add_scheme_options(parser, DEFAULT_SCHEME)
    return parser


def _settings(arguments: argparse.Namespace) -> Settings:
    def chosen(option: str) -> Any:
        given = getattr(arguments, option)
        if given is None and arguments.preset:
            return getattr(PRESETS[arguments.preset], option).value
        return given

    scheme = Scheme.parse(chosen("scheme") or DEFAULT_SCHEME, **scheme_options(arguments))
    if arguments.source_merges:
        require_pieces(scheme, "--source_merges")
    merges = chosen("source_merges"), chosen("target_merges")
    return Settings(scheme, arguments.lowercase, *merges, arguments.encoding, arguments.columns)


def _report(corpus: PreparedCorpus) -> None:
    def describe(side: Side) -> str:
        bpe = f"{side.bpe.merges:,} BPE merges" if side.bpe else "no BPE"
        return f"{bpe}; {side.tokens:,} training tokens"

    pipeline = corpus.pipeline
    scheme = pipeline.source.scheme
    words = "your words" if scheme.segmented or scheme.carried else "segmented by rjieba"
    casing = "lower-cased" if pipeline.target.casing.lowercase else "truecased"
    logger.info("Chinese: normalised, %s, %s", words, describe(corpus.source))
    logger.info("English: normalised, tokenised by Moses, %s, %s", casing, describe(corpus.target))
    sizes = corpus.source.dictionary_sizes + corpus.target.dictionary_sizes
    contents = (*pipeline.extractors, "English")
    for path, content, size in zip(corpus.dictionaries, contents, sizes, strict=True):
        logger.info("Dictionary %s (%s): %s entries", path.name, content, f"{size:,}")


def train_command(corpus: PreparedCorpus, preset: str | None = None) -> list[str]:
    command = [sys.executable, str(Path(nematus.__file__).resolve().with_name("train.py"))]
    flags = recipe_flags(corpus, preset, Budget())
    if "source_typos" not in flags:
        del flags["raw_source_dataset"]
    for flag, value in flags.items():
        values = [] if value is True else value if isinstance(value, list) else [value]
        command += [f"--{flag}", *map(str, values)]
    return command


def prepare_from(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> PreparedCorpus:
    sets = corpus_sets(parser, arguments)
    # Ending by an exception stops the worker and removes the half-made files.
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        corpus = prepare(sets, arguments.out, _settings(arguments), bpe_merges)
    finally:
        signal.signal(signal.SIGTERM, previous)
    if not arguments.dev:
        logger.warning("Without --dev, training can neither stop early nor choose its best model")
    _report(corpus)
    return corpus


def main(argv: Sequence[str] | None = None) -> None:
    parser = preparation_parser(__doc__)
    arguments = parser.parse_args(argv)
    corpus = prepare_from(parser, arguments)
    logger.info("Wrote %s. Train with:", corpus.folder)
    print(shlex.join(train_command(corpus, arguments.preset)))
