"""Operations with gradients of our own.

In a loop, TensorFlow stores the shapes that its gradients ask for at every step, and so does
tf.custom_gradient. That costs as much as the arithmetic of a small recurrent step.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

_GIVEN = "NematusGiven"


@tf.RegisterGradient(_GIVEN)
def _given_gradient(operation: tf.Operation, upstream: tf.Tensor) -> Any:
    return operation.given_gradient(tf.convert_to_tensor(upstream))


def with_gradient(operation: str, gradient: Callable[[tf.Tensor], Any], **inputs: Any) -> tf.Tensor:
    """A raw operation. In a graph, `gradient` gives those of its inputs, or None for some."""
    apply = getattr(tf.raw_ops, operation)
    if tf.executing_eagerly():
        return apply(**inputs)
    with tf.constant(0).graph.gradient_override_map({operation: _GIVEN}):
        result = apply(**inputs)
    result.op.given_gradient = gradient
    return result


def times(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    """Of one shape."""
    return with_gradient("Mul", lambda up: (up * right, up * left), x=left, y=right)


def minus(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    """Of one shape."""
    return with_gradient("Sub", lambda up: (up, -up), x=left, y=right)


def masked(values: tf.Tensor, mask: tf.Tensor | None) -> tf.Tensor:
    if mask is None:
        return values
    return with_gradient("Mul", lambda up: (up * mask, None), x=values, y=mask)


def penalised(scores: tf.Tensor, penalty: tf.Tensor | None) -> tf.Tensor:
    if penalty is None:
        return scores
    return with_gradient("AddV2", lambda up: (up, None), x=scores, y=penalty)
