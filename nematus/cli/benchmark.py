"""Time command lines against each other, or the features of a trained model."""

import argparse
from collections.abc import Sequence
from dataclasses import asdict

from nematus.benchmark.comparison import compare
from nematus.benchmark.features import FEATURES, SIZES, UPDATES
from nematus.benchmark.process import Command
from nematus.benchmark.tables import command_table, feature_table, shares_of_limit
from nematus.errors import NematusError
from nematus.metrics.tables import render
from nematus.text.files import STANDARD_STREAM, write_json

DESCRIPTION = """\
Time command lines, ours or those of another Nematus, in alternating runs. The table gives each
figure's median, its range, and its ratio to the first command's.

A command is split as a shell would split it, but no shell runs it. Leading VAR=value words set its
environment, {scratch} stands for a folder that is empty at each run, and its output is discarded.

Without -c, time each feature on --model and --test, beside --peer where the original has it.
"""

EPILOG = """\
speed and start-up:
  training   target words a second between the 'Update: N ... Words/sec: W' lines that follow the
             warm-up, validation and saving included. Start-up is the time to the first such line,
             so give every command the same small --disp_freq.
  decoding   the speed in the last 'Translated N sents in T sec' line. Start-up is the time before
             those T seconds.
  otherwise  lines of --stdin a second of wall time; without --stdin, wall time alone.
Marian's 'Up. N ... W words/s' lines, and its 'Best translation' and 'Total time' lines, serve too.

features:
  A small job is one update or one line, and counts by wall time. A large one is --updates updates,
  of which a quarter warm up, or all of --test. Training takes the corpus, sizes and batches from
  the model's config; risk goes on from its weights, with 8 samples for each of 8 sentences.
  Translation uses -k 12 -n. The server, on loopback and with its own beam, gets the first line 51
  times (small: the median), or all lines singly from 8 clients (large). To time factors or bags,
  give a model that has them.

Peak memory is the resident memory of the process and its children together; pages that they share
count once for each.

examples:
  %(prog)s --runs 3 --matmul \\
    -c theirs 'python peer/nematus/translate.py -m model -i test.zh -o {scratch}/out -k 12 -n' \\
    -c ours 'python nematus/translate.py -m model -i test.zh -o {scratch}/out -k 12 -n'
  %(prog)s --runs 1 --model model --test test.zh test.en --peer 'python peer/nematus/{script}'
"""


def _check_mode(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    if options.command:
        if (options.model and not options.matmul) or (options.test and not options.model):
            parser.error("with -c, --test needs --model, and --model needs --matmul")
        foreign = ["peer", "features", "sizes", "raw_source", "updates"]
    else:
        if not (options.model and options.test):
            parser.error("give -c, or --model and --test")
        if options.updates is not None and (options.updates < 4 or options.updates % 4):
            parser.error("--updates must be a positive multiple of 4")
        foreign = ["warmup", "stdin", "after_startup", "matmul"]
    for name in foreign:
        if getattr(options, name) != parser.get_default(name):
            parser.error(f"--{name} {'cannot go with' if options.command else 'needs'} -c")


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=DESCRIPTION, epilog=EPILOG, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add(
        "-c",
        "--command",
        nargs=2,
        action="append",
        metavar=("NAME", "COMMAND"),
        help="a quoted command line and its name in the table; give -c once for each",
    )
    add("--runs", type=int, default=3, metavar="N", help="runs of each command (default: 3)")
    add(
        "--warmup",
        type=int,
        default=20,
        metavar="N",
        help="updates left out of the training speed (default: 20)",
    )
    add("--stdin", metavar="FILE", help="text for every command's standard input")
    add(
        "--after_startup",
        action="store_true",
        help="take a filter's time on the first line of --stdin as its start-up, and leave that "
        "out of its speed",
    )
    add(
        "--matmul",
        type=int,
        nargs="?",
        const=4096,
        metavar="SIZE",
        help="after each round, measure the machine's float32 limit: the GFLOP/s of one product "
        "of square matrices (default size: 4096)",
    )
    add("--json", action="store_true", help="print JSON, with every run's figures")
    add(
        "--model",
        metavar="PREFIX",
        help="a trained model, whose corpus is at hand. With -c and --matmul, the multiply-adds "
        "of its weight matrices give the share of the limit that each speed reaches",
    )
    add(
        "--test",
        nargs=2,
        metavar=("SOURCE", "TARGET"),
        help="prepared test files. With -c, they give the lengths for decoding with a beam of 12",
    )
    add = parser.add_argument_group("features, without -c").add_argument
    add("--peer", metavar="COMMAND", help="starts another Nematus; {script} is train.py, and so on")
    add(
        "--features",
        nargs="+",
        choices=FEATURES,
        metavar="NAME",
        help=f"any of {', '.join(FEATURES)} (default: all whose inputs are there)",
    )
    add("--sizes", nargs="+", choices=SIZES, help="the sizes of job to time (default: both)")
    add("--raw_source", metavar="FILE", help="plain text, for the feature raw")
    add("--updates", type=int, metavar="N", help=f"of a large training job (default: {UPDATES})")
    options = parser.parse_args(argv)
    _check_mode(parser, options)
    if (
        options.runs < 1
        or options.warmup < 0
        or (options.matmul is not None and options.matmul < 1)
    ):
        parser.error("--runs and --matmul must be at least 1, and --warmup at least 0")
    if options.after_startup and not options.stdin:
        parser.error("--after_startup needs --stdin")
    return options


def _time_commands(options: argparse.Namespace) -> None:
    workload = None
    if options.model:
        from nematus.benchmark.workload import Workload

        workload = Workload.open(options.model)
        workload.check(options.test)
    comparison = compare(
        [Command.parse(name, line) for name, line in options.command],
        options.runs,
        options.warmup,
        options.stdin,
        options.after_startup,
        options.matmul,
    )
    # Last, since TensorFlow in this process would take memory from the commands.
    work = workload.multiply_adds(options.test) if workload else {}
    shares = shares_of_limit(comparison, work)
    if options.json:
        limit = {"multiply_adds": work, "shares_of_limit": shares} if work else {}
        write_json(STANDARD_STREAM, asdict(comparison) | limit)
    else:
        print(render(command_table(comparison, shares), "table"))


def _time_features(options: argparse.Namespace) -> None:
    from nematus.benchmark.suite import Suite
    from nematus.benchmark.workload import Workload

    peer = Command.parse("peer", options.peer) if options.peer else None
    workload = Workload.open(options.model)
    suite = Suite(workload, options.test, options.raw_source, peer, options.updates or UPDATES)
    results = suite.run(options.features or (), options.sizes or SIZES, options.runs)
    if options.json:
        write_json(STANDARD_STREAM, list(map(asdict, results)))
    else:
        print(render(feature_table(results), "table"))
    if failed := [f"{each.feature} ({each.size})" for each in results if not each.comparison]:
        raise NematusError(f"could not time {', '.join(failed)}")


def main(argv: Sequence[str] | None = None) -> None:
    options = _parse(argv)
    (_time_commands if options.command else _time_features)(options)
