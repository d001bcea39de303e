"""The target side: raw English to tokens, and back."""

import re
from collections.abc import Sequence
from functools import lru_cache

from nematus.text.bpe import CONTINUED, Bpe, join_pieces
from nematus.text.casing import Casing
from nematus.text.escaping import TARGET_ESCAPES
from nematus.text.joints import close_joints, mark_joints
from nematus.text.moses import TOKENISER, MosesScript
from nematus.text.normalisation import normalise

# Moses knows only straight quotes: it would cut "don’t" in three, and never join it again.
_STRAIGHT_QUOTES = str.maketrans("‘’‚“”„", "'''\"\"\"")
_LONG_ROW_OF_DOTS = re.compile(r"\.{32}")  # Moses takes quadratic time over one


class Tokeniser:
    def __init__(self) -> None:
        self._tokeniser = MosesScript(TOKENISER, "-a", "-no-escape")
        self._detokeniser = MosesScript("detokenizer.perl")

    def tokenise(self, lines: Sequence[str]) -> list[str]:
        """Each line with spaces between its tokens, not yet escaped."""
        cleaned = [_clean(line) for line in lines]
        return list(map(mark_joints, cleaned, self._tokeniser(cleaned), strict=True))

    def detokenise(self, tokens: Sequence[str]) -> str:
        # Escaped, or Moses would skip a line that looks like an XML tag.
        return self._detokeniser([TARGET_ESCAPES.escape(close_joints(" ".join(tokens)))])[0]

    def close(self) -> None:
        self._tokeniser.close()
        self._detokeniser.close()


def _clean(line: str) -> str:
    line = normalise(line)
    if not line.isascii():
        line = line.translate(_STRAIGHT_QUOTES)
    return _LONG_ROW_OF_DOTS.sub(r"\g<0> ", line)


class TargetEncoder:
    """Between Moses tokens and the model's tokens: casing, BPE and escaping."""

    def __init__(self, casing: Casing, bpe: Bpe | None = None) -> None:
        self.casing = casing
        self.bpe = bpe
        self._encode_word = lru_cache(maxsize=1 << 18)(self._split_and_escape)

    def encode(self, tokens: Sequence[str]) -> str:
        return " ".join(map(self._encode_word, self.casing.remove(tokens)))

    def decode(self, tokens: Sequence[str]) -> list[str]:
        words = TARGET_ESCAPES.unescape(" ".join(join_pieces(tokens))).split()
        return self.casing.restore(words)

    def _split_and_escape(self, word: str) -> str:
        pieces = self.bpe.split(word) if self.bpe else [word]
        return f"{CONTINUED} ".join(map(TARGET_ESCAPES.escape, pieces))
