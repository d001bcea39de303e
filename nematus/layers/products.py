"""Matrix products in each precision. Their results, and all else in a model, are float32."""

from typing import NamedTuple

import tensorflow as tf

from nematus.layers.execution import Compilation, Pass, compiled
from nematus.layers.gradients import with_gradient

# Rows of a multiple of this width fall on the same lines of a CPU's cache.
_CLASHING_WIDTH, _NUDGE = 512, 16
_INT8_PEAK = 127
# XLA compiles a kernel for each shape, so 8-bit products take their rows in tiles.
_SMALL_TILE, _LARGE_TILE = 16, 64


def multiply(
    left: tf.Tensor, right: tf.Tensor, dtype: tf.DType | None = None, **transposes: bool
) -> tf.Tensor:
    """In `dtype`, or else in the precision of `right`."""
    operands = (tf.cast(each, dtype or right.dtype) for each in (left, right))
    return tf.cast(tf.matmul(*operands, **transposes), tf.float32)


def weight_gradient(
    values: tf.Tensor, upstream: tf.Tensor, dtype: tf.DType, run: Pass
) -> tf.Tensor:
    """[P, I] and [P, O] to [I, O]. Widening a clashing operand nearly doubles oneDNN's speed."""

    def nudged(rows: tf.Tensor) -> tf.Tensor:
        clashes = run.compilation is Compilation.BLOCKS and rows.shape[1] % _CLASHING_WIDTH == 0
        return tf.pad(rows, [[0, 0], [0, _NUDGE]]) if clashes else rows

    product = multiply(nudged(values), nudged(upstream), dtype, transpose_a=True)
    return tf.cast(tf.slice(product, [0, 0], [values.shape[1], upstream.shape[1]]), dtype)


def multiply_by_weights(
    values: tf.Tensor, matrix: tf.Tensor, run: Pass, learns: bool = True
) -> tf.Tensor:
    """Unless it `learns`, the matrix gets no gradient from this product."""
    values = tf.cast(values, matrix.dtype)

    def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor | None]:
        upstream = tf.ensure_shape(upstream, [None, matrix.shape[1]]) if learns else upstream
        return (
            tf.matmul(upstream, matrix, transpose_b=True),
            weight_gradient(values, upstream, matrix.dtype, run) if learns else None,
        )

    return tf.cast(with_gradient("MatMul", gradient, a=values, b=matrix), tf.float32)


class Quantised(NamedTuple):
    """Rows of 8-bit integers, each with its own scale."""

    rows: tf.Tensor  # [N, D]
    scales: tf.Tensor  # [N]

    @classmethod
    def of(cls, values: tf.Tensor) -> Quantised:
        scales = tf.maximum(tf.reduce_max(tf.abs(values), 1), 1e-20) / _INT8_PEAK
        return cls(tf.cast(tf.round(values / scales[:, None]), tf.int8), scales)


def _multiply_tile(values: Quantised, table: Quantised, bias: tf.Tensor) -> tf.Tensor:
    product = tf.matmul(values.rows, table.rows, transpose_b=True, output_type=tf.int32)
    return tf.cast(product, tf.float32) * values.scales[:, None] * table.scales + bias


def multiply_quantised(values: tf.Tensor, table: Quantised, bias: tf.Tensor) -> tf.Tensor:
    """[N, D] times a table [V, D], plus a bias [V]. Only XLA has a fast kernel for it."""
    count, (words, width) = tf.shape(values)[0], table.rows.shape
    tile = tf.where(count <= 2 * _SMALL_TILE, _SMALL_TILE, _LARGE_TILE)
    rows, scales = Quantised.of(tf.pad(values, [[0, -count % tile], [0, 0]]))
    products = tf.map_fn(
        lambda part: compiled(_multiply_tile)(part, table, bias),
        Quantised(tf.reshape(rows, [-1, tile, width]), tf.reshape(scales, [-1, tile])),
        fn_output_signature=tf.float32,
        parallel_iterations=1,
    )
    return tf.ensure_shape(tf.reshape(products, [-1, tf.size(bias)])[:count], [None, words])
