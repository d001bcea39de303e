"""A parallel corpus, checked and turned into ids once, then read back in any order."""

import hashlib
import logging
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from threading import Lock
from typing import IO, Any, cast

import numpy as np

from nematus.corpus.encoding import Codec, Pair, Sentence
from nematus.corpus.shuffling import ComputedOrder
from nematus.errors import NematusError
from nematus.text.files import display_name

logger = logging.getLogger(__name__)

# Up to this many pairs have their index and their order in memory, at 28 bytes each.
_PAIRS_IN_MEMORY = 2**18
_SAMPLE_ROWS = 500
# A pair's record is its target's ids and then its source's.
_ENTRY = np.dtype([("start", "i8"), ("bytes", "i4"), ("source", "i4"), ("target", "i4")])
_ID_BYTES = array("i").itemsize


class _Unread:
    """Ids that can be counted at once, and are read only when something goes through them."""

    def __init__(self, read: Callable[[int, int], bytes], start: int, size: int) -> None:
        self._read, self._start, self._size = read, start, size

    def __len__(self) -> int:
        return self._size // _ID_BYTES

    def __iter__(self) -> Iterator[int]:
        return iter(array("i", self._read(self._start, self._size)))


class ParallelCorpus:
    """The ids go to `store`, usually a temporary file, and so does each full block of the index."""

    def __init__(
        self,
        rows: Iterable[Sequence[str]],
        paths: Sequence[str],
        codec: Codec,
        store: IO[bytes],
        maxlen: float,
        keep_empty: bool,
    ) -> None:
        """A row has a source and a target line; `paths` names their files in messages."""
        self._store, self._size, self._reading = store, 0, Lock()
        self._block, self._block_starts = np.empty(_PAIRS_IN_MEMORY, _ENTRY), list[int]()
        self.sample: list[Sequence[str]] = []  # evenly spaced rows
        source, target = self.names = [display_name(path) for path in paths]
        empty, long, stride = 0, 0, 1
        for index, row in enumerate(rows):
            sentence = codec.encode_source(row[0], source, index + 1)
            words = codec.encode_target(row[1])
            if not (keep_empty or (sentence.length and words)):
                empty += 1
            elif max(sentence.length, len(words)) > maxlen:
                long += 1
            else:
                if self._size % stride == 0:
                    self.sample.append(row)
                    if len(self.sample) > 2 * _SAMPLE_ROWS:
                        self.sample, stride = self.sample[::2], 2 * stride
                self._append(sentence, words)
        store.flush()
        dropped = f"dropped {empty} with an empty side and {long} longer than --maxlen {maxlen}"
        if not self._size:
            raise NematusError(f"{source} and {target} have no usable pair: {dropped}")
        logger.info("Read %d pairs from %s and %s; %s", self._size, source, target, dropped)

    def _append(self, sentence: Sentence, words: list[int]) -> None:
        store, row = self._store, self._size % len(self._block)
        record = array("i", words + sentence.ids)
        start = store.tell()
        self._block[row] = start, store.write(record), sentence.length, len(words)
        self._size += 1
        if row + 1 == len(self._block):
            self._block_starts.append(store.tell())
            store.write(self._block.tobytes())

    def __len__(self) -> int:
        return self._size

    def _bytes(self, start: int, size: int) -> bytes:
        with self._reading:
            self._store.seek(start)
            return self._store.read(size)

    def digest(self) -> str:
        """Of all the ids, and of where each sentence ends."""
        self._store.seek(0)
        digest = hashlib.file_digest(cast(Any, self._store), "sha256")
        digest.update(self._block[: self._size % len(self._block)].tobytes())
        return digest.hexdigest()

    def _entries(self, indices: Sequence[int] | np.ndarray) -> np.ndarray:
        blocks, rows = np.divmod(np.asarray(indices, np.int64), len(self._block))
        entries, stored, size = self._block[rows], blocks < len(self._block_starts), _ENTRY.itemsize
        starts = np.array(self._block_starts, np.int64)[blocks[stored]] + rows[stored] * size
        found = b"".join([self._bytes(start, size) for start in starts.tolist()])
        entries[stored] = np.frombuffer(found, _ENTRY)
        return entries

    def lengths(self, indices: np.ndarray) -> np.ndarray:
        """Of each pair's longer side."""
        entries = self._entries(indices)
        return np.maximum(entries["source"], entries["target"])

    def read(self, indices: Sequence[int] | np.ndarray) -> list[Pair]:
        pairs = []
        for start, size, length, words in self._entries(indices).tolist():
            ids = array("i", self._bytes(start, size)).tolist()
            pairs.append(Pair(Sentence(length, ids[words:]), ids[:words]))
        return pairs

    def read_lazily(self, indices: np.ndarray) -> list[Pair]:
        """For a worker that needs the lengths of all these pairs, but the ids of only some."""
        pairs = []
        for start, size, length, words in self._entries(indices).tolist():
            cut = words * _ID_BYTES
            source: Any = _Unread(self._bytes, start + cut, size - cut)
            target: Any = _Unread(self._bytes, start, cut)
            pairs.append(Pair(Sentence(length, source), target))
        return pairs

    def order(self, seed: int | None, epoch: int) -> np.ndarray | ComputedOrder:
        """An epoch's order of pairs; without a seed, the files' own."""
        if seed is not None and len(self) <= len(self._block):
            return np.random.default_rng([seed, epoch]).permutation(len(self))
        return ComputedOrder(len(self), None if seed is None else [seed, epoch])
