"""A moving average of the weights. It is a true average at all times, so it is saved as it is."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import tensorflow as tf

from nematus.checkpoint.arrays import SMOOTHED, Checkpoint
from nematus.checkpoint.files import CONFIG
from nematus.layers.graphs import Graph
from nematus.layers.weights import Weight
from nematus.text.files import read_json
from nematus.training.copies import assign_all, has_copies, name_copies, read_copies
from nematus.training.schedule import STEP

logger = logging.getLogger(__name__)

_PERIOD = 5  # updates between two of the weights that are averaged, as in the original


def _total_share(factor: float, steps: int) -> float:
    """What the shares of the weights so far add up to, in an average that starts from zero."""
    return 1 - (1 - min(1.0, _PERIOD * factor)) ** (steps // _PERIOD)


class Smoothing:
    def __init__(self, weights: Sequence[Weight], factor: float) -> None:
        self._weights, self._factor = weights, factor
        self._variables = [weight.variable for weight in weights]
        self.averages = [tf.Variable(tf.identity(variable)) for variable in self._variables]
        self._blend = Graph(self._blend_in)
        self._trained: list[tf.Tensor] | None = None  # while the model holds the averages

    def advance(self, steps: int) -> None:
        """Take in the weights as they are after so many updates."""
        if steps <= _PERIOD:
            assign_all(self.averages, self._variables)
        elif steps % _PERIOD == 0:
            newest = _total_share(self._factor, _PERIOD)
            self._blend(np.float32(newest / _total_share(self._factor, steps)))

    def _blend_in(self, share: tf.Tensor) -> None:
        for average, variable in zip(self.averages, self._variables, strict=True):
            average.assign_add(share * (variable - average))

    @contextmanager
    def applied(self) -> Iterator[None]:
        self._trained = trained = [variable.value() for variable in self._variables]
        try:
            assign_all(self._variables, self.averages)
            yield
        finally:
            assign_all(self._variables, trained)
            self._trained = None

    def arrays(self) -> dict[str, tf.Tensor]:
        """The averages; and while the model holds them, the weights that they stand in for."""
        trained = name_copies(self._weights, self._trained) if self._trained else {}
        return trained | name_copies(self._weights, self.averages, SMOOTHED)

    def restore(self, checkpoint: Checkpoint) -> None:
        if not has_copies(self._weights, checkpoint, SMOOTHED):
            logger.info("%s has no smoothed weights, so they start from its own", checkpoint.prefix)
            return
        assign_all(self.averages, read_copies(self._weights, checkpoint, SMOOTHED))
        path = checkpoint.prefix + CONFIG
        config = read_json(path, "model config") if os.path.exists(path) else {}
        if "format_version" not in config and STEP in checkpoint:
            factor = config.get("exponential_smoothing")
            factor = factor if isinstance(factor, float) else self._factor
            self._undo_shrinking(_total_share(factor, int(checkpoint.read(STEP, ()))))

    def _undo_shrinking(self, share: float) -> None:
        """The original's average starts from zero, unless it took the run over from us.

        Its files do not say which, but only one of the two readings lies near the weights.
        """

        def distance(scale: float) -> float:
            pairs = zip(self.averages, self._variables, strict=True)
            return sum(float(tf.nn.l2_loss(scale * average - each)) for average, each in pairs)

        if not share:
            assign_all(self.averages, self._variables)
        elif distance(1 / share) < distance(1.0):
            assign_all(self.averages, (average / share for average in self.averages))
