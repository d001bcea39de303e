"""Scoring sentence pairs and n-best lists, with a column of costs for each model."""

from collections import deque
from collections.abc import Iterable
from itertools import chain, islice
from typing import NamedTuple

from nematus.config.inference import RescoreOptions, ScoreOptions
from nematus.corpus.batching import chunks
from nematus.corpus.encoding import Pair
from nematus.errors import NematusError
from nematus.inference.formats import parse_n_best, spaced
from nematus.inference.input_checks import (
    OPENING_LINES,
    RAW_REMEDY,
    can_read_twice,
    check_ahead,
    refuse_raw_chinese,
)
from nematus.inference.model_set import ModelSet, open_models
from nematus.text.files import (
    STANDARD_STREAM,
    UTF8,
    display_name,
    open_output,
    read_aligned,
    read_lines,
    target_encoding,
)


class _Row(NamedTuple):
    """A line of the output."""

    opening: list[str]  # what is printed before the costs
    source: tuple[int, str] | None  # its line's number, and its text; None for a row with no costs
    target: tuple[int, str]


def score_files(options: ScoreOptions) -> None:
    with open_models(options, options.raw) as models:
        _require_one_standard_input(options.source, options.target)
        check_ahead(options.source, options.encoding, models)
        check_ahead(options.target, target_encoding(options.encoding))
        paths = options.source, options.target
        if all(map(can_read_twice, paths)):  # unequal lengths show before any work
            deque(read_aligned(*paths, encoding=options.encoding), maxlen=0)
        lines = read_aligned(*paths, encoding=options.encoding)
        rows = (
            _Row([target.strip()] * options.verbose, (number, source), (number, target))
            for number, (source, target) in enumerate(lines, 1)
        )
        _write_costs(rows, display_name(options.target), models, options)


def rescore_file(options: RescoreOptions) -> None:
    """The list may be in any order, so the source text is held in memory."""
    name = display_name(options.input)
    # translate.py writes UTF-8, whatever it reads.
    encoding = target_encoding(options.encoding) if "," in options.encoding else UTF8
    with open_models(options, options.raw) as models:
        _require_one_standard_input(options.source, options.input)
        check_ahead(options.source, options.encoding, models)
        sources = list(read_lines(options.source, options.encoding))

        def row(number: int, line: str) -> _Row:
            if not line.strip():
                return _Row([], None, (number, ""))
            index, translation = parse_n_best(line, len(sources), name, number)
            return _Row([line.strip()], (index + 1, sources[index]), (number, translation))

        rows = (row(*line) for line in enumerate(read_lines(options.input, encoding), 1))
        _write_costs(rows, name, models, options)


def _require_one_standard_input(*paths: str) -> None:
    if paths.count(STANDARD_STREAM) > 1:
        raise NematusError("only one of the two inputs can be standard input")


def _write_costs(
    rows: Iterable[_Row], target_name: str, models: ModelSet, options: ScoreOptions | RescoreOptions
) -> None:
    source_name, raw = display_name(options.source), options.raw

    def encoded(maxibatch: list[_Row]) -> tuple[list[_Row], list[list[Pair]]]:
        """With each model's pairs."""
        pairs: list[list[Pair]] = [[] for _ in models.codecs]
        for _, source, target in maxibatch:
            if source:
                readings = models.read_source(source[1], source_name, source[0], raw).readings
                targets = models.read_target(target[1], target_name, target[0], raw)
                for own, reading, words in zip(pairs, readings, targets, strict=True):
                    own.append(Pair(reading, words))
        return maxibatch, pairs

    maxibatches = chunks(rows, options.minibatch_size * options.maxibatch_size)
    opening = next(maxibatches, [])  # the usual mistakes show before the models load
    if not raw:
        sources = islice((row.source for row in opening if row.source), OPENING_LINES)
        refuse_raw_chinese(sources, models.codecs, source_name, RAW_REMEDY)
    first = encoded(opening)
    with open_output(options.output) as output:
        loaded = models.load()
        from nematus.inference.scorer import Scorer

        scorers = list(map(Scorer, loaded, models.codecs, strict=True))
        for maxibatch, pairs in chain([first], map(encoded, maxibatches)):
            columns = [
                scorer.costs(own, options.minibatch_size, options.normalization_alpha)
                for scorer, own in zip(scorers, pairs, strict=True)
            ]
            costs = zip(*columns, strict=True)
            for row in maxibatch:
                output.write(spaced([*row.opening, *(next(costs) if row.source else ())]) + "\n")
            output.flush()
