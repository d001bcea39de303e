"""Finds the words in a line of Chinese."""

import re
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

from nematus.text.bpe import CONTINUED
from nematus.text.escaping import SOURCE_ESCAPES
from nematus.text.factored import FACTOR_SEPARATOR, FactorError
from nematus.text.normalisation import normalise

_HAN = r"[\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
HAN = re.compile(_HAN)
# In running text `@@` has other uses, so it counts as BPE's mark only inside Chinese.
_BPE_JOINT_IN_TEXT = re.compile(rf"{CONTINUED}(?<={_HAN}{CONTINUED}) (?={_HAN})")
_SENTENCE_PUNCTUATION = re.compile("[。,;?!]")  # as normalised
_BPE_JOINT = re.compile(rf"{CONTINUED}(?<=\S{CONTINUED}) ")


@cache
def _converter() -> Any:
    from opencc import OpenCC

    # The dictionaries left out lead to rare characters that have no readings.
    return OpenCC("t2s", include_tofu_risk_dictionaries=False)


def simplify(text: str) -> str:
    """The simplified form of a text, character for character."""
    return _converter().convert(text)


def segment(line: str) -> list[str]:
    """The words of running text, as they are written but cut where the simplified form is."""
    import rjieba

    text = _BPE_JOINT_IN_TEXT.sub("", normalise(line))
    simplified = simplify(text)
    words = rjieba.cut(simplified)
    if simplified != text:
        cuts = accumulate(map(len, words), initial=0)
        words = [text[start:end] for start, end in pairwise(cuts)]
    return " ".join(words).split()  # rjieba gives spaces as words


def read_segmented(line: str) -> list[str]:
    """The words of a line that has spaces between them, with any BPE undone."""
    return _BPE_JOINT.sub("", normalise(line)).split()


def looks_unsegmented(word: str) -> bool:
    """Whether a word has too many Chinese characters to be one. Names can be long."""
    return len(HAN.findall(word)) >= (6 if _SENTENCE_PUNCTUATION.search(word) else 25)


def read_columns(line: str, carried: int) -> list[tuple[str, str]]:
    """Each `word|A|B` as the word and `|A|B`. Joined BPE pieces keep the last one's columns."""
    rows = []
    stem = ""
    tokens = line.split()
    for number, token in enumerate(tokens, 1):
        word, *columns = token.split(FACTOR_SEPARATOR)
        if len(columns) != carried or not word or not all(columns):
            raise FactorError(
                f"expected a word and {carried} carried column(s), none empty, "
                f"but found {token[:80]!r}"
            )
        if word.endswith(CONTINUED) and word != CONTINUED and number < len(tokens):
            stem += word.removesuffix(CONTINUED)
            continue
        # Normalising can empty a word, or put a space in it.
        words = normalise(SOURCE_ESCAPES.unescape(stem + word)).split()
        rows += [(part, token[len(word) :]) for part in words]
        stem = ""
    return rows
