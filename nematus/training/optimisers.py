"""Update rules. Their state is saved under the names that TensorFlow 1 gave it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import tensorflow as tf

from nematus.config.optimisation import UpdateOptions


class Optimiser(ABC):
    slot_names: tuple[str, ...] = ()  # one array of each for every weight

    def __init__(self, options: UpdateOptions) -> None:
        self._options = options
        self.scalars: dict[str, tf.Variable] = {}

    def advance(self, learning_rate: tf.Tensor) -> tf.Tensor:
        """Count one update, and give its step size."""
        return learning_rate

    @abstractmethod
    def move(self, gradient: tf.Tensor, slots: Sequence[tf.Variable]) -> tf.Tensor:
        """Update one weight's slots, and give the direction in which it falls."""


def _decay(average: tf.Variable, rate: float, value: tf.Tensor) -> tf.Tensor:
    return average.assign_add((value - average) * (1 - rate))


class Adam(Optimiser):
    """The bias correction is in the step size, so epsilon is added to the uncorrected root."""

    slot_names = ("Adam", "Adam_1")

    def __init__(self, options: UpdateOptions) -> None:
        super().__init__(options)
        self._betas = (options.adam_beta1, options.adam_beta2)
        self.scalars = {
            f"beta{index}_power": tf.Variable(beta, dtype=tf.float32)
            for index, beta in enumerate(self._betas, 1)
        }

    def advance(self, learning_rate: tf.Tensor) -> tf.Tensor:
        first, second = self.scalars.values()
        size = learning_rate * tf.sqrt(1 - second) / (1 - first)
        for power, beta in zip((first, second), self._betas, strict=True):
            power.assign(power * beta)
        return size

    def move(self, gradient: tf.Tensor, slots: Sequence[tf.Variable]) -> tf.Tensor:
        mean = _decay(slots[0], self._betas[0], gradient)
        square = _decay(slots[1], self._betas[1], tf.square(gradient))
        return mean / (tf.sqrt(square) + self._options.adam_epsilon)


class Adadelta(Optimiser):
    slot_names = ("Adadelta", "Adadelta_1")
    _RHO, _EPSILON = 0.95, 1e-6

    def move(self, gradient: tf.Tensor, slots: Sequence[tf.Variable]) -> tf.Tensor:
        gradients = _decay(slots[0], self._RHO, tf.square(gradient))
        move = gradient * tf.sqrt((slots[1] + self._EPSILON) / (gradients + self._EPSILON))
        _decay(slots[1], self._RHO, tf.square(move))
        return move


class RmsProp(Optimiser):
    """Graves's form (2013): centred, with momentum, and with its own step size."""

    slot_names = ("RMSProp", "RMSProp_1", "RMSProp_2")
    _RHO, _MOMENTUM, _STEP, _EPSILON = 0.95, 0.9, 1e-4, 1e-4

    def move(self, gradient: tf.Tensor, slots: Sequence[tf.Variable]) -> tf.Tensor:
        square = _decay(slots[0], self._RHO, tf.square(gradient))
        mean = _decay(slots[1], self._RHO, gradient)
        variance = tf.maximum(square - tf.square(mean), 0.0)  # rounding can take it below 0
        push = self._STEP * gradient * tf.math.rsqrt(variance + self._EPSILON)
        return slots[2].assign(self._MOMENTUM * slots[2] + push)


class Sgd(Optimiser):
    def move(self, gradient: tf.Tensor, slots: Sequence[tf.Variable]) -> tf.Tensor:
        return gradient


def make_optimiser(options: UpdateOptions) -> Optimiser:
    kinds: dict[str, type[Optimiser]]
    kinds = {"adam": Adam, "adadelta": Adadelta, "rmsprop": RmsProp, "sgd": Sgd}
    return kinds[options.optimizer](options)
