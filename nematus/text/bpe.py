"""Byte pair encoding, by subword-nmt."""

import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import redirect_stderr
from functools import cached_property
from typing import Any

from nematus.errors import LineError, NematusError
from nematus.text.files import PathLike, display_name, read_lines

CONTINUED = "@@"
_JOINT = re.compile(rf"{CONTINUED}(?:\s+|$)")
_HEADERS = ("#version: 0.1", "#version: 0.2")
_LONGEST_WORD = 200  # subword-nmt takes quadratic time in a word's length


class Bpe:
    """`codes` are the lines of a subword-nmt codes file; `origin` names them in messages."""

    def __init__(self, codes: Iterable[str], origin: str) -> None:
        lines = [(number, " ".join(line.split())) for number, line in enumerate(codes, 1)]
        lines = [(number, line) for number, line in lines if line]
        has_header = bool(lines) and lines[0][1].startswith("#version:")
        number, header = lines.pop(0) if has_header else (1, _HEADERS[0])
        if header not in _HEADERS:
            raise LineError(origin, number, f"BPE codes of an unknown version ({header})")
        for number, line in lines:
            if line.count(" ") != 1:
                raise LineError(origin, number, "a BPE merge is two symbols and a space between")
        self.codes = [header, *(line for _, line in lines)]
        self.merges = len(lines)

    @classmethod
    def load(cls, path: PathLike) -> Bpe:
        bpe = cls(read_lines(path), display_name(path))
        if not bpe.merges:
            raise NematusError(f"the BPE codes in {display_name(path)} hold no merges")
        return bpe

    @classmethod
    def learn(cls, counts: Mapping[str, int], merges: int) -> Bpe:
        """Learn up to `merges` merges; it stops early when no pair of symbols occurs twice."""
        from subword_nmt.learn_bpe import learn_bpe

        entries = [f"{word} {n}" for word, n in counts.items() if 1 < len(word) <= _LONGEST_WORD]
        if not entries:
            return cls(_HEADERS[-1:], "the learnt codes")
        codes = io.StringIO()
        with redirect_stderr(io.StringIO()):  # its progress bar cannot be switched off
            learn_bpe(entries, codes, merges, is_dict=True)
        return cls(codes.getvalue().split("\n"), "the learnt codes")

    def split(self, word: str) -> list[str]:
        """The pieces of a word, unmarked. An accent stays with its letter."""
        pieces: list[str] = []
        for start in range(0, len(word), _LONGEST_WORD):
            for piece in self._encoder.segment_tokens([word[start : start + _LONGEST_WORD]]):
                if pieces and unicodedata.combining(piece[0]):
                    pieces[-1] += piece
                else:
                    pieces.append(piece)
        self._encoder.cache.clear()  # it has no bound, and callers keep their own
        return pieces

    @cached_property
    def _encoder(self) -> Any:
        from subword_nmt.apply_bpe import BPE

        # Told the number of merges, it does not exit on codes that have none.
        return BPE(io.StringIO("\n".join(self.codes)), merges=self.merges, separator="")


def join_line(line: str) -> str:
    """Undo BPE, and leave all other spaces as they are."""
    return _JOINT.sub("", line)


def join_pieces(pieces: Sequence[str]) -> Iterator[str]:
    """Undo BPE. A word that breaks off at the end is kept as far as it goes."""
    word = ""
    for piece in pieces:
        word += piece.removesuffix(CONTINUED)
        if not piece.endswith(CONTINUED):
            yield word
            word = ""
    if word:
        yield word
