"""Runs command lines in turn and sums their measurements up."""

import logging
import statistics
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from nematus.benchmark.limit import float32_gflops
from nematus.benchmark.process import Command, execute
from nematus.benchmark.speed import Speed, filter_speed, logged_speed
from nematus.errors import NematusError
from nematus.text.files import PathLike, open_output, read_lines

logger = logging.getLogger(__name__)


class Measurement(NamedTuple):
    """One run of one command."""

    wall_seconds: float
    peak_bytes: int
    speed: Speed | None


@dataclass(frozen=True)
class Figure:
    """One quantity over all runs; `ratio` is its median over the first command's."""

    median: float
    min: float
    max: float
    ratio: float | None
    runs: Sequence[float]

    @classmethod
    def of(cls, runs: Sequence[float], baseline: Figure | None = None) -> Figure:
        median = statistics.median(runs)
        ratio = median / baseline.median if baseline and baseline.median else None
        return cls(median, min(runs), max(runs), ratio, runs)


@dataclass(frozen=True)
class Summary:
    unit: str | None
    speed: Figure | None
    wall_seconds: Figure | None
    startup_seconds: Figure | None
    peak_mb: Figure | None


@dataclass(frozen=True)
class Comparison:
    commands: dict[str, Summary]
    float32_gflops: Figure | None


def compare(
    commands: Sequence[Command],
    runs: int,
    warmup: int,
    stdin: PathLike | None = None,
    after_startup: bool = False,
    matmul_size: int | None = None,
) -> Comparison:
    """Alternate the commands, so that a drift in the machine's speed falls on all alike."""
    measured: dict[str, list[Measurement]] = {command.name: [] for command in commands}
    if len(measured) < len(commands):
        raise NematusError("two commands have the same name")
    limits = []
    with tempfile.TemporaryDirectory(prefix="nematus-benchmark-") as folder:
        text = _Input(stdin, Path(folder))
        for run in range(1, runs + 1):
            for command in commands:
                result = _measure(command, warmup, text, after_startup)
                measured[command.name].append(result)
                rate = f", {result.speed.rate:.1f} {result.speed.unit}" if result.speed else ""
                logger.info(
                    "run %d of %d, %s: %.2f s%s", run, runs, command.name, result.wall_seconds, rate
                )
            if matmul_size:
                limits.append(float32_gflops(matmul_size))
    baseline = summarise(measured[commands[0].name])
    summaries = {name: summarise(results, baseline) for name, results in measured.items()}
    return Comparison(summaries, Figure.of(limits) if limits else None)


def summarise(results: Sequence[Measurement], baseline: Summary | None = None) -> Summary:
    speeds = [result.speed for result in results if result.speed]
    unit = speeds[0].unit if speeds else None

    def figure(
        quantity: str, runs: Sequence[float | None], comparable: bool = True
    ) -> Figure | None:
        known = [value for value in runs if value is not None]
        other = getattr(baseline, quantity) if baseline and comparable else None
        return Figure.of(known, other) if known else None

    same_work = baseline is not None and baseline.unit == unit
    return Summary(
        unit,
        figure("speed", [speed.rate for speed in speeds], same_work),
        figure("wall_seconds", [result.wall_seconds for result in results]),
        figure("startup_seconds", [speed.startup_seconds for speed in speeds]),
        figure("peak_mb", [result.peak_bytes / 1e6 for result in results]),
    )


class _Input:
    """A copy of the commands' standard input, so that a pipe or a gzip file serves every run."""

    def __init__(self, source: PathLike | None, folder: Path) -> None:
        self.whole, self.first_line = folder / "whole", folder / "first"
        self.lines = 0
        with open_output(self.whole) as whole, open_output(self.first_line) as first_line:
            for line in read_lines(source) if source else ():
                print(line, file=whole)
                if not self.lines:
                    print(line, file=first_line)
                self.lines += 1


def _measure(command: Command, warmup: int, text: _Input, after_startup: bool) -> Measurement:
    execution = execute(command, text.whole)
    speed = logged_speed(command.name, execution.log, warmup)
    if speed is None and text.lines:
        startup = execute(command, text.first_line).seconds if after_startup else None
        speed = filter_speed(command.name, text.lines, execution.seconds, startup)
    return Measurement(execution.seconds, execution.peak_bytes, speed)
