"""Learn a vocabulary shortlist for translate.py --shortlist, and save it beside the model."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice

from nematus.config.command_line import parse
from nematus.config.encoding import EncodingOptions
from nematus.config.inference import SHORTLIST
from nematus.config.option import NOT_NEGATIVE, Check, option
from nematus.errors import NematusError
from nematus.text.files import display_name, read_aligned, read_json

logger = logging.getLogger(__name__)

_JUDGED_PAIRS = 1_000


@dataclass
class ShortlistOptions(EncodingOptions):
    """shortlist"""

    model: str = option(
        "",
        "a saved model's prefix or folder",
        flags=["-m", "--model"],
        required=True,
    )
    output: str | None = option(
        None, f"where to save the list (default: PREFIX{SHORTLIST})", flags=["-o", "--output"]
    )
    datasets: list[str] | None = option(
        None, "a prepared corpus (default: the one that the model was trained on)", nargs=2
    )
    common: int = option(2000, "frequent words that any translation may use", check=NOT_NEGATIVE)
    translations: int = option(
        50,
        "further words that each source word allows",
        check=Check("from 1 to 1,000", lambda count: 1 <= count <= 1000),
    )


def main(argv: Sequence[str] | None = None) -> None:
    options = ShortlistOptions(**parse(ShortlistOptions, argv, __doc__))
    from nematus.checkpoint.files import CONFIG, model_prefix, staged
    from nematus.config.saved import corpus_files
    from nematus.corpus.encoding import Pair
    from nematus.corpus.lexicon import learn_shortlist
    from nematus.inference.saved_model import SavedModel

    saved = SavedModel.open(options.model)
    codec = saved.codec
    config = saved.prefix + CONFIG
    source, target = options.datasets or corpus_files(
        config, read_json(config, "model config"), "give --datasets"
    )
    pairs = (
        Pair(codec.encode_source(row[0], display_name(source), number), codec.encode_target(row[1]))
        for number, row in enumerate(read_aligned(source, target, encoding=options.encoding), 1)
    )
    opening = list(islice(pairs, _JUDGED_PAIRS))
    if {0, len(codec.sources)} & set(codec.mostly_unknown(opening)):
        raise NematusError(
            f"most words of {source} or {target} are unknown to the model; give --datasets the "
            "source and then the target, prepared as the training data was"
        )
    output = options.output or model_prefix(options.model) + SHORTLIST
    with staged(output) as path, open(path, "wb") as file:
        shortlist = learn_shortlist(
            chain(opening, pairs), codec, options.common, options.translations
        )
        if not shortlist.translations.any() and options.common < codec.target.size:
            raise NematusError(f"{source} and {target} have nothing to learn a shortlist from")
        shortlist.write(file)
    logger.info("Saved %s", output)
