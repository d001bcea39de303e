"""The one place where a command's models are opened and loaded, and where text becomes their ids.

All but `load` works without TensorFlow, so most mistakes show at once.
"""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, NamedTuple

from nematus import limits
from nematus.checkpoint.files import model_prefix
from nematus.config.inference import SHORTLIST, DecodingOptions, LoadingOptions
from nematus.corpus.encoding import Sentence
from nematus.corpus.shortlist import Shortlist
from nematus.errors import LineError, NematusError
from nematus.inference.saved_model import SavedModel
from nematus.runtime import is_fast, say_if_slow, start_tensorflow
from nematus.text.factored import FactorError
from nematus.text.pipeline import Pipeline

if TYPE_CHECKING:
    from nematus.models.contract import Model

logger = logging.getLogger(__name__)

# A source sentence as each model reads it.
Readings = tuple[Sentence, ...]


class Segment(NamedTuple):
    prepared: str  # as the first model reads it
    readings: Readings


class TooLong(LineError):
    """A sentence with more tokens than allowed."""


def check_length(tokens: int, longest: int, file: str, number: int) -> None:
    if tokens > longest:
        raise TooLong(
            file, number, f"{tokens:,} tokens are over the limit of {longest:,}; split it"
        )


class ModelSet:
    """`file` and `number`, wherever they appear, are for messages."""

    def __init__(self, options: LoadingOptions, longest: int = limits.SENTENCE_TOKENS) -> None:
        self._options, self._longest = options, longest
        self.saved = [SavedModel.open(name) for name in options.models]
        self.codecs = [saved.codec for saved in self.saved]
        self.target = self.codecs[0].target
        self.pipelines: list[Pipeline] = []
        self.shortlist: Shortlist | None = None
        if isinstance(options, DecodingOptions) and options.shortlist is not None:
            path = options.shortlist or model_prefix(options.models[0]) + SHORTLIST
            if not os.path.isfile(path):
                raise NematusError(f"there is no {path}; learn it with: nematus shortlist -m MODEL")
            self.shortlist = Shortlist.load(path, self.codecs[0])
        for saved in self.saved:
            logger.debug("%s: %s", saved.prefix, saved.options)

    def open_pipelines(self) -> None:
        """Make ready for raw text."""
        for saved in self.saved:
            self.pipelines.append(saved.load_pipeline())

    def close(self) -> None:
        while self.pipelines:
            self.pipelines.pop().close()

    def require_one_target(self) -> None:
        """An ensemble adds its members' scores id by id."""
        words = self.target.decode(range(self.target.size)) if len(self.saved) > 1 else []
        for saved in self.saved[1:]:
            other = saved.codec.target
            if other.decode(range(other.size)) != words:
                raise NematusError(
                    f"{self.saved[0].prefix} and {saved.prefix} have different target "
                    "vocabularies, so they cannot translate together"
                )

    def require_one_format(self) -> None:
        """Prepared text has one number of factors."""
        factors = [len(codec.sources) for codec in self.codecs]
        if len(set(factors)) > 1:
            raise NematusError(
                f"the models read different numbers of factors ({', '.join(map(str, factors))}), "
                "so no prepared text fits them all; give raw text"
            )

    def read_source(self, line: str, file: str, number: int, raw: bool) -> Segment:
        try:
            texts = [each.encode_source(line) for each in self.pipelines] if raw else []
        except FactorError as error:
            raise LineError(file, number, str(error)) from None
        texts = texts or [line] * len(self.codecs)
        readings = tuple(
            codec.encode_source(text, file, number)
            for codec, text in zip(self.codecs, texts, strict=True)
        )
        check_length(max(reading.length for reading in readings), self._longest, file, number)
        return Segment(texts[0], readings)

    def read_target(self, line: str, file: str, number: int, raw: bool) -> list[list[int]]:
        """The ids for each model."""
        targets = [
            codec.encode_target(line, self.pipelines[index] if raw else None)
            for index, codec in enumerate(self.codecs)
        ]
        check_length(max(map(len, targets)), self._longest, file, number)
        return targets

    def plain_text(self, words: Sequence[int]) -> str:
        return self.pipelines[0].decode_target(self.target.decode(words))

    def load(self) -> list[Model]:
        start_tensorflow(batches_at_once=self._options.num_processes)
        output = products = self._options.precision
        say_if_slow(output)
        if output == "int8":
            products = "bfloat16" if is_fast("bfloat16") else "float32"
        models = [saved.load() for saved in self.saved]
        for model in models:
            model.freeze(products, output, for_candidates=bool(self.shortlist))
        return models


@contextmanager
def open_models(options: LoadingOptions, raw: bool) -> Iterator[ModelSet]:
    """For a command that reads raw text, or else prepared text."""
    with closing(ModelSet(options)) as models:
        if raw:
            models.open_pipelines()
        else:
            models.require_one_format()
        yield models
