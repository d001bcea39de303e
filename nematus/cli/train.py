"""Train a translation model on a prepared parallel corpus."""

import logging
import sys
from collections.abc import Sequence
from contextlib import nullcontext

from nematus.config.command_line import parse
from nematus.config.training import TrainingOptions
from nematus.runtime import start_tensorflow

logger = logging.getLogger(__name__)

# A wider model's products keep all cores busy on one batch.
_WIDEST_SHARDED_STATE = 512


def main(argv: Sequence[str] | None = None) -> None:
    given = parse(TrainingOptions, argv, __doc__)
    options = TrainingOptions.from_given(given)
    idle = set()
    if options.optimizer == "adadelta":
        idle |= {"learning_rate", "adam_beta1", "adam_beta2", "adam_epsilon"}
    if not (options.valid_script or options.valid_references):
        idle.add("valid_bleu_source_dataset")
    for name in sorted(idle & given.keys()):
        logger.warning("--%s has no effect with these options", name)

    from tqdm.contrib.logging import logging_redirect_tqdm

    from nematus.training.plan import plan_run

    above_bar = logging_redirect_tqdm([logging.getLogger("nematus")])
    with plan_run(options) as plan, above_bar if sys.stderr.isatty() else nullcontext():
        start_tensorflow(core_per_batch=options.state_size <= _WIDEST_SHARDED_STATE)
        from nematus.training.loop import Trainer

        Trainer(plan).run()
