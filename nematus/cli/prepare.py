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
from nematus.cli.arguments import positive_integer, text_parser, whole_number
from nematus.cli.factors import add_scheme_options, require_pieces, scheme_options
from nematus.config.presets import PRESETS
from nematus.config.recipe import bpe_merges, default_recipe, preset_recipe
from nematus.text.chinese.schemes import Scheme
from nematus.text.preparation import PIPELINE_FILE, PreparedCorpus, Settings, prepare
from nematus.text.sides import Side

logger = logging.getLogger(__name__)


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = text_parser(__doc__)
    add = parser.add_argument
    add(
        "--train",
        nargs="+",
        required=True,
        metavar=("SRC", "TRG"),
        help="raw Chinese and English: two files, or one with tab-separated columns",
    )
    for name in ("dev", "test"):
        add(
            f"--{name}",
            nargs="+",
            metavar=("SRC", "REF"),
            help=f"the {name} set, with one or more translations: plain text or NIST's SGML, or "
            "one tab-separated file",
        )
    add(
        "--columns",
        nargs=2,
        type=positive_integer,
        default=(),
        metavar=("ZH", "EN"),
        help="in tab-separated files, counted from 1 (default: the only two that hold such text)",
    )
    add("--out", required=True, metavar="DIR", help="the folder to write")
    add("--preset", choices=PRESETS, help="a paper's scheme, text settings and training settings")
    add("--lowercase", action="store_true", help="lower-case the English, in place of truecasing")
    for side in ("source", "target"):
        add(
            f"--{side}_merges",
            type=whole_number,
            metavar="N",
            help=f"BPE merges for the {side}, 0 for no BPE (default: by the corpus's size)",
        )
    add_scheme_options(parser)
    arguments = parser.parse_args(argv)
    if not (arguments.scheme or arguments.preset):
        parser.error("give --scheme or --preset")
    if len(arguments.train) > 2:
        parser.error("--train takes a Chinese and an English file, or one tab-separated file")
    if arguments.columns and all(len(paths) > 1 for paths in _sets(arguments).values()):
        parser.error("--columns is for a set that is one tab-separated file")
    if len(set(arguments.columns)) == 1:
        parser.error("--columns names one column twice")
    return arguments


def _sets(arguments: argparse.Namespace) -> dict[str, list[str]]:
    """The small sets come first, so that their faults are reported at once."""
    return {name: paths for name in ("dev", "test", "train") if (paths := vars(arguments)[name])}


def _settings(arguments: argparse.Namespace) -> Settings:
    def chosen(option: str) -> Any:
        given = getattr(arguments, option)
        if given is None and arguments.preset:
            return getattr(PRESETS[arguments.preset], option).value
        return given

    scheme = Scheme.parse(chosen("scheme"), **scheme_options(arguments))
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
    logger.info("Wrote %s. Train with:", corpus.folder)


def train_command(corpus: PreparedCorpus, preset: str | None = None) -> list[str]:
    folder, pipeline = corpus.folder, corpus.pipeline
    options: dict[str, Any] = {
        "model": folder / "model",
        "pipeline": folder / PIPELINE_FILE,
        "source_dataset": folder / "train.zh",
        "target_dataset": folder / "train.en",
        "dictionaries": corpus.dictionaries,
    }
    if pipeline.factors > 1:
        options["factors"] = pipeline.factors
    if pipeline.bag_factors:
        options["bag_factors"] = list(pipeline.bag_factors)
    if references := corpus.references.get("dev"):
        options["valid_source_dataset"] = folder / "dev.zh"
        options["valid_target_dataset"] = folder / "dev.en"
        if preset or len(references) > 1:
            options["valid_references"] = references
    if preset:
        options |= {"preset": preset, **preset_recipe(corpus, PRESETS[preset])}
    else:
        options |= default_recipe(corpus)
    command = [sys.executable, str(Path(nematus.__file__).resolve().with_name("train.py"))]
    for flag, value in options.items():
        values = [] if value is True else value if isinstance(value, list) else [value]
        command += [f"--{flag}", *map(str, values)]
    return command


def main(argv: Sequence[str] | None = None) -> None:
    arguments = _parse(argv)
    # Ending by an exception stops the worker and removes the half-made files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    corpus = prepare(_sets(arguments), arguments.out, _settings(arguments), bpe_merges)
    if not arguments.dev:
        logger.warning("Without --dev, training can neither stop early nor choose its best model")
    _report(corpus)
    print(shlex.join(train_command(corpus, arguments.preset)))
