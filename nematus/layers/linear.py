"""Matrix products, and the bias and layer normalisation that follow them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import tensorflow as tf

from nematus.layers.execution import Compilation, Pass
from nematus.layers.normalisation import MakeNorm, Norm
from nematus.layers.products import multiply_by_weights
from nematus.layers.weights import Initialiser, Scope, random_matrix, read, zeros


def _finish(product: tf.Tensor, bias: tf.Tensor | None, norm: Norm | None) -> tf.Tensor:
    biased = product if bias is None else tf.nn.bias_add(product, bias)
    return norm(biased) if norm else biased


class Repeats(NamedTuple):
    """Which input rows are equal. About half of a batch's words are, and need no work."""

    examples: tf.Tensor  # [U] one row of each kind
    kinds: tf.Tensor  # [P] each row's kind

    @classmethod
    def among(cls, columns: Sequence[tf.Tensor], run: Pass) -> Repeats | None:
        """From the ids that determine each row, as columns [P]."""
        if run.compilation is Compilation.STEP:  # their number would be a shape
            return None
        with tf.device("/CPU:0"):  # small integer work
            distinct, kinds = tf.raw_ops.UniqueV2(x=tf.stack(columns, 1), axis=[0])
        rows = tf.range(tf.size(kinds))
        count = -(-tf.shape(distinct)[0] // 16) * 16  # rounded up, so that shapes recur
        return cls(tf.maximum(tf.math.unsorted_segment_max(rows, kinds, count), 0), kinds)


class Part(NamedTuple):
    """Columns of a Linear that the checkpoint names on their own."""

    matrix: str
    width: int
    bias: str | None
    norm: Norm | None
    initialiser: Initialiser = random_matrix


class Linear(tf.Module):
    """Dropout and a product, then for each part an optional bias and layer normalisation."""

    def __init__(self, scope: Scope, inputs: int, parts: Sequence[Part], dropout: float) -> None:
        super().__init__()
        self.key = scope.prefix + parts[0].matrix
        self.dropout = dropout
        self._widths = tuple(part.width for part in parts)
        self._matrix = scope.hidden_matrix(
            [(part.matrix, (inputs, part.width), part.initialiser) for part in parts]
        )
        self._vectors = [
            (scope.weight(bias, (width,), zeros) if bias else None, norm)
            for _, width, bias, norm, _ in parts
        ]

    @classmethod
    def dense(
        cls, scope: Scope, inputs: int, outputs: int, norm: MakeNorm, dropout: float
    ) -> Linear:
        return cls(scope, inputs, [Part("W", outputs, "b", norm(scope, outputs))], dropout)

    def freeze(self, dtype: tf.DType) -> None:
        if dtype != tf.float32:
            self._matrix = tf.cast(self._matrix, dtype)

    def matrices(self, run: Pass) -> dict[str, tf.Tensor]:
        """By the name of their dropout mask: the whole, or one per part when there is dropout."""
        matrix = tf.cast(read(self._matrix), run.dtype or self._matrix.dtype)
        parts = tf.split(matrix, self._widths, 1) if run.training and self.dropout else [matrix]
        return {f"{self.key}/{index}": part for index, part in enumerate(parts)}

    def parts(
        self, values: tf.Tensor, run: Pass, repeats: Repeats | None = None
    ) -> list[tf.Tensor]:
        if repeats and not (run.training and self.dropout):
            distinct = self.parts(tf.gather(values, repeats.examples), run)
            return [tf.gather(part, repeats.kinds) for part in distinct]
        if self.key in run.linears:
            return run.linears[self.key](values)
        return self.finisher()(self.products(values, run))

    def products(self, values: tf.Tensor, run: Pass) -> list[tf.Tensor]:
        return [
            multiply_by_weights(run.drop(values, name, self.dropout), matrix, run)
            for name, matrix in self.matrices(run).items()
        ]

    def finisher(self) -> Callable[[list[tf.Tensor]], list[tf.Tensor]]:
        """What turns `products` into parts. It reads its weights now."""
        vectors = [(read(bias), norm and norm.read()) for bias, norm in self._vectors]

        def finish(products: list[tf.Tensor]) -> list[tf.Tensor]:
            if len(products) < len(self._widths):
                products = tf.split(products[0], self._widths, 1)
            return [_finish(part, *rest) for part, rest in zip(products, vectors, strict=True)]

        return finish

    def __call__(self, values: tf.Tensor, run: Pass, repeats: Repeats | None = None) -> tf.Tensor:
        (only,) = self.parts(values, run, repeats)
        return only
