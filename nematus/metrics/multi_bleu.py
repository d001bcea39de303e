"""Unsmoothed BLEU, with the file names and the output line of Moses' multi-bleu.perl."""

import os
from collections.abc import Iterable, Sequence
from itertools import count, takewhile
from operator import add

from nematus.errors import NematusError


def reference_files(stem: str) -> list[str]:
    """STEM0, STEM1 ... and STEM itself; failing those, the same for STEM.ref."""
    for name in (stem, f"{stem}.ref"):
        numbered = takewhile(os.path.exists, (f"{name}{n}" for n in count()))
        if files := [*numbered, *filter(os.path.exists, [name])]:
            return files
    raise NematusError(f"there is no reference {stem}, {stem}0 or {stem}.ref0")


def multi_bleu(rows: Iterable[Sequence[str]], lowercase: bool, tokenise: bool) -> str:
    """Each row is a translation and its references."""
    from sacrebleu.metrics import BLEU

    from nematus.metrics.bleu import ORDERS, bleu_counts
    from nematus.metrics.ngrams import words_13a

    def words(line: str) -> list[str]:
        # Only A to Z, or scores could not be compared with those of Moses.
        line = line.encode().lower().decode() if lowercase else line
        return words_13a(line) if tokenise else line.split()

    totals = [0] * (2 + 2 * ORDERS)
    for row in rows:
        translation, *references = map(words, row)
        totals = list(map(add, totals, bleu_counts(translation, references), strict=True))
    length, reference_length, *counts = totals
    if not reference_length:
        raise NematusError("the references are empty")
    result = BLEU.compute_bleu(counts[:ORDERS], counts[ORDERS:], length, reference_length, "none")
    precisions = "/".join(f"{precision:.1f}" for precision in result.precisions)
    return (
        f"BLEU = {result.score:.2f}, {precisions} (BP={result.bp:.3f}, ratio={result.ratio:.3f}, "
        f"hyp_len={length}, ref_len={reference_length})"
    )
