"""From a file of sentences to files of translations and alignments."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, islice, repeat

from nematus.config.inference import TranslateOptions
from nematus.errors import NematusError
from nematus.inference import formats
from nematus.inference.formats import Alignment
from nematus.inference.input_checks import (
    OPENING_LINES,
    RAW_REMEDY,
    check_ahead,
    refuse_raw_chinese,
    warn_if_mostly_unknown,
)
from nematus.inference.loading import load_ensemble
from nematus.inference.model_set import ModelSet, Segment, open_models
from nematus.inference.streaming import in_maxibatches
from nematus.search.beam import Hypothesis
from nematus.text.files import STANDARD_STREAM, display_name, open_output, read_lines

logger = logging.getLogger(__name__)


def translate_file(options: TranslateOptions) -> None:
    options = _settled(options)
    with open_models(options, options.raw) as models, ExitStack() as stack:
        models.require_one_target()
        segments = _read_segments(options, models)
        output = stack.enter_context(open_output(options.output))
        aligned = options.output_alignment and stack.enter_context(
            open_output(options.output_alignment)
        )
        ensemble, aligner = load_ensemble(models)

        def translate(maxibatch: list[Segment], first: int) -> list[list[Hypothesis]]:
            readings = [segment.readings for segment in maxibatch]
            return ensemble.search(readings, options, options.n_best, first)

        for first, maxibatch, translations in in_maxibatches(translate, segments, options):
            rows = [
                (first + index, rank, maxibatch[index], hypothesis)
                for index, hypotheses in enumerate(translations)
                for rank, hypothesis in enumerate(hypotheses)
            ]
            alignments: Iterator[Alignment | None] = repeat(None)
            if aligned or options.word_probabilities:
                pairs = [(segment.readings, found.words) for _, _, segment, found in rows]
                alignments = iter(aligner.align(pairs, options.minibatch_size))
            for (number, rank, segment, found), alignment in zip(rows, alignments, strict=False):
                output.write(_printed(options, models, number, found, alignment))
                if aligned and alignment:
                    sides = segment.prepared.split(), models.target.decode(found.words)
                    aligned.write(
                        formats.alignment_json(number, rank, *sides, alignment.attention)
                        if options.json_alignment
                        else formats.alignment_text(
                            number, *sides, formats.cost(found), alignment.attention
                        )
                    )
            if aligned:
                aligned.flush()
            output.flush()


def _settled(options: TranslateOptions) -> TranslateOptions:
    """With what one option implies for another."""
    if options.raw and options.character_level:
        raise NematusError("-c does not go with --raw, where the model's pipeline splits the text")
    if options.is_sampling and options.shortlist is not None:
        raise NematusError("--shortlist is for beam search; samples come from all the words")
    paths = options.output, options.output_alignment
    if STANDARD_STREAM not in paths and len(set(map(os.path.abspath, paths))) == 1:
        raise NematusError("-o and --output_alignment name the same file")
    if options.json_alignment and not options.output_alignment:
        logger.warning("--json_alignment does nothing without --output_alignment")
    if options.sampling_temperature != 1 and not options.is_sampling:
        logger.warning("--sampling_temperature needs --translation_strategy sampling")
    return replace(
        options,
        n_best=options.n_best or options.n_best_costs,
        suppress_unk=options.suppress_unk or (options.raw and not options.keep_unk),
    )


def _read_segments(options: TranslateOptions, models: ModelSet) -> Iterator[Segment]:
    """The input, whose opening is read and checked at once."""
    name, raw = display_name(options.input), options.raw
    check_ahead(options.input, options.encoding, models)
    texts = read_lines(options.input, options.encoding)
    lines = enumerate(map(" ".join, texts) if options.character_level else texts, 1)
    # No further than the first maxibatch: whoever writes to a pipe may be waiting for its answer.
    opening = list(islice(lines, options.minibatch_size * options.maxibatch_size))
    if not raw:
        refuse_raw_chinese(opening[:OPENING_LINES], models.codecs, name, RAW_REMEDY)
    first = [models.read_source(line, name, number, raw) for number, line in opening]
    warn_if_mostly_unknown(first[:OPENING_LINES], models.codecs, name, raw)
    return chain(first, (models.read_source(line, name, number, raw) for number, line in lines))


def _printed(
    options: TranslateOptions,
    models: ModelSet,
    number: int,
    found: Hypothesis,
    alignment: Alignment | None,
) -> str:
    text = (
        models.plain_text(found.words) if options.raw else formats.tokenised(found, models.target)
    )
    more = []
    if alignment and options.word_probabilities:
        more.append(formats.spaced(alignment.probabilities))
    if not options.n_best:
        return "\n".join([text, *more, ""])
    score = formats.cost(found) if options.n_best_costs else found.score
    return formats.fields(number, text, score, *more) + "\n"
