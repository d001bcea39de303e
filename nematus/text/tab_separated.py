"""A parallel corpus in one file, with tabs between its columns."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest

from nematus.errors import LineError, NematusError
from nematus.text.chinese.segmentation import HAN
from nematus.text.files import UTF8, PathLike, display_name, read_lines

logger = logging.getLogger(__name__)

_SAMPLE_LINES = 1_000
_LATIN = re.compile("[A-Za-z]")
_LABEL = re.compile(r"\s*(\w+://|www\.|CC-BY |\S*[\d_/]\S*\s*$)")  # a link, credit, id or score
_QUOTED = re.compile(r'"([^"]*+(?:""[^"]*+)*+)"')
_TITLES = re.compile("zho?|cmn|chinese|eng?|english|src|source|trg|tgt|target|中文|英文|原文|译文")


def read_pairs(
    path: PathLike, columns: Sequence[int] = (), encoding: str = UTF8
) -> Iterator[tuple[str, str]]:
    """The Chinese and the English of each line but a header. `columns` are theirs, counted from 1.

    Without them, exactly one column must hold Chinese and one other Latin text.
    """
    name = display_name(path)
    rows = (line.split("\t") for line in read_lines(path, encoding))
    sample = list(islice(rows, _SAMPLE_LINES))
    filled = [row for row in sample if _last_filled(row)]
    width = max(Counter(map(len, filled)).items(), key=lambda item: item[1], default=(1, 0))[0]
    if width < max(columns, default=2):
        raise NematusError(
            f"{name} has fewer than {max(columns, default=2)} tab-separated columns; "
            "give one such file, or a Chinese file and an English one"
        )
    source, target = columns or _find_columns(filled, name)
    logger.info("%s: the Chinese is column %d and the English column %d", name, source, target)
    all_quoted = len(filled) > 1 and all(
        _QUOTED.fullmatch(cell) for row in filled for cell in row if cell
    )
    for number, row in enumerate(chain(sample, rows), 1):
        # A tab inside a sentence, or a missing one, would shift the columns after it.
        if len(row) != width and _last_filled(row) > (width if len(row) > width else 0):
            raise LineError(name, number, f"{len(row)} columns, where most lines have {width}")
        row += [""] * (width - len(row))
        pair = _unquoted(row[source - 1], all_quoted), _unquoted(row[target - 1], all_quoted)
        if number > 1 or not all(_TITLES.fullmatch(cell.strip().lower()) for cell in pair):
            yield pair


def _unquoted(cell: str, all_quoted: bool) -> str:
    """Spreadsheets quote every cell, or those with quotes, which they double. Others are speech."""
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted and (all_quoted or '""' in quoted[1]) else cell


def _last_filled(row: Sequence[str]) -> int:
    return max((number for number, cell in enumerate(row, 1) if cell.strip()), default=0)


def _find_columns(rows: Sequence[Sequence[str]], name: str) -> tuple[int, int]:
    chinese, english = [], []
    for number, cells in enumerate(zip_longest(*rows, fillvalue=""), 1):
        is_constant = len(set(cells)) == 1 < len(cells)  # as a language's code is
        if 2 * sum(bool(HAN.search(cell)) for cell in cells) > len(cells):
            chinese.append(number)
        elif 2 * sum(map(_is_latin_text, cells)) > len(cells) and not is_constant:
            english.append(number)
    if len(chinese) != 1 or len(english) != 1:
        raise NematusError(
            f"cannot tell which columns of {name} are the Chinese and the English; "
            "give their numbers, counted from 1, as in --columns 2 4"
        )
    return chinese[0], english[0]


def _is_latin_text(cell: str) -> bool:
    return bool(_LATIN.search(cell)) and not _LABEL.match(cell[:200])
