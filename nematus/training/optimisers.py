"""Update rules. Their state is saved under the names that TensorFlow 1 gave it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import tensorflow as tf

from nematus.config.optimisation import UpdateOptions


class Optimiser(ABC):
    slot_names: tuple[str, ...]  # one array of each for every weight
    scalars: dict[str, tf.Variable]

    @abstractmethod
    def advance(self) -> tf.Tensor:
        """Count one update, and give its step size."""

    @abstractmethod
    def move(self, gradient: tf.Tensor, slots: Sequence[tf.Variable]) -> tf.Tensor:
        """Update one weight's slots, and give the direction in which it falls."""


def _decay(average: tf.Variable, rate: float, value: tf.Tensor) -> tf.Tensor:
    return average.assign_add((value - average) * (1 - rate))


class Adam(Optimiser):
    """The bias correction is in the step size, so epsilon is added to the uncorrected root."""

    slot_names = ("Adam", "Adam_1")

    def __init__(self, options: UpdateOptions) -> None:
        self._options = options
        self._betas = (options.adam_beta1, options.adam_beta2)
        self.scalars = {
            f"beta{index}_power": tf.Variable(beta, dtype=tf.float32)
            for index, beta in enumerate(self._betas, 1)
        }

    def advance(self) -> tf.Tensor:
        first, second = self.scalars.values()
        size = self._options.learning_rate * tf.sqrt(1 - second) / (1 - first)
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

    def __init__(self, _: UpdateOptions) -> None:
        self.scalars = {}

    def advance(self) -> tf.Tensor:
        return tf.constant(1.0)

    def move(self, gradient: tf.Tensor, slots: Sequence[tf.Variable]) -> tf.Tensor:
        gradients = _decay(slots[0], self._RHO, tf.square(gradient))
        move = gradient * tf.sqrt((slots[1] + self._EPSILON) / (gradients + self._EPSILON))
        _decay(slots[1], self._RHO, tf.square(move))
        return move


def make_optimiser(options: UpdateOptions) -> Optimiser:
    return {"adam": Adam, "adadelta": Adadelta}[options.optimizer](options)
