"""Update rules. Their state is saved under the names that TensorFlow 1 gave it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
import tensorflow as tf

from nematus.checkpoint.arrays import Checkpoint
from nematus.config.optimisation import UpdateOptions
from nematus.layers.weights import Weight
from nematus.training.copies import assign_all, has_copies, name_copies, read_copies

# Gives every worker the chief's array in place of its own.
Agree = Callable[[np.ndarray], np.ndarray]


class Optimiser(ABC):
    slot_names: tuple[str, ...] = ()  # one array of each for every weight

    def __init__(self, options: UpdateOptions, weights: Sequence[Weight], compiles: bool) -> None:
        self._options, self._weights = options, weights
        self._slots = {
            f"/{name}": [tf.Variable(tf.zeros_like(weight.variable)) for weight in weights]
            for name in self.slot_names
        }
        self.named: dict[str, tf.Variable] = {}  # any other state, by checkpoint name
        self._descend = tf.function(self._descend_by_rule, jit_compile=compiles, autograph=False)

    @abstractmethod
    def direction(self, gradient: tf.Tensor, slots: Sequence[tf.Variable]) -> tf.Tensor:
        """Update one weight's slots, and give the direction in which it falls."""

    def apply(self, gradients: Sequence[tf.Tensor], scale: tf.Tensor, rate: tf.Tensor) -> None:
        """One update, from each weight's gradient times `scale`."""
        size, decay = self._advance(rate), self._options.weight_decay
        for index, (weight, gradient) in enumerate(zip(self._weights, gradients, strict=True)):
            if decay and weight.variable.shape.rank == 2:
                weight.variable.assign_sub(rate * decay * weight.variable)
            self._move(index, tf.ensure_shape(gradient, weight.variable.shape), scale, size)

    def review(self, updates: int, gradients: Sequence[tf.Tensor], agree: Agree) -> None:  # noqa: B027
        """Any work outside the graph, once so many updates are done."""

    def _advance(self, learning_rate: tf.Tensor) -> tf.Tensor:
        """Count one update, and give its step size."""
        return learning_rate

    def _slots_of(self, index: int) -> list[tf.Variable]:
        return [slots[index] for slots in self._slots.values()]

    def _move(self, index: int, gradient: tf.Tensor, scale: tf.Tensor, size: tf.Tensor) -> None:
        self._descend(self._weights[index].variable, self._slots_of(index), gradient, scale, size)

    def _descend_by_rule(
        self,
        variable: tf.Variable,
        slots: Sequence[tf.Variable],
        gradient: tf.Tensor,
        scale: tf.Tensor,
        size: tf.Tensor,
    ) -> None:
        variable.assign_sub(size * self.direction(gradient * scale, slots))

    @property
    def state(self) -> list[tf.Variable]:
        return [*self.named.values(), *chain(*self._slots.values())]

    def arrays(self) -> dict[str, tf.Tensor]:
        arrays = {name: variable.value() for name, variable in self.named.items()}
        for suffix, slots in self._slots.items():
            arrays |= name_copies(self._weights, slots, suffix)
        return arrays

    def restore(self, checkpoint: Checkpoint) -> bool:
        """Whether the checkpoint has this optimiser's state."""
        if not all(has_copies(self._weights, checkpoint, suffix) for suffix in self._slots):
            return False
        for name, variable in self.named.items():
            variable.assign(checkpoint.read(name, tuple(variable.shape)))
        for suffix, slots in self._slots.items():
            assign_all(slots, read_copies(self._weights, checkpoint, suffix))
        return True


def _decay(average: tf.Variable, rate: float, value: tf.Tensor) -> tf.Tensor:
    return average.assign_add((value - average) * (1 - rate))


class Adam(Optimiser):
    """The bias correction is in the step size, so epsilon is added to the uncorrected root."""

    slot_names = ("Adam", "Adam_1")

    def __init__(self, options: UpdateOptions, weights: Sequence[Weight], compiles: bool) -> None:
        super().__init__(options, weights, compiles)
        self._betas = (options.adam_beta1, options.adam_beta2)
        self._powers = [tf.Variable(beta, dtype=tf.float32) for beta in self._betas]
        self.named |= {f"beta{index}_power": each for index, each in enumerate(self._powers, 1)}

    def _advance(self, learning_rate: tf.Tensor) -> tf.Tensor:
        first, second = self._powers
        size = learning_rate * tf.sqrt(1 - second) / (1 - first)
        for power, beta in zip((first, second), self._betas, strict=True):
            power.assign(power * beta)
        return size

    def direction(self, gradient: tf.Tensor, slots: Sequence[tf.Variable]) -> tf.Tensor:
        mean = _decay(slots[0], self._betas[0], gradient)
        square = _decay(slots[1], self._betas[1], tf.square(gradient))
        return mean / (tf.sqrt(square) + self._options.adam_epsilon)


class Adadelta(Optimiser):
    slot_names = ("Adadelta", "Adadelta_1")
    _RHO, _EPSILON = 0.95, 1e-6

    def direction(self, gradient: tf.Tensor, slots: Sequence[tf.Variable]) -> tf.Tensor:
        gradients = _decay(slots[0], self._RHO, tf.square(gradient))
        move = gradient * tf.sqrt((slots[1] + self._EPSILON) / (gradients + self._EPSILON))
        _decay(slots[1], self._RHO, tf.square(move))
        return move


class RmsProp(Optimiser):
    """Graves's form (2013): centred, with momentum, and with its own step size."""

    slot_names = ("RMSProp", "RMSProp_1", "RMSProp_2")
    _RHO, _MOMENTUM, _STEP, _EPSILON = 0.95, 0.9, 1e-4, 1e-4

    def direction(self, gradient: tf.Tensor, slots: Sequence[tf.Variable]) -> tf.Tensor:
        square = _decay(slots[0], self._RHO, tf.square(gradient))
        mean = _decay(slots[1], self._RHO, gradient)
        variance = tf.maximum(square - tf.square(mean), 0.0)  # rounding can take it below 0
        push = self._STEP * gradient * tf.math.rsqrt(variance + self._EPSILON)
        return slots[2].assign(self._MOMENTUM * slots[2] + push)


class Sgd(Optimiser):
    def direction(self, gradient: tf.Tensor, slots: Sequence[tf.Variable]) -> tf.Tensor:
        return gradient
