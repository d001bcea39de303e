"""The randomness of sampling."""

from collections.abc import Callable, Sequence

import numpy as np

from nematus.search.beam import Beams, Candidates


def with_noise(
    step: Callable[[Beams, np.ndarray], Candidates], seeds: Sequence[Sequence[int]], width: int
) -> Callable[[Beams], Candidates]:
    """Hand `step` Gumbel noise [B, K, width].

    Each sentence has a generator of its own, so its samples do not depend on the batch.
    """
    generators = [np.random.default_rng(seed) for seed in seeds]

    def noisy_step(beams: Beams) -> Candidates:
        nonlocal generators
        generators = [generators[sentence] for sentence in beams.sentences]
        noise = np.zeros((*beams.scores.shape, width), np.float32)
        for generator, slots, live in zip(generators, noise, beams.scores > -np.inf, strict=True):
            slots[live] = generator.gumbel(size=(live.sum(), width))
        return step(beams, noise)

    return noisy_step
