"""The training loop, and when it validates, saves and stops."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice

import numpy as np

from nematus.checkpoint.arrays import Checkpoint
from nematus.config.inference import SearchOptions
from nematus.corpus.batching import Batching
from nematus.corpus.encoding import Pair
from nematus.inference.scorer import Scorer
from nematus.inference.translator import Translator
from nematus.models.building import load_model, new_model
from nematus.training import validation
from nematus.training.display import Display, log_samples
from nematus.training.interrupts import Interrupts
from nematus.training.plan import Plan
from nematus.training.saving import Saver
from nematus.training.update import Updater

logger = logging.getLogger(__name__)

_SAMPLES = 10


class Trainer:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._options, self._progress = plan, plan.options, plan.progress
        options = plan.options
        checkpoint = Checkpoint(plan.reload) if plan.reload else None
        if checkpoint:
            logger.info("Loading model parameters from file %s", checkpoint.prefix)
            self.model = load_model(options, checkpoint.read)
            checkpoint.require_all_weights_read()
        else:
            logger.info("Initializing model parameters from scratch, with seed %d", options.seed)
            self.model = new_model(options, plan.progress.seed)
        self._updater = Updater(self.model, options, plan.codec, checkpoint)
        search = SearchOptions(
            minibatch_size=options.valid_batch_size,
            normalization_alpha=options.normalization_alpha,
            beam_size=options.beam_size,
            translation_maxlen=options.translation_maxlen,
            suppress_unk=bool(plan.pipeline and plan.valid_references),  # as --raw does
        )
        self._translator = Translator(self.model, plan.codec, search)
        self._scorer = Scorer(self.model, plan.codec)
        self._saver = Saver(plan, self._updater.arrays)
        self._interrupts = Interrupts()

    def run(self) -> None:
        """Train until a limit is reached. Every way out leaves a checkpoint."""
        if reason := self._progress.reason_to_stop(self._options):
            logger.warning(
                "Training is already complete (%s). To go on, raise that limit or give "
                "--no_reload_training_progress.",
                reason,
            )
            return
        self._saver.claim_prefix()
        logger.info("Initial uidx=%d", self._progress.uidx)
        self._progress.estop = False
        with self._interrupts.caught():
            try:
                with closing(Display(self._options, self._progress)) as display:
                    while not (reason := self._progress.reason_to_stop(self._options)):
                        self._train_epoch(display)
                logger.info(reason)
                self._progress.estop = True
            finally:
                if self._progress.estop or self._saver.saved_update != self._progress.uidx:
                    self._save_checkpoint()

    def _epoch_batches(self) -> Iterator[np.ndarray]:
        options, corpus = self._options, self._plan.corpus
        order = corpus.order(
            options.seed if options.shuffle_each_epoch else None, self._progress.eidx
        )
        batching = Batching(
            options.batch_size,
            options.token_batch_size,
            options.maxibatch_size,
            options.sort_by_length,
        )
        return batching.batches(order, corpus.lengths)

    def _train_epoch(self, display: Display) -> None:
        options, progress = self._options, self._progress
        batches = sum(1 for _ in self._epoch_batches())
        display.start_epoch(batches)
        for indices in islice(self._epoch_batches(), progress.epoch_batches, None):
            pairs = self._plan.corpus.read(indices)
            with self._interrupts.held():
                cost = self._updater(pairs, progress.seed, progress.uidx)
                progress.uidx += 1
                progress.epoch_batches += 1
            display.count_update(pairs, cost)
            if self._due(options.disp_freq):
                display.log_interval()
            self._show_samples(pairs[:_SAMPLES])
            if self._due(options.valid_freq):
                self._validate()
            if progress.reason_to_stop(options):
                return
            if self._due(options.save_freq):
                self._save_checkpoint()
        progress.eidx, progress.epoch_batches = progress.eidx + 1, 0

    def _due(self, frequency: int) -> bool:
        return frequency > 0 and self._progress.uidx % frequency == 0

    def _show_samples(self, pairs: Sequence[Pair]) -> None:
        sources = [pair.source for pair in pairs]
        if self._due(self._options.sample_freq):
            seed = self._progress.seed + self._progress.uidx
            for pair, sample in zip(pairs, self._translator.sample(sources, seed), strict=True):
                log_samples(self._plan.codec, pair, sample)
        if self._due(self._options.beam_freq):
            for pair, beam in zip(pairs, self._translator.translate(sources, True), strict=True):
                log_samples(self._plan.codec, pair, beam)

    def _validate(self) -> None:
        """Each measure keeps its own best model, and a gain in any of them renews the patience."""
        progress = self._progress
        values = validation.measure(self._plan, self._scorer, self._translator)
        with self._interrupts.held():
            for best, value in values.items():
                progress.history(best).append(value)
            gains = list(filter(progress.improves, values))
            progress.bad_counter = 0 if gains else progress.bad_counter + bool(values)
            for best in gains:
                self._saver.save_best(best)

    def _save_checkpoint(self) -> None:
        with self._interrupts.held():
            self._saver.save_checkpoint()
