"""Multi-head attention between packed rows."""

from dataclasses import dataclass
from typing import NamedTuple

import tensorflow as tf

from nematus.batch import Packing
from nematus.layers.execution import Pass, count_rows
from nematus.layers.gradients import masked, penalised

_HIDDEN = -1e9


def penalty_of(visible: tf.Tensor) -> tf.Tensor:
    """What to add to attention's scores: 0 where `visible`, and hugely negative elsewhere."""
    return (1 - tf.cast(visible, tf.float32)) * _HIDDEN


def into_heads(values: tf.Tensor, positions: tf.Tensor, heads: int) -> tf.Tensor:
    """Rows [P, D] to [B, heads, T, D / heads], given the row of each cell, [B, T]."""
    pieces = tf.reshape(values, [-1, values.shape[1] // heads])
    return tf.gather(pieces, positions[:, None] * heads + tf.range(heads)[:, None])


class Grid(NamedTuple):
    """Where packed rows lie in a rectangle of sentences and times."""

    positions: tf.Tensor  # [B, T] the row in each cell; any row for padding
    sentences: tf.Tensor  # [P]
    times: tf.Tensor  # [P]

    @classmethod
    def of(cls, packing: Packing, run: Pass) -> tuple[Grid, tf.Tensor]:
        """The grid, and which of its cells are real."""
        ends, size = tf.cumsum(packing.sizes), tf.size(packing.rows)
        sentences = tf.range(count_rows(packing, run))[:, None]
        positions = tf.minimum(sentences + ends - packing.sizes, size - 1)
        times = tf.searchsorted(ends, tf.range(size), side="right")
        real = (sentences < packing.sizes) & (tf.gather(packing.mask, positions) > 0)
        return cls(positions, packing.rows, times), real

    @classmethod
    def full(cls, rows: tf.Tensor, sentences: tf.Tensor) -> Grid:
        """Each sentence has the same number of consecutive rows."""
        positions, width = tf.range(rows), rows // sentences
        return cls(tf.reshape(positions, [sentences, width]), positions // width, positions % width)

    def from_heads(self, values: tf.Tensor) -> tf.Tensor:
        """[B, heads, T, D / heads] to rows [P, D]."""
        heads, width = values.shape[1], values.shape[3]
        cells = (self.sentences[:, None] * heads + tf.range(heads)) * tf.shape(values)[2]
        pieces = tf.gather(tf.reshape(values, [-1, width]), cells + self.times[:, None])
        return tf.reshape(pieces, [-1, heads * width])


class KeysAndValues(NamedTuple):
    keys: tf.Tensor  # [B, heads, S, D / heads]
    values: tf.Tensor


@dataclass(frozen=True)
class Heads:
    name: str
    count: int
    dropout: float
    drophead: float

    def lay_out(self, keys: tf.Tensor, values: tf.Tensor, positions: tf.Tensor) -> KeysAndValues:
        return KeysAndValues(*(into_heads(each, positions, self.count) for each in (keys, values)))

    def __call__(
        self,
        queries: tf.Tensor,
        grid: Grid,
        attended: KeysAndValues,
        penalty: tf.Tensor | None,
        run: Pass,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Contexts [P, D] and weights [B, heads, T, S] for queries [P, D]."""
        scale = (queries.shape[1] // self.count) ** -0.5
        queries = into_heads(queries, grid.positions, self.count)
        scores = tf.matmul(queries, attended.keys, transpose_b=True) * scale
        weights = tf.nn.softmax(penalised(scores, penalty))
        kept = run.drop_each(weights, f"{self.name}weights", self.dropout)
        whole_heads = [tf.shape(weights)[0], self.count, 1, 1]
        kept = masked(kept, run.dropout_mask(f"{self.name}heads", self.drophead, whole_heads))
        return grid.from_heads(tf.matmul(kept, attended.values)), weights
