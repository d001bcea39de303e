"""Dictionaries from tokens to ids, in both of the original's styles."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import repeat

from nematus import limits
from nematus.errors import NematusError
from nematus.text.files import PathLike, read_json

EOS_ID = 0
RESERVED = ("<EOS>", "<GO>", "<UNK>")


def build_dictionary(counts: Counter[str]) -> dict[str, int]:
    """Number tokens by falling count, ties by code point, after the reserved symbols."""
    tokens = sorted(counts.keys() - set(RESERVED), key=lambda token: (-counts[token], token))
    return {token: index for index, token in enumerate([*RESERVED, *tokens])}


class Vocabulary:
    """A dictionary cut to `size` ids; by default it keeps them all."""

    def __init__(self, dictionary: Mapping[str, int], size: int | None = None) -> None:
        self.unknown_id = 2 if dictionary.get("<UNK>") == 2 else 1
        self.size = size or max(dictionary.values()) + 1
        if self.size <= self.unknown_id:
            raise NematusError(f"a vocabulary of size {self.size} has no room for any word")
        self._dictionary = dictionary
        # Text spelt like a reserved symbol is an unknown word: it must not end its sentence.
        self._ids = {
            token: index
            for token, index in dictionary.items()
            if self.unknown_id < index < self.size
        }

    @classmethod
    def load(cls, path: PathLike, size: int | None = None) -> Vocabulary:
        dictionary = read_json(path, "dictionary", limits.DICTIONARY_BYTES)
        if not dictionary:
            raise NematusError(f"the dictionary {path} is empty")
        for token, index in dictionary.items():
            if type(index) is not int or not 0 <= index <= limits.DICTIONARY_ID:
                raise NematusError(f"{path} is not a dictionary: {token!r} has no valid id")
        try:
            "".join(dictionary).encode()
        except UnicodeEncodeError:
            raise NematusError(f"{path} is damaged: an entry holds half a character") from None
        return cls(dictionary, size)

    def encode(self, tokens: Iterable[str]) -> list[int]:
        return list(map(self._ids.get, tokens, repeat(self.unknown_id)))

    def decode(self, ids: Iterable[int]) -> list[str]:
        """An id in a gap of the dictionary reads `UNK`, as in the original."""
        return list(map(self._tokens.get, ids, repeat("UNK")))

    @cached_property
    def digest(self) -> str:
        """Tells dictionaries apart by their entries, however their files are laid out."""
        return hashlib.sha256(json.dumps(self._dictionary, sort_keys=True).encode()).hexdigest()[
            :16
        ]

    @cached_property
    def _tokens(self) -> dict[int, str]:
        return {index: token for token, index in self._dictionary.items()}
