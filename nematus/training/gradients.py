"""The gradient of a batch: that of each shard of each sub-batch, and their sum."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from nematus.batch import Batch
from nematus.config.optimisation import MINIMUM_RISK
from nematus.config.training import TrainingOptions
from nematus.corpus.packing import pack_pairs
from nematus.corpus.shapes import EXACT, BlockShapes, Shapes, StepShapes
from nematus.layers.execution import Compilation, Pass
from nematus.layers.graphs import Graph
from nematus.models.contract import Model
from nematus.runtime import has_gpu, map_on_workers, workers
from nematus.training.objective import Coefficients, Objective, Term, coefficients_of, pair_costs


class Rows(NamedTuple):
    """The gradient of an embedding table: the rows that a batch used."""

    indices: tf.Tensor
    values: tf.Tensor


type Gradient = tf.Tensor | Rows


class Slope(NamedTuple):
    """A loss, and its gradient for each of the model's variables."""

    loss: tf.Tensor
    gradients: Sequence[Gradient]


# Below this size of vocabulary, compiling blocks costs more than it saves.
_TINY_VOCABULARY = 1000
_MOST_SHARDS = 64
# Beyond this many target words times the state's width, activations take over a gigabyte.
_LARGE_SUB_BATCH = 2_600_000
_SEED_STRIDE = 0x9E3779B9  # odd and large, so that runs with nearby seeds share no dropout


def compilation_of(options: TrainingOptions) -> Compilation:
    if options.xla != "auto":
        return Compilation(options.xla)
    if has_gpu():
        return Compilation.STEP
    return Compilation.NONE if options.target_vocab_size < _TINY_VOCABULARY else Compilation.BLOCKS


def _full_sub_batch(options: TrainingOptions, ways: int) -> int | None:
    """The sentences in most sub-batches, if that is one number."""
    if options.token_batch_size or options.loss_function == MINIMUM_RISK:
        return None
    if options.max_sentences_per_device:
        return min(options.batch_size, options.max_sentences_per_device)
    return None if options.splits_batches else -(-options.batch_size // ways)


def _total(parts: Sequence[Gradient], shape: tf.TensorShape) -> tf.Tensor:
    if isinstance(parts[0], Rows):
        indices, values = (tf.concat(each, 0) for each in zip(*parts, strict=True))
        return tf.ensure_shape(tf.math.unsorted_segment_sum(values, indices, shape[0]), shape)
    return tf.ensure_shape(tf.add_n(parts), shape)


class Gradients:
    """Sub-batches run in turn, each cut into one shard per worker. Sums have a fixed order."""

    def __init__(
        self,
        model: Model,
        options: TrainingOptions,
        is_bag: Sequence[bool],
        objective: Objective,
        device: str | None = None,
        ways: int = 1,
    ) -> None:
        """On one `device` of several, which share each sub-batch so many `ways`."""
        self._model, self._options, self._is_bag = model, options, is_bag
        self._objective = objective
        self._variables = [weight.variable for weight in model.weights]
        self._device, self._pool = device, ThreadPoolExecutor(workers()) if device else None
        self._compilation = compilation_of(options)
        self._shapes: Shapes
        self.of_shard: Callable[..., Any]
        if self._compilation is Compilation.STEP:
            self._shards, self._shapes = 1, StepShapes(_full_sub_batch(options, ways))
            self.of_shard = tf.function(self._slope, jit_compile=True, autograph=False)
        else:
            self._shards = min(workers(), _MOST_SHARDS)
            # The candidates of minimum risk training would hardly ever repeat a shape.
            is_padded = (
                self._compilation is Compilation.BLOCKS or options.loss_function == MINIMUM_RISK
            )
            self._shapes = BlockShapes() if is_padded else EXACT
            self.of_shard = Graph(self._slope)
        self._sum_shards = cache(lambda _count: Graph(self._sum))
        self._sum_sub_batches = Graph(self._sum)

    def __call__(
        self,
        sub_batches: Sequence[Sequence[Term]],
        seed: int,
        update: int,
        scale: float = 1.0,
        first: int = 0,
    ) -> Slope:
        """The loss times `scale`, and its dense gradient. One sub-batch at a time is in memory.

        The sub-batches are numbered from `first`, which decides their dropout.
        """
        total = None
        for number, terms in enumerate(sub_batches, first):
            # Each shard's dropout is its own. XLA reads only the low 32 bits of each half.
            key = np.array([(seed + number * _SEED_STRIDE) % 2**32, update * _MOST_SHARDS])
            shards = self._count_shards(terms)
            slopes = [self._sum_shards(shards)(self._of_shards(terms, shards, key, scale))]
            total = self._sum_sub_batches([total, slopes.pop()]) if total else slopes.pop()
        assert total is not None
        return total

    def _count_shards(self, terms: Sequence[Term]) -> int:
        """On a CPU a large sub-batch runs in two turns, which halves its activations."""
        words = sum(len(pair.target) + 1 for term in terms for pair in term.pairs)
        is_large = words * self._options.state_size > _LARGE_SUB_BATCH
        turns = 2 if is_large and self._compilation is not Compilation.STEP else 1
        return min(turns * self._shards, _MOST_SHARDS)

    def _of_shards(
        self, terms: Sequence[Term], shards: int, key: np.ndarray, scale: float
    ) -> list[Slope]:
        def of_shard(shard: int) -> Slope:
            share = terms[shard::shards] or [terms[0].stand_in()]  # a fixed number of them
            pairs = [pair for term in share for pair in term.pairs]
            batch = pack_pairs(pairs, self._is_bag, self._shapes)
            coefficients = coefficients_of(share, batch.target.packing.sizes[0], scale)
            with tf.device(self._device):
                return self.of_shard(batch, coefficients, key + [0, shard])

        return map_on_workers(of_shard, range(shards), self._pool)

    def _slope(self, batch: Batch, coefficients: Coefficients, seed: tf.Tensor) -> Slope:
        run = Pass(
            tf.ensure_shape(seed, [2]), self._compilation, tf.as_dtype(self._options.precision)
        )
        costs = self._model.word_costs(batch, run, self._options.label_smoothing)
        loss = self._objective.loss(pair_costs(costs, batch, coefficients), coefficients)
        return Slope(
            loss,
            [
                Rows(each.indices, each.values) if isinstance(each, tf.IndexedSlices) else each
                for each in tf.gradients(loss, self._variables, unconnected_gradients="zero")
            ],
        )

    def _sum(self, slopes: Sequence[Slope]) -> Slope:
        losses, gradients = zip(*slopes, strict=True)
        return Slope(
            tf.add_n(losses),
            [
                _total(parts, variable.shape)
                for variable, *parts in zip(self._variables, *gradients, strict=True)
            ],
        )
