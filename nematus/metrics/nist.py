"""Cumulative NIST (Doddington, 2002), as mteval-v13a computes it."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from statistics import fmean

from nematus.metrics.metric import Segment
from nematus.metrics.ngrams import Ngram, allowed_ngrams, count_ngrams

ORDERS = 5
# Output two thirds as long as the references loses half its score.
_STEEPNESS = math.log(0.5) / math.log(2 / 3) ** 2


class Nist:
    def __init__(self, references: Iterable[Segment]) -> None:
        """`references` is every line of every reference set: they weigh the n-grams."""
        self._counts: Counter[Ngram] = Counter()
        for reference in references:
            self._counts.update(count_ngrams(reference.words, ORDERS))
            self._counts[()] += len(reference.words)

    def statistics(
        self, hypotheses: Sequence[Segment], references: Sequence[Segment]
    ) -> list[list[float]]:
        allowed = allowed_ngrams((reference.words for reference in references), ORDERS)
        reference_length = fmean(len(reference.words) for reference in references)
        rows = []
        for hypothesis in hypotheses:
            information = [0.0] * ORDERS
            for ngram, matches in (count_ngrams(hypothesis.words, ORDERS) & allowed).items():
                information[len(ngram) - 1] += matches * self._information(ngram)
            ngrams = [max(len(hypothesis.words) - n, 0) for n in range(ORDERS)]
            rows.append([reference_length, *information, *ngrams])
        return rows

    def scores(self, totals: Sequence[float]) -> list[float]:
        reference_length, *counts = totals
        information, ngrams = counts[:ORDERS], counts[ORDERS:]
        ratio = min(ngrams[0] / reference_length, 1)
        penalty = math.exp(_STEEPNESS * math.log(ratio) ** 2) if ratio else 0
        gains = (bits / max(count, 1) for bits, count in zip(information, ngrams, strict=True))
        return [penalty * gain for gain in accumulate(gains)]

    def _information(self, ngram: Ngram) -> float:
        # To mteval-v13a's Perl the word "0" is false, and so the same as no context.
        context = () if ngram[:-1] == ("0",) else ngram[:-1]
        return math.log2(self._counts[context] / self._counts[ngram])
