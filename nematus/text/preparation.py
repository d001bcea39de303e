"""From a raw parallel corpus to a folder that is ready for training."""

import filecmp
import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from nematus.errors import LineError, NematusError
from nematus.text.background import in_background
from nematus.text.chinese.encoder import SourceEncoder
from nematus.text.chinese.schemes import Scheme
from nematus.text.chinese.segmentation import HAN, read_columns
from nematus.text.dictionaries import dictionary_paths
from nematus.text.english import TargetEncoder
from nematus.text.factored import FactorError
from nematus.text.files import (
    UTF8,
    PathLike,
    display_name,
    open_output,
    read_aligned,
    scratch_folder,
)
from nematus.text.held_out import read_held_out
from nematus.text.normalisation import normalise
from nematus.text.pipeline import Pipeline
from nematus.text.sides import Side, prepare_source, prepare_target, raw_path
from nematus.text.tab_separated import read_pairs

logger = logging.getLogger(__name__)

PIPELINE_FILE = "pipeline.json"
RAW_SOURCE = "train.unprepared.zh"  # training makes its typos in this
MODEL_IN_FOLDER = "model"  # the prefix of the model that is trained in a prepared folder


@dataclass(frozen=True)
class Settings:
    scheme: Scheme
    lowercase: bool = False
    # 0 is no BPE, and None is a number that suits the corpus.
    source_merges: int | None = None
    target_merges: int | None = None
    encoding: str = UTF8
    columns: Sequence[int] = ()  # of the Chinese and the English in a tab-separated file, from 1


@dataclass(frozen=True)
class PreparedCorpus:
    folder: Path
    pipeline: Pipeline
    pairs: int  # the training pairs that have text on both sides
    source: Side
    target: Side
    dictionaries: list[Path]  # in the order that train.py takes them
    references: dict[str, list[Path]]  # the raw English of each held-out set


@dataclass(frozen=True)
class RawSet:
    names: list[str]  # of the source and each translation
    rows: Iterable[tuple[int, Sequence[str]]]  # each with the source's line number


def prepare(
    sets: Mapping[str, Sequence[PathLike]],
    folder: PathLike,
    settings: Settings,
    suitable_merges: Callable[[int], int],
) -> PreparedCorpus:
    """Prepare the set "train" and any others, each a source file and one or more translations.

    A set of one file is tab-separated. Everything is learnt from "train" alone.
    `folder` is changed only when all has gone well.
    """
    folder = Path(os.path.abspath(folder))
    scheme = settings.scheme.without_bpe() if settings.source_merges == 0 else settings.scheme
    raw_sets = {
        name: open_set(name, paths, settings.encoding, settings.columns)
        for name, paths in sets.items()
    }
    references = {
        name: [f"{name}.ref{n}.en" for n in range(1, len(raw.names))]
        for name, raw in raw_sets.items()
        if name != "train"
    }
    dictionaries = [*dictionary_paths("train.zh", len(scheme.columns)), "train.en.json"]
    outputs = [PIPELINE_FILE, RAW_SOURCE, *dictionaries]
    for name in sets:
        outputs += [f"{name}.zh", f"{name}.en", *references.get(name, [])]
    _protect_files(folder, outputs, [path for paths in sets.values() for path in paths])

    with scratch_folder(folder) as scratch_name:
        scratch = Path(scratch_name)
        sizes = {
            name: _copy_checked(name, raw, scratch, references.get(name, []), scheme)
            for name, raw in raw_sets.items()
        }
        source_merges, target_merges = (
            suitable_merges(sizes["train"]) if merges is None else merges
            for merges in (settings.source_merges, settings.target_merges)
        )
        chinese, english = (
            (scratch / f"train.{language}", [scratch / f"{name}.{language}" for name in references])
            for language in ("zh", "en")
        )
        logger.info("Preparing the Chinese and the English")
        english_job = partial(prepare_target, *english, settings.lowercase, target_merges)
        with in_background(english_job, scratch / "job") as wait_for_english:
            source = prepare_source(*chinese, scheme, source_merges)
            target, casing = wait_for_english()
        pipeline = Pipeline(SourceEncoder(scheme, source.bpe), TargetEncoder(casing, target.bpe))
        pipeline.save(scratch / PIPELINE_FILE)
        raw_path(scratch / "train.zh").rename(scratch / RAW_SOURCE)
        _protect_models(folder, scratch, dictionaries)
        _publish(scratch, folder, outputs)
    return PreparedCorpus(
        folder=folder,
        pipeline=pipeline,
        pairs=sizes["train"],
        source=source,
        target=target,
        dictionaries=[folder / name for name in dictionaries],
        references={name: [folder / file for file in files] for name, files in references.items()},
    )


def open_set(name: str, paths: Sequence[PathLike], encoding: str, columns: Sequence[int]) -> RawSet:
    """The training set is streamed. The others are small, and may be SGML."""
    names = list(map(display_name, paths))
    if len(paths) == 1:
        pairs = read_pairs(paths[0], columns, encoding)
        return RawSet(names * 2, enumerate(pairs, 1))
    if name == "train":
        return RawSet(names, enumerate(read_aligned(*paths, encoding=encoding), 1))
    texts = read_held_out(paths, encoding)
    rows = zip(*(text.lines for text in texts), strict=True)
    return RawSet(
        [text.name for text in texts],
        [(row[0].number, [line.text for line in row]) for row in rows],
    )


def _copy_checked(
    name: str, raw: RawSet, scratch: Path, references: Sequence[str], scheme: Scheme
) -> int:
    """Read a set once, since it may come through pipes, and count its usable pairs."""
    copies = [raw_path(scratch / f"{name}.zh"), raw_path(scratch / f"{name}.en")]
    source_name, target_name = raw.names[:2]
    pairs = usable = chinese = 0
    with ExitStack() as stack:
        files = [
            stack.enter_context(open_output(path))
            for path in (*copies, *(scratch / reference for reference in references))
        ]
        for number, (source, *targets) in raw.rows:
            pairs += 1
            if scheme.carried:
                try:
                    read_columns(source, scheme.carried)
                except FactorError as error:
                    raise LineError(source_name, number, str(error)) from None
            has_han = HAN.search(source) is not None
            chinese += has_han
            usable += bool((has_han or normalise(source)) and normalise(targets[0]))
            for file, line in zip(files, (source, targets[0], *targets), strict=False):
                file.write(f"{line}\n")
    if not usable:
        raise NematusError(f"{source_name} and {target_name} hold no pair with text on both sides")
    empty = f", of which {pairs - usable:,} have an empty side" if usable < pairs else ""
    logger.info("Read %s: %s pairs%s", name, f"{pairs:,}", empty)
    if 2 * chinese < usable:
        logger.warning("Most lines of %s hold no Chinese. Are the files swapped?", source_name)
    return usable


def _protect_files(folder: Path, outputs: Sequence[str], inputs: Sequence[PathLike]) -> None:
    existing = [folder / name for name in outputs if (folder / name).exists()]
    for path in existing:
        if any(os.path.exists(given) and path.samefile(given) for given in inputs):
            raise NematusError(f"the output would overwrite the input {path}; choose another --out")
    if existing and not (folder / PIPELINE_FILE).exists():
        raise NematusError(
            f"{existing[0]} exists, and is not from an earlier preparation; choose another --out"
        )


def _protect_models(folder: Path, scratch: Path, dictionaries: Sequence[str]) -> None:
    # A study keeps each seed's model one folder deeper.
    model = min([*folder.glob("*.index"), *folder.glob("seed-*/*.index")], default=None)
    if model is None or not (folder / PIPELINE_FILE).exists():
        return
    for name in dictionaries:
        if not ((folder / name).exists() and filecmp.cmp(folder / name, scratch / name, False)):
            raise NematusError(
                f"the model {model.with_suffix('')} was trained with other dictionaries than "
                f"these settings give ({name}); choose another --out, or move the model away"
            )


def _publish(scratch: Path, folder: Path, outputs: Sequence[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in outputs:
        (scratch / name).replace(folder / name)
    for name in ("dev.zh", "test.zh"):
        if name not in outputs and (folder / name).exists():
            logger.warning("%s is not from this run, and may not fit its pipeline", folder / name)
