"""Whether dictionaries belong to the text that they are given for."""

import logging
from collections.abc import Sequence
from itertools import combinations

from nematus.corpus.encoding import Codec
from nematus.corpus.parallel import ParallelCorpus
from nematus.errors import NematusError
from nematus.text.factored import BAG_SEPARATOR, split_columns
from nematus.text.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

_WELL_COVERED = 0.95
_CLEAR_GAIN = 0.1
_COMMONEST = 50
_OVERRULE = "if you mean it, add --no_dictionary_check"


def check_fit(corpus: ParallelCorpus, codec: Codec, paths: Sequence[str]) -> None:
    """A small vocabulary misses many tokens too, so a low coverage alone is no fault."""
    columns = _columns(corpus.sample, codec)
    used = list(map(_coverage, codec.vocabularies, columns, strict=True))
    if min(used) >= _WELL_COVERED:
        return
    source, target = corpus.names
    factors = [f"factor {index} of {source}" for index in range(len(codec.sources))]
    names = [*(factors if len(factors) > 1 else [source]), target]
    uncut = [Vocabulary.load(path) for path in paths]
    covers = [[_coverage(vocabulary, column) for column in columns] for vocabulary in uncut]

    def gain(i: int, j: int) -> float:
        return covers[i][j] + covers[j][i] - covers[i][i] - covers[j][j]

    i, j = max(combinations(range(len(paths)), 2), key=lambda places: gain(*places))
    if gain(i, j) > _CLEAR_GAIN:
        raise NematusError(
            f"{paths[i]} and {paths[j]} seem to be swapped in --dictionaries, or the text is: "
            f"they know {covers[i][i]:.0%} of {names[i]} and {covers[j][j]:.0%} of {names[j]}, "
            f"but {covers[j][i]:.0%} and {covers[i][j]:.0%} the other way round; {_OVERRULE}"
        )
    for i, (vocabulary, column) in enumerate(zip(uncut, columns, strict=True)):
        if covers[i][i] < 0.5 and not _commonest_occur(vocabulary, column):
            raise NematusError(
                f"the dictionary {paths[i]} does not fit {names[i]}: it knows {covers[i][i]:.0%} "
                f"of the tokens, and most of its own commonest do not occur there; {_OVERRULE}"
            )
        if used[i] < 0.5:
            logger.warning("The vocabulary of %s has %.0f%% of its tokens", names[i], 100 * used[i])


def _columns(rows: Sequence[Sequence[str]], codec: Codec) -> list[list[str]]:
    """All the tokens that each dictionary is asked for."""
    source, target = (" ".join(row[side] for row in rows) for side in (0, 1))
    factors = split_columns(source, len(codec.sources))
    return [
        BAG_SEPARATOR.join(values).split(BAG_SEPARATOR) if is_bag else list(values)
        for values, is_bag in zip([*factors, target.split()], [*codec.is_bag, False], strict=True)
    ]


def _coverage(vocabulary: Vocabulary, tokens: Sequence[str]) -> float:
    return 1 - vocabulary.encode(tokens).count(vocabulary.unknown_id) / max(len(tokens), 1)


def _commonest_occur(vocabulary: Vocabulary, tokens: Sequence[str]) -> bool:
    commonest = range(vocabulary.unknown_id + 1, vocabulary.size)[:_COMMONEST]
    return 2 * len(set(vocabulary.encode(tokens)).intersection(commonest)) >= len(commonest)
