"""Curves for TensorBoard. TensorFlow's own operations write them, so nothing else is needed."""

import uuid
from collections.abc import Mapping

import tensorflow as tf

from nematus.errors import NematusError


class Summaries:
    """Without a folder, nothing is written."""

    def __init__(self, folder: str | None) -> None:
        self._folder, self._writer = folder, None

    def write(self, update: int, values: Mapping[str, float]) -> None:
        if self._folder is None:
            return
        try:
            if self._writer is None:
                name = uuid.uuid4().hex  # two runs can start in one folder in one second
                self._writer = tf.raw_ops.SummaryWriter(shared_name=name)
                tf.raw_ops.CreateSummaryFileWriter(
                    writer=self._writer,
                    logdir=self._folder,
                    max_queue=100,
                    flush_millis=60_000,
                    filename_suffix=f".{name[:8]}",
                )
            for tag, value in values.items():
                tf.raw_ops.WriteScalarSummary(
                    writer=self._writer, step=update, tag=tag, value=float(value)
                )
            tf.raw_ops.FlushSummaryWriter(writer=self._writer)
        except tf.errors.OpError as error:
            raise NematusError(f"cannot write summaries: {error.message}") from None

    def close(self) -> None:
        if self._writer is not None:
            tf.raw_ops.CloseSummaryWriter(writer=self._writer)
