"""Training text with fresh homophone typos in each epoch."""

import os
from collections.abc import Iterator, Sequence
from itertools import tee

from nematus.config.optimisation import SEEDS
from nematus.config.training import TrainingOptions
from nematus.errors import LineError, NematusError
from nematus.text.chinese.typos import stream_typos
from nematus.text.factored import FactorError
from nematus.text.files import read_aligned
from nematus.text.pipeline import Pipeline

_CHECKED_EVERY = 100  # lines


class Mistyping:
    def __init__(self, options: TrainingOptions) -> None:
        self._options = options
        self._paths = list(
            map(str, (options.raw_source_dataset, options.source_dataset, options.target_dataset))
        )
        for path in self._paths:
            if not os.path.isfile(path):
                raise NematusError(f"{path} is no file, and --source_typos reads it in each epoch")
        self._encode = Pipeline.load(str(options.pipeline)).encode_source

    def rows(self, epoch: int) -> Iterator[Sequence[str]]:
        """The prepared pairs. A source that gets a typo is prepared again from its raw text."""
        options, (raw_path, source_path, _) = self._options, self._paths
        rows, copies = tee(read_aligned(*self._paths, encoding=options.encoding))
        # Above every seed that a user can give, so a test set's typos are never those of training.
        seed = (epoch + 1) * SEEDS + (options.seed or 0)
        typed = stream_typos((row[0] for row in copies), options.source_typos, seed)
        for index, ((raw, source, target), line) in enumerate(zip(rows, typed, strict=True)):
            try:
                if index % _CHECKED_EVERY == 0 and self._encode(raw).split() != source.split():
                    raise FactorError(
                        f"--pipeline does not turn this into that line of {source_path}; "
                        "for text that was changed after preparation, give --source_typos 0"
                    )
                yield source if line == raw else self._encode(line), target
            except FactorError as error:
                raise LineError(raw_path, index + 1, str(error)) from None
