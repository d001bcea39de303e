"""What the metrics share: normalised text, and scores computed from sums over lines."""

import unicodedata
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple, Protocol

from nematus.errors import NematusError
from nematus.metrics.ngrams import words_13a
from nematus.text.held_out import common_length


class Segment(NamedTuple):
    text: str
    words: Sequence[str]

    @classmethod
    def of(cls, line: str, cased: bool = False) -> Segment:
        # An accent typed as a separate mark is the same letter.
        text = unicodedata.normalize("NFC", line if cased else line.lower())
        return cls(text, words_13a(text))


class Metric(Protocol):
    """Statistics add up over lines, so a resampled test set is scored without its text."""

    def statistics(
        self, hypotheses: Sequence[Segment], references: Sequence[Segment]
    ) -> Sequence[Sequence[float]]:
        """One row for each system's translation of one line."""

    def scores(self, totals: Sequence[float]) -> list[float]:
        """The score of summed rows; one per n-gram order where the metric is cumulative."""


class SentenceMean:
    """The mean of a sentence-level score over the references and the lines."""

    def __init__(self, score: Callable[[Sequence[str], Sequence[str]], float]) -> None:
        self._score = score

    def statistics(
        self, hypotheses: Sequence[Segment], references: Sequence[Segment]
    ) -> list[list[float]]:
        return [
            [fmean(self._score(hypothesis.words, reference.words) for reference in references), 1]
            for hypothesis in hypotheses
        ]

    def scores(self, totals: Sequence[float]) -> list[float]:
        total, lines = totals
        return [total / lines]


def check_aligned(systems: Sequence[Sequence[str]], references: Sequence[Sequence[str]]) -> None:
    texts = [*systems, *references]
    if any(isinstance(text, str) for text in texts):
        raise NematusError("each system and each reference set must be a sequence of lines")
    if not systems or not references or not any(map(len, references)):
        raise NematusError("scoring needs at least one translation and one reference")
    names = [f"system {n + 1}" for n in range(len(systems))]
    names += [f"reference set {n + 1}" for n in range(len(references))]
    common_length(texts, names, at_least=max(map(len, texts)))
