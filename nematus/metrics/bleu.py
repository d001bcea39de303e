"""Cumulative BLEU, with the formula and smoothing of sacrebleu."""

from collections.abc import Sequence

from sacrebleu.metrics import BLEU

from nematus.metrics.metric import Segment, check_aligned
from nematus.metrics.ngrams import allowed_ngrams, count_ngrams

ORDERS = 4


def corpus_bleu(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> float:
    """Case-insensitive BLEU-4 from 0 to 100. `references` holds one sequence per reference set."""
    check_aligned([hypotheses], references)
    bleu = Bleu()
    rows = [
        bleu.statistics([Segment.of(hypothesis)], list(map(Segment.of, lines)))[0]
        for hypothesis, *lines in zip(hypotheses, *references, strict=True)
    ]
    return bleu.scores([sum(column) for column in zip(*rows, strict=True)])[-1]


def bleu_counts(hypothesis: Sequence[str], references: Sequence[Sequence[str]]) -> list[int]:
    """The length, the closest reference's, the matches of each order, and then the n-grams."""
    length = len(hypothesis)
    closest = min(map(len, references), key=lambda other: (abs(other - length), other))
    found, allowed = count_ngrams(hypothesis, ORDERS), allowed_ngrams(references, ORDERS)
    matches = [0] * ORDERS
    for ngram in found.keys() & allowed.keys():
        matches[len(ngram) - 1] += min(found[ngram], allowed[ngram])
    return [length, closest, *matches, *(max(0, length - n) for n in range(ORDERS))]


class Bleu:
    def statistics(
        self, hypotheses: Sequence[Segment], references: Sequence[Segment]
    ) -> list[list[int]]:
        words = [reference.words for reference in references]
        return [bleu_counts(hypothesis.words, words) for hypothesis in hypotheses]

    def scores(self, totals: Sequence[float]) -> list[float]:
        length, reference_length, *counts = map(round, totals)
        matches, ngrams = counts[:ORDERS], counts[ORDERS:]
        return [
            BLEU.compute_bleu(
                matches[:n], ngrams[:n], length, reference_length, "exp", max_ngram_order=n
            ).score
            for n in range(1, ORDERS + 1)
        ]
