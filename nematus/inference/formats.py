"""Translations, n-best lists and alignments as the original prints them."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from nematus.errors import LineError
from nematus.search.beam import Hypothesis
from nematus.text.vocabulary import Vocabulary

_SEPARATOR = "|||"
_CLOSING = "</s>"


class Alignment(NamedTuple):
    """Both sides count their closing symbol."""

    attention: np.ndarray  # [T, S]
    probabilities: np.ndarray  # [T]


def tokenised(hypothesis: Hypothesis, vocabulary: Vocabulary) -> str:
    """The closing symbol shows as a final space."""
    return " ".join(vocabulary.decode(hypothesis.words) + [""] * hypothesis.ended)


def spaced(values: Iterable[object]) -> str:
    return " ".join(map(str, values))


def fields(*values: object) -> str:
    return f" {_SEPARATOR} ".join(map(str, values))


def cost(hypothesis: Hypothesis) -> np.float32:
    return np.float32(0) - hypothesis.score  # never -0.0


def alignment_text(
    number: int, source: Sequence[str], target: Sequence[str], cost: object, attention: np.ndarray
) -> str:
    sizes = f"{len(source) + 1} {len(target) + 1}"
    header = fields(number, spaced(target), cost, spaced(source), sizes)
    return "\n".join([header, *map(spaced, attention), "\n"])


def alignment_json(
    number: int, rank: int, source: Sequence[str], target: Sequence[str], attention: np.ndarray
) -> str:
    """A list of links, each [target token, source token, weight, number, number + rank]."""
    links = [
        (written, read, str(weight), number, number + rank)
        for written, weights in zip([*target, _CLOSING], attention, strict=True)
        for read, weight in zip([*source, _CLOSING], weights, strict=True)
    ]
    return json.dumps(links, ensure_ascii=False, indent=2) + "\n"


def parse_n_best(line: str, sources: int, file: str, number: int) -> tuple[int, str]:
    """The index of the source line, which is below `sources`, and the translation."""
    tokens = line.split()
    if tokens[1:2] != [_SEPARATOR] or not (tokens[0].isascii() and tokens[0].isdigit()):
        raise LineError(file, number, "not an n-best line, as in 0 ||| translation ||| score")
    if len(tokens[0]) > 18 or int(tokens[0]) >= sources:
        cause = f"there is no sentence {tokens[0][:19]}: the source has {sources}, counted from 0"
        raise LineError(file, number, cause)
    rest = [*tokens[2:], _SEPARATOR]
    return int(tokens[0]), spaced(rest[: rest.index(_SEPARATOR)])
