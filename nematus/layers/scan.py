"""The loop over the time steps of packed sentences."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import tensorflow as tf

from nematus.batch import Packing
from nematus.layers.execution import Compilation, Pass, count_rows
from nematus.layers.gradients import masked, with_gradient
from nematus.layers.linear import Linear
from nematus.layers.products import multiply_by_weights, weight_gradient

# (state, this step's inputs, memory, pass) -> (new state, this step's outputs)
Step = Callable[[Any, list[tf.Tensor], Any, Pass], tuple[Any, list[tf.Tensor]]]


class _Moment(NamedTuple):
    """One time step's place in a packing."""

    time: tf.Tensor
    steps: tf.Tensor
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
        now = _Moment(time, steps, starts[time], count_rows(packing, run, time))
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

    A tap is an empty array that formally depends on `source`. A step adds zeros from it to a
    value, and passes any value back to it. `combine` gets each tap's values for all steps at once.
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

    def add(self, index: int, now: _Moment, values: tf.Tensor) -> tf.Tensor:
        """`values` as they are; a tap gets their gradient."""
        return tf.add_n([values, self._zeros(index, now)])

    def copy(self, index: int, now: _Moment, values: tf.Tensor) -> tf.Tensor:
        """`values` as they are; a tap gets the values themselves."""
        terms = [values, self._zeros(index, now)]
        return with_gradient("AddN", lambda upstream: (upstream, values), inputs=terms)

    def _zeros(self, index: int, now: _Moment) -> tf.Tensor:
        rows, width = self._shapes[index]

        def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, None, None]:
            empty = tf.TensorArray(tf.float32, now.steps, element_shape=[rows, width])
            return empty.write(now.time, upstream).flow, None, None

        return with_gradient(
            "TensorListGetItem",
            gradient,
            input_handle=self._flows[index],
            index=now.time,
            element_shape=[now.rows, width],
            element_dtype=tf.float32,
        )


class _Input:
    """Slices of a packed input, whose gradients are joined once and never padded."""

    def __init__(self, packed: tf.Tensor, new_array: Callable[[int], tf.TensorArray]) -> None:
        self._packed = tf.stop_gradient(packed)
        self._taps = _Taps(packed, [new_array(packed.shape[1])], tf.identity)

    def __call__(self, now: _Moment) -> tf.Tensor:
        return self._taps.add(0, now, tf.stop_gradient(now.read(self._packed)))


class _LoopLinear:
    """A Linear inside the loop, with its weight gradient taken outside."""

    def __init__(
        self,
        linear: Linear,
        rows: tf.Tensor | int,
        new_array: Callable[[int], tf.TensorArray],
        run: Pass,
    ) -> None:
        self._finish, self._run = linear.finisher(), run
        self._parts = [
            (
                tf.stop_gradient(matrix),
                run.dropout_mask(name, linear.dropout, [rows, matrix.shape[0]]),
                _Taps(
                    matrix,
                    [*map(new_array, matrix.shape)],
                    partial(weight_gradient, dtype=matrix.dtype, run=run),
                ),
            )
            for name, matrix in linear.matrices(run).items()
        ]

    def __call__(self, now: _Moment, values: tf.Tensor) -> list[tf.Tensor]:
        products = []
        for matrix, mask, taps in self._parts:
            inputs = taps.copy(0, now, masked(values, now.shrink(mask)))
            product = multiply_by_weights(inputs, matrix, self._run, learns=False)
            products.append(taps.add(1, now, product))
        return self._finish(products)
