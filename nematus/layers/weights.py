"""Weights with explicit checkpoint names, and the values that they start from."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import tensorflow as tf

Shape = tuple[int, ...]
Initialiser = Callable[[np.random.Generator, Shape], np.ndarray]
# Gives the value of a named weight: drawn afresh, or read from a checkpoint.
WeightSource = Callable[[str, Shape, Initialiser], np.ndarray]


def zeros(_: np.random.Generator, shape: Shape) -> np.ndarray:
    return np.zeros(shape)


def ones(_: np.random.Generator, shape: Shape) -> np.ndarray:
    return np.ones(shape)


def random_matrix(random: np.random.Generator, shape: Shape) -> np.ndarray:
    """Orthogonal when square, otherwise small and normal."""
    values = random.standard_normal(shape, dtype=np.float32)
    if shape[0] != shape[1]:
        return 0.01 * values
    orthogonal, triangular = np.linalg.qr(values)
    return orthogonal * np.sign(np.diag(triangular))


def two_random_matrices(random: np.random.Generator, shape: Shape) -> np.ndarray:
    return np.hstack([random_matrix(random, (shape[0], shape[1] // 2)) for _ in range(2)])


def glorot_uniform(random: np.random.Generator, shape: Shape) -> np.ndarray:
    return (2 * random.random(shape, np.float32) - 1) * (6 / sum(shape)) ** 0.5


def name_key(name: str) -> int:
    """A number that gives each named part its own stream of randomness."""
    return zlib.crc32(name.encode())


def fresh_weights(seed: int) -> WeightSource:
    def draw(name: str, shape: Shape, initialiser: Initialiser) -> np.ndarray:
        return initialiser(np.random.default_rng([seed, name_key(name)]), shape)

    return draw


def read(variable: tf.Variable | None) -> tf.Tensor | None:
    return None if variable is None else tf.convert_to_tensor(variable)


class Weight(NamedTuple):
    """A variable, and the checkpoint arrays that lie side by side in it."""

    variable: tf.Variable
    shapes: Mapping[str, Shape]
    is_hidden: bool = False  # the matrix of a hidden layer

    def split(self, value: tf.Tensor) -> dict[str, tf.Tensor]:
        """Name the parts of a tensor that is laid out like the variable."""
        widths = [shape[-1] for shape in self.shapes.values()]
        return dict(zip(self.shapes, tf.split(value, widths, -1), strict=True))


@dataclass(frozen=True)
class Scope:
    """A prefix of checkpoint names; `scope / "gru0"` extends it. All share one registry."""

    source: WeightSource
    prefix: str = ""
    registry: list[Weight] = field(default_factory=list)

    def __truediv__(self, name: str) -> Scope:
        return replace(self, prefix=f"{self.prefix}{name}/")

    def weight(self, name: str, shape: Shape, initialiser: Initialiser) -> tf.Variable:
        return self._register([(name, shape, initialiser)], is_hidden=False)

    def hidden_matrix(self, parts: Sequence[tuple[str, Shape, Initialiser]]) -> tf.Variable:
        """Matrices with the same input as one variable: one wide product beats two narrow ones."""
        return self._register(parts, is_hidden=True)

    def _register(
        self, parts: Sequence[tuple[str, Shape, Initialiser]], is_hidden: bool
    ) -> tf.Variable:
        values = [self.source(self.prefix + name, shape, start) for name, shape, start in parts]
        shapes = {self.prefix + name: shape for name, shape, _ in parts}
        variable = tf.Variable(
            np.concatenate(values, -1, dtype=np.float32), name=next(iter(shapes))
        )
        self.registry.append(Weight(variable, shapes, is_hidden))
        return variable
