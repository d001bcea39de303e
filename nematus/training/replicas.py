"""A copy of the model on each device of each worker, and the sum of their gradients."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import tensorflow as tf

from nematus.config.training import TrainingOptions
from nematus.layers.graphs import Graph
from nematus.models.building import load_model
from nematus.models.contract import Model
from nematus.runtime import devices, map_on_workers
from nematus.training.cluster import Cluster
from nematus.training.copies import assign_all
from nematus.training.gradients import Gradients, Slope
from nematus.training.objective import Objective, Term

logger = logging.getLogger(__name__)


class Replicas:
    """Stands in for `Gradients`. Terms come with their weights, so sharing changes no sum."""

    def __init__(
        self,
        model: Model,
        options: TrainingOptions,
        is_bag: Sequence[bool],
        objective: Objective,
        cluster: Cluster,
    ) -> None:
        self._cluster, self._devices = cluster, devices()
        counts = cluster.gather(len(self._devices))
        self._first, self._count = sum(counts[: cluster.rank]), sum(counts)
        logger.info("Sharing each batch among %d devices", self._count)
        # As in the original, a limit is one device's, and an aggregation step uses all of them.
        has_limit = options.max_sentences_per_device or options.max_tokens_per_device
        self._ways = 1 if has_limit else self._count

        models = [model]
        for device in self._devices[1:]:
            with tf.device(device):
                models.append(load_model(options, lambda _, shape: np.zeros(shape, np.float32)))
        self._variables = [[weight.variable for weight in each.weights] for each in models]
        self._gradients = [
            Gradients(each, options, is_bag, objective, device, self._ways)
            for each, device in zip(models, self._devices, strict=True)
        ]
        self._pool = ThreadPoolExecutor(len(models))
        self._strategy = tf.distribute.MirroredStrategy(self._devices) if models[1:] else None
        self._mirror, self._sum_devices = Graph(self._copy_weights), Graph(self._reduce)
        self._join, self._split = Graph(_as_vector), Graph(self._from_vector)

    def __call__(
        self, sub_batches: Sequence[Sequence[Term]], seed: int, update: int, scale: float = 1.0
    ) -> Slope:
        ways = self._ways
        parts = [terms[way::ways] for terms in sub_batches for way in range(min(ways, len(terms)))]

        def on_device(index: int) -> Slope:
            replica = self._first + index
            share = parts[replica :: self._count] or [[parts[0][0].stand_in()]]
            with tf.device(self._devices[index]):
                return self._gradients[index](share, seed, update, scale, replica * len(parts))

        if self._strategy:
            self._mirror()
            indices = range(len(self._devices))
            slope = self._sum_devices(map_on_workers(on_device, indices, self._pool))
        else:
            slope = on_device(0)
        if self._cluster.size == 1:
            return slope
        return self._split(self._cluster.total(np.asarray(self._join(slope))))

    def _copy_weights(self) -> None:
        for copies in self._variables[1:]:
            assign_all(copies, self._variables[0])

    def _reduce(self, slopes: Sequence[Slope]) -> Slope:
        strategy: Any = self._strategy
        shares = strategy.experimental_distribute_values_from_function(
            lambda replica: slopes[replica.replica_id_in_sync_group]
        )
        with tf.device(self._devices[0]):
            return tf.nest.map_structure(lambda part: strategy.reduce("SUM", part, None), shares)

    def _from_vector(self, vector: tf.Tensor) -> Slope:
        shapes = [tf.TensorShape([]), *(variable.shape for variable in self._variables[0])]
        parts = tf.split(vector, [shape.num_elements() for shape in shapes])
        loss, *gradients = map(tf.reshape, parts, shapes, strict=True)
        return Slope(loss, gradients)


def _as_vector(slope: Slope) -> tf.Tensor:
    return tf.concat([tf.reshape(part, [-1]) for part in tf.nest.flatten(slope)], 0)
