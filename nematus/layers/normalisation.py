"""Layer normalisation and its RMS form."""

from collections.abc import Callable
from dataclasses import dataclass

import tensorflow as tf

from nematus.layers.gradients import with_gradient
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
    def create(cls, scope: Scope, width: int, gain: str, shift: str | None) -> Norm:
        return cls(
            scope.weight(gain, (width,), ones),
            scope.weight(shift, (width,), zeros) if shift else None,
        )

    def read(self) -> Norm:
        """With the variables' present values, for use inside a loop."""
        return Norm(read(self.gain), read(self.shift))

    def __call__(self, values: tf.Tensor) -> tf.Tensor:
        """The gradients are in closed form, at half the passes of the automatic ones."""
        if self.shift is not None:
            values = with_gradient(
                "Sub", lambda up: (up - _mean(up), None), x=values, y=_mean(values)
            )
        scale, gain = tf.math.rsqrt(_mean(tf.square(values)) + _EPSILON), read(self.gain)

        def through_scale(up: tf.Tensor) -> tuple[tf.Tensor, None]:
            return (up - standard * _mean(up * standard)) * scale, None

        def through_gain(up: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            return up * gain, tf.raw_ops.BiasAddGrad(out_backprop=up * standard)

        standard = with_gradient("Mul", through_scale, x=values, y=scale)
        scaled = with_gradient("Mul", through_gain, x=standard, y=gain)
        return scaled if self.shift is None else tf.nn.bias_add(scaled, self.shift)


# Makes the normalisation of a given width in a given scope, or none.
MakeNorm = Callable[[Scope, int], Norm | None]
