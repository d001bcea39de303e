"""Minimum risk training (Shen et al., 2016): the expected error of the model's own translations."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing

import numpy as np
import tensorflow as tf

from nematus.config.inference import SearchOptions
from nematus.config.optimisation import SEEDS, SubBatchOptions
from nematus.config.risk import RANDOMLY, MetricChoice, parse_metrics
from nematus.config.training import TrainingOptions
from nematus.corpus.encoding import Codec, Pair
from nematus.inference.translator import Translator
from nematus.metrics.programs import BeerProgram, MeteorProgram
from nematus.metrics.sentence import SentenceBleu, SentenceChrf, Words
from nematus.models.contract import Model
from nematus.search.beam import Hypothesis
from nematus.training.cluster import ALONE, Cluster
from nematus.training.objective import Coefficients, Objective, Term
from nematus.training.sub_batches import split_batch

Metric = Callable[[Sequence[Words], Words], list[float]]
_Scored = tuple[list[list[int]], list[float], list[float]]  # a term, without its source

# A batch has a hundred times its sentences in candidates, and splitting it changes no result.
_DEFAULT_SPLIT = SubBatchOptions(max_sentences_per_device=400)


def _open_metric(choice: MetricChoice, programs: ExitStack) -> Metric:
    if command := choice.command():
        kind = MeteorProgram if choice.name == "METEOR" else BeerProgram
        program = programs.enter_context(closing(kind(command)))
        program([["a"]], ["a"])  # fails now, rather than after the first candidates
        return program
    return (SentenceChrf if choice.name == "CHRF" else SentenceBleu)(**choice.arguments)


class MinimumRisk(Objective):
    def __init__(
        self, model: Model, options: TrainingOptions, codec: Codec, cluster: Cluster = ALONE
    ) -> None:
        super().__init__(options)
        self._words, self._cluster = codec.target.decode, cluster
        search = SearchOptions(
            minibatch_size=options.max_sentences_of_sampling or SearchOptions.minibatch_size,
            beam_size=options.samplesN,
            normalization_alpha=options.normalization_alpha,
            sampling_temperature=options.sampling_temperature,
        )
        self._translator = Translator(model, codec, search)
        with ExitStack() as programs:
            self._metrics = [
                (choice.weight, _open_metric(choice, programs))
                for choice in parse_metrics(options.mrt_loss)
            ]
            self._programs = programs.pop_all()

    def sub_batches(self, pairs: Sequence[Pair], seed: int, update: int) -> list[list[Term]]:
        """Each worker finds and scores the candidates of some sentences, and tells the others."""
        rank, workers = self._cluster.rank, self._cluster.size
        own = pairs[rank::workers]
        longest = max(pair.source.length for pair in pairs) + 1
        found = self._generate(own, longest, (seed + rank) % SEEDS, update)
        scored = self._cluster.gather(
            [
                self._score(list(pair.target), hypotheses, 1 / len(pairs))
                for pair, hypotheses in zip(own, found, strict=True)
            ]
        )
        terms = [
            Term([Pair(pair.source, target) for target in targets], weights, risks)
            for index, pair in enumerate(pairs)
            for targets, weights, risks in scored[index % workers][index // workers]
        ]
        split = self._options if self._options.splits_batches else _DEFAULT_SPLIT
        return [terms[part] for part in split_batch([term.pairs for term in terms], split)]

    def _generate(
        self, pairs: Sequence[Pair], longest: int, seed: int, update: int
    ) -> list[list[Hypothesis]]:
        options, sources = self._options, [pair.source for pair in pairs]
        limit = min(options.translation_maxlen, options.max_len_a * longest + options.max_len_b)
        limit = max(2, int(limit))
        if options.sample_way == RANDOMLY:
            key = update * SEEDS + seed
            return self._translator.samples(sources, options.samplesN, key, max_length=limit)
        return self._translator.translate(sources, n_best=True, max_length=limit)

    def _score(self, truth: list[int], found: Sequence[Hypothesis], share: float) -> list[_Scored]:
        """The risk of a sentence's candidates, and any cost of its reference."""
        options = self._options
        targets = list(map(list, dict.fromkeys(tuple(each.words) for each in found)))
        if options.mrt_reference and truth not in targets:
            targets = [*targets[: options.samplesN - 1], truth]
        texts, reference = list(map(self._words, targets)), self._words(truth)
        scores = sum(
            weight * np.array(metric(texts, reference)) for weight, metric in self._metrics
        )
        mix = share * options.mrt_ml_mix / (len(truth) + 1)
        risk = (
            targets,
            [mix if target == truth else 0.0 for target in targets],
            (share * np.subtract(1, scores)).tolist(),
        )
        return [risk, ([truth], [mix], [0.0])] if mix and truth not in targets else [risk]

    def loss(self, costs: tf.Tensor, coefficients: Coefficients) -> tf.Tensor:
        def over_term(reduce: Callable[..., tf.Tensor], values: tf.Tensor) -> tf.Tensor:
            return tf.gather(reduce(values, coefficients.terms, tf.size(costs)), coefficients.terms)

        logits = -self._options.mrt_alpha * costs
        odds = tf.exp(logits - tf.stop_gradient(over_term(tf.math.unsorted_segment_max, logits)))
        shares = odds / over_term(tf.math.unsorted_segment_sum, odds)
        return super().loss(costs, coefficients) + tf.reduce_sum(shares * coefficients.risks)

    def close(self) -> None:
        self._programs.close()
