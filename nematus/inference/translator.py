"""Translating with one live model, as training does."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from nematus.config.inference import SAMPLING, SearchOptions
from nematus.corpus.encoding import Codec, Sentence
from nematus.inference.ensemble import Ensemble
from nematus.inference.streaming import in_maxibatches
from nematus.models.contract import Model
from nematus.search.beam import Hypothesis


class Translator:
    def __init__(self, model: Model, codec: Codec, options: SearchOptions) -> None:
        self._ensemble, self._options = Ensemble([model], [codec]), options

    def translate(
        self,
        sentences: Sequence[Sentence],
        n_best: bool = False,
        max_length: int | Sequence[int] | None = None,
    ) -> list[list[Hypothesis]]:
        """Each sentence's hypotheses, best first.

        They stay below `max_length` words, which is one number or one for each sentence.
        """
        readings = [(sentence,) for sentence in sentences]
        return self._ensemble.search(readings, self._options, n_best, max_length=max_length)

    def sample(
        self,
        sentences: Sequence[Sentence],
        seed: int,
        temperature: float | None = None,
        max_length: int | Sequence[int] | None = None,
    ) -> list[Hypothesis]:
        """One random translation of each sentence."""
        return [each for (each,) in self.samples(sentences, 1, seed, temperature, max_length)]

    def samples(
        self,
        sentences: Sequence[Sentence],
        count: int,
        seed: int,
        temperature: float | None = None,
        max_length: int | Sequence[int] | None = None,
    ) -> list[list[Hypothesis]]:
        """`count` independent samples of each sentence, which is encoded once; likeliest first."""
        options = replace(
            self._options,
            translation_strategy=SAMPLING,
            beam_size=count,
            seed=seed,
            sampling_temperature=temperature or self._options.sampling_temperature,
            normalization_alpha=0.0,
        )
        readings = [(sentence,) for sentence in sentences]
        return self._ensemble.search(readings, options, n_best=True, max_length=max_length)

    def stream(
        self, sentences: Iterable[Sentence], n_best: bool = False
    ) -> Iterator[list[list[Hypothesis]]]:
        """Translate a maxibatch at a time, and log the progress."""

        def translate(maxibatch: list[Sentence], first: int) -> list[list[Hypothesis]]:
            readings = [(sentence,) for sentence in maxibatch]
            return self._ensemble.search(readings, self._options, n_best, first)

        return (found for _, _, found in in_maxibatches(translate, sentences, self._options))
