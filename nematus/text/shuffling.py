"""Shuffles parallel files of any size, in bounded memory."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from random import Random
from tempfile import TemporaryFile

from nematus.text.files import UTF8, PathLike, nearest_folder, open_output, read_aligned

Row = tuple[str, ...]

_CHARACTERS_IN_MEMORY = 200_000_000
_CHARACTERS_PER_LINE = 80  # what Python's own objects cost
_ROWS_AT_ONCE = 1_000


def shuffle_files(
    outputs: Mapping[PathLike, PathLike], seed: int | None = None, encoding: str = UTF8
) -> None:
    """`outputs` says where each file's lines go; they lose the spaces around them."""
    rows = read_aligned(*outputs, encoding=encoding)
    # Not the system's temporary folder, which is often small.
    folder = nearest_folder(Path(next(iter(outputs.values()))).parent)
    with ExitStack() as stack:
        files = [stack.enter_context(open_output(path)) for path in outputs.values()]
        shuffled = _shuffled(rows, Random(seed), folder, stack)
        while batch := list(islice(shuffled, _ROWS_AT_ONCE)):
            for file, lines in zip(files, zip(*batch, strict=True), strict=True):
                file.write("\n".join(map(str.strip, lines)) + "\n")


def _shuffled(rows: Iterator[Row], random: Random, folder: Path, stack: ExitStack) -> Iterator[Row]:
    """Shuffled blocks, interleaved at random, make every order equally likely."""
    turns: list[Iterator[Row]] = []  # each block, once for each of its rows
    while True:
        block, is_last = _read_block(rows)
        random.shuffle(block)
        if is_last:
            break
        file = TemporaryFile("w+", encoding=UTF8, newline="\n", dir=folder)  # noqa: SIM115
        stack.enter_context(file)
        file.writelines("\n".join(row) + "\n" for row in block)
        file.seek(0)
        turns += [zip(*[file] * len(block[0]), strict=True)] * len(block)
        del block
    if not turns:
        return iter(block)
    turns += [iter(block)] * len(block)
    random.shuffle(turns)
    return map(next, turns)


def _read_block(rows: Iterator[Row]) -> tuple[list[Row], bool]:
    block: list[Row] = []
    size = 0
    while size < _CHARACTERS_IN_MEMORY and (batch := list(islice(rows, _ROWS_AT_ONCE))):
        block += batch
        for lines in zip(*batch, strict=True):
            size += sum(map(len, lines)) + _CHARACTERS_PER_LINE * len(lines)
    return block, size < _CHARACTERS_IN_MEMORY
