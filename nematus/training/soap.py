"""One-sided SOAP (Vyas et al., 2024): Adam, in the eigenbasis of each hidden layer's inputs."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from nematus.config.optimisation import UpdateOptions
from nematus.layers.graphs import Graph
from nematus.layers.weights import Weight
from nematus.training.optimisers import Adam, Agree

# Each of these costs a product or an eigendecomposition for every matrix, so they are spaced out.
_OBSERVED_EVERY, _TURNED_EVERY = 4, 40
_EARLY_TURNS = (1, 5, 10, 20)
_COVARIANCE_DECAY = 0.95


class _Frame:
    """The axes of one matrix [I, O], and the covariance [I, I] of its gradient that gives them."""

    def __init__(self, inputs: int) -> None:
        self.covariance = tf.Variable(tf.zeros([inputs, inputs]))
        self.axes = tf.Variable(tf.eye(inputs))

    def observe(self, gradient: tf.Tensor) -> None:
        unit = tf.math.divide_no_nan(gradient, tf.norm(gradient))
        product = tf.matmul(unit, unit, transpose_b=True)
        self.covariance.assign(_COVARIANCE_DECAY * self.covariance + product)

    def turn(self, axes: np.ndarray, mean: tf.Variable, square: tf.Variable) -> None:
        """Take new axes, and carry Adam's moments over to them."""
        overlap = tf.matmul(axes, self.axes, transpose_a=True)
        mean.assign(tf.matmul(overlap, mean))
        square.assign(tf.matmul(tf.square(overlap), square))
        self.axes.assign(axes)


class Soap(Adam):
    """Embeddings, output layers and vectors get plain Adam."""

    slot_names = ("Soap", "Soap_1")  # Adam must not take turned moments for its own

    def __init__(self, options: UpdateOptions, weights: Sequence[Weight], compiles: bool) -> None:
        super().__init__(options, weights, compiles)
        self._frames = {
            index: _Frame(weight.variable.shape[0])
            for index, weight in enumerate(weights)
            if weight.is_hidden
        }
        for index, frame in self._frames.items():
            name = next(iter(weights[index].shapes))
            self.named[f"{name}/Soap_covariance"] = frame.covariance
            self.named[f"{name}/Soap_axes"] = frame.axes
        self._direction = tf.function(
            lambda gradient, scale, slots: self.direction(gradient * scale, slots),
            jit_compile=compiles,
            autograph=False,
        )
        self._observe = Graph(self._observe_all)

    def _move(self, index: int, gradient: tf.Tensor, scale: tf.Tensor, size: tf.Tensor) -> None:
        if not (frame := self._frames.get(index)):
            super()._move(index, gradient, scale, size)
            return
        turned = tf.matmul(frame.axes, gradient, transpose_a=True)
        direction = self._direction(turned, scale, self._slots_of(index))
        self._weights[index].variable.assign_sub(size * tf.matmul(frame.axes, direction))

    def review(self, updates: int, gradients: Sequence[tf.Tensor], agree: Agree) -> None:
        if updates % _OBSERVED_EVERY == 0 or updates < _EARLY_TURNS[-1]:
            self._observe([gradients[index] for index in self._frames])
        if updates % _TURNED_EVERY == 0 or updates in _EARLY_TURNS:
            for index, frame in self._frames.items():
                # Rounding can change eigenvectors wholly, so all workers take the same ones.
                axes = agree(np.linalg.eigh(frame.covariance.numpy()).eigenvectors)
                frame.turn(axes, *self._slots_of(index))

    def _observe_all(self, gradients: Sequence[tf.Tensor]) -> None:
        for frame, gradient in zip(self._frames.values(), gradients, strict=True):
            frame.observe(gradient)
