"""From prepared lines to ids, with a model's own dictionaries."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

from nematus import limits
from nematus.config.model import WHOLE_DICTIONARY, ModelOptions
from nematus.errors import LineError, NematusError
from nematus.text.factored import BAG_SEPARATOR, FACTOR_SEPARATOR, FactorError, split_columns
from nematus.text.pipeline import Pipeline
from nematus.text.vocabulary import Vocabulary


class Sentence(NamedTuple):
    """A source sentence, without its closing symbol."""

    length: int
    # Factor after factor: an id per token, or for a bag, a size per token and then all members.
    ids: list[int]


class Pair(NamedTuple):
    source: Sentence
    target: list[int]


@dataclass(frozen=True)
class Codec:
    sources: tuple[Vocabulary, ...]
    target: Vocabulary
    is_bag: tuple[bool, ...]

    @classmethod
    def load(cls, options: ModelOptions) -> Codec:
        sizes = [*options.source_vocab_sizes, options.target_vocab_size]
        *sources, target = (
            Vocabulary.load(path, None if size == WHOLE_DICTIONARY else size)
            for path, size in zip(options.dictionaries, sizes, strict=True)
        )
        if options.tie_encoder_decoder_embeddings and sources[0].size != target.size:
            raise NematusError(
                "--tie_encoder_decoder_embeddings needs vocabularies of one size, but the "
                f"source has {sources[0].size} and the target {target.size}"
            )
        is_bag = tuple(index in options.bag_factors for index in range(options.factors))
        return cls(tuple(sources), target, is_bag)

    def sized[AnyOptions: ModelOptions](self, options: AnyOptions) -> AnyOptions:
        """The options with every vocabulary size spelt out."""
        sizes = [vocabulary.size for vocabulary in self.sources]
        return replace(options, source_vocab_sizes=sizes, target_vocab_size=self.target.size)

    def encode_sources(self, lines: Iterable[str], file: str) -> Iterator[Sentence]:
        for number, line in enumerate(lines, 1):
            yield self.encode_source(line, file, number)

    def encode_source(self, line: str, file: str, number: int) -> Sentence:
        """`file` and `number` are for messages."""
        try:
            columns = split_columns(line, len(self.sources))
        except FactorError as error:
            raise LineError(file, number, str(error)) from None
        ids: list[int] = []
        for column, vocabulary, is_bag in zip(columns, self.sources, self.is_bag, strict=True):
            if is_bag:
                bags = [value.split(BAG_SEPARATOR) for value in column]
                sizes = list(map(len, bags))
                if max(sizes, default=0) > limits.BAG_MEMBERS:
                    cause = f"a bag is over the limit of {limits.BAG_MEMBERS:,} members"
                    raise LineError(file, number, cause)
                ids += sizes
                ids += vocabulary.encode(chain.from_iterable(bags))
            else:
                ids += vocabulary.encode(column)
        return Sentence(len(columns[0]), ids)

    def encode_target(self, line: str, pipeline: Pipeline | None = None) -> list[int]:
        return self.target.encode((pipeline.encode_target(line) if pipeline else line).split())

    @property
    def vocabularies(self) -> list[Vocabulary]:
        """In the order of --dictionaries."""
        return [*self.sources, self.target]

    def _columns(self, sentence: Sentence) -> Iterator[list[list[int]]]:
        """For each factor, the ids of each token."""
        ids = iter(sentence.ids)
        for is_bag in self.is_bag:
            sizes = list(islice(ids, sentence.length)) if is_bag else [1] * sentence.length
            yield [list(islice(ids, size)) for size in sizes]

    def show_source(self, sentence: Sentence) -> str:
        """The sentence as the model reads it, unknown words included."""
        columns = [
            [BAG_SEPARATOR.join(vocabulary.decode(ids)) for ids in column]
            for vocabulary, column in zip(self.sources, self._columns(sentence), strict=True)
        ]
        return " ".join(map(FACTOR_SEPARATOR.join, zip(*columns, strict=True)))

    def mostly_unknown(self, pairs: Iterable[Pair]) -> list[int]:
        """Which dictionaries lack most of the tokens that they are asked for."""
        counts: list[Counter[int]] = [Counter() for _ in self.vocabularies]
        for source, target in pairs:
            for count, column in zip(counts, [*self._columns(source), [target]], strict=True):
                count.update(chain.from_iterable(column))
        return [
            index
            for index, (count, vocabulary) in enumerate(zip(counts, self.vocabularies, strict=True))
            if 2 * count[vocabulary.unknown_id] > count.total()
        ]
