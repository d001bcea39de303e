"""Learns and applies the preparation of one language, streaming between files in one folder."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from nematus.text.bpe import Bpe
from nematus.text.casing import Casing
from nematus.text.chinese.encoder import SourceEncoder
from nematus.text.chinese.schemes import Scheme
from nematus.text.dictionaries import count_columns, dictionary_paths
from nematus.text.english import TargetEncoder, Tokeniser
from nematus.text.files import read_own_lines, write_json, write_lines
from nematus.text.vocabulary import RESERVED, build_dictionary

_LINES_PER_BATCH = 5_000


@dataclass(frozen=True)
class Side:
    """One language of the prepared training set."""

    bpe: Bpe | None
    frequencies: list[list[int]]  # per factor, the counts of its dictionary's entries, falling
    lengths: Counter[int]  # how many lines have each number of tokens

    @property
    def dictionary_sizes(self) -> list[int]:
        return [len(RESERVED) + len(column) for column in self.frequencies]

    @property
    def tokens(self) -> int:
        return sum(length * lines for length, lines in self.lengths.items())


def raw_path(prepared: Path) -> Path:
    """Where the text that becomes `prepared` is expected."""
    return prepared.with_name(f"{prepared.name}.raw")


def prepare_source(train: Path, held_out: Sequence[Path], scheme: Scheme, merges: int) -> Side:
    bpe = None
    if scheme.piece_extractor:
        bpe = Bpe.learn(
            SourceEncoder(scheme).count_for_bpe(read_own_lines(raw_path(train))), merges
        )
    encoder = SourceEncoder(scheme, bpe)
    for path in (train, *held_out):
        write_lines(path, map(encoder.encode, read_own_lines(raw_path(path))))
    return _write_dictionaries(train, bpe, len(scheme.columns), scheme.bag_factors)


def prepare_target(
    train: Path, held_out: Sequence[Path], lowercase: bool, merges: int
) -> tuple[Side, Casing]:
    def sentences(path: Path) -> Iterator[list[str]]:
        return map(str.split, read_own_lines(raw_path(path)))

    for path in (train, *held_out):
        write_lines(raw_path(path), _tokenise(read_own_lines(raw_path(path))))
    casing = Casing.learn(sentences(train), lowercase)
    bpe = None
    if merges:
        words: Counter[str] = Counter()
        for tokens in sentences(train):
            words.update(casing.remove(tokens))
        bpe = Bpe.learn(words, merges)
    encoder = TargetEncoder(casing, bpe)
    for path in (train, *held_out):
        write_lines(path, map(encoder.encode, sentences(path)))
    return _write_dictionaries(train, bpe), casing


def _tokenise(lines: Iterator[str]) -> Iterator[str]:
    with closing(Tokeniser()) as tokeniser:
        while batch := list(islice(lines, _LINES_PER_BATCH)):
            yield from tokeniser.tokenise(batch)


def _write_dictionaries(
    train: Path, bpe: Bpe | None, factors: int = 1, bag_factors: Collection[int] = ()
) -> Side:
    tokens: Counter[str] = Counter()
    lengths: Counter[int] = Counter()
    for sentence in map(str.split, read_own_lines(train)):
        tokens.update(sentence)
        lengths[len(sentence)] += 1
    frequencies = []
    columns = count_columns(tokens, factors, bag_factors)
    for path, counts in zip(dictionary_paths(train, factors), columns, strict=True):
        dictionary = build_dictionary(counts)
        write_json(path, dictionary)
        frequencies.append([counts[token] for token in dictionary if token not in RESERVED])
    return Side(bpe, frequencies, lengths)
