"""Whatever a parser is given, it answers rightly or raises our own error.

FUZZ=N in the environment tries N random examples of each, in place of a few fixed ones.
"""

import html
import json
import os
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from nematus.corpus.encoding import Codec
from nematus.errors import LineError, NematusError
from nematus.metrics.ngrams import words_13a
from nematus.text.alignments import Alignment, read_alignments
from nematus.text.bpe import Bpe
from nematus.text.casing import Casing
from nematus.text.chinese.encoder import SourceEncoder
from nematus.text.chinese.schemes import Scheme
from nematus.text.english import TargetEncoder
from nematus.text.factored import FactorError, split_columns
from nematus.text.files import read_lines
from nematus.text.pipeline import Pipeline
from nematus.text.sgml import parse_sets, strip_markup
from nematus.text.tab_separated import read_pairs
from nematus.text.vocabulary import Vocabulary, build_dictionary

FUZZ = int(os.environ.get("FUZZ", 0))
quickly = settings(
    max_examples=FUZZ or 60,
    derandomize=not FUZZ,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


def made_of(*parts):
    return st.lists(st.sampled_from(parts), max_size=25).map("".join)


WORDS = st.sampled_from(["a", "好", "|||", "<UNK>", "x|y", "$", '"', "[", "]", "1"])
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 4)
    | st.sampled_from([10**30, 1.0, float("inf"), "", "word", "piece", "a b", "\ud800", "</s>"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=4,
)


def damaged(data, value):
    """The JSON value with one part replaced or removed."""
    if not (isinstance(value, dict | list) and value) or data.draw(st.integers(0, 9)) == 9:
        return data.draw(VALUES)
    value = value.copy()
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    if data.draw(st.integers(0, 9)) == 9:
        del value[key]
    else:
        value[key] = damaged(data, value[key])
    return value


@pytest.fixture
def holding(tmp_path):
    def write(content):
        (tmp_path / "f").write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "f"

    return write


@quickly
@given(st.binary(max_size=30), st.sampled_from(["utf-8", "gb18030", "big5", "utf-16"]))
def test_any_bytes(holding, content, encoding):
    with suppress(NematusError):
        lines = list(read_lines(holding(content), encoding))
        expected = content.decode(encoding).split("\n")
        expected = expected if expected[-1] else expected[:-1]
        assert lines == [line.rstrip("\r").removeprefix("\ufeff") for line in expected]


@quickly
@given(
    made_of("a", "好", "|", "+", " ", "\u3000", "\r", "a|好"),
    st.lists(st.booleans(), min_size=1, max_size=3),
)
def test_factored_tokens(line, bags):
    vocabulary = Vocabulary(build_dictionary(Counter([*line.split(), *_members(line)])))
    codec = Codec((vocabulary,) * len(bags), vocabulary, tuple(bags))
    if len(bags) > 1 and any(token.count("|") != len(bags) - 1 for token in line.split()):
        with pytest.raises(LineError, match="f, line 7: expected"):
            codec.encode_source(line, "f", 7)
    else:
        assert codec.show_source(codec.encode_source(line, "f", 7)) == " ".join(line.split())


def _members(line):
    values = [value for token in line.split() for value in (token, *token.split("|"))]
    return [member for value in values for member in (value, *value.split("+"))]


@quickly
@given(st.dictionaries(WORDS | st.just("\ud800"), st.integers(0, 9) | VALUES) | VALUES)
@example({"a": 10**30})
@example({"\ud800": 3})
def test_dictionaries(holding, content):
    with suppress(NematusError):
        vocabulary = Vocabulary.load(holding(json.dumps(content)))
        ids = vocabulary.encode(content)
        assert all(0 < index < vocabulary.size < 2**31 for index in ids)
        assert all(
            index in (content[word], vocabulary.unknown_id)
            for word, index in zip(content, ids, strict=True)
        )
        "".join(vocabulary.decode(ids)).encode()


@pytest.fixture(scope="module")
def saved_pipeline(tmp_path_factory):
    path = tmp_path_factory.mktemp("pipeline") / "pipeline.json"
    source = SourceEncoder(Scheme.parse("fac-wdpy"), Bpe(["#version: 0.2", "n i"], ""))
    target = TargetEncoder(Casing({"tom": "Tom"}), Bpe(["#version: 0.2", "t o"], ""))
    Pipeline(source, target).save(path)
    return json.loads(path.read_bytes())


@quickly
@given(st.data())
def test_pipelines(holding, saved_pipeline, data):
    with suppress(NematusError, FactorError):
        pipeline = Pipeline.load(holding(json.dumps(damaged(data, saved_pipeline))))
        assert split_columns(pipeline.encode_source("你好 Tom"), pipeline.factors)[0]
        words = pipeline.target.decode(pipeline.target.encode(["Ask", "Tom"]).split())
        assert " ".join(words).lower() == "ask tom"
        pipeline.save(holding(""))


@quickly
@given(
    made_of(
        *("<seg>", "<seg id=1>", '<SEG id="2"/>', "</seg>", "<doc>", "<doc docid='d'>", "</doc>"),
        *("<refset refid=a>", "<", ">", "&", "&amp;", "&#0;", "&#xd800;", "&#9999999;", "a", "\n"),
    )
)
def test_any_sgml(text):
    with suppress(NematusError):
        stripped = strip_markup(text.split("\n"), "f")
        if found := [
            line.text
            for each in parse_sets(text.split("\n"), "f")
            for line in each.segments.values()
        ]:
            assert len(found) == len(stripped)
        assert "\n" not in "".join(found + stripped).encode().decode()


@quickly
@given(st.lists(st.lists(WORDS | st.sampled_from(["<seg>", "&amp;"])).map(" ".join), min_size=1))
def test_sound_sgml(sentences):
    lines = ["<doc docid=d>", *(f"<seg>{html.escape(text)}</seg>" for text in sentences), "</doc>"]
    (found,) = parse_sets(lines, "f")
    assert [line.text for line in found.segments.values()] == sentences
    assert list(map(html.unescape, strip_markup(lines, "f"))) == sentences


@quickly
@given(st.lists(WORDS, max_size=3), st.lists(WORDS, max_size=3), st.data())
def test_alignment_files(holding, source, target, data):
    weights = [
        [(row + column) / 8 for column in range(len(source) + 1)] for row in range(len(target) + 1)
    ]
    sizes = f"{len(source) + 1} {len(target) + 1}"
    header = f"4 ||| {' '.join(target)} ||| 0.5 ||| {' '.join(source)} ||| {sizes}"
    text = "\n".join([header, *(" ".join(map(str, row)) for row in weights), "\n"])
    links = [
        [written, read, str(weight), 4, 4]
        for written, row in zip([*target, "</s>"], weights, strict=True)
        for read, weight in zip([*source, "</s>"], row, strict=True)
    ]
    whole = Alignment(4, source, target, weights).to_json()
    for form in (text, json.dumps(links, indent=2) + "\n", json.dumps(links) + "\n", whole + "\n"):
        found = [(a.id, a.source, a.target, a.weights) for a in read_alignments(holding(form * 2))]
        assert found == [(4, source, target, weights)] * 2

    cut = data.draw(st.integers(0, len(text)))
    junk = data.draw(made_of("-", "9", " ", "\n", "nan", "|||", "e", "[", "{"))[:4]
    broken = [json.dumps(damaged(data, value)) for value in (links, json.loads(whole))]
    for form in (text[:cut] + junk + text[cut + data.draw(st.integers(0, 5)) :], *broken):
        with suppress(NematusError):
            for alignment in read_alignments(holding(form)):
                copied = alignment.with_copied_words(["<UNK>"])
                assert len(copied.target) == len(alignment.target) == len(alignment.weights) - 1
                copied.to_json().encode()


@quickly
@given(made_of("好", "a b", "7", "\t", "\t", "\n", " "), st.sampled_from([(), (1, 2), (3, 1)]))
def test_tab_separated_files(holding, text, columns):
    with suppress(NematusError):
        pairs = list(read_pairs(holding(text), columns))
        for line, pair in zip(read_lines(holding(text)), pairs, strict=True):
            assert set(pair) <= set(line.split("\t")) or not line.strip()


@quickly
@given(made_of("a", "1", ".", ",", "-", " ", "&amp;", "<skipped>", "'", "é"))
def test_tokenising_word_by_word_is_mteval(line):
    assert words_13a(line) == Tokenizer13a()(line).split()
