"""The factored file format: `word|factor|...` tokens, with `a+b` bags in marked columns."""

from collections.abc import Sequence

FACTOR_SEPARATOR = "|"
BAG_SEPARATOR = "+"


class FactorError(ValueError):
    """A malformed token. The caller knows the file and line, and raises LineError with them."""


def split_columns(line: str, factors: int) -> Sequence[Sequence[str]]:
    """Give one column of values per factor. With a single factor, `|` is an ordinary character."""
    tokens = line.split()
    if factors == 1:
        return [tokens]
    rows = [token.split(FACTOR_SEPARATOR) for token in tokens]
    for token, row in zip(tokens, rows, strict=True):
        if len(row) != factors:
            raise FactorError(f"expected {factors} factors, but {token[:80]!r} has {len(row)}")
    return list(zip(*rows, strict=True)) or [()] * factors
