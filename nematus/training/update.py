"""One update: a batch's gradient, regularised, clipped and applied; and all that it remembers."""

import logging
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import chain

import numpy as np
import tensorflow as tf

from nematus.checkpoint.arrays import Checkpoint
from nematus.config.optimisation import MINIMUM_RISK
from nematus.config.training import TrainingOptions
from nematus.corpus.encoding import Codec, Pair
from nematus.errors import NematusError
from nematus.inference.saved_model import read_model
from nematus.layers.execution import Compilation
from nematus.layers.graphs import Graph
from nematus.models.contract import Model
from nematus.runtime import devices, say_if_slow
from nematus.training import schedule
from nematus.training.cluster import ALONE, Cluster
from nematus.training.copies import assign_all, name_copies
from nematus.training.gradients import Gradients, Slope, compilation_of
from nematus.training.loss_scale import LossScale
from nematus.training.objective import Objective, fullness
from nematus.training.optimisers import Adadelta, Adam, Optimiser, RmsProp, Sgd
from nematus.training.replicas import Replicas
from nematus.training.risk import MinimumRisk
from nematus.training.smoothing import Smoothing
from nematus.training.soap import Soap

logger = logging.getLogger(__name__)

_OPTIMISERS: dict[str, type[Optimiser]]
_OPTIMISERS = {"adam": Adam, "soap": Soap, "adadelta": Adadelta, "rmsprop": RmsProp, "sgd": Sgd}


class Updater:
    def __init__(
        self,
        model: Model,
        options: TrainingOptions,
        codec: Codec,
        checkpoint: Checkpoint | None,
        cluster: Cluster = ALONE,
    ) -> None:
        """`checkpoint` is where the model's weights came from; without one, a prior gives them."""
        self._options, self._weights, self._cluster = options, model.weights, cluster
        self._variables = [weight.variable for weight in model.weights]
        self._updates, self._steps_ahead = 0, 0
        if checkpoint and options.reload_training_progress:
            self._updates, self._steps_ahead = schedule.saved_counts(checkpoint)

        # What each penalty pulls the weights towards, and how hard.
        self._penalties: list[tuple[float, Sequence[tf.Variable] | None]] = []
        if options.decay_c:
            self._penalties.append((options.decay_c, None))
        if options.prior_model and cluster.is_chief:
            prior = self._load_prior(options.prior_model, start_from_it=not checkpoint)
            checkpoint = checkpoint or prior
        elif options.map_decay_c:  # the chief will send them
            self._penalties.append((options.map_decay_c, list(map(tf.Variable, self._variables))))

        compiles = compilation_of(options) is not Compilation.NONE
        self._optimiser = _OPTIMISERS[options.optimizer](options, model.weights, compiles)
        factor = options.exponential_smoothing
        self._smoothing = Smoothing(model.weights, factor) if factor else None
        if checkpoint:
            self._restore(checkpoint)

        say_if_slow(options.precision)
        self._loss_scale = LossScale(options.precision, checkpoint)
        if cluster.size > 1:
            self._take_chiefs_state(cluster)
        by_risk = options.loss_function == MINIMUM_RISK
        self._objective = (
            MinimumRisk(model, options, codec, cluster) if by_risk else Objective(options)
        )
        parts = (model, options, codec.is_bag, self._objective)
        is_alone = cluster.size == len(devices()) == 1
        self.gradients = Gradients(*parts) if is_alone else Replicas(*parts, cluster)
        self._apply = Graph(self._apply_slope)

    def __call__(self, pairs: Sequence[Pair], seed: int, update: int) -> float:
        """Learn from a batch. Gives the loss times its pairs, which is what the original logs."""
        sub_batches = self._objective.sub_batches(pairs, seed, update)
        pairs = [pair for terms in sub_batches for term in terms for pair in term.pairs]
        while True:
            slope = self.gradients(sub_batches, seed, update, self._loss_scale.value)
            loss, is_finite = self._apply(
                slope,
                np.float32(self._loss_scale.value),
                np.float32(fullness(pairs, self._options)),
                np.float32(self.learning_rate(update)),
            )
            if is_finite:
                break
            if not self._loss_scale.lower():
                raise NematusError(
                    f"the loss or the gradient of update {update + 1} is not finite, so training "
                    "stops with the weights from before it; try a lower --learning_rate"
                )
        self._loss_scale.advance(update + 1)
        self._updates = update + 1
        self._optimiser.review(self._updates, slope.gradients, self._cluster.chiefs_array)
        if self._smoothing:
            self._smoothing.advance(self._updates + self._steps_ahead)
        return float(loss) * len(pairs)

    def learning_rate(self, update: int) -> float:
        """The rate of the update that follows `update` earlier ones."""
        return schedule.learning_rate(self._options, update, self._steps_ahead)

    def smoothed_weights(self) -> AbstractContextManager[None]:
        """Within this, the model holds the smoothed weights. `arrays` is not affected."""
        return self._smoothing.applied() if self._smoothing else nullcontext()

    def close(self) -> None:
        self._objective.close()

    def _apply_slope(
        self, slope: Slope, loss_scale: tf.Tensor, scale: tf.Tensor, rate: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        if self._options.precision == "float16":
            slope = tf.nest.map_structure(lambda part: part / loss_scale, slope)
        loss, gradients = self._penalised(slope)
        norm = scale * tf.linalg.global_norm(gradients)
        if limit := self._options.clip_c:
            scale *= limit / tf.maximum(norm, limit)
        is_finite = tf.math.is_finite(loss + norm * rate)
        tf.cond(is_finite, lambda: self._optimiser.apply(gradients, scale, rate), lambda: None)
        return loss, is_finite

    def _penalised(self, slope: Slope) -> Slope:
        loss, gradients = slope.loss, list(slope.gradients)
        for strength, centres in self._penalties:
            for index, variable in enumerate(self._variables):
                distance = variable - centres[index] if centres else variable
                loss += strength * tf.nn.l2_loss(distance)
                gradients[index] += strength * distance
        return Slope(loss, gradients)

    def arrays(self) -> dict[str, tf.Tensor]:
        """The weights and all the state of updating them, by checkpoint name."""
        arrays = name_copies(self._weights, self._variables) | self._optimiser.arrays()
        arrays[schedule.STEP] = tf.constant(self._updates + self._steps_ahead, tf.float32)
        arrays |= self._loss_scale.arrays()
        return arrays | (self._smoothing.arrays() if self._smoothing else {})

    def _load_prior(self, name: str, start_from_it: bool) -> Checkpoint:
        logger.info("Loading prior model parameters from file %s", name)
        prior = Checkpoint(name)
        values = [weight.variable for weight in read_model(self._options, prior).weights]
        if self._options.map_decay_c:
            self._penalties.append((self._options.map_decay_c, values))
        if start_from_it:
            logger.info("Initializing model parameters from prior")
            assign_all(self._variables, values)
        return prior

    def _take_chiefs_state(self, cluster: Cluster) -> None:
        """From here on, each worker applies the same gradients to its own copy."""
        numbers = self._updates, self._steps_ahead, self._loss_scale.value
        self._updates, self._steps_ahead, self._loss_scale.value = cluster.gather(numbers)[0]
        for variable in chain(
            self._variables,
            self._optimiser.state,
            *(centres or () for _, centres in self._penalties),
            self._smoothing.averages if self._smoothing else (),
        ):
            variable.assign(cluster.chiefs_array(variable.numpy()))

    def _restore(self, checkpoint: Checkpoint) -> None:
        if self._smoothing:
            self._smoothing.restore(checkpoint)
        if not self._optimiser.restore(checkpoint):
            logger.info("%s has no %s state to reload", checkpoint.prefix, self._options.optimizer)
