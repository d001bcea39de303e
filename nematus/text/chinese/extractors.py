"""What each factor says about one position of the source."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, starmap
from typing import NamedTuple

from nematus.text.chinese.radicals import radicals_of
from nematus.text.chinese.readings import NO_TONE, Reading, read_word

# A word that stands beside each of its parts is cut to this, or its line would grow as its square.
_LONGEST_REPEATED_WORD = 50


class Word:
    def __init__(self, text: str) -> None:
        self.text = text
        self._tones: dict[range, str] = {}  # every piece of a unit asks for the same

    @cached_property
    def readings(self) -> list[Reading]:
        return read_word(self.text)

    def tones(self, span: range) -> str:
        if span not in self._tones:
            tones = [self.readings[run.start].tone for run in self.syllables(span)]
            self._tones[span] = "-".join(tones)
        return self._tones[span]

    def syllables(self, span: range) -> list[range]:
        """Cut a span into characters that have a reading, and runs of those that have none."""
        unread = {index for index in span if self.readings[index].tone == NO_TONE}
        starts = [index for index in span if not (index in unread and index - 1 in unread)]
        return list(starmap(range, pairwise([*starts, span.stop])))


# How to write each character of a span of a word.
Spelling = Callable[[Word, range], list[str]]


def written(word: Word, span: range) -> list[str]:
    return list(word.text[span.start : span.stop])


def toneless(word: Word, span: range) -> list[str]:
    return [word.readings[index].toneless for index in span]


def toned(word: Word, span: range) -> list[str]:
    return [word.readings[index].toned for index in span]


@dataclass(slots=True)
class Position:
    word: Word
    unit: range  # the characters of the word, syllable or character that it is a piece of
    span: range  # those of them that the piece covers, wholly or in part
    piece: str = ""
    continued: bool = False  # another piece of the same unit follows
    boundary: str = "O"
    radical_level: int = 1


class Extractor(NamedTuple):
    members: Callable[[Position], list[str]]  # just one, unless it is a bag
    is_bag: bool = False
    splits: Spelling | None = None  # what BPE is applied to, if this is a column of pieces
    whole: str = ""  # what a column of pieces is without BPE


def _spelt(spelling: Spelling) -> Extractor:
    return Extractor(lambda at: ["".join(spelling(at.word, at.span))])


def _pieces(spelling: Spelling, whole: str) -> Extractor:
    return Extractor(lambda at: [at.piece], splits=spelling, whole=whole)


def _word(at: Position) -> list[str]:
    text = at.word.text
    return [text if len(at.span) == len(text) else text[:_LONGEST_REPEATED_WORD]]


def _radicals(at: Position) -> list[str]:
    characters = written(at.word, at.span)
    return [part for character in characters for part in radicals_of(character, at.radical_level)]


def _syllables(at: Position) -> list[str]:
    return ["".join(toneless(at.word, run)) for run in at.word.syllables(at.span)]


EXTRACTORS = {
    "word": Extractor(_word),
    "character": _spelt(written),
    "pinyin": _spelt(toneless),
    "toned_pinyin": _spelt(toned),
    "piece": _pieces(written, "word"),
    "pinyin_piece": _pieces(toneless, "pinyin"),
    "toned_pinyin_piece": _pieces(toned, "toned_pinyin"),
    "boundary": Extractor(lambda at: [at.boundary]),
    "tones": Extractor(lambda at: [at.word.tones(at.unit)]),
    "characters": Extractor(lambda at: written(at.word, at.span), is_bag=True),
    "radicals": Extractor(_radicals, is_bag=True),
    "syllables": Extractor(_syllables, is_bag=True),
}

# How each unit cuts a word.
UNITS: dict[str, Callable[[Word], list[range]]] = {
    "word": lambda word: [range(len(word.text))],
    "syllable": lambda word: word.syllables(range(len(word.text))),
    "character": lambda word: [range(index, index + 1) for index in range(len(word.text))],
}
