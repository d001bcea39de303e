"""What training and inference may ask of a model, whatever its architecture."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import tensorflow as tf

from nematus.batch import Batch, Source, Target
from nematus.layers.execution import INFERENCE, Pass
from nematus.layers.linear import Linear
from nematus.layers.loss import cross_entropy
from nematus.layers.output import OutputLayer
from nematus.layers.weights import Weight

# Nested tensors with one row per sentence. It is never repeated per hypothesis.
Memory = Any
# Nested tensors with one row per hypothesis: K rows for each sentence in turn.
State = Any


class Step(NamedTuple):
    features: tf.Tensor  # [B * K, E]
    attention: tf.Tensor  # [B, K, S]
    state: State


class Smoothing(NamedTuple):
    spread: float  # the probability that is shared evenly among all words
    floor: float  # taken off each cost


class Model(tf.Module, ABC):
    weights: tuple[Weight, ...]

    @abstractmethod
    def encode(self, source: Source, run: Pass = INFERENCE) -> tuple[Memory, State]:
        """The memory, and the state of each sentence's one empty hypothesis."""

    @abstractmethod
    def step(self, memory: Memory, state: State, tokens: tf.Tensor) -> Step:
        """Advance each hypothesis by its last token, [B * K]."""

    @abstractmethod
    def teacher_force(
        self, memory: Memory, state: State, target: Target, run: Pass = INFERENCE
    ) -> tf.Tensor:
        """The features [P, E] that `step` would give along the target's own words."""

    @abstractmethod
    def project(
        self, features: tf.Tensor, candidates: tf.Tensor | None = None, run: Pass = INFERENCE
    ) -> tf.Tensor:
        """Logits [N, V] for features [N, E], or [N, C] for C candidate words.

        A frozen model adds impossible words to V, up to a whole number of chunks.
        """

    def freeze(
        self, products: str = "float32", output: str = "float32", for_candidates: bool = False
    ) -> None:
        """Lay the weights out for inference alone, in these precisions. It cannot be undone."""
        for layer in self.submodules:
            if isinstance(layer, Linear):
                layer.freeze(tf.as_dtype(products))
            elif isinstance(layer, OutputLayer):
                layer.freeze(tf.as_dtype(output), for_candidates)
        self.weights = ()

    def word_costs(self, batch: Batch, run: Pass = INFERENCE, smoothing: float = 0.0) -> tf.Tensor:
        """The cross-entropy [N] of each target word; 0 for padding."""
        target = batch.target
        features = self.teacher_force(*self.encode(batch.source, run), target, run)
        logits = self.project(tf.gather(features, target.positions), None, run)
        real = tf.cast(target.pairs >= 0, tf.float32)
        spread, floor = self._smoothing(smoothing)
        return (cross_entropy(logits, target.words, spread, run) - floor) * real

    def _smoothing(self, rate: float) -> Smoothing:
        return Smoothing(rate, 0.0)
