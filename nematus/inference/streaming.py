"""Translating a stream in flat memory."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator

from nematus.config.inference import SearchOptions
from nematus.corpus.batching import chunks
from nematus.search.beam import Hypothesis

logger = logging.getLogger(__name__)

Translations = list[list[Hypothesis]]


def in_maxibatches[Item](
    translate: Callable[[list[Item], int], Translations],
    sentences: Iterable[Item],
    options: SearchOptions,
) -> Iterator[tuple[int, list[Item], Translations]]:
    """Each maxibatch, between the number of its first sentence and its translations.

    `translate` gets that number too. The progress goes to the log.
    """
    start, done, cut_off, first_cut_off = time.perf_counter(), 0, 0, 0
    for maxibatch in chunks(sentences, options.minibatch_size * options.maxibatch_size):
        translations = translate(maxibatch, done)
        for line, hypotheses in enumerate(translations, done + 1):
            if hypotheses[0].cut_off:
                cut_off, first_cut_off = cut_off + 1, first_cut_off or line
        logger.info("Translated %d sents", done + len(maxibatch))
        yield done, maxibatch, translations
        done += len(maxibatch)
    seconds = time.perf_counter() - start
    if cut_off:
        logger.warning(
            "%d translations were cut off at --translation_maxlen %d%s, the first in line %d",
            cut_off,
            options.translation_maxlen,
            f" or --max-ratio {options.max_ratio}" if options.max_ratio else "",
            first_cut_off,
        )
    logger.info("Translated %d sents in %s sec. Speed %s sents/sec", done, seconds, done / seconds)
