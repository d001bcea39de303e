"""GRU cells with deep transitions."""

from collections.abc import Sequence
from enum import Enum

import tensorflow as tf

from nematus.layers.execution import Pass
from nematus.layers.gradients import minus, times
from nematus.layers.linear import Linear, Part
from nematus.layers.normalisation import MakeNorm
from nematus.layers.weights import Scope, random_matrix, two_random_matrices, zeros


class BiasOn(Enum):
    """Which product gets the biases. It matters under layer normalisation and the reset gate."""

    # The checkpoint's words for that product's matrices, and for its normalisation.
    INPUT = ("input", "x")  # a transition without input then has no bias
    STATE = ("state", "state")


def _add(values: tf.Tensor, term: tf.Tensor | None = None) -> tf.Tensor:
    """Unlike +, these have gradients that ask nothing about shapes."""
    if term is None:
        return values
    return tf.nn.bias_add(values, term) if term.shape.rank == 1 else tf.add_n([values, term])


class Gru(tf.Module):
    """One transition per scope in `scopes`; only the first reads the input.

    With `bare_biases`, as in Theano, the others get biases in the place of BiasOn.INPUT's input.
    """

    def __init__(
        self,
        scopes: Sequence[Scope],
        input_size: int,
        state_size: int,
        *,
        bias_on: BiasOn,
        bare_biases: bool,
        norm: MakeNorm,
        input_dropout: float,
        state_dropout: float,
    ) -> None:
        super().__init__()

        def gates_and_proposal(scope: Scope, side: BiasOn) -> list[Part]:
            matrix, norm_name = side.value
            return [
                Part(
                    f"{matrix}_to_{name}",
                    width,
                    f"{name}_bias" if side is bias_on else None,
                    norm(scope / f"{name}_{norm_name}_norm", width),
                    initialiser,
                )
                for name, width, initialiser in (
                    ("gates", 2 * state_size, two_random_matrices),
                    ("proposal", state_size, random_matrix),
                )
            ]

        self.state_size = state_size
        first = scopes[0]
        self.input = Linear(
            first, input_size, gates_and_proposal(first, BiasOn.INPUT), input_dropout
        )
        self.transitions = [
            Linear(scope, state_size, gates_and_proposal(scope, BiasOn.STATE), state_dropout)
            for scope in scopes
        ]
        self._bare_biases = [
            [
                scope.weight(f"{name}_bias", (width,), zeros)
                for name, width in (("gates", 2 * state_size), ("proposal", state_size))
                if bare_biases and bias_on is BiasOn.INPUT
            ]
            for scope in scopes[1:]
        ]

    def __call__(self, state: tf.Tensor, inputs: Sequence[tf.Tensor], run: Pass) -> tf.Tensor:
        """The next state. It takes the parts of `self.input`, which need not wait for the state."""
        for linear, terms in zip(self.transitions, [inputs, *self._bare_biases], strict=True):
            gates, proposal = linear.parts(state, run)
            reset, update = tf.split(tf.sigmoid(_add(gates, *terms[:1])), 2, axis=1)
            proposal = tf.tanh(_add(times(reset, proposal), *terms[1:]))
            state = _add(proposal, times(update, minus(state, proposal)))
        return state
