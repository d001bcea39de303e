"""One training run, from its options to its last checkpoint."""

import logging
import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING

from nematus.config.training import TrainingOptions
from nematus.runtime import start_tensorflow
from nematus.text.files import open_output

if TYPE_CHECKING:
    from nematus.training.loop import Trainer

# A wider model's products keep all cores busy on one batch.
_WIDEST_SHARDED_STATE = 512


def run_training(options: TrainingOptions) -> Trainer | None:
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
