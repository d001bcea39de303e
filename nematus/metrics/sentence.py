"""Scores from 0 to 1 for many translations of one sentence, as minimum risk training needs them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from nematus.metrics.ngrams import count_ngrams

Words = Sequence[str]


class _Reference:
    def __init__(self, items: Sequence[str], orders: int) -> None:
        self._orders, self._known = orders, count_ngrams(items, orders)

    def matches(self, items: Sequence[str]) -> list[int]:
        """The shared n-grams of each order."""
        matches, found = [0] * self._orders, count_ngrams(items, self._orders)
        for ngram in found.keys() & self._known.keys():
            matches[len(ngram) - 1] += min(found[ngram], self._known[ngram])
        return matches


@dataclass(frozen=True)
class SentenceBleu:
    """BLEU with 1 added to the counts of every order above the first (Lin and Och, 2004)."""

    n: int

    def __call__(self, hypotheses: Sequence[Words], reference: Words) -> list[float]:
        known = _Reference(reference, self.n)

        def score(words: Words) -> float:
            if not words:
                return 0.0
            precision = math.prod(
                (matches + bool(index)) / (max(0, len(words) - index) + bool(index))
                for index, matches in enumerate(known.matches(words))
            )
            return precision ** (1 / self.n) * math.exp(min(0, 1 - len(reference) / len(words)))

        return list(map(score, hypotheses))


@dataclass(frozen=True)
class SentenceChrf:
    """chrF in which spaces count as characters. A text shorter than `n` has fewer orders."""

    n: int
    beta: float

    def __call__(self, hypotheses: Sequence[Words], reference: Words) -> list[float]:
        wanted = " ".join(reference)
        known = _Reference(wanted, self.n)

        def score(text: str) -> float:
            if not any(matches := known.matches(text)):
                return float(text == wanted)
            orders = len(text) if len(text) < self.n else min(self.n, len(wanted))
            precision, recall = (
                sum(count / (size - index) for index, count in enumerate(matches) if count) / orders
                for size in (len(text), len(wanted))
            )
            return (1 + self.beta**2) * precision * recall / (self.beta**2 * precision + recall)

        return [score(" ".join(words)) for words in hypotheses]
