"""From features to scores over the vocabulary, and from scores to costs."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from nematus.layers.execution import Pass
from nematus.layers.weights import Scope, random_matrix, zeros


class OutputLayer(tf.Module):
    """A product with a table [V, E] or a matrix [E, V], and an optional bias."""

    def __init__(
        self, matrix: tf.Variable, bias: tf.Variable | None = None, is_table: bool = True
    ) -> None:
        super().__init__()
        self._matrix, self._bias, self._is_table = matrix, bias, is_table

    @classmethod
    def biased(
        cls, scope: Scope, width: int, words: int, tied: tf.Variable | None = None
    ) -> "OutputLayer":
        matrix = scope.weight("W", (width, words), random_matrix) if tied is None else tied
        return cls(matrix, scope.weight("b", (words,), zeros), is_table=tied is not None)

    def __call__(self, features: tf.Tensor, candidates: tf.Tensor | None = None) -> tf.Tensor:
        def chosen(variable: tf.Variable, axis: int) -> tf.Tensor:
            values = tf.convert_to_tensor(variable)
            return values if candidates is None else tf.gather(values, candidates, axis=axis)

        matrix = chosen(self._matrix, 0 if self._is_table else 1)
        logits = tf.matmul(features, matrix, transpose_b=self._is_table)
        return logits if self._bias is None else tf.nn.bias_add(logits, chosen(self._bias, 0))


def _costs(logits: tf.Tensor, words: tf.Tensor, smoothing: float) -> tuple[tf.Tensor, tf.Tensor]:
    highest = tf.reduce_max(logits, -1)
    normaliser = tf.math.log(tf.reduce_sum(tf.exp(logits - highest[:, None]), -1)) + highest
    expected = tf.gather(logits, words, batch_dims=1)
    if smoothing:
        expected = (1 - smoothing) * expected + smoothing * tf.reduce_mean(logits, -1)
    return normaliser - expected, normaliser


def _costs_gradient(
    logits: tf.Tensor,
    words: tf.Tensor,
    smoothing: float,
    normaliser: tf.Tensor,
    upstream: tf.Tensor,
) -> tf.Tensor:
    size = logits.shape[-1]
    wanted = tf.one_hot(words, size, 1.0 - smoothing + smoothing / size, smoothing / size)
    return (tf.exp(logits - normaliser[:, None]) - wanted) * upstream[:, None]


def cross_entropy(logits: tf.Tensor, words: tf.Tensor, smoothing: float, run: Pass) -> tf.Tensor:
    """The costs [N] of `words` under logits [N, V]. No other array of that size is kept."""
    forward, backward = run.block(_costs), run.block(_costs_gradient)

    @tf.custom_gradient
    def costs(logits: tf.Tensor) -> tuple[tf.Tensor, Callable[..., Any]]:
        values, normaliser = forward(logits, words, smoothing)
        return values, lambda upstream: backward(logits, words, smoothing, normaliser, upstream)

    return costs(logits)
