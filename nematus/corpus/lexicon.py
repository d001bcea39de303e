"""Learning a shortlist from a parallel corpus, with IBM Model 1."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from nematus.corpus.encoding import Codec, Pair
from nematus.corpus.shortlist import Shortlist, first_factor
from nematus.text.vocabulary import EOS_ID

# The corpus is aligned a part at a time, so memory is flat. A link joins two words of one pair.
_LINKS_AT_ONCE = 4_000_000
_MOST_LINKS_IN_A_PAIR = 40_000
_ITERATIONS = 4
# A pair is skipped once each of its source words has been seen this often.
_ENOUGH_EXAMPLES = 1_000
_SPARE = 4  # times as many translations as are wanted stay in the running between parts


class Counts(NamedTuple):
    sources: np.ndarray
    targets: np.ndarray
    values: np.ndarray


def learn_shortlist(pairs: Iterable[Pair], codec: Codec, common: int, each: int) -> Shortlist:
    """The `common` most frequent target words, and `each` more for every source word."""
    sources, targets = codec.sources[0].size, codec.target.size
    frequencies = np.zeros(targets, np.int64)
    total = Counts(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))
    for part in _parts(pairs, codec, frequencies):
        found = _align(part, targets)
        joined = Counts(*map(np.concatenate, zip(total, found, strict=True)))
        keys, kinds = np.unique(joined.sources * targets + joined.targets, return_inverse=True)
        total = Counts(keys // targets, keys % targets, np.bincount(kinds, joined.values))
        total, _ = _strongest(total, common + _SPARE * each)

    commonest = np.argsort(-frequencies, kind="stable")[:common]
    is_rare = ~np.isin(total.targets, commonest)
    best, ranks = _strongest(Counts(*(column[is_rare] for column in total)), each)
    translations = np.full((sources, each), EOS_ID, np.int32)
    translations[best.sources, ranks] = best.targets
    return Shortlist(codec, commonest.astype(np.int32), translations)


def _parts(
    pairs: Iterable[Pair], codec: Codec, frequencies: np.ndarray
) -> Iterator[list[tuple[np.ndarray, np.ndarray]]]:
    """Also counts the target's words into `frequencies`."""
    seen = np.zeros(codec.sources[0].size, np.int64)
    part, links = [], 0
    for pair in pairs:
        words = np.array(first_factor(pair.source, codec.is_bag[0]), np.int64)
        target = np.array(pair.target, np.int64)
        frequencies[target] += 1
        size = len(words) * len(target)
        if 0 < size <= _MOST_LINKS_IN_A_PAIR and seen[words].min() < _ENOUGH_EXAMPLES:
            seen[words] += 1
            # The closing symbol explains the target words that translate nothing.
            part.append((np.append(words, EOS_ID), target))
            links += size
        if links >= _LINKS_AT_ONCE:
            yield part
            part, links = [], 0
    if part:
        yield part


def _align(part: list[tuple[np.ndarray, np.ndarray]], targets: int) -> Counts:
    """How often each source word is expected to have produced each target word."""
    links = np.concatenate(
        [(source * targets + target[:, None]).ravel() for source, target in part]
    )
    rivals = np.repeat([len(source) for source, _ in part], [len(target) for _, target in part])
    starts = np.cumsum(rivals) - rivals  # each target token's links lie together
    keys, kinds = np.unique(links, return_inverse=True)
    sources, words = np.divmod(keys, targets)
    counts: np.ndarray = np.ones(len(keys))
    chances = counts
    for _ in range(_ITERATIONS):
        shares = chances[kinds]
        counts = np.bincount(kinds, shares / np.add.reduceat(shares, starts).repeat(rivals))
        chances = counts / np.bincount(sources, counts)[sources]
    return Counts(sources, words, counts)


def _strongest(counts: Counts, each: int) -> tuple[Counts, np.ndarray]:
    """The largest counts of each source word, and their ranks."""
    order = np.lexsort((-counts.values, counts.sources))
    sources = counts.sources[order]
    ranks = np.arange(len(order)) - np.searchsorted(sources, sources)
    kept = order[ranks < each]
    return Counts(*(column[kept] for column in counts)), ranks[ranks < each]
