"""Cutting a batch into parts that run one after another, where the original cuts it."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from nematus.config.optimisation import SubBatchOptions
from nematus.corpus.encoding import Pair


class _Extent(NamedTuple):
    """The rectangles that some pairs would be padded to."""

    rows: int
    source: int
    target: int

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> _Extent:
        source = max(pair.source.length for pair in pairs)
        return cls(len(pairs), source + 1, max(len(pair.target) for pair in pairs) + 1)

    def joined(self, other: _Extent) -> _Extent:
        source, target = max(self.source, other.source), max(self.target, other.target)
        return _Extent(self.rows + other.rows, source, target)

    @property
    def area(self) -> int:
        return self.rows * (self.source + self.target)


def _cut(
    extents: Sequence[_Extent], is_full: Callable[[_Extent, _Extent], bool]
) -> Iterator[slice]:
    """`is_full` sees a part without and with the next group."""
    start, part = 0, extents[0]
    for index in range(1, len(extents)):
        grown = part.joined(extents[index])
        if is_full(part, grown):
            yield slice(start, index)
            start, grown = index, extents[index]
        part = grown
    yield slice(start, len(extents))


def split_batch(groups: Sequence[Sequence[Pair]], options: SubBatchOptions) -> list[slice]:
    """Runs of whole groups. A group that is over a limit by itself is a part by itself."""
    if not options.splits_batches:
        return [slice(None)]
    extents = list(map(_Extent.of, groups))
    if rows := options.max_sentences_per_device:
        return list(_cut(extents, lambda _, grown: grown.rows > rows))
    if tokens := options.max_tokens_per_device:
        return list(_cut(extents, lambda _, g: g.rows * max(g.source, g.target) > tokens))
    share = -(-reduce(_Extent.joined, extents).area // options.gradient_aggregation_steps)
    return list(_cut(extents, lambda part, _: part.rows > 1 and part.area > share))
