"""Matrix products in each precision. Their results, and all else in a model, are float32."""

from typing import NamedTuple

import tensorflow as tf

from nematus.layers.execution import compiled

_INT8_PEAK = 127
# XLA compiles a kernel for each shape, so 8-bit products take their rows in tiles.
_SMALL_TILE, _LARGE_TILE = 16, 64


def multiply(
    left: tf.Tensor, right: tf.Tensor, dtype: tf.DType | None = None, **transposes: bool
) -> tf.Tensor:
    """In `dtype`, or else in the precision of `right`."""
    operands = (tf.cast(each, dtype or right.dtype) for each in (left, right))
    return tf.cast(tf.matmul(*operands, **transposes), tf.float32)


class Quantised(NamedTuple):
    """Rows of 8-bit integers, each with its own scale."""

    rows: tf.Tensor  # [N, D]
    scales: tf.Tensor  # [N]

    @classmethod
    def of(cls, values: tf.Tensor) -> "Quantised":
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
