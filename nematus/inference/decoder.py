"""Joins a model, or an ensemble, to the search."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from nematus.batch import Source
from nematus.corpus.shapes import round_up
from nematus.corpus.shortlist import Choice
from nematus.layers.graphs import Graph, any_shape
from nematus.models.contract import Memory, Model, State
from nematus.search.beam import Beams, Candidates
from nematus.text.vocabulary import EOS_ID

# (each model's logits, rows, scores, *settings) -> candidates; see nematus.search.selection.
Select = Callable[..., Candidates]


def _lay_out(beams: Beams) -> tuple[Beams, np.ndarray, np.ndarray]:
    """The beams; the live slots, which alone need the output layer; and each slot's row there.

    Sizes are rounded up with empty slots, since oneDNN keeps generated code for every shape.
    """
    sentences, width = beams.scores.shape
    spare = round_up(sentences, 8, min(sentences, 4)) - sentences
    is_live = np.pad(beams.scores > -np.inf, [(0, spare), (0, 0)])
    padded = Beams(
        np.pad(beams.sentences, (0, spare)),
        np.pad(beams.parents, (0, spare * width)),
        np.where(is_live.ravel(), np.pad(beams.tokens, (0, spare * width)), EOS_ID),
        np.pad(beams.scores, [(0, spare), (0, 0)], constant_values=-np.inf),
    )
    live = np.flatnonzero(is_live).astype(np.int32)
    rows = is_live.cumsum(dtype=np.int32).reshape(is_live.shape) - 1
    return padded, np.resize(live, round_up(len(live), 16, min(len(live), 4))), rows


def encode_all(models: Sequence[Model], sources: Sequence[Source]) -> tuple[Memory, State]:
    """A list of each model's memory, and one of each model's state."""
    encoded = [model.encode(source) for model, source in zip(models, sources, strict=True)]
    return [memory for memory, _ in encoded], [state for _, state in encoded]


class Decoder:
    def __init__(self, models: Sequence[Model], select: Select) -> None:
        self._models, self._select = models, select
        self._encode = Graph(lambda *sources: encode_all(models, sources))
        self._advance = Graph(self._advance_beams, self._describe)

    def begin(
        self, sources: Sequence[Source], *settings: Any, allowed: np.ndarray | None = None
    ) -> Callable[..., Candidates]:
        """Encode a batch as each model reads it, and give the step function that searches it.

        The selection gets `settings`, and then whatever follows the beams in a call of that step.
        A decoder is always, or never, given the words [B, V] that are `allowed` for each sentence.
        """
        memory, state = self._encode(*sources)
        fixed = [tf.convert_to_tensor(setting) for setting in settings]

        def step(beams: Beams, *more: np.ndarray) -> Candidates:
            nonlocal memory, state, allowed
            choice = None
            if allowed is not None:
                allowed = allowed[beams.sentences]
                choice = Choice.among(allowed)
            memory, state, found = self._advance(
                memory, state, *_lay_out(beams), choice or (), *fixed, *more
            )
            scores, parents, words = (part.numpy()[: len(beams.sentences)] for part in found)
            return Candidates(scores, parents, choice.words[words] if choice else words)

        return step

    def _describe(self, _memory: Memory, _state: State, *rest: Any) -> tuple[Any, ...]:
        return *self._encode.output_signature, *tf.nest.map_structure(any_shape, rest)

    def _advance_beams(
        self,
        memory: Memory,
        state: State,
        beams: Beams,
        live: tf.Tensor,
        rows: tf.Tensor,
        choice: Choice | tuple[()],
        *settings: tf.Tensor,
    ) -> tuple[Memory, State, Candidates]:
        memory = tf.nest.map_structure(lambda part: tf.gather(part, beams.sentences), memory)
        state = tf.nest.map_structure(lambda part: tf.gather(part, beams.parents), state)
        states, logits = [], []
        for model, own_memory, own_state in zip(self._models, memory, state, strict=True):
            step = model.step(own_memory, own_state, beams.tokens)
            states.append(step.state)
            features = tf.gather(step.features, live)
            logits.append(model.project(features, choice.words if choice else None))
        if choice:
            penalties = tf.gather(choice.penalties, live // tf.shape(rows)[1])
            logits = [tf.add_n([each, penalties]) for each in logits]
        return memory, states, self._select(logits, rows, beams.scores, *settings)
