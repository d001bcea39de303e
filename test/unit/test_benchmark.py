import pytest

from nematus.benchmark.comparison import Comparison, Figure, Measurement, summarise
from nematus.benchmark.process import Command, LogLine
from nematus.benchmark.speed import Speed, filter_speed, logged_speed
from nematus.benchmark.suite import Result
from nematus.benchmark.tables import feature_table, shares_of_limit
from nematus.errors import NematusError


def update(arrival, number, rate):
    return LogLine(
        arrival,
        f"INFO: [2020-01-01 00:00:00] Epoch: 0 Update: {number} Loss/word: 5.1 "
        f"Words/sec: {rate} Sents/sec: 9.5",
    )


def test_a_command_is_split_like_a_shell_line():
    command = Command.parse("a", "A=1 B='x y' python \\\n run.py C=2 '$HOME; b'")
    assert command.environment == {"A": "1", "B": "x y"}
    assert command.arguments == ["python", "run.py", "C=2", "$HOME; b"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [("A=1", "no program"), ("cat 'a", "quotation"), ("cat < a", "no shell")],
)
def test_a_bad_command_is_refused(line, cause):
    with pytest.raises(NematusError, match=cause):
        Command.parse("a", line)


@pytest.mark.parametrize("resumed_at", [0, 5000])
def test_training_speed_is_total_words_over_total_time_after_warmup(resumed_at):
    reports = [(7, 10, 1.0), (17, 20, 2.0), (18, 30, 900.0), (21, 40, "1e+02")]
    log = [update(arrival, resumed_at + number, rate) for arrival, number, rate in reports]
    log.append(LogLine(30, "INFO: Translated 10 sents in 2.0 sec. Speed 5.0 sents/sec"))
    assert logged_speed("a", log, 20) == ((900 + 3 * 100) / 4, "words/s", 7)
    assert logged_speed("a", log, 21).rate == 100
    assert logged_speed("a", log, 0).rate == pytest.approx((20 + 900 + 300) / 14)
    with pytest.raises(NematusError, match="a: no interval .* 31 updates"):
        logged_speed("a", log, 31)


def test_decoding_speed_and_startup():
    log = [
        LogLine(4, "INFO: Translated 80 sents"),
        LogLine(5.5, "INFO: Translated 100 sents in 2.5 sec. Speed 40.0 sents/sec"),
    ]
    assert logged_speed("a", log, 20) == (40, "sents/s", 3)
    assert logged_speed("a", log[:1], 20) is None


def test_filter_speed_with_and_without_startup():
    assert filter_speed("a", 101, 4, None) == (25.25, "lines/s", None)
    assert filter_speed("a", 101, 4, 2) == (50, "lines/s", 2)
    with pytest.raises(NematusError, match="too short"):
        filter_speed("a", 101, 2, 2.1)


def runs(unit, *rates):
    return [Measurement(600 / rate, 2_000_000, Speed(rate, unit, 1)) for rate in rates]


def test_a_summary_has_medians_ranges_and_ratios():
    baseline = summarise(runs("words/s", 10, 60, 20))
    summary = summarise(runs("words/s", 100, 30, 50), baseline)
    assert (summary.speed.median, summary.speed.min, summary.speed.max) == (50, 30, 100)
    assert (summary.speed.ratio, summary.wall_seconds.ratio) == (2.5, 0.4)
    assert summary.peak_mb.median == 2
    assert summarise(runs("sents/s", 5), baseline).speed.ratio is None


def test_marians_log_lines_give_speeds():
    line = "[2027-01-04 16:21:58] Ep. 1 : Up. {} : Sen. 1,040 : Cost 4.4 : Time 1s : {} words/s : g"
    log = [LogLine(n, line.format(10 * n, rate)) for n, rate in [(1, 5), (2, 70.5)]]
    assert logged_speed("a", log, 10) == (70.5, "words/s", 1)
    log = [LogLine(2, f"[2027-01-04 16:21:30] Best translation {n} : a b") for n in range(6)]
    log.append(LogLine(2, "[2027-01-04 16:21:30] Total time: 1.50000s wall"))
    assert logged_speed("a", log, 10) == (4, "sents/s", 0.5)
    assert logged_speed("a", log[-1:], 10) is None


def comparison(unit, theirs, ours, limit=None):
    """Each command is its wall seconds and its speed."""
    first = summarise([Measurement(theirs[0], 10**6, Speed(theirs[1], unit, None))])
    second = summarise([Measurement(ours[0], 10**6, Speed(ours[1], unit, None))], first)
    return Comparison({"peer": first, "ours": second}, limit and Figure.of([limit]))


@pytest.mark.parametrize(
    ("size", "unit", "cells"),
    [
        ("large", "sents/s", ["sents/s", "10.0", "40.0", "4.00x"]),
        ("small", "sents/s", ["s", "6.0", "3.0", "2.00x"]),
        ("small", "ms", ["ms", "10.0", "40.0", "0.25x"]),
    ],
)
def test_a_speed_up_above_one_always_means_that_ours_is_faster(size, unit, cells):
    (row,) = feature_table([Result("a", size, comparison(unit, (6, 10), (3, 40)))]).rows
    assert row[2:6] == cells


def test_a_multiply_add_is_two_operations_of_the_limit():
    measured = comparison("words/s", (1, 1000), (1, 4000), limit=100)
    assert shares_of_limit(measured, {"words/s": 1e7}) == {"peer": 0.2, "ours": 0.8}
    assert shares_of_limit(measured, {"sents/s": 1e7}) == {}
