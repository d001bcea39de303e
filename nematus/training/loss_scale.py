"""Keeps float16 gradients in range, by multiplying the loss."""

import tensorflow as tf

from nematus.checkpoint.arrays import Checkpoint

_NAME = "loss_scale"
_FIRST, _LARGEST = 2.0**12, 2.0**24
_UPDATES_TO_DOUBLE = 1000


class LossScale:
    """A batch that overflows is run again at half the scale, so no update is skipped."""

    def __init__(self, precision: str, checkpoint: Checkpoint | None) -> None:
        self._is_needed = precision == "float16"
        self.value = _FIRST if self._is_needed else 1.0
        if self._is_needed and checkpoint and _NAME in checkpoint:
            self.value = float(checkpoint.read(_NAME, ()))

    def lower(self) -> bool:
        """False if the scale cannot be what overflowed."""
        if self.value <= 1:
            return False
        self.value /= 2
        return True

    def advance(self, updates: int) -> None:
        if self._is_needed and updates % _UPDATES_TO_DOUBLE == 0:
            self.value = min(2 * self.value, _LARGEST)

    def arrays(self) -> dict[str, tf.Tensor]:
        return {_NAME: tf.constant(self.value)} if self._is_needed else {}
