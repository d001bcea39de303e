import json
import shlex
import sys
from dataclasses import replace

import pytest

from nematus.benchmark.comparison import compare
from nematus.benchmark.features import FEATURES, SIZES
from nematus.benchmark.process import SCRATCH, Command
from nematus.benchmark.suite import Suite
from nematus.benchmark.workload import Workload
from nematus.config.command_line import parse
from nematus.config.model import ModelOptions
from nematus.config.option import options_of
from nematus.config.training import TrainingOptions
from nematus.errors import NematusError
from support import CASES, TEXT, refusal, run, write_lines

TEST = [TEXT / "test.zh", TEXT / "test.en"]
PEER = Command.parse("peer", "A=1 python old/{script}")
SERVER = """
import http.server, json, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers['Content-Length'])))
        with open(sys.argv[1], 'a') as record:
            print(json.dumps(body['segments']), file=record)
        self.send_response(int(sys.argv[2]))
        self.end_headers()
http.server.HTTPServer((sys.argv[-3], int(sys.argv[-1])), Handler).serve_forever()
"""


def workload(case):
    return Workload.open(str(CASES / case / "model-1500"))


def stand_in(program, *arguments):
    return shlex.join([sys.executable, "-S", "-c", program, *map(str, arguments), "{script}"])


@pytest.mark.parametrize(
    "case", ["rnn_factors", "rnn_stacked", "rnn_lexical_rmsnorm", "transformer"]
)
def test_training_features_describe_the_given_model(case, tmp_path):
    given = workload(case)
    names = [name for name, feature in FEATURES.items() if feature.script == "train"]
    for (name, size), (ours,) in Suite(given, TEST).plan(names, SIZES, tmp_path).items():
        options = TrainingOptions(**parse(TrainingOptions, ours.arguments[5:], None))
        assert options.finish_after == {"small": 1, "large": 40}[size]
        changed = {
            each.name
            for each in options_of(ModelOptions)
            if getattr(options, each.name) != getattr(given.model.options, each.name)
        }
        assert bool(changed - {"target_embedding_size"}) == (name == "deep")


def test_the_dropout_rates_are_the_models_own():
    given = workload("rnn")
    given.model.options.rnn_dropout_target = 0.1
    options = TrainingOptions.from_given(parse(TrainingOptions, given.training_flags(), None))
    assert (options.rnn_dropout_target, options.rnn_dropout_hidden) == (0.1, 0)


@pytest.mark.parametrize("name", ["n_best", "ensemble", "score", "rescore"])
def test_a_feature_prints_what_its_name_says(name, command, tmp_path):
    (ours,) = Suite(workload("rnn"), TEST).plan([name], ["small"], tmp_path)[name, "small"]
    command(*(word.replace(SCRATCH, str(tmp_path)) for word in ours.arguments[4:]))
    lines = (tmp_path / "out").read_text().splitlines()
    assert len(lines) == {"n_best": 12, "rescore": 4}.get(name, 1)


def test_the_peer_gets_the_same_arguments_for_what_the_original_has(tmp_path):
    def shared(given):
        plan = Suite(given, TEST, peer=PEER).plan((), ["large"], tmp_path)
        assert {name for name, _ in plan} == {*FEATURES} - {"raw", "shortlist"}
        return {name: both for (name, _), both in plan.items() if len(both) == 2}

    rnn = workload("rnn_factors")
    theirs, ours = shared(rnn)["score"]
    assert (theirs.environment, theirs.arguments[1]) == ({"A": "1"}, "old/score.py")
    assert theirs.arguments[2:] == ours.arguments[5:]
    assert {*shared(workload("transformer"))} - {*shared(rnn)} == {"risk"}
    assert not {"api", "int8", "bfloat16"} & {*shared(rnn)}
    bags = replace(rnn.model, options=replace(rnn.model.options, bag_factors=[1]))
    assert not shared(replace(rnn, model=bags))


def test_a_failed_feature_costs_no_other_its_figures():
    result = run(
        *("utils/benchmark.py", "--model", CASES / "rnn" / "model-1500", "--test", *TEST),
        *("--features", "score", "api", "--sizes", "large", "--runs", 1),
        *("--peer", stand_in("raise SystemExit('broken')")),
        check=False,
    )
    _, score, api = (line.split() for line in result.stdout.splitlines())
    assert score == ["score", "large", "failed"]
    assert api[:3] == ["api", "large", "sents/s"] and float(api[3]) > 0
    assert result.returncode == 1 and "broken" in result.stderr


@pytest.mark.parametrize(("size", "unit"), [("small", "ms"), ("large", "sents/s")])
def test_a_server_gets_the_first_line_often_or_each_line(size, unit, tmp_path):
    text, record = write_lines(tmp_path / "text", ["a b", "c"]), tmp_path / "record"

    def measure(status):
        peer = Command.parse("peer", stand_in(SERVER, record, status))
        plan = Suite(workload("rnn"), [text, text], peer=peer).plan(["server"], [size], tmp_path)
        return compare(plan["server", size][:1], 1, 0).commands["peer"]

    assert measure(200).unit == unit
    asked = [json.loads(line) for line in record.read_text().splitlines()]
    assert (asked.count([["a", "b"]]), asked.count([["c"]])) == (
        (54, 0) if unit == "ms" else (4, 1)
    )
    with pytest.raises(NematusError, match="answered 500"):
        measure(500)


def test_multiply_adds_equal_a_count_by_hand(tmp_path):
    test = [write_lines(tmp_path / "zh", ["a b"]), write_lines(tmp_path / "en", ["a b c d"])]
    width, state, words = 12, 14, 35
    context = 2 * state
    source = 2 * 3 * state * (width + state) + context**2
    grus = 3 * state * (width + state) + 3 * state * (context + state)
    target = grus + (state + 1) * context + (width + state + context + words) * width
    work = workload("rnn").multiply_adds(test)
    assert work["sents/s"] == context * state + 3 * source + 12 * 5 * target
    corpus = [(TEXT / f"train.{side}").read_text(encoding="utf-8") for side in ("zh", "en")]
    sources, targets = (len(text.split()) + 600 for text in corpus)
    forward = 600 * context * state + sources * source + targets * target
    assert work["words/s"] == pytest.approx(3 * forward / targets)

    transformer = workload("transformer")
    square, feed_forward = 16 * 16, 2 * 16 * 24
    output = 16 * transformer.model.options.target_vocab_size
    source, target = 2 * (6 * square + feed_forward), 2 * (6 * square + feed_forward) + output
    assert transformer.multiply_adds(test)["sents/s"] == 3 * source + 12 * 5 * target


def test_missing_inputs_are_named_before_anything_runs(tmp_path):
    suite = Suite(workload("rnn"), TEST)
    empty = write_lines(tmp_path / "empty", [])
    for bad, names, cause in [
        (suite, ["raw"], "--raw_source"),
        (suite, ["shortlist"], "shortlist.npz"),
        (replace(suite, peer=Command.parse("peer", "python old")), [], "{script}"),
        (replace(suite, test=[empty, empty]), [], "is empty"),
        (replace(suite, workload=replace(suite.workload, config={})), [], "corpus"),
    ]:
        with pytest.raises(NematusError, match=cause):
            bad.run(names)
    assert "--peer cannot go with -c" in refusal("utils/benchmark.py", "-c", *"ab", "--peer", "c")
