"""Which sentences go together."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from nematus.corpus.shuffling import ComputedOrder

# At inference, a batch holds fewer sentences when they are longer than this.
_ORDINARY_LENGTH = 50


def chunks[Item](items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def _split(lengths: Sequence[int], sentences: float, tokens: float) -> Iterator[slice]:
    """Cut where a limit would be passed. A sentence above `tokens` gets a batch of its own."""
    start, longest = 0, 0
    for index, length in enumerate(lengths):
        longest, count = max(longest, length), index - start + 1
        if count > 1 and (count > sentences or count * longest > tokens):
            yield slice(start, index)
            start, longest = index, length
    if lengths:
        yield slice(start, len(lengths))


def inference_batches(lengths: Sequence[int], sentences: int) -> list[list[int]]:
    """Indices in batches of like length, so that one long line inflates no other."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    parts = _split([lengths[index] for index in order], sentences, sentences * _ORDINARY_LENGTH)
    return [order[part] for part in parts]


@dataclass(frozen=True)
class Batching:
    """The original's training batches: sorted within a maxibatch, the longest first."""

    sentences: int
    tokens: int  # when not 0, it sizes the batches, and `sentences` only the maxibatch
    maxibatch: int
    sort: bool = True

    def batches(
        self, order: np.ndarray | ComputedOrder, lengths_of: Callable[[np.ndarray], np.ndarray]
    ) -> Iterator[np.ndarray]:
        """Group the pairs in `order`; `lengths_of` gives the longer side of each of some pairs."""
        size = self.sentences * self.maxibatch
        limits = (np.inf, self.tokens) if self.tokens else (self.sentences, np.inf)
        for start in range(0, len(order), size):
            indices = order[start : start + size]
            lengths = lengths_of(indices)
            if self.sort:
                places = np.argsort(lengths, kind="stable")[::-1]
                indices, lengths = indices[places], lengths[places]
            for part in _split(lengths.tolist(), *limits):
                yield indices[part]
