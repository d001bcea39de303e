"""Counts a prepared file's tokens, whole and by factor, for its dictionaries."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import islice

from nematus.errors import LineError, NematusError
from nematus.text.factored import BAG_SEPARATOR, FACTOR_SEPARATOR, FactorError, split_columns
from nematus.text.files import UTF8, PathLike, display_name, read_together

_LINES_AT_ONCE = 100


def dictionary_paths(path: PathLike, factors: int) -> list[str]:
    """Where the dictionary of each factor of a file goes."""
    suffixes = [f".{factor}.json" for factor in range(factors)] if factors > 1 else [".json"]
    return [os.fspath(path) + suffix for suffix in suffixes]


def count_columns(
    tokens: Counter[str], factors: int, bag_factors: Collection[int] = ()
) -> list[Counter[str]]:
    """Count each factor's values, or a bag's members. Raises FactorError on a misfit token."""
    if factors == 1 and not bag_factors:
        return [tokens]
    columns: list[Counter[str]] = [Counter() for _ in range(factors)]
    for token, count in tokens.items():
        for factor, (value,) in enumerate(split_columns(token, factors)):
            for member in value.split(BAG_SEPARATOR) if factor in bag_factors else [value]:
                if member:
                    columns[factor][member] += count
    return columns


class TokenCounts:
    """The tokens of a file, from one reading: a pipe allows no more."""

    def __init__(self, lines: Iterable[str], name: str) -> None:
        self.name = name
        self.tokens: Counter[str] = Counter()
        self._firsts: dict[int, tuple[int, str]] = {}  # by number of factors: line and token
        numbered = enumerate(lines, 1)
        while block := list(islice(numbered, _LINES_AT_ONCE)):
            known = len(self.tokens)
            self.tokens.update(" ".join([line for _, line in block]).split())
            new = islice(reversed(self.tokens), len(self.tokens) - known)
            if not self._firsts.keys() >= set(map(_factors_in, new)):
                for number, line in block:
                    for token in line.split():
                        self._firsts.setdefault(_factors_in(token), (number, token))
        if not self.tokens:
            raise NematusError(f"{name} is empty")

    @property
    def usual_factors(self) -> int:
        """The number of factors that most of the tokens have, or else 1."""
        if len(self._firsts) == 1:
            return next(iter(self._firsts))
        votes: Counter[int] = Counter()
        for token, count in self.tokens.items():
            votes[_factors_in(token)] += count
        factors, count = votes.most_common(1)[0]
        return factors if 2 * count > self.tokens.total() else 1

    def columns(self, factors: int, bag_factors: Collection[int] = ()) -> list[Counter[str]]:
        for number, token in self._firsts.values():
            try:
                split_columns(token, factors)
            except FactorError as error:
                hint = "--factors sets the number, and is 1 for plain text"
                raise LineError(self.name, number, f"{error}; {hint}") from None
        return count_columns(self.tokens, factors, bag_factors)


def _factors_in(token: str) -> int:
    return token.count(FACTOR_SEPARATOR) + 1


def count_files(
    stems: Mapping[PathLike, str],
    factors: int | None = None,
    bag_factors: Collection[int] = (),
    encoding: str = UTF8,
) -> dict[str, Counter[str]]:
    """The counts for each dictionary of the files, by its path, which begins with the file's stem.

    Unless `factors` is given, a file has the number of factors that most of its tokens have.
    Bags are in the files with the most factors, so that a plain target file can come along.
    """
    texts = zip(stems, read_together(list(stems), encoding), strict=True)
    files = [TokenCounts(lines, display_name(path)) for path, lines in texts]
    widths = [factors or file.usual_factors for file in files]
    widest = max(widths)
    if outside := [factor for factor in bag_factors if factor >= widest]:
        raise NematusError(
            f"--bag_factors names column {outside[0]}, but columns count from 0 "
            f"and {files[widths.index(widest)].name} has {widest}"
        )
    counts = {}
    for stem, file, width in zip(stems.values(), files, widths, strict=True):
        columns = file.columns(width, bag_factors if width == widest else ())
        counts[dictionary_paths(stem, 1)[0]] = file.tokens
        counts.update(zip(dictionary_paths(stem, width), columns, strict=True))
    return counts
