"""Reads the files of a dev or test set, plain or in NIST's SGML, and lines them up."""

from collections.abc import Sequence
from dataclasses import dataclass

from nematus.errors import NematusError
from nematus.text.files import UTF8, PathLike, align, display_name, read_together
from nematus.text.sgml import Line, SegmentId, is_sgml, parse_sets

# The kinds of set that can serve as each kind; "" is documents with no set around them.
_TRANSLATIONS = ("refset", "tstset", "")
_USABLE = {"srcset": ("srcset", ""), "refset": _TRANSLATIONS, "tstset": _TRANSLATIONS}


@dataclass(frozen=True)
class Text:
    name: str
    lines: Sequence[Line]
    ids: Sequence[SegmentId] = ()  # SGML only


def read_held_out(paths: Sequence[PathLike], encoding: str = UTF8) -> list[Text]:
    """The source in the first file, then each reference in the others, all in one order."""
    files = read_once(paths, encoding)
    source, *others = texts_of(paths[0], files[paths[0]], "srcset")
    if others:
        raise NematusError(f"{display_name(paths[0])} holds {len(others) + 1} source sets, not one")
    texts = [
        source,
        *(text for path in paths[1:] for text in texts_of(path, files[path], "refset")),
    ]
    order = next((text for text in texts if text.ids), source)
    texts = [Text(text.name, in_order(text, order)) for text in texts]
    lines = [[line.text for line in text.lines] for text in texts]
    length = common_length(lines, [text.name for text in texts], len(order.ids))
    return [Text(text.name, text.lines[:length]) for text in texts]


def common_length(texts: Sequence[Sequence[str]], names: Sequence[str], at_least: int = 0) -> int:
    """How many lines the texts share; they may differ only in blank lines after `at_least`."""
    # The segments of an SGML set count even if they are empty.
    marked = [["-"] * min(at_least, len(text)) + [*text[at_least:]] for text in texts]
    return sum(1 for _ in align(marked, names))


def read_once(paths: Sequence[PathLike], encoding: str = UTF8) -> dict[PathLike, list[str]]:
    """The lines of a source file and of each target file. A pipe may be named twice."""
    files: dict[PathLike, list[str]] = {}
    for path, lines in zip(paths, read_together(paths, encoding), strict=True):
        if path not in files:
            files[path] = list(lines)
    return files


def texts_of(path: PathLike, lines: Sequence[str], kind: str) -> list[Text]:
    """A plain file's one text, or an SGML file's sets: those of `kind`, if it has any."""
    name = display_name(path)
    if not is_sgml(lines):
        return [Text(name, [Line(*numbered) for numbered in enumerate(lines, 1)])]
    sets = [found for found in parse_sets(lines, name) if found.kind in _USABLE[kind]]
    sets = [found for found in sets if found.kind == kind] or sets
    if not sets:
        tags = " or ".join(f"<{usable}>" for usable in _USABLE[kind] if usable)
        raise NematusError(f"{name} holds no segments of a {tags}")
    return [
        Text(
            f"{name} ({found.name})" if len(sets) > 1 else name,
            list(found.segments.values()),
            list(found.segments),
        )
        for found in sets
    ]


def in_order(text: Text, order: Text) -> Sequence[Line]:
    if not text.ids:
        return text.lines
    for one, other in (text, order), (order, text):
        if missing := set(other.ids).difference(one.ids):
            raise NematusError(f"{one.name} lacks {min(missing)}, which {other.name} has")
    by_id = dict(zip(text.ids, text.lines, strict=True))
    return [by_id[key] for key in order.ids]
