"""From features to scores over the vocabulary."""

import tensorflow as tf

from nematus.batch import CHUNK, IMPOSSIBLE
from nematus.layers.execution import Pass
from nematus.layers.products import Quantised, multiply, multiply_quantised
from nematus.layers.weights import Scope, random_matrix, read, zeros


class OutputLayer(tf.Module):
    """A product with a table [V, E] or a matrix [E, V], and an optional bias."""

    def __init__(
        self, matrix: tf.Variable, bias: tf.Variable | None = None, is_table: bool = True
    ) -> None:
        super().__init__()
        self._matrix, self._bias, self._is_table = matrix, bias, is_table
        self._frozen: list[tf.Tensor] = []

    @classmethod
    def biased(
        cls, scope: Scope, width: int, words: int, tied: tf.Variable | None = None
    ) -> OutputLayer:
        matrix = scope.weight("W", (width, words), random_matrix) if tied is None else tied
        return cls(matrix, scope.weight("b", (words,), zeros), is_table=tied is not None)

    def freeze(self, dtype: tf.DType, for_candidates: bool) -> None:
        """Spare two passes over the logits: pad the table to whole chunks, and take the bias in.

        A table is quicker to pick candidates from, and a matrix to multiply by.
        """
        table = self._matrix if self._is_table else tf.transpose(self._matrix)
        spare = -table.shape[0] % CHUNK
        bias = tf.zeros(table.shape[0]) if self._bias is None else self._bias
        bias = tf.pad(bias, [[0, spare]], constant_values=IMPOSSIBLE)
        table = tf.pad(table, [[0, spare], [0, 0]])
        if dtype == tf.int8:
            self._frozen = [*Quantised.of(table), bias]
        else:
            # A second column holds what rounding takes from the first.
            rounded = tf.cast(tf.cast(bias, dtype), tf.float32)
            columns = tf.stack([rounded, bias - rounded], 1)
            table, self._is_table = tf.concat([table, columns], 1), for_candidates
            self._frozen = [tf.cast(table if for_candidates else tf.transpose(table), dtype)]
        del self._matrix, self._bias

    def __call__(self, features: tf.Tensor, candidates: tf.Tensor | None, run: Pass) -> tf.Tensor:
        def chosen(values: tf.Variable | tf.Tensor, axis: int = 0) -> tf.Tensor:
            values = read(values)
            return values if candidates is None else tf.gather(values, candidates, axis=axis)

        if self._frozen and self._frozen[0].dtype == tf.int8:
            rows, scales, bias = map(chosen, self._frozen)
            return multiply_quantised(features, Quantised(rows, scales), bias)
        matrix = chosen(self._frozen[0] if self._frozen else self._matrix, int(not self._is_table))
        if self._frozen:
            with_ones = tf.pad(features, [[0, 0], [0, 2]], constant_values=1.0)
            return multiply(with_ones, matrix, transpose_b=self._is_table)
        logits = multiply(features, matrix, run.dtype, transpose_b=self._is_table)
        return logits if self._bias is None else tf.nn.bias_add(logits, chosen(self._bias))
