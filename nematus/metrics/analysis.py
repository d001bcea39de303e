"""Vocabulary sizes, coverage and unknown words of prepared text, and <UNK> in translations."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from nematus.errors import NematusError
from nematus.text.dictionaries import TokenCounts
from nematus.text.files import UTF8, PathLike, display_name, read_lines
from nematus.text.vocabulary import Vocabulary, build_dictionary

# Old dictionaries spell it UNK; post-processing may lower its case or attach punctuation.
_UNKNOWN = re.compile(r"<UNK>|<unk>|\bUNK\b")


@dataclass(frozen=True)
class Corpus:
    """One system's prepared text. The settings mean what they mean in training."""

    train: PathLike
    test: PathLike | None = None
    factors: int | None = None  # by default, as many as most tokens have
    bag_factors: Collection[int] = ()
    vocab_sizes: Sequence[int] = ()  # factors beyond these keep their whole vocabulary


@dataclass(frozen=True)
class FactorFigures:
    """A bag column's members count as its tokens. The three rates are percentages."""

    bag: bool
    tokens: int
    vocabulary: int
    ratio: float  # to the vocabulary of the baseline's first factor
    cap: int | None
    coverage: float
    test_tokens: int | None
    test_unknown: int | None
    test_unknown_rate: float | None


@dataclass(frozen=True)
class OutputFigures:
    lines: int
    words: int
    unk: int
    lines_with_unk: int
    reduction: float | None  # percent fewer than the baseline's, if that has any


def analyse_corpora(corpora: Sequence[Corpus], encoding: str = UTF8) -> list[list[FactorFigures]]:
    """The figures of each factor of each corpus. The first corpus is the baseline."""
    results: list[list[FactorFigures]] = []
    baseline = 0
    for corpus in corpora:
        train = count_factors(corpus.train, corpus.factors, corpus.bag_factors, encoding)
        if len(corpus.vocab_sizes) > len(train):
            raise NematusError(
                f"{len(corpus.vocab_sizes)} vocabulary sizes were given for "
                f"{display_name(corpus.train)}, whose number of factors is {len(train)}"
            )
        test = (
            count_factors(corpus.test, len(train), corpus.bag_factors, encoding)
            if corpus.test
            else []
        )
        baseline = baseline or len(train[0])
        results.append(
            [
                _figures(counts, test_counts, cap, factor in corpus.bag_factors, baseline)
                for factor, (counts, test_counts, cap) in enumerate(
                    zip_longest(train, test, corpus.vocab_sizes)
                )
            ]
        )
    return results


def count_factors(
    path: PathLike,
    factors: int | None = None,
    bag_factors: Collection[int] = (),
    encoding: str = UTF8,
) -> list[Counter[str]]:
    """How often each value occurs, per factor."""
    name = display_name(path)
    file = TokenCounts(read_lines(path, encoding), name)
    factors = factors or file.usual_factors
    if strays := set(bag_factors).difference(range(factors)):
        raise NematusError(
            f"{name} has no factor {min(strays)} to read as a bag: its last is {factors - 1}"
        )
    counts = file.columns(factors, bag_factors)
    if not all(counts):
        raise NematusError(f"factor {counts.index(Counter())} of {name} is always empty")
    return counts


def _figures(
    train: Counter[str], test: Counter[str] | None, cap: int | None, bag: bool, baseline: int
) -> FactorFigures:
    vocabulary = Vocabulary(build_dictionary(train), cap)

    def unknown(counts: Counter[str]) -> int:
        pairs = zip(vocabulary.encode(counts), counts.values(), strict=True)
        return sum(count for index, count in pairs if index == vocabulary.unknown_id)

    return FactorFigures(
        bag=bag,
        tokens=train.total(),
        vocabulary=len(train),
        ratio=100 * len(train) / baseline,
        cap=cap,
        coverage=100 - 100 * unknown(train) / train.total(),
        test_tokens=test.total() if test else None,
        test_unknown=unknown(test) if test else None,
        test_unknown_rate=100 * unknown(test) / test.total() if test else None,
    )


def analyse_translations(systems: Sequence[Sequence[str]]) -> list[OutputFigures]:
    """Count the unknown-word symbols in each system's lines. The first system is the baseline."""
    counts = [[len(_UNKNOWN.findall(line)) for line in lines] for lines in systems]
    baseline = sum(counts[0]) if counts else 0
    return [
        OutputFigures(
            lines=len(lines),
            words=sum(len(line.split()) for line in lines),
            unk=sum(per_line),
            lines_with_unk=sum(map(bool, per_line)),
            reduction=100 - 100 * sum(per_line) / baseline if baseline else None,
        )
        for lines, per_line in zip(systems, counts, strict=True)
    ]
