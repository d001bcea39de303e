"""Translate text with a trained model, by beam search."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain, count, islice

from nematus.config.command_line import parse
from nematus.config.inference import TranslateOptions
from nematus.errors import NematusError
from nematus.runtime import start_tensorflow
from nematus.text.files import display_name, open_output, read_lines

logger = logging.getLogger(__name__)


def main(argv: Sequence[str] | None = None) -> None:
    options = TranslateOptions(**parse(TranslateOptions, argv, __doc__))
    if len(options.models) > 1:
        raise NematusError("ensembles are not supported yet: give -m one model")
    if options.verbose:
        logging.getLogger("nematus").setLevel(logging.DEBUG)
    if options.raw and not options.keep_unk:
        options = replace(options, suppress_unk=True)

    from nematus.corpus.encoding import Pair
    from nematus.inference.formats import n_best_line, tokenised
    from nematus.inference.saved_model import SavedModel

    saved = SavedModel.open(options.models[0])
    logger.debug("%s\n%s", options, saved.options)
    target = saved.codec.target
    with ExitStack() as stack:
        pipeline = stack.enter_context(closing(saved.load_pipeline())) if options.raw else None
        name = display_name(options.input)
        sentences = saved.codec.encode_sources(read_lines(options.input), name, pipeline)
        output = stack.enter_context(open_output(options.output))
        # The usual mistakes show before the model loads.
        first = list(islice(sentences, options.minibatch_size))
        if 0 in saved.codec.mostly_unknown(Pair(sentence, []) for sentence in first):
            hint = "" if pipeline else " Plain text needs --raw."
            logger.warning("Most words of %s are unknown to the model.%s", name, hint)

        start_tensorflow()
        from nematus.inference.translator import Translator

        translator = Translator(saved.load(), saved.codec, options)
        numbers = count()
        for maxibatch in translator.stream(chain(first, sentences), options.n_best):
            for hypotheses, number in zip(maxibatch, numbers, strict=False):
                for hypothesis in hypotheses:
                    if pipeline:
                        text = pipeline.decode_target(target.decode(hypothesis.words))
                    else:
                        text = tokenised(hypothesis, target)
                    line = n_best_line(number, text, hypothesis) if options.n_best else text
                    output.write(f"{line}\n")
            output.flush()
