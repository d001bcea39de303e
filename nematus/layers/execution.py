"""How one pass runs the layers. The equations stay the same; only dropout and compilation vary."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache
from typing import Any

import tensorflow as tf

from nematus.batch import Packing
from nematus.layers.gradients import masked
from nematus.layers.weights import name_key


class Compilation(StrEnum):
    """What XLA compiles."""

    NONE = "none"
    BLOCKS = "blocks"  # passes over the vocabulary and the weights: best on a CPU
    STEP = "step"  # everything, over rectangular batches: launches dominate on a GPU


@dataclass(frozen=True)
class Pass:
    # [2]: the run's seed and the update. Set in training only.
    seed: tf.Tensor | None = None
    compilation: Compilation = Compilation.NONE
    # What the weights are cast to for their products.
    dtype: tf.DType | None = None
    # The sentences at hand, which dropout needs to know.
    packing: Packing | None = None
    # Set by `scan`: what stands in for each Linear of its step, by key.
    linears: Mapping[str, Callable[[tf.Tensor], list[tf.Tensor]]] = field(default_factory=dict)

    def over(self, packing: Packing | None) -> Pass:
        return replace(self, packing=packing)

    @property
    def training(self) -> bool:
        return self.seed is not None

    def dropout_mask(self, name: str, rate: float, shape: Sequence[Any]) -> tf.Tensor | None:
        """Factors of 0 and 1 / (1 - rate) that depend on the seed, the update and `name` alone."""
        if self.seed is None or not rate:
            return None
        seed = self.seed + tf.constant([name_key(name), 0], tf.int64)  # XLA reads 32 bits of each
        # Drawing is the costly part, so each 32 bits serve two elements.
        size = tf.reduce_prod(shape)
        bits = tf.random.stateless_uniform([(size + 1) // 2], seed, None, None, tf.int32)
        draws = tf.reshape(tf.reshape(tf.bitcast(bits, tf.int16), [-1])[:size], shape)
        return tf.cast(draws >= int(rate * 2**16) - 2**15, tf.float32) / (1 - rate)

    def drop_each(self, values: tf.Tensor, name: str, rate: float) -> tf.Tensor:
        """Dropout in which each element has its own chance."""
        if not (self.training and rate):
            return values
        return masked(values, self.dropout_mask(name, rate, tf.shape(values)))

    def drop(self, values: tf.Tensor, name: str, rate: float) -> tf.Tensor:
        """Dropout on [P, D] in which a sentence keeps one mask through all its time steps."""
        if self.packing is None or not (self.training and rate):  # no packing: a row a sentence
            return self.drop_each(values, name, rate)
        mask = self.dropout_mask(name, rate, [count_rows(self.packing, self), values.shape[1]])
        return masked(values, tf.gather(mask, self.packing.rows))

    def block(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """A function that needs no gradient, compiled if this pass compiles blocks."""
        return compiled(function) if self.compilation is Compilation.BLOCKS else function


INFERENCE = Pass()


def count_rows(packing: Packing, run: Pass, time: tf.Tensor | int = 0) -> tf.Tensor | int:
    """Rows in one time step. In a step that is compiled whole it is a constant."""
    if run.compilation is Compilation.STEP:
        return packing.rows.shape[0] // packing.sizes.shape[0]
    return packing.sizes[time]


@cache
def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    return tf.function(function, jit_compile=True, autograph=False)
