"""From scores over the vocabulary to costs."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from nematus.layers.execution import Pass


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
