"""Cumulative BLEU, by sacrebleu."""

from collections.abc import Sequence

from sacrebleu.metrics import BLEU

from nematus.metrics.metric import Segment, check_aligned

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


class Bleu:
    def __init__(self) -> None:
        self._bleu = BLEU(max_ngram_order=ORDERS)

    def statistics(
        self, hypotheses: Sequence[Segment], references: Sequence[Segment]
    ) -> list[list[int]]:
        texts = ([" ".join(line.words) for line in lines] for lines in (hypotheses, references))
        return self.counts(*texts)

    def counts(self, hypotheses: Sequence[str], references: Sequence[str]) -> list[list[int]]:
        """For tokenised lines: the two lengths, the matches of each order, then the n-grams."""
        known = self._bleu._extract_reference_info(references)
        return [self._bleu._compute_segment_statistics(line, known) for line in hypotheses]

    def scores(self, totals: Sequence[float]) -> list[float]:
        length, reference_length, *counts = map(round, totals)
        matches, ngrams = counts[:ORDERS], counts[ORDERS:]
        return [
            BLEU.compute_bleu(
                matches[:n], ngrams[:n], length, reference_length, "exp", max_ngram_order=n
            ).score
            for n in range(1, ORDERS + 1)
        ]
