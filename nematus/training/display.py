"""What a run shows: the original's log lines, samples, and on a terminal a progress bar."""

import logging
import time
from collections.abc import Iterable, Sequence

from tqdm import tqdm

from nematus.config.training import TrainingOptions
from nematus.corpus.encoding import Codec, Pair
from nematus.inference.formats import tokenised
from nematus.search.beam import Hypothesis
from nematus.training.progress import Progress

logger = logging.getLogger(__name__)


class Display:
    def __init__(self, options: TrainingOptions, progress: Progress) -> None:
        self._options, self._progress = options, progress
        self._bar = tqdm(unit="update", disable=None, dynamic_ncols=True, smoothing=0.02)
        self._start_interval()

    def _start_interval(self) -> None:
        self._since, self._cost, self._words, self._sentences = time.perf_counter(), 0.0, 0, 0

    def start_epoch(self, epoch: Iterable[object]) -> None:
        """The bar spans the run if the user has set its end, otherwise the epoch."""
        options, progress = self._options, self._progress
        logger.info("Starting epoch %d", progress.eidx)
        if self._bar.disable:
            return
        batches = sum(1 for _ in epoch)
        defaults = (TrainingOptions.max_epochs, TrainingOptions.finish_after)
        if (options.max_epochs, options.finish_after or defaults[1]) == defaults:
            self._bar.reset(batches - progress.epoch_batches)
        else:
            left = (options.max_epochs - progress.eidx) * batches - progress.epoch_batches
            if options.finish_after:
                left = min(left, options.finish_after - progress.uidx)
            self._bar.total = self._bar.n + left
        self._bar.set_description(f"epoch {progress.eidx}")

    def count_update(self, pairs: Sequence[Pair], cost: float) -> None:
        self._cost += cost
        self._words += sum(len(pair.target) + 1 for pair in pairs)
        self._sentences += len(pairs)
        self._bar.set_postfix_str(f"loss/word {self._cost / self._words:.3f}", refresh=False)
        self._bar.update()

    def log_interval(self) -> None:
        seconds = time.perf_counter() - self._since
        logger.info(
            "%s Epoch: %d Update: %d Loss/word: %s Words/sec: %s Sents/sec: %s",
            *(time.strftime("[%Y-%m-%d %H:%M:%S]"), self._progress.eidx, self._progress.uidx),
            *(self._cost / self._words, self._words / seconds, self._sentences / seconds),
        )
        self._start_interval()

    def close(self) -> None:
        self._bar.close()


def log_samples(codec: Codec, pair: Pair, samples: Hypothesis | list[Hypothesis]) -> None:
    """A pair with one random sample, or with a whole beam."""
    logger.info("SOURCE: %s", codec.show_source(pair.source))
    logger.info("TARGET: %s", " ".join(codec.target.decode(pair.target)))
    if isinstance(samples, Hypothesis):
        logger.info("SAMPLE: %s", tokenised(samples, codec.target))
        return
    for rank, sample in enumerate(samples):
        length = len(sample.words) + 1
        logger.info(
            "SAMPLE %d: %s Cost/Len/Avg %s/%d/%s",
            *(rank, tokenised(sample, codec.target), sample.score, length, sample.score / length),
        )
