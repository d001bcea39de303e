"""The text of a run: the training corpus, epoch by epoch, and the validation set."""

import io
import math
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import IO

import numpy as np

from nematus.config.training import TrainingOptions
from nematus.corpus.batching import Batching
from nematus.corpus.encoding import Codec, Pair, Sentence
from nematus.corpus.parallel import ParallelCorpus
from nematus.errors import NematusError
from nematus.text.files import nearest_folder, read_aligned
from nematus.training.cluster import Cluster
from nematus.training.dictionary_fit import check_fit
from nematus.training.mistyping import Mistyping
from nematus.training.scripts import preprocess


@contextmanager
def corpus_store(options: TrainingOptions) -> Iterator[IO[bytes]]:
    # The system's temporary folder is often small, or in memory; but only training has its own.
    trains = not options.print_per_token_pro
    folder = nearest_folder(os.path.dirname(options.saveto)) if trains else None
    in_memory = options.keep_train_set_in_memory
    store = io.BytesIO() if in_memory else tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
    try:
        yield store
    finally:
        with suppress(OSError):  # on a full disk, closing would repeat the error and hide ours
            store.close()


def write_corpus(options: TrainingOptions, cluster: Cluster, seed: int, epoch: int) -> None:
    """The chief runs any --preprocess_script, and the others wait for its files."""
    if options.preprocess_script:
        if cluster.is_chief:
            preprocess(options.preprocess_script, seed, epoch)
        cluster.wait()


class TrainingData:
    def __init__(
        self, options: TrainingOptions, codec: Codec, store: IO[bytes], epoch: int, cluster: Cluster
    ) -> None:
        """Any --preprocess_script must already have run for `epoch`."""
        self._options, self._codec, self._store, self._epoch = options, codec, store, epoch
        self._cluster = cluster
        self._batching = Batching(
            options.batch_size,
            options.token_batch_size,
            options.maxibatch_size,
            options.sort_by_length,
        )
        mistypes = options.source_typos and not options.print_per_token_pro
        self._mistyping = Mistyping(options) if mistypes else None
        self.corpus = self._read()

    def _read(self) -> ParallelCorpus:
        options = self._options
        paths = (str(options.source_dataset), str(options.target_dataset))
        rows = (
            self._mistyping.rows(self._epoch)
            if self._mistyping
            else read_aligned(*paths, encoding=options.encoding)
        )
        keeps_all = bool(options.print_per_token_pro)  # so that line N answers pair N
        maxlen = math.inf if keeps_all else options.maxlen
        self._store.seek(0)
        try:
            corpus = ParallelCorpus(rows, paths, self._codec, self._store, maxlen, keeps_all)
        except OSError as error:
            raise NematusError(
                f"cannot keep the corpus in a temporary file: {error.strerror}"
            ) from None
        if options.dictionary_check:
            check_fit(corpus, self._codec, options.dictionaries)
        if self._cluster.size > 1:
            words = [each.digest for each in self._codec.vocabularies]
            self._cluster.require_same({"dictionaries": words, "the corpus": corpus.digest()})
        return corpus

    def pairs(self, indices: np.ndarray) -> list[Pair]:
        """Among several workers, each reads only the pairs that it goes on to use."""
        return (self.corpus.read if self._cluster.size == 1 else self.corpus.read_lazily)(indices)

    def start_epoch(self, seed: int, epoch: int) -> None:
        is_new, self._epoch = epoch != self._epoch, epoch
        if is_new and (self._options.preprocess_script or self._mistyping):
            write_corpus(self._options, self._cluster, seed, epoch)
            self.corpus = self._read()

    def batches(self) -> Iterator[np.ndarray]:
        """The indices of each batch of the epoch. They depend on the seed and the epoch alone."""
        seed = self._options.seed if self._options.shuffle_each_epoch else None
        return self._batching.batches(self.corpus.order(seed, self._epoch), self.corpus.lengths)


@dataclass(frozen=True)
class ValidationData:
    corpus: ParallelCorpus | None = None  # for the cross-entropy
    sources: list[Sentence] = field(default_factory=list)  # to translate
    references: list[list[str]] = field(default_factory=list)

    @classmethod
    def read(cls, options: TrainingOptions, codec: Codec) -> ValidationData:
        if not options.valid_freq:
            return cls()
        sides = [options.valid_source_dataset or "", options.valid_target_dataset or ""]
        to_translate = [options.valid_bleu_source_dataset or "", *options.valid_references]
        translates = bool(options.valid_script or options.valid_references)
        groups = [sides] * all(sides) + [to_translate] * translates
        if len({group[0] for group in groups}) == 1:  # a pipe can be read only once
            groups = [list(dict.fromkeys(path for group in groups for path in group))]
        lines: dict[str, list[str]] = {}
        for paths in groups:
            if not (rows := list(read_aligned(*paths, encoding=options.encoding))):
                raise NematusError(f"the validation set {paths[0]} is empty")
            lines.update(zip(paths, map(list, zip(*rows, strict=True)), strict=True))

        corpus = None
        if all(sides):
            pairs = zip(*(lines[path] for path in sides), strict=True)
            corpus = ParallelCorpus(pairs, sides, codec, io.BytesIO(), options.maxlen, True)
        source, *references = to_translate
        sources = list(codec.encode_sources(lines[source], source)) if translates else []
        return cls(corpus, sources, [lines[path] for path in references])
