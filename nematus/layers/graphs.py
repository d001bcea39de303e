"""Functions that are traced once and then take batches of any shape."""

from collections.abc import Callable
from threading import Lock
from typing import Any

import tensorflow as tf


def any_shape(array: Any) -> tf.TensorSpec:
    return tf.TensorSpec([None] * len(array.shape), array.dtype)


class Graph:
    """`describe` turns the first call's arguments into a signature; by default all sizes vary."""

    def __init__(
        self,
        function: Callable[..., Any],
        describe: Callable[..., Any] = lambda *arguments: tf.nest.map_structure(
            any_shape, arguments
        ),
    ) -> None:
        # The lambda hides default arguments, which TensorFlow would try to describe.
        self._function = tf.function(lambda *arguments: function(*arguments), autograph=False)
        self._describe = describe
        self._tracing = Lock()
        self._traced: Any = None

    def __call__(self, *arguments: Any) -> Any:
        with self._tracing:
            if self._traced is None:
                self._traced = self._function.get_concrete_function(*self._describe(*arguments))
        # The public call checks the arguments against the signature, at 0.5 ms a time.
        tensors = [
            each if isinstance(each, tf.Tensor) else tf.constant(each)
            for each in tf.nest.flatten(arguments)
        ]
        return self._traced._call_flat(tensors, self._traced.captured_inputs)

    @property
    def output_signature(self) -> Any:
        """What is known of the results' shapes, once there has been a call."""
        return tf.nest.map_structure(tf.TensorSpec.from_tensor, self._traced.structured_outputs)
