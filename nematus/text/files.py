"""The one place that reads and writes users' text files."""

import codecs
import gzip
import io
import json
import os
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, TextIO, cast

from nematus import limits
from nematus.errors import LineError, NematusError

PathLike = str | os.PathLike[str]
STANDARD_STREAM = "-"
UTF8 = "utf-8"
_DESCRIPTORS = ("/dev/std", "/dev/fd/")

# Text is decoded a block at a time; a mark in place of bad bytes tells which line has them.
_BAD_BYTES = "\udcff"
_MARK_BAD_BYTES = "nematus-mark"
codecs.register_error(_MARK_BAD_BYTES, lambda error: (_BAD_BYTES, cast(Any, error).end))


def display_name(path: PathLike) -> str:
    return "standard input" if path == STANDARD_STREAM else os.fspath(path)


def nearest_folder(folder: PathLike) -> Path:
    """The folder or, until it is made, the closest one above it."""
    folder = Path(folder).absolute()
    return next(path for path in (folder, *folder.parents) if path.exists())


def scratch_folder(folder: PathLike) -> TemporaryDirectory[str]:
    """On the file system of `folder`, so that finished files move there by renaming."""
    try:
        return TemporaryDirectory(prefix=".prepare-", dir=nearest_folder(folder))
    except OSError as error:
        raise NematusError(f"cannot write to {folder}: {error.strerror}") from None


def output_stems(paths: Sequence[PathLike], folder: PathLike | None) -> dict[PathLike, str]:
    """How the names of each file's outputs begin: beside it, or else in `folder`."""
    stems = {path: os.fspath(path) for path in paths}
    if folder is None:
        for path, stem in stems.items():
            if stem == STANDARD_STREAM or stem.startswith(_DESCRIPTORS):
                raise NematusError(
                    f"nothing can be written beside {display_name(path)}; give --out"
                )
        return stems
    stems = {path: os.path.join(folder, os.path.basename(path)) for path in paths}
    if len(set(stems.values())) < len(stems):
        raise NematusError(f"two files have one name, so their outputs cannot both be in {folder}")
    os.makedirs(folder, exist_ok=True)
    return stems


def _open_bytes(path: PathLike) -> IO[bytes] | gzip.GzipFile:
    if path == STANDARD_STREAM:
        return open(sys.stdin.fileno(), "rb", closefd=False)
    return gzip.open(path) if os.fspath(path).endswith(".gz") else open(path, "rb")


def source_encoding(encoding: str) -> str:
    """--encoding is one name for all files, or SOURCE,TARGET."""
    return encoding.partition(",")[0]


def target_encoding(encoding: str) -> str:
    return encoding.rpartition(",")[2]


def is_encoding(encoding: str) -> bool:
    try:
        for name in encoding.split(",", 1):
            "\n".encode(name, _MARK_BAD_BYTES)
    except LookupError, ValueError:
        return False
    return True


def read_lines(
    path: PathLike, encoding: str = UTF8, longest: int = limits.LINE_CHARACTERS
) -> Iterator[str]:
    """Yield the lines of a file without their endings. Only LF ends a line.

    Of two encodings, the first is used.
    """
    if not is_encoding(encoding):
        raise NematusError(f"--encoding {encoding} does not name one text encoding or two")
    name, encoding = display_name(path), source_encoding(encoding)
    shown = "UTF-8" if encoding == UTF8 else encoding
    misread = f"not {shown}; name the file's encoding with --encoding (gb18030, big5, utf-16 ...)"
    try:
        with io.TextIOWrapper(_open_bytes(path), encoding, _MARK_BAD_BYTES, newline="\n") as file:
            # With room for a BOM and CRLF.
            for number, raw in enumerate(iter(partial(file.readline, longest + 3), ""), 1):
                # UTF-16 without a BOM can be valid UTF-8, full of NULs.
                if _BAD_BYTES in raw or (number == 1 and 4 * raw.count("\0") > len(raw)):
                    raise LineError(name, number, misread)
                if number == 1 and "\n" not in raw and raw.strip().count("\r") > 1:
                    raise NematusError(f"{name} ends its lines with CR alone; convert it to LF")
                # Files joined by `cat` have a BOM in the middle too.
                line = raw.rstrip("\r\n").removeprefix("\ufeff")
                if len(line) > longest or (len(raw) > longest + 2 and raw[-1] != "\n"):
                    raise LineError(name, number, f"over the limit of {longest:,} characters")
                yield line
    except UnicodeError:  # UTF-16 insists on its BOM
        raise LineError(name, 1, misread) from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise NematusError(f"cannot read {name}: {cause}") from None


def read_own_lines(path: PathLike) -> Iterator[str]:
    """The lines of a file that we wrote, which may have grown past the limit on users' lines."""
    with open(path, encoding=UTF8, newline="\n") as file:
        for line in file:
            yield line[:-1]


def read_together(paths: Sequence[PathLike], encoding: str = UTF8) -> list[Iterator[str]]:
    """The lines of a source file and of each target file."""
    if "," in encoding or encoding == UTF8 or len(paths) == 1:
        target = target_encoding(encoding)
        return [read_lines(path, target if n else encoding) for n, path in enumerate(paths)]
    return [_unless_utf8(path, encoding) for path in paths]


def _unless_utf8(path: PathLike, encoding: str) -> Iterator[str]:
    """UTF-8 English passes for GB18030, with its accents garbled: one name must fit all files."""
    lines = read_lines(path, encoding)
    first = 0
    for number, line in enumerate(lines, 1):
        yield line
        if not line.isascii():
            raw = line.encode(encoding, "replace")
            if raw.decode(errors="replace").encode() != raw or raw == line.encode():
                yield from lines
                return
            first = first or number
    if first:
        cause = f"reads as UTF-8 too; give --encoding for each side, as in {encoding},utf-8"
        raise LineError(display_name(path), first, cause)


def read_aligned(*paths: PathLike, encoding: str = UTF8) -> Iterator[tuple[str, ...]]:
    """Yield line N of a source file and of each target file together."""
    return align(read_together(paths, encoding), list(map(display_name, paths)))


def align(texts: Sequence[Iterable[str]], names: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Yield line N of every text together, and refuse texts of unequal length.

    Blank lines after the end of another text do not count.
    """
    rows = zip_longest(*texts)
    for complete, row in enumerate(rows):
        if None in row:
            lengths, has_text = [complete] * len(texts), False
            for rest in chain([row], rows):
                lengths = [n + (line is not None) for n, line in zip(lengths, rest, strict=True)]
                has_text = has_text or any(line and line.strip() for line in rest)
            if not has_text:
                return
            counts = ", ".join(f"{name} has {n}" for name, n in zip(names, lengths, strict=True))
            raise NematusError(
                f"the files differ in their number of lines: {counts}; "
                f"line {complete + 1} has no counterpart"
            )
        yield row


def read_json(path: PathLike, what: str, largest: int = limits.CONFIG_BYTES) -> dict[str, Any]:
    """Read a JSON object of at most `largest` bytes; `what` names the kind of file in messages."""
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            raw = b"" if size > largest else file.read(size or largest + 1)
        if max(size, len(raw)) > largest:
            raise NematusError(f"{path} is over the limit of {largest >> 20:,} MiB for a {what}")
        content = json.loads(raw)
    except OSError as error:
        raise NematusError(f"cannot read the {what} {path}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise LineError(str(path), error.lineno, f"not a JSON {what} ({error.msg})") from None
    except ValueError, RecursionError:
        raise NematusError(f"{path} is not a JSON {what}; pickles are never read") from None
    if not isinstance(content, dict):
        raise NematusError(f"{path} is not a {what}: it should hold a JSON object")
    return content


def write_lines(path: PathLike, lines: Iterable[str]) -> None:
    lines = iter(lines)
    with open_output(path) as file:
        while block := list(islice(lines, 200)):  # standard output may be unbuffered
            file.write("\n".join(block) + "\n")


def write_json(path: PathLike, content: Any) -> None:
    with open_output(path) as file:
        json.dump(content, file, indent=2, ensure_ascii=False)
        file.write("\n")


@contextmanager
def open_output(path: PathLike) -> Iterator[TextIO]:
    """Write UTF-8 text. An ordinary file is replaced only when the block succeeds."""
    if path == STANDARD_STREAM:
        yield sys.stdout
        sys.stdout.flush()
    elif _is_stream(path):
        with _open_text(path, "a", path) as file:
            yield file
    else:
        final = Path(path).resolve()
        unfinished = final.with_name(f".{os.getpid()}.{final.name}")
        try:
            with _open_text(unfinished, "w", path) as file:
                if final.exists():
                    shutil.copymode(final, unfinished)
                yield file
            unfinished.replace(final)
        finally:
            if unfinished.exists():
                unfinished.unlink()


def _is_stream(path: PathLike) -> bool:
    """Pipes, devices and open descriptors are written in place."""
    descriptor = os.fspath(path).startswith(_DESCRIPTORS)
    return descriptor or (os.path.exists(path) and not os.path.isfile(path))


def _open_text(path: PathLike, mode: str, shown: PathLike) -> Any:
    opener: Any = gzip.open if os.fspath(shown).endswith(".gz") else open
    try:
        return opener(path, mode + "t", encoding="utf-8", newline="\n")
    except OSError as error:
        raise NematusError(f"cannot write {shown}: {error.strerror}") from None
