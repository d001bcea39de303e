"""A study's folder: its copy of the text, what it was made from, and each run's files."""

import hashlib
import logging
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nematus.errors import LineError, NematusError
from nematus.text.chinese.encoder import SourceEncoder
from nematus.text.chinese.schemes import SCHEMES, Scheme
from nematus.text.chinese.typos import with_typos
from nematus.text.files import (
    UTF8,
    PathLike,
    open_output,
    read_json,
    read_lines,
    read_own_lines,
    scratch_folder,
    write_json,
    write_lines,
)
from nematus.text.preparation import open_set

logger = logging.getLogger(__name__)

TYPO_RATE, TYPO_SEED = 0.1, 1
# What each run translates, and the set whose references score it.
TRANSLATED = {"dev": "dev", "test": "test", "typos": "test"}
_RECORD, _SCHEME_RECORD = "study.json", "scheme.json"


@dataclass(frozen=True)
class Design:
    """What all runs of a study share."""

    updates: int | None = None  # None leaves it to the recipe
    beam_size: int = 12
    training: Mapping[str, Any] = field(default_factory=dict)  # changes to the recipe


@dataclass(frozen=True)
class Run:
    folder: Path
    seed: int

    def translation(self, name: str) -> Path:
        return self.folder / f"{name}.en"

    @property
    def curve(self) -> Path:
        return self.folder / "curve.json"

    @property
    def is_finished(self) -> bool:
        return all(self.translation(name).is_file() for name in TRANSLATED)


@dataclass(frozen=True)
class Entry:
    """One scheme of a study."""

    name: str  # as the user spelt it
    scheme: Scheme
    folder: Path

    @property
    def record(self) -> Path:
        return self.folder / _SCHEME_RECORD

    def run(self, seed: int) -> Run:
        return Run(self.folder / f"seed-{seed}", seed)

    def finished_runs(self) -> list[Run]:
        names = (re.fullmatch(r"seed-(0|[1-9]\d*)", path.name) for path in self.folder.glob("*"))
        runs = map(self.run, sorted(int(name[1]) for name in names if name))
        return [run for run in runs if run.is_finished]


class Study:
    def __init__(self, folder: PathLike, design: Design) -> None:
        self.folder, self.design = Path(os.path.abspath(folder)), design
        self._text = self.folder / "text"

    def entries(self, names: Sequence[str]) -> list[Entry]:
        """Two spellings of a scheme share a folder."""
        usual = {Scheme.parse(name): name for name in SCHEMES}
        entries: dict[Scheme, Entry] = {}
        for name in names:
            if (scheme := Scheme.parse(name)) in entries:
                raise NematusError(f"{entries[scheme].name} and {name} are the same scheme")
            folder = usual.get(scheme, f"{scheme.unit}.{'+'.join(scheme.extractors)}")
            entries[scheme] = Entry(name, scheme, self.folder / folder)
        return list(entries.values())

    def source(self, name: str) -> Path:
        return self._text / f"{name}.zh"

    def references(self, name: str) -> list[Path]:
        count = len(list(self._text.glob(f"{name}.ref*.en")))
        return [self._text / f"{name}.ref{number}.en" for number in range(1, count + 1)]

    def unseen_lines(self) -> list[int]:
        """The test sentences, counted from 0, with a word that the training text lacks."""
        return [int(line) - 1 for line in read_lines(self._text / "unseen.txt")]

    def open(
        self,
        sets: Mapping[str, Sequence[PathLike]],
        encoding: str = UTF8,
        columns: Sequence[int] = (),
    ) -> None:
        """Begin the study or, if the folder has one of the same text and design, go on with it."""
        record_path = self.folder / _RECORD
        if not record_path.exists() and self.folder.is_dir():
            taken = ("text", "results.json", "details.json", "report.html", "*/seed-*")
            if other := next((path for name in taken for path in self.folder.glob(name)), None):
                raise NematusError(f"{other} is not from a study; choose another --out")
        with scratch_folder(self.folder) as scratch_name:
            scratch = Path(scratch_name, "text")
            scratch.mkdir()
            record = {
                f"{name} set": _copy(name, paths, scratch, encoding, columns)
                for name, paths in sets.items()
            } | {
                "updates": self.design.updates,
                "beam_size": self.design.beam_size,
                "training options": dict(self.design.training),
            }
            if record_path.exists() and any(has_results(each) for each in self.folder.iterdir()):
                require_same(record_path, record)
            elif record_path.exists() and read_json(record_path, "record of a study") != record:
                logger.warning("%s has no results yet, so its study begins anew", self.folder)
                for stale in self.folder.glob(f"*/{_SCHEME_RECORD}"):
                    stale.unlink()
                if self._text.exists():
                    self._text.rename(scratch.with_name("old"))
            if not self._text.exists():
                _write_slices(scratch)
                self.folder.mkdir(parents=True, exist_ok=True)
                write_json(record_path, record)
                scratch.rename(self._text)


def has_results(scheme_folder: Path) -> bool:
    """Whether a run has saved a model or a translation."""
    return any(path.suffix in (".index", ".en") for path in scheme_folder.glob("seed-*/*"))


def require_same(path: Path, record: Mapping[str, Any]) -> None:
    saved = read_json(path, "record of a study")
    for key, value in record.items():
        if saved.get(key) != value:
            change = "" if key.endswith(" set") else f" ({saved.get(key)}, not {value})"
            raise NematusError(
                f"{path.parent} holds results for other data or settings, which differ in the "
                f"{key}{change}; give the same, or choose another --out"
            )


def _copy(
    name: str, paths: Sequence[PathLike], folder: Path, encoding: str, columns: Sequence[int]
) -> str:
    """Write a set as plain UTF-8, since a pipe can be read only once, and give its digest."""
    raw, digest = open_set(name, paths, encoding, columns), hashlib.sha256()
    names = [f"{name}.zh", *(f"{name}.ref{n}.en" for n in range(1, len(raw.names)))]
    number = 0
    with ExitStack() as stack:
        files = [stack.enter_context(open_output(folder / each)) for each in names]
        for number, row in raw.rows:
            for column, (file, line) in enumerate(zip(files, row, strict=True)):
                if column and name != "train" and not line.strip():
                    raise LineError(raw.names[column], number, "the reference is empty")
                file.write(f"{line}\n")
                digest.update(f"{column} {line}\n".encode())
    if not number:
        raise NematusError(f"{raw.names[0]} is empty")
    return digest.hexdigest()


def _write_slices(folder: Path) -> None:
    logger.info("Finding unseen words, and making typos")
    words = SourceEncoder(Scheme.parse("word")).encode
    seen = {word for line in read_own_lines(folder / "train.zh") for word in words(line).split()}
    test = list(read_own_lines(folder / "test.zh"))
    unseen = (n for n, line in enumerate(test, 1) if not seen.issuperset(words(line).split()))
    write_lines(folder / "unseen.txt", map(str, unseen))
    write_lines(folder / "typos.zh", with_typos(test, TYPO_RATE, TYPO_SEED))
