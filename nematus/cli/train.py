"""Train a translation model on a prepared parallel corpus."""

import logging
from collections.abc import Sequence
from typing import Any

from nematus.api.session import run_training
from nematus.config.command_line import parse
from nematus.config.option import options_of
from nematus.config.theano_keywords import from_keywords
from nematus.config.training import TrainingOptions

logger = logging.getLogger(__name__)


def main(argv: Sequence[str] | None = None) -> None:
    given = parse(TrainingOptions, argv, __doc__)
    options = TrainingOptions.from_given(given)
    options.refuse_other_architecture(given)
    idle = options.idle_options() & given.keys()
    for declared in options_of(options):
        if declared.name in idle:
            logger.warning("%s has no effect with these options", declared.flags[-1])
    run_training(options)


def train(**keywords: Any) -> float | None:
    """Train with the keyword arguments and defaults of the Theano version's `nmt.train`.

    Any option of train.py can be a keyword too. Gives the lowest validation cross-entropy, or None
    without a validation set, and raises NematusError for bad input.
    """
    log = logging.getLogger("nematus")
    if not log.hasHandlers():  # old recipes set up no logging of their own
        log.addHandler(handler := logging.StreamHandler())
        handler.setFormatter(logging.Formatter("%(levelname)s: %(message)s"))
        log.setLevel(logging.INFO)
    trainer = run_training(from_keywords(keywords))
    return trainer.validation_loss() if trainer else None
