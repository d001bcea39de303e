"""Turn a raw Chinese-English corpus into a model folder that holds all it needs.

Run it again to go on from the last checkpoint. With --test it ends with the model's scores.
"""

import logging
import shlex
from collections.abc import Sequence

from nematus.cli.corpus_arguments import parse_with_training
from nematus.cli.prepare import preparation_parser, prepare_from
from nematus.text.files import read_own_lines, write_lines
from nematus.text.preparation import PreparedCorpus

logger = logging.getLogger(__name__)


def main(argv: Sequence[str] | None = None) -> None:
    parser = preparation_parser(__doc__)
    arguments, training = parse_with_training(parser, argv)

    from nematus.api.training import check_changes, train_model

    check_changes(training)
    corpus = prepare_from(parser, arguments)
    train_model(corpus, **training | ({"preset": arguments.preset} if arguments.preset else {}))
    if arguments.test:
        _score_test_set(corpus)
    model = shlex.quote(str(corpus.folder))
    logger.info("Translate with: nematus translate --raw -m %s", model)


def _score_test_set(corpus: PreparedCorpus) -> None:
    from contextlib import closing

    from nematus import Translator, evaluate
    from nematus.metrics.inputs import read_texts
    from nematus.metrics.report import score_table
    from nematus.metrics.tables import render

    output = corpus.folder / "test.output.en"
    with Translator.load(corpus.folder, raw=False) as model, closing(corpus.pipeline) as pipeline:
        sources = read_own_lines(corpus.folder / "test.zh")
        lines = model.translate(sources, beam_size=12, normalization_alpha=1.0, suppress_unk=True)
        write_lines(output, (pipeline.decode_target(line.split()) for line in lines))
    (translations,), references = read_texts([output], corpus.references["test"])
    print(render(score_table([output.name], [evaluate(translations, *references)]), "table"))
