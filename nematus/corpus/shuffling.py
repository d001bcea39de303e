"""A seeded order of a corpus's pairs that takes no memory, however many there are."""

from collections.abc import Sequence

import numpy as np

_ROUNDS = 6
_MIXERS = np.array([0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64)  # SplitMix64's


class ComputedOrder:
    """A Feistel network, which maps the numbers of a given width in bits onto themselves."""

    def __init__(self, size: int, seed: Sequence[int] | None) -> None:
        """Without a seed, each number keeps its place."""
        self._size = size
        self._half_bits = max(((size - 1).bit_length() + 1) // 2, 1)
        rounds = 0 if seed is None else _ROUNDS
        self._keys = np.random.default_rng(seed).integers(2**64, size=rounds, dtype=np.uint64)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, part: slice) -> np.ndarray:
        numbers = self._permute(np.arange(*part.indices(self._size), dtype=np.uint64))
        while (outside := numbers >= self._size).any():
            numbers[outside] = self._permute(numbers[outside])
        return numbers.astype(np.int64)

    def _permute(self, numbers: np.ndarray) -> np.ndarray:
        bits = self._half_bits
        left, right = numbers >> bits, numbers & (2**bits - 1)
        for key in self._keys:
            mixed = (right + key) * _MIXERS[0]
            mixed = (mixed ^ (mixed >> 29)) * _MIXERS[1]
            left, right = right, left ^ (mixed >> (64 - bits))
        return left << bits | right
