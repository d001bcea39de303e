"""Mistakes in the input that can be found before any model loads."""

import logging
import os
import re
from collections.abc import Iterable, Sequence

from nematus import limits
from nematus.corpus.encoding import Codec, Pair
from nematus.errors import LineError
from nematus.inference.model_set import ModelSet, Segment, check_length
from nematus.text.chinese.segmentation import HAN
from nematus.text.factored import FACTOR_SEPARATOR
from nematus.text.files import STANDARD_STREAM, read_lines

logger = logging.getLogger(__name__)

# How much of the input's start is judged.
OPENING_LINES = 80
RAW_REMEDY = "Give --raw, or prepare it as the training data was"

# No word has a sentence's punctuation stuck to it, or this many Chinese characters in a row.
_RUNNING_TEXT = re.compile(rf"{HAN.pattern}[。，；？！,;?!]|(?:{HAN.pattern}){{8}}")


def can_read_twice(path: str) -> bool:
    return path != STANDARD_STREAM and os.path.isfile(path) and not path.startswith("/dev/")


def check_ahead(path: str, encoding: str, source_of: ModelSet | None = None) -> None:
    """Read an ordinary file through, so that a bad line costs no hours of work before it.

    Raw Chinese has no spaces, so only the pipelines of the models can count its tokens.
    """
    if can_read_twice(path):
        for number, line in enumerate(read_lines(path, encoding), 1):
            if len(line) > limits.SENTENCE_TOKENS:
                check_length(len(line.split()), limits.SENTENCE_TOKENS, path, number)
                if source_of and source_of.pipelines:
                    source_of.read_source(line, path, number, raw=True)


def refuse_raw_chinese(
    lines: Iterable[tuple[int, str]], codecs: Sequence[Codec], file: str, remedy: str
) -> None:
    """Refuse numbered lines that mostly consist of Chinese as nobody would prepare it."""
    tokens = [(number, token) for number, line in lines for token in line.split()]
    for codec in codecs:
        found = _unprepared(tokens, codec)
        if 2 * sum(len(token) for _, token in found) > sum(len(token) for _, token in tokens):
            cause = f"this is plain Chinese, but the model reads prepared text. {remedy}"
            raise LineError(file, found[0][0], cause)


def _unprepared(tokens: Sequence[tuple[int, str]], codec: Codec) -> list[tuple[int, str]]:
    chinese = [(number, token) for number, token in tokens if HAN.search(token)]
    if len(codec.sources) > 1:
        return [(number, token) for number, token in chinese if FACTOR_SEPARATOR not in token]
    (words,) = codec.sources
    unknown = [each for each in chinese if words.encode(each[1:]) == [words.unknown_id]]
    # A model of Pinyin or strokes has no Chinese among its commonest words.
    if unknown and HAN.search("".join(words.decode(range(200)))):
        return [(number, token) for number, token in unknown if _RUNNING_TEXT.search(token)]
    return unknown


def warn_if_mostly_unknown(
    segments: Sequence[Segment], codecs: Sequence[Codec], file: str, raw: bool
) -> None:
    if any(
        0 in codec.mostly_unknown(Pair(segment.readings[index], []) for segment in segments)
        for index, codec in enumerate(codecs)
    ):
        hint = "" if raw else " Plain text needs --raw."
        logger.warning("Most words of %s are unknown to the model.%s", file, hint)
