"""Arrays that are laid out like a model's weights, to and from their checkpoint names."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import tensorflow as tf

from nematus.batch import Array
from nematus.checkpoint.arrays import Checkpoint
from nematus.layers.weights import Weight


def name_copies(
    weights: Sequence[Weight], copies: Sequence[Array], suffix: str = ""
) -> dict[str, tf.Tensor]:
    return {
        name + suffix: values
        for weight, copy in zip(weights, copies, strict=True)
        for name, values in weight.split(tf.convert_to_tensor(copy)).items()
    }


def has_copies(weights: Sequence[Weight], checkpoint: Checkpoint, suffix: str) -> bool:
    return next(iter(weights[0].shapes)) + suffix in checkpoint


def read_copies(
    weights: Sequence[Weight], checkpoint: Checkpoint, suffix: str = ""
) -> Iterator[np.ndarray]:
    for weight in weights:
        parts = [checkpoint.read(name + suffix, shape) for name, shape in weight.shapes.items()]
        yield np.concatenate(parts, -1, dtype=np.float32)


def assign_all(variables: Sequence[tf.Variable], values: Iterable[Array]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)
