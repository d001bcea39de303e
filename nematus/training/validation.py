"""Measuring the model on held-out text."""

import logging
import math
from collections.abc import Sequence
from itertools import chain

from nematus.checkpoint.files import BEST_BY_BLEU, BEST_BY_LOSS, BEST_BY_SCRIPT
from nematus.corpus.batching import Batching
from nematus.errors import NematusError
from nematus.inference.formats import tokenised
from nematus.inference.scorer import Scorer
from nematus.inference.translator import Translator
from nematus.metrics.bleu import corpus_bleu
from nematus.runtime import map_on_workers
from nematus.training.plan import Plan
from nematus.training.scripts import script_score

logger = logging.getLogger(__name__)

SUMMARY_TAGS = {
    BEST_BY_LOSS: "valid_cross_entropy",
    BEST_BY_BLEU: "valid_bleu",
    BEST_BY_SCRIPT: "valid_script_score",
}


def measure(plan: Plan, scorer: Scorer, translator: Translator) -> dict[str, float]:
    """Take each measure that the run asks for. The keys are the suffixes of their best models."""
    values = {BEST_BY_LOSS: cross_entropy(plan, scorer)}
    translations = _translate(translator, plan) if plan.validation.sources else []
    if translations and plan.validation.references:
        values[BEST_BY_BLEU] = _bleu(translations, plan)
    if translations and plan.options.valid_script:
        values[BEST_BY_SCRIPT] = script_score(plan.options.valid_script, translations)
    return {best: value for best, value in values.items() if value is not None}


def cross_entropy(plan: Plan, scorer: Scorer) -> float | None:
    """The mean cost of a sentence, if there is a validation set."""
    options, corpus = plan.options, plan.validation.corpus
    if not corpus:
        return None
    batching = Batching(
        options.valid_batch_size, options.valid_token_batch_size, options.maxibatch_size
    )
    batches = [
        corpus.read(each) for each in batching.batches(corpus.order(None, 0), corpus.lengths)
    ]
    total = float(sum(costs.sum() for costs in map_on_workers(scorer.batch_costs, batches)))
    if not math.isfinite(total):
        raise NematusError("the validation loss is not finite; try a lower --learning_rate")
    words = sum(len(pair.target) + 1 for pair in chain.from_iterable(batches))
    mean = total / len(corpus)
    logger.info(
        "Validation cross entropy (AVG/SUM/N_SENTS/N_TOKENS): %s %s %d %d",
        *(mean, total, len(corpus), words),
    )
    return mean


def _translate(translator: Translator, plan: Plan) -> list[str]:
    translations = chain.from_iterable(translator.stream(plan.validation.sources))
    return [tokenised(hypotheses[0], plan.codec.target) for hypotheses in translations]


def _bleu(translations: Sequence[str], plan: Plan) -> float:
    """Of the text that --raw would give; without a pipeline, of the tokens with BPE undone."""
    if plan.pipeline:
        texts = [plan.pipeline.decode_target(line.split()) for line in translations]
    else:
        texts = [line.replace("@@ ", "") for line in translations]
    score = corpus_bleu(texts, plan.validation.references)
    logger.info("Validation BLEU: %.2f", score)
    return score
