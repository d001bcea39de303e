"""NumPy's .npz files, read without ever unpickling."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from tokenize import TokenError

import numpy as np
from numpy.lib import format as npy

from nematus.errors import NematusError

_HEADER_READERS = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, KeyError, RuntimeError, TokenError)


class NpzReader:
    """Lists the shapes of a file's numeric arrays, and reads each only when asked to."""

    def __init__(self, path: str) -> None:
        self._path = path
        self.shapes: dict[str, tuple[int, ...]] = {}
        with self._archive() as archive:
            for member in archive.infolist():
                with archive.open(member) as file:
                    shape, _, dtype = _HEADER_READERS[npy.read_magic(file)](file)
                if dtype.kind in "fiu":
                    if math.prod(shape) * dtype.itemsize > member.file_size:
                        raise ValueError("the header promises more than the file holds")
                    self.shapes[member.filename.removesuffix(".npy")] = shape

    def read(self, name: str) -> np.ndarray:
        with self._archive() as archive, archive.open(f"{name}.npy") as file:
            return npy.read_array(file, allow_pickle=False)

    @contextmanager
    def _archive(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(self._path) as archive:
                yield archive
        except PermissionError as error:
            raise NematusError(f"cannot read {self._path}: {error.strerror}") from None
        except (*_DAMAGE, OSError):
            raise NematusError(f"{self._path} is damaged, or is not a model's .npz file") from None
