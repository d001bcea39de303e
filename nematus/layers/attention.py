"""Additive attention, with the hypotheses of a sentence sharing one copy of its memory."""

from functools import cache
from typing import NamedTuple

import tensorflow as tf

from nematus.batch import Source
from nematus.layers.execution import Pass
from nematus.layers.gradients import penalised, with_gradient
from nematus.layers.linear import Linear, Part
from nematus.layers.normalisation import MakeNorm
from nematus.layers.weights import Scope, random_matrix, read

_HIDDEN = -1e30
# From this width on, the hidden layer would be a third of training's memory, so it is not kept.
_RECOMPUTED_WIDTH = 1024


class Attended(NamedTuple):
    keys: tf.Tensor  # [B, S, D]
    penalty: tf.Tensor  # [B, 1, S]: 0 at words, hugely negative at padding
    values: dict[str, tf.Tensor]  # [B, S, any width] each: what the weights are applied to


def _weigh(values: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    """[B, S, D] and [B, K, S] to [B * K, D]."""
    return tf.reshape(tf.matmul(weights, values), [-1, values.shape[-1]])


class Attention(tf.Module):
    def __init__(
        self, scope: Scope, query_size: int, size: int, norm: MakeNorm, dropout: float
    ) -> None:
        super().__init__()
        self._size = size
        query_norm, key_norm = (
            norm(scope / f"hidden_{name}_norm", size) for name in ("state", "context")
        )
        query = Part("state_to_hidden", size, bias=None, norm=query_norm)
        self.query = Linear(scope, query_size, [query], dropout)
        key = Part("context_to_hidden", size, bias="hidden_bias", norm=key_norm)
        self._key = Linear(scope, size, [key], dropout)
        self._score = scope.weight("hidden_to_score", (size, 1), random_matrix)

    def prepare(
        self, encoded: tf.Tensor, values: dict[str, tf.Tensor], source: Source, run: Pass
    ) -> Attended:
        """From the encoder's packed output [P, D], and values packed likewise."""
        return Attended(
            keys=tf.gather(self._key(encoded, run), source.grid),
            penalty=tf.expand_dims(1 - source.grid_mask, 1) * _HIDDEN,
            values={name: tf.gather(packed, source.grid) for name, packed in values.items()},
        )

    def __call__(
        self, attended: Attended, states: tf.Tensor, run: Pass
    ) -> tuple[dict[str, tf.Tensor], tf.Tensor]:
        """Weighted values [B * K, D] and weights [B, K, S] for K states a sentence, [B * K, H]."""
        shape = [tf.shape(attended.keys)[0], -1, 1, self._size]
        query = tf.reshape(self.query(states, run), shape)
        scores = self._scores(tf.expand_dims(attended.keys, 1), query)
        weights = tf.nn.softmax(penalised(scores, attended.penalty))
        return {name: _weigh(each, weights) for name, each in attended.values.items()}, weights

    def _scores(self, keys: tf.Tensor, query: tf.Tensor) -> tf.Tensor:
        """[B, 1, S, D] and [B, K, 1, D] to [B, K, S]."""
        vector, rows = read(self._score), [-1, self._size]

        @cache
        def hidden_again() -> tf.Tensor:
            return tf.tanh(keys + query) if self._size >= _RECOMPUTED_WIDTH else hidden

        def through_sum(up: tf.Tensor) -> list[tf.Tensor]:
            return [tf.reduce_sum(up, axis, keepdims=True) for axis in (1, 2)]

        def through_tanh(up: tf.Tensor) -> tf.Tensor:
            return tf.raw_ops.TanhGrad(y=hidden_again(), dy=up)

        def through_vector(up: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            of_vector = tf.matmul(tf.reshape(hidden_again(), rows), up, transpose_a=True)
            return tf.matmul(up, vector, transpose_b=True), of_vector

        sums = with_gradient("AddV2", through_sum, x=keys, y=query)
        hidden = with_gradient("Tanh", through_tanh, x=sums)  # [B, K, S, D]
        scores = with_gradient("MatMul", through_vector, a=tf.reshape(hidden, rows), b=vector)
        return tf.reshape(scores, tf.shape(hidden)[:3])
