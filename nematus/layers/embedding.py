"""Embeddings of factored source tokens and of target words."""

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from nematus.batch import Bag, Source
from nematus.layers.execution import Pass
from nematus.layers.linear import Repeats
from nematus.layers.weights import Initialiser, Scope


def look_up(table: tf.Variable, ids: tf.Tensor) -> tf.Tensor:
    """Gathering from the variable itself would make TensorFlow copy it at every later read."""
    return tf.gather(tf.convert_to_tensor(table), ids)


class Words(NamedTuple):
    vectors: tf.Tensor  # [P, E]
    repeats: Repeats | None

    def dropped(self, name: str, word_rate: float, element_rate: float, run: Pass) -> Words:
        if not (run.training and (word_rate or element_rate)):
            return self
        vectors = run.drop_each(self.vectors, f"{name} elements", element_rate)
        mask = run.dropout_mask(name, word_rate, [tf.shape(vectors)[0], 1])
        return Words(vectors if mask is None else vectors * mask, None)


class FactorEmbedding(tf.Module):
    """One table per factor. A bag's members are summed, then the factors are concatenated."""

    def __init__(
        self,
        scope: Scope,
        name: str,
        vocabulary_sizes: Sequence[int],
        widths: Sequence[int],
        initialiser: Initialiser,
    ) -> None:
        super().__init__()
        self.tables = [
            scope.weight(f"{name}_{index}" if index else name, shape, initialiser)
            for index, shape in enumerate(zip(vocabulary_sizes, widths, strict=True))
        ]

    def __call__(self, source: Source) -> tf.Tensor:
        """[P, the sum of the widths]"""
        vectors = []
        for table, factor in zip(self.tables, source.factors, strict=True):
            if isinstance(factor, Bag):
                members, size = look_up(table, factor.members), tf.size(source.packing.rows)
                vectors.append(tf.math.unsorted_segment_sum(members, factor.positions, size))
            else:
                vectors.append(look_up(table, factor))
        return tf.concat(vectors, -1)
