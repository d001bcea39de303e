"""What an update minimises, as a sum of terms that can be shared out in any way."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from nematus.batch import Array, Batch
from nematus.config.optimisation import PER_TOKEN
from nematus.config.training import TrainingOptions
from nematus.corpus.encoding import Pair
from nematus.training.sub_batches import split_batch


class Term(NamedTuple):
    """Pairs that must run together: one, or a sentence's candidates in minimum risk training."""

    pairs: Sequence[Pair]
    weights: Sequence[float]  # of each pair's cost
    risks: Sequence[float]  # of each pair's share of the probability that they have together

    def stand_in(self) -> Term:
        """A term that counts for nothing, for a core or a device that would have none."""
        return Term(self.pairs[:1], [0.0], [0.0])


class Coefficients(NamedTuple):
    """The terms of one `Batch`, with a value [B] for each pair."""

    weights: Array
    risks: Array
    terms: Array  # which term the pair is in


def coefficients_of(terms: Sequence[Term], rows: int, scale: float = 1.0) -> Coefficients:
    """Each spare row is a term of its own that counts for nothing."""
    weights, risks = np.zeros((2, rows), np.float32)
    owners = np.arange(rows, dtype=np.int32)
    for term, end in zip(terms, accumulate(len(term.pairs) for term in terms), strict=True):
        start = end - len(term.pairs)
        weights[start:end], risks[start:end], owners[start:end] = term.weights, term.risks, start
    return Coefficients(weights * scale, risks * scale, owners)


def pair_costs(word_costs: tf.Tensor, batch: Batch, coefficients: Coefficients) -> tf.Tensor:
    return tf.math.unsorted_segment_sum(
        word_costs, batch.target.pairs, tf.size(coefficients.weights)
    )


class Objective:
    """Either cross-entropy."""

    def __init__(self, options: TrainingOptions) -> None:
        self._options = options

    def sub_batches(self, pairs: Sequence[Pair], seed: int, update: int) -> list[list[Term]]:
        """As in the original, a sub-batch's mean cost counts by its share of the target words."""
        lengths = [len(pair.target) + 1 for pair in pairs]
        parts = []
        for part in split_batch([[pair] for pair in pairs], self._options):
            weight = 1 / sum(lengths)
            if self._options.loss_function != PER_TOKEN:
                weight *= sum(lengths[part]) / len(lengths[part])
            parts.append([Term([pair], [weight], [0.0]) for pair in pairs[part]])
        return parts

    def loss(self, costs: tf.Tensor, coefficients: Coefficients) -> tf.Tensor:
        """The sum of some terms, from the cost [B] of each of their pairs."""
        return tf.reduce_sum(costs * coefficients.weights)

    def close(self) -> None:
        pass


def fullness(pairs: Sequence[Pair], options: TrainingOptions) -> float:
    """What a batch's gradient is scaled by, so that a short batch counts for less."""
    if options.token_batch_size:
        longest = max(pair.source.length for pair in pairs) + 1
        return len(pairs) * longest / options.token_batch_size
    return len(pairs) / options.batch_size
