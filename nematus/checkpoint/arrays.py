"""Named arrays to and from TensorFlow's checkpoints and NumPy's .npz files."""

import os
from collections.abc import Callable, Mapping

import numpy as np
import tensorflow as tf

from nematus.checkpoint.files import INDEX, staged
from nematus.checkpoint.names import first_version_name, theano_name
from nematus.checkpoint.npz import NpzReader
from nematus.checkpoint.theano import NO_EFFECT
from nematus.errors import NematusError

SMOOTHED = "_smooth"
_MODEL_SCOPES = ("encoder", "decoder", "Wemb", "ff_", "transformer_model/")


def write_arrays(prefix: str, arrays: Mapping[str, np.ndarray | tf.Tensor]) -> None:
    try:
        tf.raw_ops.SaveV2(
            prefix=prefix,
            tensor_names=list(arrays),
            shape_and_slices=[""] * len(arrays),
            tensors=list(arrays.values()),
        )
    except tf.errors.OpError as error:
        raise NematusError(f"cannot save the model: {error.message}") from None


def write_npz(path: str, arrays: Mapping[str, np.ndarray | tf.Tensor]) -> None:
    """One file of exactly this name, replaced whole or not at all."""
    try:
        with staged(path) as stage, open(stage, "wb") as file:
            np.savez(file, **arrays)  # type: ignore[arg-type]
    except OSError as error:
        raise NematusError(f"cannot save the model {path}: {error.strerror}") from None


class _TensorFlowReader:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        try:
            self._reader = tf.train.load_checkpoint(prefix)
            shapes = self._reader.get_variable_to_shape_map()
            types = self._reader.get_variable_to_dtype_map()
        except tf.errors.OpError, LookupError, TypeError, ValueError, RuntimeError:
            raise NematusError(f"{prefix}{INDEX} is damaged, or is not a checkpoint") from None
        self.shapes = {name: tuple(shapes[name]) for name in shapes if types[name].is_numeric}

    def read(self, name: str) -> np.ndarray:
        try:
            return self._reader.get_tensor(name)
        except tf.errors.OpError, IndexError, RuntimeError:
            raise NematusError(f"the data file of {self._prefix} is missing or damaged") from None


class Checkpoint:
    """A TensorFlow prefix or an .npz file of any era, read by today's names."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        is_file = os.path.isfile(prefix) and not os.path.isfile(prefix + INDEX)
        self._reader = NpzReader(prefix) if is_file else _TensorFlowReader(prefix)
        self._shapes = self._reader.shapes
        self._unread = set(self._shapes)
        self.is_theano = "Wemb" in self._shapes
        self.has_smoothed_weights = any(name.endswith(SMOOTHED) for name in self._shapes)
        self._stored_name: Callable[[str], str | None] = str
        if self.is_theano:
            self._stored_name = theano_name
        elif "encoder/forwardEncoder/state_to_gates" in self._shapes:
            self._stored_name = first_version_name

    def __contains__(self, name: str) -> bool:
        return self._stored_name(name) in self._shapes

    def read(self, name: str, shape: tuple[int, ...]) -> np.ndarray:
        stored = self._stored_name(name) or name
        if stored not in self._shapes:
            raise self._misfit(f"it has no {stored}")
        if self._shapes[stored] != shape:
            found = list(self._shapes[stored])
            raise self._misfit(f"its {stored} has shape {found}, not {list(shape)}")
        values = self._reader.read(stored)
        if not np.isfinite(values).all():
            raise NematusError(f"{self.prefix} is unusable: {stored} is not finite")
        self._unread -= {stored, stored.removesuffix(SMOOTHED)}
        return values

    def require_room_for(self, depths: Mapping[str, int]) -> None:
        """Each layer has weights, so an absurd depth shows before any layer is built."""
        for name, depth in depths.items():
            if depth > len(self._shapes):
                raise self._misfit(f"it has too few arrays for --{name} {depth}")

    def require_all_weights_read(self) -> None:
        """A weight left over means that the options describe a smaller model than this one."""
        for name in sorted(self._unread - {NO_EFFECT}):
            is_optimiser_slot = name.rpartition("/")[0] in self._shapes
            if name.startswith(_MODEL_SCOPES) and not (is_optimiser_slot or SMOOTHED in name):
                raise self._misfit(f"they have no use for its {name}")

    def _misfit(self, detail: str) -> NematusError:
        return NematusError(f"the model {self.prefix} does not fit the options: {detail}")
