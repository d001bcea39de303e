"""Plain text in, plain text out."""

import logging
import os
import threading
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np

from nematus.config.inference import DecodingOptions, SearchOptions
from nematus.errors import NematusError
from nematus.inference.formats import Alignment
from nematus.inference.input_checks import OPENING_LINES, refuse_raw_chinese
from nematus.inference.loading import load_ensemble
from nematus.inference.model_set import ModelSet, Segment, open_models
from nematus.search.beam import Hypothesis
from nematus.text.files import PathLike

logger = logging.getLogger(__name__)

_INPUT = "the input"


@dataclass(frozen=True, eq=False)
class Translation:
    text: str
    score: float  # the log-probability, over length ** normalization_alpha
    tokens: list[str]
    source_tokens: list[str]  # each with its factors
    cut_off: bool  # by translation_maxlen or max_ratio
    # With alignments=True. Both sides count their closing symbol.
    attention: np.ndarray | None = None  # [tokens + 1, source_tokens + 1]
    probabilities: np.ndarray | None = None  # [tokens + 1]


class Translator:
    """A loaded model or ensemble. Threads may share one; their calls take turns."""

    def __init__(self, options: DecodingOptions, raw: bool = True) -> None:
        with ExitStack() as on_failure:
            self._models: ModelSet = on_failure.enter_context(open_models(options, raw))
            self._models.require_one_target()
            self._ensemble, self._aligner = load_ensemble(self._models)
            self._resources = on_failure.pop_all()
        self._raw, self._is_open, self._turn = raw, True, threading.Lock()

    @classmethod
    def load(
        cls,
        path: PathLike | Sequence[PathLike],
        *,
        raw: bool = True,
        precision: str = DecodingOptions.precision,
        shortlist: bool | PathLike = False,
    ) -> Self:
        """Open a model's folder or prefix; several are an ensemble.

        With `raw=False`, text is prepared on both sides, and the model needs no pipeline.
        `precision` and `shortlist` are as for translate.py; True takes the model's own shortlist.
        """
        paths = [path] if isinstance(path, str | os.PathLike) else path
        if not paths:
            raise NematusError("name at least one model")
        listed = "" if shortlist is True else os.fspath(shortlist) if shortlist else None
        models = [os.fspath(each) for each in paths]
        return cls(DecodingOptions(models=models, precision=precision, shortlist=listed), raw)

    def translate(self, sentences: Iterable[str], **search: Any) -> list[str]:
        """The best translation of each sentence. `search` is as for `n_best`."""
        return [best.text for (best,) in self.n_best(sentences, 1, **search)]

    def n_best(
        self, sentences: Iterable[str], n: int = 5, *, alignments: bool = False, **search: Any
    ) -> list[list[Translation]]:
        """Up to `n` translations of each sentence, best first, with their scores.

        `search` holds the search options of translate.py, such as `beam_size=12`.
        """
        if isinstance(sentences, str | bytes):
            raise TypeError("give a list of sentences, not one string")
        if n < 1:
            raise NematusError(f"n must be at least 1, not {n}")
        search.setdefault("beam_size", max(n, SearchOptions.beam_size))
        search.setdefault("suppress_unk", self._raw)
        options = SearchOptions(**search)
        with self._turn:
            if not self._is_open:
                raise NematusError("this translator is closed")
            segments = self._read(sentences)
            readings = [segment.readings for segment in segments]
            beams = [beam[:n] for beam in self._ensemble.search(readings, options, n > 1)]
            if cut := [number for number, beam in enumerate(beams, 1) if beam[0].cut_off]:
                logger.warning(
                    "%d translations were cut off, the first in sentence %d", len(cut), cut[0]
                )
            rows = [
                (segment, found)
                for segment, beam in zip(segments, beams, strict=True)
                for found in beam
            ]
            aligned: Sequence[Alignment | None] = [None] * len(rows)
            if alignments:
                pairs = [(segment.readings, found.words) for segment, found in rows]
                aligned = self._aligner.align(pairs, options.minibatch_size)
            results = (self._result(*row, each) for row, each in zip(rows, aligned, strict=True))
            return [list(islice(results, len(beam))) for beam in beams]

    def close(self) -> None:
        """End the detokeniser's process, which otherwise ends with the program."""
        with self._turn:
            self._is_open = False
            self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self, sentences: Iterable[str]) -> list[Segment]:
        lines = list(enumerate(sentences, 1))
        for number, line in lines:
            if not isinstance(line, str):
                raise TypeError(f"sentence {number} is {type(line).__name__}, not str")
        if not self._raw:
            remedy = "Load the model without raw=False"
            refuse_raw_chinese(lines[:OPENING_LINES], self._models.codecs, _INPUT, remedy)
        return [self._models.read_source(line, _INPUT, n, self._raw) for n, line in lines]

    def _result(
        self, source: Segment, found: Hypothesis, alignment: Alignment | None
    ) -> Translation:
        tokens = self._models.target.decode(found.words)
        text = self._models.plain_text(found.words) if self._raw else " ".join(tokens)
        read = source.prepared.split()
        return Translation(
            text, float(found.score), tokens, read, found.cut_off, *(alignment or ())
        )
