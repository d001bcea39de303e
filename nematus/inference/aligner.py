"""Attention and word probabilities, from a second pass along finished translations.

The search itself therefore keeps neither.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from nematus.batch import START
from nematus.corpus.encoding import Codec
from nematus.inference.batches import map_in_batches
from nematus.inference.decoder import encode_all
from nematus.inference.ensemble import pack_readings
from nematus.inference.formats import Alignment
from nematus.inference.model_set import Readings
from nematus.layers.graphs import Graph, any_shape
from nematus.models.contract import Memory, Model, State
from nematus.text.vocabulary import EOS_ID

Translated = tuple[Readings, list[int]]


class Aligner:
    """An ensemble gives its members' mean. For attention, only the members count that read as many
    source tokens as the first."""

    def __init__(self, models: Sequence[Model], codecs: Sequence[Codec]) -> None:
        self._models, self._codecs = models, codecs
        self._encode = Graph(lambda *sources: encode_all(models, sources))
        self._advance = Graph(self._force, self._describe)

    def align(self, pairs: Sequence[Translated], batch_size: int) -> list[Alignment]:
        lengths = [max(len(words), *(each.length for each in source)) for source, words in pairs]
        return map_in_batches(self._align_batch, pairs, lengths, batch_size)

    def _align_batch(self, pairs: list[Translated]) -> list[Alignment]:
        steps = max(len(words) for _, words in pairs) + 1
        tokens = np.full((steps + 1, len(pairs)), EOS_ID, np.int32)
        tokens[0] = START
        for row, (_, words) in enumerate(pairs):
            tokens[1 : len(words) + 1, row] = words
        memory, state = self._encode(*pack_readings([source for source, _ in pairs], self._codecs))
        outputs = []
        for previous, following in zip(tokens, tokens[1:], strict=False):
            state, *output = self._advance(memory, state, previous, following)
            outputs.append(output)
        probabilities, *attentions = (np.stack(part, 1) for part in zip(*outputs, strict=True))

        alignments = []
        for row, (source, words) in enumerate(pairs):
            size, length = source[0].length + 1, len(words) + 1
            alike = [
                attention[row, :length, :size]
                for attention, reading in zip(attentions, source, strict=True)
                if reading.length + 1 == size
            ]
            # A blank line's translation is certain.
            chances = probabilities[row, :length] if size > 1 else np.ones(length, np.float32)
            alignments.append(Alignment(np.mean(alike, 0), chances))
        return alignments

    def _describe(self, _memory: Memory, _state: State, *tokens: Any) -> tuple[Any, ...]:
        return *self._encode.output_signature, *map(any_shape, tokens)

    def _force(
        self, memory: Memory, state: State, previous: tf.Tensor, following: tf.Tensor
    ) -> tuple[Any, ...]:
        """The new state, the probability [B] of the next word, and each model's attention."""
        steps, chances = [], []
        for model, own_memory, own_state in zip(self._models, memory, state, strict=True):
            steps.append(model.step(own_memory, own_state, previous))
            distribution = tf.nn.softmax(model.project(steps[-1].features))
            chances.append(tf.gather(distribution, following, batch_dims=1))
        attentions = [step.attention[:, 0] for step in steps]
        return [step.state for step in steps], tf.reduce_mean(chances, 0), *attentions
