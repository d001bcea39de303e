"""Searching with one model or several, whose log-probabilities add up."""

from collections.abc import Sequence

import numpy as np

from nematus.batch import Source
from nematus.config.inference import SearchOptions
from nematus.corpus.encoding import Codec
from nematus.corpus.packing import pack_source
from nematus.corpus.shortlist import Shortlist
from nematus.errors import NematusError
from nematus.inference.batches import map_in_batches
from nematus.inference.decoder import Decoder
from nematus.inference.model_set import Readings
from nematus.models.contract import Model
from nematus.search.beam import Hypothesis, beam_search
from nematus.search.sampling import with_noise
from nematus.search.selection import NO_WORD, best_candidates, noise_width, sampled_candidates

# A batch holds fewer sentences when the beam is wider than this.
_ORDINARY_BEAM = 16


def pack_readings(batch: Sequence[Readings], codecs: Sequence[Codec]) -> list[Source]:
    columns = zip(*batch, strict=True)
    return [pack_source(each, codec.is_bag) for each, codec in zip(columns, codecs, strict=True)]


class Ensemble:
    """The models share a target vocabulary. No change of options causes a new trace."""

    def __init__(
        self, models: Sequence[Model], codecs: Sequence[Codec], shortlist: Shortlist | None = None
    ) -> None:
        self._shortlist = shortlist
        self._codecs, self._target = codecs, codecs[0].target
        self._searcher = Decoder(models, best_candidates)
        self._sampler = Decoder(models, sampled_candidates)

    def search(
        self,
        sentences: Sequence[Readings],
        options: SearchOptions,
        n_best: bool = False,
        first: int = 0,
        max_length: int | Sequence[int] | None = None,
    ) -> list[list[Hypothesis]]:
        """Each sentence's hypotheses, best first. Nothing translates as nothing, at no cost.

        A sample depends on the seed and on its sentence's number, which counts from `first`.
        `max_length`, for all sentences or for each, takes the place of the options' limits.
        """
        lengths = [max(reading.length for reading in readings) for readings in sentences]
        if max_length is None:
            max_length = [options.length_limit(readings[0].length) for readings in sentences]
        limits = np.broadcast_to(max_length, len(sentences))
        banned = np.int32(self._target.unknown_id if options.suppress_unk else NO_WORD)
        seed = np.random.SeedSequence(options.seed).generate_state(2).tolist()

        def search(batch: list[int]) -> list[list[Hypothesis]]:
            sources = pack_readings([sentences[index] for index in batch], self._codecs)
            if options.is_sampling:
                draw = self._sampler.begin(
                    sources, np.float32(options.sampling_temperature), banned
                )
                seeds = [[*seed, first + index] for index in batch]
                step = with_noise(draw, seeds, noise_width(self._target.size))
            else:
                firsts = [sentences[index][0] for index in batch]
                allowed = self._shortlist.allowed(firsts) if self._shortlist else None
                step = self._searcher.begin(
                    sources, np.int32(options.beam_size), banned, allowed=allowed
                )
            return beam_search(
                step,
                len(batch),
                beam_size=options.beam_size,
                max_length=limits[batch],
                alpha=options.normalization_alpha,
                n_best=n_best,
                independent=options.is_sampling,
            )

        filled = [index for index, length in enumerate(lengths) if length]
        size = options.minibatch_size
        size = min(size, -(-size * _ORDINARY_BEAM // options.beam_size))
        found = map_in_batches(search, filled, [lengths[index] for index in filled], size)
        if not all(found):
            raise NematusError("no translation has a finite score: are the weights damaged?")
        results = iter(found)
        return [next(results) if length else [Hypothesis([], np.float32(0))] for length in lengths]
