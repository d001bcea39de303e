"""The learning rate of each update."""

import math
import os

import numpy as np

from nematus.checkpoint.arrays import Checkpoint
from nematus.checkpoint.files import PROGRESS
from nematus.config.optimisation import OWN_STEP_SIZE
from nematus.config.training import TrainingOptions
from nematus.text.files import read_json

STEP = "time"  # the name of the step in a checkpoint


def learning_rate(options: TrainingOptions, updates: int, steps_ahead: int = 0) -> float:
    """The rate once so many updates are done. It is 1 for an optimiser that has none."""
    if options.optimizer in OWN_STEP_SIZE:
        return 1.0
    if options.learning_schedule == "constant":
        return options.learning_rate
    warmup = options.warmup_steps
    if options.learning_schedule == "linear":  # it counts as --finish_after does
        falling = max(1, options.finish_after - warmup - options.plateau_steps)
        left = (options.finish_after - updates) / falling
        return options.learning_rate * max(0.0, min((updates + 1) / max(warmup, 1), 1.0, left))
    number = updates + steps_ahead + 1
    if options.learning_schedule == "transformer":
        peak, plateau = 1 / math.sqrt(options.state_size * warmup), 0
    else:
        peak, plateau = options.learning_rate, options.plateau_steps
    return peak * min(number / max(warmup, 1), 1.0, math.sqrt((warmup + plateau) / number))


def saved_counts(checkpoint: Checkpoint) -> tuple[int, int]:
    """The updates in a model's progress file, and how far its step is ahead of them.

    The two part when the original restarts the count of updates, or the progress file is lost.
    """
    path = checkpoint.prefix + PROGRESS
    updates = read_json(path, "progress file").get("uidx", 0) if os.path.exists(path) else 0
    if STEP not in checkpoint:
        return updates, 0
    return updates, max(0, int(checkpoint.read(STEP, ()) - np.float32(updates)))
