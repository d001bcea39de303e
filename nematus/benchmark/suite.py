"""Times features on one trained model, in our programs and in those of another Nematus."""

import logging
import os
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from nematus.benchmark.comparison import Comparison, compare
from nematus.benchmark.features import API, FEATURES, SERVER, SIZES, SMALL, TRAIN, UPDATES, Feature
from nematus.benchmark.process import SCRATCH, Command
from nematus.benchmark.workload import BEAM, Workload, read_pairs
from nematus.config.inference import SHORTLIST
from nematus.errors import NematusError
from nematus.text.files import read_lines, write_lines

logger = logging.getLogger(__name__)

SCRIPT = "{script}"
_PYTHON = [sys.executable, "-P"]
_HYPOTHESES = 4
_ONLY_OUR_FLAGS = {
    *("--target_embedding_size", "--theano_compat"),
    *("--rnn_dropout_inputs", "--rnn_dropout_output"),
}
_API_PROGRAM = """
import sys, time, nematus
model, source, beam = sys.argv[1:]
lines = open(source, encoding="utf-8", newline="\\n").read().split("\\n")[:-1]
translator = nematus.Translator.load(model, raw=False)
start = time.perf_counter()
count = len(translator.translate(lines, beam_size=int(beam), normalization_alpha=1.0))
took = time.perf_counter() - start
print(f"Translated {count} sents in {took} sec. Speed {count / took} sents/sec", file=sys.stderr)
"""


@dataclass(frozen=True)
class Result:
    feature: str
    size: str
    comparison: Comparison | None  # None if a command failed


@dataclass(frozen=True)
class Suite:
    workload: Workload
    test: Sequence[str]  # prepared source and target
    raw: str | None = None
    peer: Command | None = None
    updates: int = UPDATES

    def run(
        self, names: Sequence[str] = (), sizes: Sequence[str] = SIZES, runs: int = 1
    ) -> list[Result]:
        """With no `names`, every feature whose inputs are at hand."""
        with tempfile.TemporaryDirectory(prefix="nematus-benchmark-") as folder:
            plan = self.plan(names, sizes, Path(folder))
            return [self._measure(*job, commands, runs) for job, commands in plan.items()]

    def plan(
        self, names: Sequence[str], sizes: Sequence[str], folder: Path
    ) -> dict[tuple[str, str], list[Command]]:
        """The commands for each feature and size, ours last. Their inputs go into `folder`."""
        if self.peer and not any(SCRIPT in word for word in self.peer.arguments):
            raise NematusError(f"--peer needs {SCRIPT} where the name of a script goes")
        inputs = {size: self._inputs(size, folder) for size in sizes}
        return {
            (name, size): self._commands(FEATURES[name], size, inputs[size])
            for name in self._possible(names)
            for size in sizes
        }

    @property
    def _quarter(self) -> int:
        """The updates of warm-up, and between log lines."""
        return self.updates // 4

    @property
    def _shortlist(self) -> str:
        return self.workload.model.prefix + SHORTLIST

    def _possible(self, names: Sequence[str]) -> list[str]:
        lacking = {} if self.raw else {"raw": "--raw_source"}
        if not os.path.exists(self._shortlist):
            lacking["shortlist"] = self._shortlist
        for name, needed in lacking.items():
            if name in names:
                raise NematusError(f"the feature {name} needs {needed}")
            if not names:
                logger.info("Leaving out %s, which needs %s", name, needed)
        return [name for name in names or FEATURES if name not in lacking]

    def _inputs(self, size: str, folder: Path) -> dict[str, object]:
        """What a feature's placeholders stand for."""
        pairs = read_pairs(self.test)
        count = 1 if size == SMALL else None
        sources, targets = zip(*pairs[:count], strict=True)
        texts = {
            "source": sources,
            "target": targets,
            "raw": list(read_lines(self.raw))[:count] if self.raw else [],
            "n_best": [
                f"{number} ||| {pairs[(number + rank) % len(pairs)][1]} ||| 0"
                for number in range(len(sources))
                for rank in range(_HYPOTHESES)
            ],
        }
        for name, lines in texts.items():
            write_lines(folder / f"{size}.{name}", lines)
        return {name: folder / f"{size}.{name}" for name in texts} | {
            "model": self.workload.model.prefix,
            "shortlist": self._shortlist,
            "scratch": SCRATCH,
            "beam": BEAM,
            "quarter": 1 if size == SMALL else self._quarter,
            "half": 1 if size == SMALL else 2 * self._quarter,
        }

    def _commands(self, feature: Feature, size: str, inputs: dict[str, object]) -> list[Command]:
        options = self.workload.model.options
        words = [word.format_map(inputs) for word in feature.arguments.split()]
        if feature.script == TRAIN:
            # One update logs no speed, so the small job is judged by its wall time.
            updates, interval = (1, 0) if size == SMALL else (4 * self._quarter, self._quarter)
            changes = feature.changes.get(options.model_type, {})
            words += self.workload.training_flags(
                **changes, finish_after=updates, disp_freq=interval, saveto=f"{SCRATCH}/model"
            )
        ours = ["-c", _API_PROGRAM] if feature.script == API else ["-m", "nematus", feature.script]
        commands = [Command("ours", [*_PYTHON, *ours, *words], {})]
        is_shared = not (options.bag_factors or _ONLY_OUR_FLAGS.intersection(words))
        if self.peer and is_shared and options.model_type in feature.in_original:
            theirs = [word.replace(SCRIPT, f"{feature.script}.py") for word in self.peer.arguments]
            commands.insert(0, replace(self.peer, arguments=theirs + words))
        if feature.script == SERVER:
            client = [*_PYTHON, "-m", "nematus.benchmark.client", size, str(inputs["source"])]
            return [replace(each, arguments=[*client, *each.arguments]) for each in commands]
        return commands

    def _measure(self, name: str, size: str, commands: Sequence[Command], runs: int) -> Result:
        logger.info("Timing %s, %s", name, size)
        try:
            return Result(name, size, compare(commands, runs, self._quarter))
        except NematusError as error:  # the other features' figures are worth keeping
            logger.error("%s", error)
            return Result(name, size, None)
