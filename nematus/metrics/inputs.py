"""Reads translations and references, plain or in NIST's SGML, and lines them up."""

import logging
from collections.abc import Sequence

from nematus.errors import LineError, NematusError
from nematus.text.files import UTF8, PathLike, display_name, source_encoding, target_encoding
from nematus.text.held_out import common_length, in_order, read_once, texts_of
from nematus.text.sgml import Line

logger = logging.getLogger(__name__)


def read_texts(
    system_paths: Sequence[PathLike], reference_paths: Sequence[PathLike], encoding: str = UTF8
) -> tuple[list[list[str]], list[list[str]]]:
    """The lines of each system and of each reference set; an SGML file may hold several of these.

    SGML segments are matched by id. Plain text is taken to be in the first SGML set's order.
    """
    if "," in encoding:  # the translations', then the references'
        files = read_once(system_paths, source_encoding(encoding))
        files |= read_once(
            [p for p in reference_paths if p not in files], target_encoding(encoding)
        )
    else:
        files = read_once([*reference_paths, *system_paths], encoding)
    references = [
        text for path in reference_paths for text in texts_of(path, files[path], "refset")
    ]
    for reference in references:
        if not any(line.text.strip() for line in reference.lines):
            raise NematusError(f"the reference {reference.name} is empty")
    systems = []
    for path in system_paths:
        system, *others = texts_of(path, files[path], "tstset")
        if others:
            raise NematusError(
                f"{display_name(path)} holds {len(others) + 1} sets of translations; "
                "give each system in a file of its own"
            )
        systems.append(system)

    texts = [*references, *systems]
    order = next((text for text in texts if text.ids), texts[0])
    aligned = [[line.text for line in in_order(text, order)] for text in texts]
    aligned = without_blank_tails(aligned, keep=len(order.ids))
    length = common_length(aligned, [text.name for text in texts], len(order.ids))
    for reference in references:
        for line in reference.lines[:length]:
            if not line.text.strip():
                raise LineError(reference.name, line.number, "the reference is empty")
    for system in systems:
        _warn_of_accidents(system.name, system.lines[:length])
    return aligned[len(references) :], aligned[: len(references)]


def without_blank_tails(texts: Sequence[list[str]], keep: int = 0) -> list[list[str]]:
    """Cut the texts after the last line that is not blank in all of them, but not below `keep`."""
    filled = [number for text in texts for number, line in enumerate(text, 1) if line.strip()]
    end = max([keep, *filled])
    return [text[:end] for text in texts]


def _warn_of_accidents(name: str, lines: Sequence[Line]) -> None:
    for numbers, accident in (
        ([n for n, text in lines if not text.strip()], "empty lines, which are scored"),
        ([n for n, text in lines if "@@ " in text], "lines still split by BPE"),
    ):
        if numbers:
            where = f"{len(numbers)} in all, the first at line {numbers[0]}"
            logger.warning("%s has %s (%s)", name, accident, where)
