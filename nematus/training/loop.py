"""The training loop, and when it validates, saves and stops."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import chain, islice, pairwise

import numpy as np

from nematus.checkpoint.arrays import Checkpoint
from nematus.config.inference import SearchOptions
from nematus.config.optimisation import SEEDS
from nematus.corpus.encoding import Pair
from nematus.inference.saved_model import read_model
from nematus.inference.scorer import Scorer
from nematus.inference.translator import Translator
from nematus.models.building import new_model
from nematus.training import validation
from nematus.training.display import Display, log_samples
from nematus.training.interrupts import Interrupts
from nematus.training.plan import Plan
from nematus.training.saving import Saver
from nematus.training.scripts import BackgroundScript
from nematus.training.summaries import Summaries
from nematus.training.update import Updater

logger = logging.getLogger(__name__)

_SAMPLES = 10
_NO_BATCH = np.empty(0, int)


class Trainer:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._options, self._progress = plan, plan.options, plan.progress
        options = plan.options
        checkpoint = Checkpoint(plan.reload) if plan.reload else None
        if checkpoint:
            logger.info("Loading model parameters from file %s", checkpoint.prefix)
            self.model = read_model(options, checkpoint)
        else:
            origin = "scratch" if plan.cluster.is_chief else "the chief"
            logger.info("Initializing model parameters from %s, with seed %d", origin, options.seed)
            self.model = new_model(options, plan.progress.seed)
        self._updater = Updater(self.model, options, plan.codec, checkpoint, plan.cluster)
        search = SearchOptions(
            minibatch_size=options.valid_batch_size,
            normalization_alpha=options.normalization_alpha,
            beam_size=options.beam_size,
            translation_maxlen=options.translation_maxlen,
            translation_strategy=options.translation_strategy,
            sampling_temperature=options.sampling_temperature,
            seed=plan.progress.seed,  # so that a resumed run validates alike
            suppress_unk=bool(plan.pipeline and plan.validation.references),  # as --raw does
        )
        self._translator = Translator(self.model, plan.codec, search)
        self._scorer = Scorer(self.model, plan.codec)
        self._summaries = Summaries(options.summary_folder if options.summary_freq else None)
        self._external_script = BackgroundScript(options.external_validation_script or "")
        self._interrupts = Interrupts()

    @cached_property
    def _saver(self) -> Saver:
        """The chief's. No other worker looks at the model's folder."""
        return Saver(self._plan, self._updater.arrays)

    def run(self) -> None:
        """Train until a limit is reached. Every way out leaves a checkpoint."""
        if self._plan.cluster.is_chief:
            self._lead()
            return
        with closing(self._updater), self._interrupts.caught():
            self._train()

    def _lead(self) -> None:
        progress, saver, interrupts = self._progress, self._saver, self._interrupts
        with closing(self._updater), closing(self._summaries):
            with interrupts.caught(), interrupts.held():
                if saver.resumes:  # it may have been killed between two best models
                    saver.save_best_models()
                reason = progress.reason_to_stop(self._options)
                if reason and not (progress.validation_due or saver.is_behind):
                    logger.warning(
                        "Training is already complete (%s). To go on, raise that limit or give "
                        "--no_reload_training_progress.",
                        reason,
                    )
                    return
                saver.claim_prefix()
                try:
                    with interrupts.allowed():
                        self._train()
                finally:
                    saver.save_checkpoint_if_behind()
            self._external_script.wait()

    def validation_loss(self) -> float | None:
        """The run's lowest; if it has not validated yet, that of the model as it stands."""
        if self._progress.history_errs:
            return min(self._progress.history_errs)
        with self._validated_weights():
            return validation.cross_entropy(self._plan, self._scorer)

    def _train(self) -> None:
        logger.info("Initial uidx=%d", self._progress.uidx)
        self._validate_and_save()
        with closing(Display(self._options, self._progress)) as display:
            while not (reason := self._progress.reason_to_stop(self._options)):
                self._train_epoch(display)
        logger.info(reason)
        self._progress.estop = True

    def _train_epoch(self, display: Display) -> None:
        options, progress, data = self._options, self._progress, self._plan.data
        data.start_epoch(progress.seed, progress.eidx)
        display.start_epoch(data.batches())
        remaining = islice(data.batches(), progress.epoch_batches, None)
        for indices, following in pairwise(chain(remaining, [_NO_BATCH])):
            pairs = data.pairs(indices)
            with self._interrupts.held():
                cost = self._updater(pairs, progress.seed, progress.uidx)
                progress.count_update(options, ends_epoch=following is _NO_BATCH)
            self._report(display, pairs, cost)
            self._validate_and_save()
            if progress.reason_to_stop(options):
                return
        progress.count_epoch()

    def _report(self, display: Display, pairs: Sequence[Pair], cost: float) -> None:
        options, progress, shown = self._options, self._progress, pairs[:_SAMPLES]
        display.count_update(pairs, cost)
        if progress.is_due(options.disp_freq):
            display.log_interval()
        if progress.is_due(options.summary_freq):
            rate = self._updater.learning_rate(progress.uidx - 1)
            values = {"mean_cost": cost / len(pairs), "t": progress.uidx, "learning_rate": rate}
            self._summaries.write(progress.uidx, values)
        sources = [pair.source for pair in shown]
        if progress.is_due(options.sample_freq):
            samples = self._translator.sample(sources, (progress.seed + progress.uidx) % SEEDS)
            for pair, sample in zip(shown, samples, strict=True):
                log_samples(self._plan.codec, pair, sample)
        if progress.is_due(options.beam_freq):
            for pair, beam in zip(shown, self._translator.translate(sources, True), strict=True):
                log_samples(self._plan.codec, pair, beam)

    def _validate_and_save(self) -> None:
        """What follows an update. A run that was stopped in the middle of it does it again."""
        options, progress, cluster = self._options, self._progress, self._plan.cluster
        if progress.validation_due:
            if cluster.is_chief:
                self._validate()
            progress.follow_chief(cluster)
        saves = cluster.is_chief and progress.is_due(options.save_freq)
        if saves and not progress.reason_to_stop(options):
            with self._interrupts.held():
                self._saver.save_checkpoint_if_behind()

    def _validate(self) -> None:
        with self._validated_weights():
            values = validation.measure(self._plan, self._scorer, self._translator)
        self._external_script.wait()  # it may still be reading the last model
        with self._interrupts.held():
            if self._options.external_validation_script:
                self._saver.save_for_external_script()
                self._external_script.start()
            self._progress.count_validation(values)
            self._saver.save_best_models()
        tagged = {validation.SUMMARY_TAGS[best]: value for best, value in values.items()}
        self._summaries.write(self._progress.uidx, tagged)

    @contextmanager
    def _validated_weights(self) -> Iterator[None]:
        """The smoothed ones, if any. No signal may come while they are swapped in or out."""
        with self._interrupts.held(), self._updater.smoothed_weights(), self._interrupts.allowed():
            yield
