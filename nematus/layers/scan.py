"""The loop over the time steps of packed sentences."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import tensorflow as tf

from nematus.batch import Packing
from nematus.layers.execution import Compilation, Pass, count_rows, masked
from nematus.layers.linear import Linear
from nematus.layers.products import multiply

# (state, this step's inputs, memory, pass) -> (new state, this step's outputs)
Step = Callable[[Any, list[tf.Tensor], Any, Pass], tuple[Any, list[tf.Tensor]]]


class _Moment(NamedTuple):
    """One time step's place in a packing."""

    time: tf.Tensor
    start: tf.Tensor
    rows: tf.Tensor | int  # a plain number when every step has all the rows

    def read(self, packed: tf.Tensor) -> tf.Tensor:
        return tf.slice(packed, [self.start, 0], [self.rows, packed.shape[1]])

    def shrink(self, values: tf.Tensor | None) -> tf.Tensor | None:
        if values is None or isinstance(self.rows, int):
            return values
        rest = values.shape.rank - 1
        first = tf.slice(values, [0] * (rest + 1), [self.rows] + [-1] * rest)
        return tf.ensure_shape(first, [None, *values.shape[1:]])

    def grow(self, state: tf.Tensor) -> tf.Tensor:
        """Read backward, a sentence joins at its last word, with a zero state."""
        if isinstance(self.rows, int):
            return state
        missing = tf.maximum(self.rows - tf.shape(state)[0], 0)
        return self.shrink(
            tf.ensure_shape(tf.pad(state, [[0, missing], [0, 0]]), [None, state.shape[1]])
        )


def scan(
    step: Step,
    packing: Packing,
    *,
    state: Any,
    inputs: Sequence[tf.Tensor],
    memory: Any = None,
    output_widths: Sequence[int],
    linears: Sequence[Linear],
    run: Pass,
    reverse: bool = False,
) -> list[tf.Tensor]:
    """Run `step` along inputs [P, D], and give its outputs as [P, width].

    `state` and `memory` are nested, with a row per sentence; a step gets only the rows it needs.
    `linears` are the products that it takes, once each: their dropout masks are drawn before the
    loop, and each one's weight gradient is a single large product after it.
    """
    steps, starts = tf.size(packing.sizes), tf.cumsum(packing.sizes, exclusive=True)
    rows = count_rows(packing, run)
    fixed_rows = rows if run.compilation is Compilation.STEP else None

    def new_array(width: int) -> tf.TensorArray:
        return tf.TensorArray(
            tf.float32, steps, element_shape=[fixed_rows, width], infer_shape=False
        )

    readers = [
        _Input(packed, new_array) if run.training else partial(_Moment.read, packed=packed)
        for packed in inputs
    ]
    real = tf.expand_dims(packing.mask, 1)
    deferred = {
        each.key: _LoopLinear(each, rows, new_array, run) for each in linears if run.training
    }

    def body(done: tf.Tensor, state: Any, outputs: list[tf.TensorArray]) -> tuple[Any, ...]:
        time = steps - 1 - done if reverse else done
        now = _Moment(time, starts[time], count_rows(packing, run, time))
        stand_ins = {key: partial(linear, now) for key, linear in deferred.items()}
        state, values = step(
            tf.nest.map_structure(now.grow if reverse else now.shrink, state),
            [read(now) for read in readers],
            tf.nest.map_structure(now.shrink, memory),
            replace(run, linears=stand_ins),
        )
        if reverse:  # padding comes first, and must leave the state at zero
            state = tf.nest.map_structure(lambda part: masked(part, now.read(real)), state)
        written = [array.write(time, value) for array, value in zip(outputs, values, strict=True)]
        return done + 1, tf.nest.map_structure(keep_shape, state), written

    def keep_shape(part: tf.Tensor) -> tf.Tensor:
        return tf.ensure_shape(part, [fixed_rows, part.shape[1]])

    start = (0, tf.nest.map_structure(keep_shape, state), list(map(new_array, output_widths)))
    *_, outputs = tf.while_loop(
        lambda done, *_: done < steps, body, start, maximum_iterations=steps
    )
    return [array.concat() for array in outputs]


class _Taps:
    """A way out of a loop's backward pass, for values that make up the gradient of `source`.

    A tap is an empty array that formally depends on `source`. A step reads from it, and passes
    back any value as that read's gradient. `combine` gets each tap's values for all steps at once.
    """

    def __init__(
        self,
        source: tf.Tensor,
        arrays: Sequence[tf.TensorArray],
        combine: Callable[..., tf.Tensor],
    ) -> None:
        self._shapes = [array.element_shape for array in arrays]

        def gradient(*flows: tf.Tensor) -> tf.Tensor:
            joined = (
                tf.raw_ops.TensorListConcatV2(
                    input_handle=flow,
                    element_shape=[rows or -1, width],
                    leading_dims=tf.zeros([0], tf.int64),
                    element_dtype=tf.float32,
                ).tensor
                for flow, (rows, width) in zip(flows, self._shapes, strict=True)
            )
            return combine(*joined)

        self._flows = tf.custom_gradient(lambda _: ([a.flow for a in arrays], gradient))(source)

    def read(self, now: _Moment) -> list[tf.Tensor]:
        # Nothing uses what is read, so it is empty. A static shape would be forced on the gradient.
        rows = now.rows if isinstance(now.rows, int) else tf.minimum(now.rows, 0)
        return [
            tf.raw_ops.TensorListGetItem(
                input_handle=flow,
                index=now.time,
                element_shape=[rows, width],
                element_dtype=tf.float32,
            )
            for flow, (_, width) in zip(self._flows, self._shapes, strict=True)
        ]


class _Input:
    """Slices of a packed input, whose gradients are joined once and never padded."""

    def __init__(self, packed: tf.Tensor, new_array: Callable[[int], tf.TensorArray]) -> None:
        self._packed = tf.stop_gradient(packed)
        self._taps = _Taps(packed, [new_array(packed.shape[1])], tf.identity)

    def __call__(self, now: _Moment) -> tf.Tensor:
        read = tf.custom_gradient(lambda _: (now.read(self._packed), tf.identity))
        return read(*self._taps.read(now))


class _LoopLinear:
    """A Linear inside the loop, with its weight gradient taken outside."""

    def __init__(
        self,
        linear: Linear,
        rows: tf.Tensor | int,
        new_array: Callable[[int], tf.TensorArray],
        run: Pass,
    ) -> None:
        self._finish = linear.finisher()
        self._parts = [
            (
                tf.stop_gradient(matrix),
                run.dropout_mask(name, linear.dropout, [rows, matrix.shape[0]]),
                _Taps(
                    matrix,
                    [*map(new_array, matrix.shape)],
                    partial(self._weight_gradient, matrix.dtype),
                ),
            )
            for name, matrix in linear.matrices(run).items()
        ]

    def __call__(self, now: _Moment, values: tf.Tensor) -> list[tf.Tensor]:
        products = [
            self._multiply(masked(values, now.shrink(mask)), matrix, taps.read(now))
            for matrix, mask, taps in self._parts
        ]
        return self._finish(products)

    @staticmethod
    def _weight_gradient(dtype: tf.DType, values: tf.Tensor, upstream: tf.Tensor) -> tf.Tensor:
        return tf.cast(multiply(values, upstream, dtype, transpose_a=True), dtype)

    @staticmethod
    def _multiply(values: tf.Tensor, matrix: tf.Tensor, taps: list[tf.Tensor]) -> tf.Tensor:
        def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, ...]:
            return multiply(upstream, matrix, transpose_b=True), values, upstream

        return tf.custom_gradient(lambda x, *_: (multiply(x, matrix), gradient))(values, *taps)
