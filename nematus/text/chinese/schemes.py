"""A scheme is data: a unit, the extractors of its columns, and how the input is read."""

import re
from dataclasses import dataclass, replace
from typing import Any

from nematus.errors import NematusError
from nematus.text.chinese.extractors import EXTRACTORS, UNITS

SCHEMES = {
    "word": "word",
    "chpy": "syllable:pinyin_piece",
    "chpyt": "syllable:toned_pinyin_piece",
    "wdpy": "pinyin_piece",
    "wdpyt": "toned_pinyin_piece",
    "fac-nmt": "word,pinyin",
    "fac-wdpy": "pinyin_piece,boundary,tones",
    "wcr": "word,characters,radicals",
    "wc": "word,characters",
    "wr": "word,radicals",
    "cr": "character,radicals",
    "full": "character,pinyin,word",
    "bpe": "piece",
    "char": "character",
}


def _bare(name: str) -> str:
    """The papers write `W+C+R` and `fac. WdPy`."""
    return re.sub(r"[-+._ ]", "", name.lower())


_BY_BARE_NAME = {"w": "word", "baseline": "word"} | {_bare(n): s for n, s in SCHEMES.items()}


@dataclass(frozen=True)
class Scheme:
    extractors: tuple[str, ...]
    unit: str = "word"
    segmented: bool = False  # the input has spaces between its words
    carried: int = 0  # each word of the input brings this many columns, which go last
    simplified: bool = False  # traditional characters are replaced in every column
    radical_level: int = 1
    inside_tag: bool = False  # three pieces are B I E, not B B E

    @classmethod
    def parse(cls, name: str, **options: Any) -> Scheme:
        """A scheme by its name, or composed as `[UNIT:]EXTRACTOR,...`."""
        unit, _, columns = _BY_BARE_NAME.get(_bare(name), name.lower()).rpartition(":")
        extractors = tuple(column.strip() for column in re.split("[,+]", columns))
        implied_unit = "character" if "character" in extractors else "word"
        return cls(extractors, unit.strip() or implied_unit, **options)

    def __post_init__(self) -> None:
        for name in self.extractors or [""]:
            if name not in EXTRACTORS:
                raise NematusError(
                    f"there is no scheme or extractor {name!r}; choose a scheme from "
                    f"{', '.join(SCHEMES)}, or list extractors from {', '.join(EXTRACTORS)}"
                )
        if self.unit not in UNITS:
            raise NematusError(f"there is no unit {self.unit!r}; choose from {', '.join(UNITS)}")
        if sum(EXTRACTORS[name].splits is not None for name in self.extractors) > 1:
            raise NematusError("a scheme can have only one column of BPE pieces")
        if "character" in self.extractors and self.unit != "character":
            raise NematusError("'character' needs the unit 'character'; the bag is 'characters'")
        if "piece" in self.extractors and self.unit != "word":
            raise NematusError("'piece' is a piece of a word, so it needs the unit 'word'")
        if "boundary" in self.extractors and self.keeps_words_whole:
            raise NematusError("'boundary' needs words to be split: add pieces, or a smaller unit")
        if self.radical_level not in (1, 2):
            raise NematusError("the radical level is 1 or 2")
        if self.carried not in range(100):
            raise NematusError("the number of carried columns is from 0 to 99")

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.extractors, *(f"carried{n + 1}" for n in range(self.carried)))

    @property
    def bag_factors(self) -> tuple[int, ...]:
        return tuple(n for n, name in enumerate(self.extractors) if EXTRACTORS[name].is_bag)

    @property
    def piece_extractor(self) -> str | None:
        """The column that BPE applies to."""
        return next((name for name in self.extractors if EXTRACTORS[name].splits), None)

    @property
    def keeps_words_whole(self) -> bool:
        return self.unit == "word" and not self.piece_extractor

    def without_bpe(self) -> Scheme:
        """Whole units in place of pieces, and no boundary column where it would always say O."""
        kept = (name for name in self.extractors if name != "boundary" or self.unit != "word")
        return replace(self, extractors=tuple(EXTRACTORS[name].whole or name for name in kept))
