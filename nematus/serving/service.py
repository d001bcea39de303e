"""From a request's body to its answer. It knows nothing of HTTP's transport."""

import logging
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, NamedTuple

from nematus.config.inference import SearchOptions
from nematus.config.serving import ServerOptions
from nematus.errors import LineError, NematusError
from nematus.inference.formats import Alignment
from nematus.inference.input_checks import OPENING_LINES, refuse_raw_chinese
from nematus.inference.loading import load_ensemble
from nematus.inference.model_set import ModelSet, Segment, TooLong
from nematus.runtime import workers
from nematus.search.beam import Hypothesis
from nematus.serving.batcher import Batcher
from nematus.serving.requests import Refusal, TranslationRequest, parse_request, too_large
from nematus.text.factored import FACTOR_SEPARATOR

logger = logging.getLogger(__name__)

# An alignment has a number for each source and target token, so it needs a limit of its own.
ALIGNED_TOKENS = 20_000
# Tokens times beam width up to which a sentence takes one place in a batch.
_ORDINARY_WORK = 600


class _Settings(NamedTuple):
    search: SearchOptions
    n_best: bool
    align: bool


class Translation(NamedTuple):
    source: Segment
    hypotheses: list[Hypothesis]
    alignment: Alignment | None  # of the best


class Service:
    """Once it is made, the models are loaded and every graph is traced."""

    def __init__(self, models: ModelSet, options: ServerOptions) -> None:
        self._models, self._options = models, options
        models.require_one_target()
        try:
            models.open_pipelines()
        except NematusError as error:
            models.close()
            models.require_one_format()
            logger.info("Only prepared text can be translated: %s", error)
        self._ensemble, self._aligner = load_ensemble(models)
        self._warm_up()
        self._batcher = Batcher(self._translate, options.minibatch_size, workers())

    def close(self) -> None:
        self._batcher.close()

    def input_format(self) -> dict[str, Any]:
        """What the first model reads."""
        pipelines, is_bag = self._models.pipelines, self._models.codecs[0].is_bag
        names = (
            pipelines[0].extractors if pipelines else (f"factor {n}" for n in range(len(is_bag)))
        )
        factors = [{"name": name, "bag": bag} for name, bag in zip(names, is_bag, strict=True)]
        return {"raw": bool(pipelines), "factors": factors}

    def accept(self, body: bytes) -> tuple[TranslationRequest, Future[list[Translation]]]:
        """Check a request and queue it, or raise a Refusal."""
        request = parse_request(body, self._options)
        segments = self._read(request)
        search = SearchOptions(
            minibatch_size=self._options.minibatch_size,
            translation_maxlen=self._options.translation_maxlen,
            beam_size=request.beam_width,
            normalization_alpha=float(request.normalize),
            suppress_unk=request.is_raw if request.suppress_unk is None else request.suppress_unk,
        )
        align = request.return_word_alignment or request.return_word_probabilities
        weights = [
            max(1, each.readings[0].length * request.beam_width / _ORDINARY_WORK)
            for each in segments
        ]
        settings = _Settings(search, request.n_best > 1, align)
        logger.debug("Accepted %d segments: %s", len(segments), settings)
        return request, self._batcher.submit(settings, segments, weights)

    def answer(
        self, request: TranslationRequest, translations: Sequence[Translation]
    ) -> dict[str, Any]:
        answer = {"status": "ok", "data": [self._describe(request, each) for each in translations]}
        return answer | ({"ignored": list(request.model_extra)} if request.model_extra else {})

    def _read(self, request: TranslationRequest) -> list[Segment]:
        models, raw = self._models, request.is_raw
        if raw and not models.pipelines:
            raise Refusal("this model takes no raw text: give each segment as a list of tokens")
        lines = list(enumerate(request.lines, 1))
        try:
            if lines and not raw:
                models.require_one_format()
                remedy = "Send it as a string" if models.pipelines else "Prepare it first"
                refuse_raw_chinese(lines[:OPENING_LINES], models.codecs, "", remedy)
            segments = [models.read_source(line, "", number, raw) for number, line in lines]
        except LineError as error:
            refusal = too_large if isinstance(error, TooLong) else Refusal
            raise refusal(f"segment {error.line}: {error.cause}") from None
        except NematusError as error:
            raise Refusal(str(error)) from None
        tokens = sum(segment.readings[0].length for segment in segments)
        if request.return_word_alignment and tokens > ALIGNED_TOKENS:
            raise too_large(f"alignments have a limit of {ALIGNED_TOKENS:,} tokens in a request")
        return segments

    def _translate(self, settings: _Settings, segments: list[Segment]) -> list[Translation]:
        readings = [segment.readings for segment in segments]
        found = self._ensemble.search(readings, settings.search, settings.n_best)
        alignments: Sequence[Alignment | None] = [None] * len(segments)
        if settings.align:
            pairs = [
                (source, best.words) for source, (best, *_) in zip(readings, found, strict=True)
            ]
            alignments = self._aligner.align(pairs, self._options.minibatch_size)
        return list(map(Translation, segments, found, alignments, strict=True))

    def _describe(self, request: TranslationRequest, translation: Translation) -> dict[str, Any]:
        source, hypotheses, alignment = translation
        tokens = self._models.target.decode

        def entry(found: Hypothesis) -> dict[str, Any]:
            text = self._plain_text(found.words) if request.is_raw else tokens(found.words)
            return {"translation": text} | ({"cut_off": True} if found.cut_off else {})

        result = entry(hypotheses[0])
        if "n_best" in request.model_fields_set:
            listed = hypotheses[: request.n_best]
            result["n_best"] = [entry(each) | {"score": float(each.score)} for each in listed]
        if alignment and request.is_raw:
            result["source_tokens"] = source.prepared.split()
            result["target_tokens"] = tokens(hypotheses[0].words)
        if alignment and request.return_word_alignment:
            result["word_alignment"] = alignment.attention.tolist()
        if alignment and request.return_word_probabilities:
            result["word_probabilities"] = alignment.probabilities.tolist()
        return result

    def _plain_text(self, words: Sequence[int]) -> str:
        # A signal to the whole process group ends the detokeniser too; it starts again when called.
        with suppress(NematusError):
            return self._models.plain_text(words)
        return self._models.plain_text(words)

    def _warm_up(self) -> None:
        for pipeline in self._models.pipelines:
            carried = FACTOR_SEPARATOR.join(["", *"x" * pipeline.source.scheme.carried])
            pipeline.encode_source(f"書{carried}")
        readings = tuple(
            codec.encode_source(FACTOR_SEPARATOR.join("x" * len(codec.sources)), "", 1)
            for codec in self._models.codecs
        )
        settings = _Settings(SearchOptions(translation_maxlen=4), n_best=False, align=True)
        self._translate(settings, [Segment("x", readings)])
