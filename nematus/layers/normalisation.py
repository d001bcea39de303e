"""Layer normalisation and its RMS form."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import tensorflow as tf

from nematus.layers.weights import Scope, ones, read, zeros

_EPSILON = 1e-5


def _mean(values: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(values, -1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Norm:
    """RMS normalisation has no shift, and does not centre its input."""

    gain: tf.Variable | tf.Tensor
    shift: tf.Variable | tf.Tensor | None

    @classmethod
    def create(cls, scope: Scope, width: int, gain: str, shift: str | None) -> "Norm":
        return cls(
            scope.weight(gain, (width,), ones),
            scope.weight(shift, (width,), zeros) if shift else None,
        )

    def read(self) -> "Norm":
        """With the variables' present values, for use inside a loop."""
        return Norm(read(self.gain), read(self.shift))

    def __call__(self, values: tf.Tensor) -> tf.Tensor:
        centres = self.shift is not None

        @tf.custom_gradient
        def normalise(values: tf.Tensor, gain: tf.Tensor) -> tuple[tf.Tensor, Callable[..., Any]]:
            centred = values - _mean(values) if centres else values
            scale = tf.math.rsqrt(_mean(tf.square(centred)) + _EPSILON)
            standard = centred * scale

            # In closed form, at half the passes of the automatic gradient.
            def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
                scaled = upstream * gain
                along = standard * _mean(scaled * standard)
                inward = ((scaled - _mean(scaled) if centres else scaled) - along) * scale
                return inward, tf.raw_ops.BiasAddGrad(out_backprop=upstream * standard)

            return standard * gain, gradient

        scaled = normalise(values, read(self.gain))
        return tf.nn.bias_add(scaled, self.shift) if centres else scaled


# Makes the normalisation of a given width in a given scope, or none.
MakeNorm = Callable[[Scope, int], Norm | None]
