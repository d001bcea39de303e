"""Speed and start-up of one run, from the log lines of Nematus or Marian, or its wall time."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from nematus.benchmark.process import LogLine
from nematus.errors import NematusError

LATENCY = "ms"  # the one unit in which less is faster
_NUMBER = r"(\d+(?:\.\d+)?(?:e[-+]?\d+)?)"
_UPDATE = re.compile(rf"Update: (\d+) .*Words/sec: {_NUMBER}")
_MARIAN_UPDATE = re.compile(rf" : Up\. (\d+) : .* : {_NUMBER} words/s")
_MARIAN_TRANSLATION = re.compile(r"\] Best translation \d+ :")
_MARIAN_TIME = re.compile(rf"\] Total time: {_NUMBER}s wall")
_MEDIAN = re.compile(rf"^Median latency: {_NUMBER} ms")
_TRANSLATED = re.compile(rf"Translated \d+ sents in {_NUMBER} sec\. Speed {_NUMBER} sents/sec")


class Speed(NamedTuple):
    rate: float
    unit: str
    startup_seconds: float | None


class _Report(NamedTuple):
    arrival: float
    update: int
    words_per_second: float


def logged_speed(name: str, log: Sequence[LogLine], warmup: int) -> Speed | None:
    """Training comes first, because its validations log translation speeds too."""
    return _training_speed(name, log, warmup) or _decoding_speed(log)


def filter_speed(name: str, lines: int, seconds: float, startup: float | None) -> Speed:
    """Lines a second, after `startup` (the time that the first line alone takes) if it is given."""
    if startup is None:
        return Speed(lines / seconds, "lines/s", None)
    if lines < 2 or seconds <= startup:
        raise NematusError(f"{name}: the input is too short to tell its time from the start-up")
    return Speed((lines - 1) / (seconds - startup), "lines/s", startup)


def _training_speed(name: str, log: Sequence[LogLine], warmup: int) -> Speed | None:
    reports = [
        _Report(arrival, int(match[1]), float(match[2]))
        for arrival, text in log
        if (match := _UPDATE.search(text) or _MARIAN_UPDATE.search(text))
    ]
    if not reports:
        return None
    words = seconds = 0.0
    for before, after in pairwise(reports):
        # A resumed run counts on from its checkpoint, one interval before its first report.
        origin = reports[0].update - (after.update - before.update)
        if before.update - origin >= warmup:
            seconds += after.arrival - before.arrival
            words += (after.arrival - before.arrival) * after.words_per_second
    if not seconds:
        raise NematusError(
            f"{name}: no interval between two 'Update:' lines lies after the {warmup} updates of "
            "warm-up; train for longer, or lower --disp_freq or --warmup"
        )
    return Speed(words / seconds, "words/s", reports[0].arrival)


def _decoding_speed(log: Sequence[LogLine]) -> Speed | None:
    for arrival, text in reversed(log):
        if match := _TRANSLATED.search(text):
            return Speed(float(match[2]), "sents/s", arrival - float(match[1]))
        if match := _MEDIAN.search(text):
            return Speed(float(match[1]), LATENCY, None)
        if match := _MARIAN_TIME.search(text):
            count = sum(bool(_MARIAN_TRANSLATION.search(line.text)) for line in log)
            seconds = float(match[1])
            return Speed(count / seconds, "sents/s", arrival - seconds) if count else None
    return None
