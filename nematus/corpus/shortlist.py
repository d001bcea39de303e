"""Which target words a source sentence may need, so that the search can skip the rest."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

import numpy as np

from nematus.batch import CHUNK, IMPOSSIBLE, Array
from nematus.corpus.encoding import Codec, Sentence
from nematus.corpus.shapes import round_up
from nematus.errors import NematusError

FORMAT_VERSION = 1
# Always allowed, so the closing symbol and the unknown word keep their ids among any choice.
RESERVED_IDS = 3


class Choice(NamedTuple):
    """The words that one step scores: all that some sentence of the batch allows."""

    words: Array  # [C] ascending, then padding
    penalties: Array  # [B, C] bar each sentence from its neighbours' words

    @classmethod
    def among(cls, allowed: np.ndarray) -> Choice:
        wanted = np.flatnonzero(allowed.any(0))
        words = np.zeros(round_up(len(wanted), 8, CHUNK), np.int32)
        words[: len(wanted)] = wanted
        penalties = ~allowed.take(words, 1) * np.float32(IMPOSSIBLE)
        penalties[:, len(wanted) :] = IMPOSSIBLE
        return cls(words, penalties)


def first_factor(sentence: Sentence, is_bag: bool) -> list[int]:
    """The ids that a shortlist goes by."""
    length, ids = sentence.length, sentence.ids
    return ids[length : length + sum(ids[:length])] if is_bag else ids[:length]


def _digests(codec: Codec) -> list[str]:
    return [codec.sources[0].digest, codec.target.digest]


@dataclass(frozen=True)
class Shortlist:
    codec: Codec
    common: np.ndarray  # [F] the words that every sentence may use
    translations: np.ndarray  # [source vocabulary, N] and those that each source id adds

    def allowed(self, sentences: Sequence[Sentence]) -> np.ndarray:
        """[B, V]"""
        allowed = np.zeros((len(sentences), self.codec.target.size), bool)
        allowed[:, :RESERVED_IDS] = allowed[:, self.common] = True
        for row, sentence in zip(allowed, sentences, strict=True):
            row[self.translations[first_factor(sentence, self.codec.is_bag[0])]] = True
        return allowed

    def write(self, file: BinaryIO) -> None:
        np.savez_compressed(
            file,
            format_version=FORMAT_VERSION,
            dictionaries=_digests(self.codec),
            common=self.common,
            translations=self.translations,
        )

    @classmethod
    def load(cls, path: str, codec: Codec) -> Shortlist:
        try:
            with np.load(path, allow_pickle=False) as saved:
                if saved["format_version"] > FORMAT_VERSION:
                    raise NematusError(f"{path} has a newer format; please upgrade")
                digests, common = saved["dictionaries"].tolist(), saved["common"]
                translations = saved["translations"]
            fits = digests == _digests(codec) and len(translations) == codec.sources[0].size
            fits = fits and all(
                ids.dtype == np.int32 and ((ids >= 0) & (ids < codec.target.size)).all()
                for ids in (common, translations)
            )
        except zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError:
            raise NematusError(f"{path} is damaged, or is not a shortlist") from None
        if not fits:
            raise NematusError(f"{path} was learnt for other vocabularies; learn it again")
        return cls(codec, common, translations)
