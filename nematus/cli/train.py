"""Train a translation model on a prepared parallel corpus."""

import logging
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from nematus.config.command_line import parse
from nematus.config.option import options_of
from nematus.config.theano_keywords import from_keywords
from nematus.config.training import TrainingOptions
from nematus.runtime import start_tensorflow
from nematus.text.files import open_output

if TYPE_CHECKING:
    from nematus.training.loop import Trainer

logger = logging.getLogger(__name__)

# A wider model's products keep all cores busy on one batch.
_WIDEST_SHARDED_STATE = 512


def main(argv: Sequence[str] | None = None) -> None:
    given = parse(TrainingOptions, argv, __doc__)
    options = TrainingOptions.from_given(given)
    options.refuse_other_architecture(given)
    idle = options.idle_options() & given.keys()
    for declared in options_of(options):
        if declared.name in idle:
            logger.warning("%s has no effect with these options", declared.flags[-1])
    _run(options)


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
    trainer = _run(from_keywords(keywords))
    return trainer.validation_loss() if trainer else None


def _run(options: TrainingOptions) -> "Trainer | None":
    from tqdm.contrib.logging import logging_redirect_tqdm

    from nematus.training.plan import plan_run

    with ExitStack() as stack:
        path = options.print_per_token_pro
        probabilities = stack.enter_context(open_output(path)) if path else None
        plan = stack.enter_context(plan_run(options))
        start_tensorflow(core_per_batch=options.state_size <= _WIDEST_SHARDED_STATE)
        from nematus.training.loop import Trainer
        from nematus.training.probabilities import write_token_probabilities

        if probabilities:
            write_token_probabilities(plan, probabilities)
            return None
        if sys.stderr.isatty() and logging.getLogger("nematus").handlers:
            stack.enter_context(logging_redirect_tqdm([logging.getLogger("nematus")]))
        trainer = Trainer(plan)
        trainer.run()
        return trainer
