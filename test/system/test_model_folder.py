"""One model, built by the one command and then moved: from Python, and on the server's page."""

import gc
import json
import logging
import re
import shutil
import signal
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from browser import chromium
from demo_corpus import TINY, TINY_FLAGS, sets_in, write_demo
from toy_models import RNN, lines_of, n_best_fields

import nematus
from nematus import NematusError, Translator
from support import ROOT, TEXT, write_lines

SENTENCE = "老师昨天在学校喝了咖啡。"
MARKUP = "<img src=x onerror=alert(1)>&lt;|+"


def start(*arguments, **options):
    command = [sys.executable, "-m", "nematus", *map(str, arguments)]
    return subprocess.Popen(command, cwd=ROOT, encoding="utf-8", **options)


@pytest.fixture(scope="module")
def raw(tmp_path_factory):
    return write_demo(tmp_path_factory.mktemp("raw"))


@pytest.fixture(scope="module")
def folder(raw, tmp_path_factory):
    parent = tmp_path_factory.mktemp("built")
    flags = ["--scheme", "wcr", "--out", parent / "first", "--finish_after", 300, "--seed", 1]
    with start("build", *sets_in(raw), *flags, *TINY_FLAGS, stdout=subprocess.PIPE) as build:
        (parent / "printed").write_text(build.stdout.read())
    assert build.returncode == 0
    return (parent / "first").rename(parent / "moved 模型")


@pytest.fixture(scope="module")
def translator(folder):
    with Translator.load(folder) as loaded:
        yield loaded


def test_the_moved_folder_gives_the_score_that_build_printed(raw, folder, translator):
    found = translator.translate(lines_of(raw / "test.zh"), beam_size=12, normalization_alpha=1)
    assert found == lines_of(folder / "test.output.en")
    bleu = nematus.evaluate(found, lines_of(raw / "test.en"))["bleu"][3]
    assert bleu > 30
    assert f" {bleu:.2f} " in (folder.parent / "printed").read_text()


def test_n_best_lists_are_those_of_the_command(raw, folder, translator, command):
    printed = command(
        "translate", "--raw", "-m", folder / "model", "-i", raw / "dev.zh", "--n_best"
    )
    _, texts, scores = n_best_fields(printed)
    found = [each for beam in translator.n_best(lines_of(raw / "dev.zh")) for each in beam]
    assert [each.text for each in found] == texts
    assert [each.score for each in found] == pytest.approx(scores, abs=1e-4)


def test_alignments_fit_their_translations(translator):
    beams = translator.n_best([SENTENCE, "", "我明天会买书。"], 2, alignments=True)
    assert list(map(len, beams)) == [2, 1, 2]
    for found in (*beams[0], *beams[2]):
        assert found.attention.shape == (len(found.tokens) + 1, len(found.source_tokens) + 1)
        assert found.attention.sum(1) == pytest.approx(1, abs=1e-4)
        assert np.log(found.probabilities).sum() == pytest.approx(found.score, abs=1e-3)


def test_threads_generators_and_blank_lines(raw, translator):
    lines = ["", *lines_of(raw / "dev.zh")[:7]]
    together = translator.translate(iter(lines))
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda line: translator.translate([line])[0], lines)) == together
    assert together[0] == ""
    assert translator.translate([]) == []
    assert translator.translate([f"{lines[1]}\r\n"]) == [together[1]]


def test_mistakes_raise(translator, tmp_path):
    for sentences in (SENTENCE, [["老师"]], [None]):
        with pytest.raises(TypeError):
            translator.translate(sentences)
    with pytest.raises(TypeError, match="beam"):
        translator.translate([SENTENCE], beam=3)
    with pytest.raises(NematusError, match="line 2: .* over the limit"):
        translator.translate([SENTENCE, SENTENCE * 2000])
    with pytest.raises(NematusError, match="no model"):
        Translator.load(tmp_path)
    with pytest.raises(NematusError, match="sequence of lines"):
        nematus.evaluate("a b", "a b")


def test_a_model_without_a_pipeline_takes_prepared_text(command):
    with Translator.load(RNN, raw=False) as translator:
        found = translator.translate(lines_of(TEXT / "test.zh"))
    assert found == list(map(str.strip, command("translate", "-m", RNN, "-i", TEXT / "test.zh")))
    with pytest.raises(NematusError, match="closed"):
        translator.translate([""])


def test_loading_a_model_does_not_keep_the_one_before_in_memory():
    first = Translator.load(RNN, raw=False)
    decoder = weakref.ref(first._ensemble._searcher)
    Translator.load(RNN, raw=False)
    del first
    gc.collect()
    assert decoder() is None


def test_a_translation_that_was_cut_off_is_reported(caplog):
    with Translator.load(RNN, raw=False) as translator:
        sentences = ["", lines_of(TEXT / "test.zh")[0]]
        (blank,), (found,) = translator.n_best(sentences, 1, beam_size=1, translation_maxlen=2)
    assert (blank.cut_off, found.cut_off) == (False, True)
    assert "1 translations were cut off, the first in sentence 2" in caplog.text


def test_precision_and_shortlist(folder, translator, command, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    command("shortlist", "-m", copy / "model", "--datasets", copy / "train.zh", copy / "train.en")
    with Translator.load(copy, precision="bfloat16", shortlist=True) as quick:
        ((found,),), ((exact,),) = quick.n_best([SENTENCE], 1), translator.n_best([SENTENCE], 1)
    assert 0 < abs(found.score - exact.score) < 0.3


def test_training_goes_on_from_python_and_leaves_the_caller_alone(raw, folder, tmp_path, capsys):
    def state():
        loggers = logging.root, logging.getLogger("nematus")
        handlers = list(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)))
        return handlers, [(each.level, list(each.handlers), each.propagate) for each in loggers]

    before, copy = state(), shutil.copytree(folder, tmp_path / "copy")
    train, dev = ([raw / f"{name}.zh", raw / f"{name}.en"] for name in ("train", "dev"))
    corpus = nematus.prepare(train, copy, dev=dev, scheme="wcr")
    for options, cause in ({"size": 1}, "no training option"), ({"saveto": "x"}, "leave it out"):
        with pytest.raises(NematusError, match=cause):
            nematus.train_model(corpus, **options)
    assert nematus.train_model(corpus, finish_after=302, **TINY) == copy
    progress = json.loads((copy / "model-302.progress.json").read_bytes())
    assert (progress["seed"], state(), capsys.readouterr().out) == (1, before, "")


def test_other_text_does_not_replace_a_model_s_dictionaries(folder, tmp_path, command):
    copy = shutil.copytree(folder, tmp_path / "copy")
    other = write_lines(tmp_path / "other.tsv", ["你好。\tHello.", "谢谢。\tThanks."])
    with pytest.raises(NematusError, match="other dictionaries"):
        command("build", "--train", other, "--out", copy, "--scheme", "wcr")


def test_importing_the_package_imports_nothing_else():
    program = "import nematus, sys; print(*(m for m in sys.modules if m.startswith('nematus.')))"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT).split() == []


@pytest.fixture(scope="module")
def page(folder, tmp_path_factory):
    with start("server", "-m", folder / "model", "--port", 0, stderr=subprocess.PIPE) as server:
        try:
            listening = next(line for line in server.stderr if "Listening on" in line)
            with chromium(tmp_path_factory.mktemp("profile")) as browser:
                browser.open(re.search("http://.*", listening)[0])
                yield browser
        finally:
            server.kill()


def enter(page, text):
    page.value("source.focus(), source.select(), document.querySelector('main').ariaBusy = null")
    page.call("Input.insertText", text=text)
    page.call("Input.dispatchKeyEvent", type="keyDown", key="Enter", windowsVirtualKeyCode=13)
    page.wait_for("document.querySelector('main').ariaBusy == 'false'")


def test_the_page_shows_translation_factors_and_attention(page, translator):
    enter(page, SENTENCE)
    ((found,),) = translator.n_best([SENTENCE], 1, alignments=True, normalization_alpha=1)
    assert page.each(".translation") == [found.text]
    assert [row[:2] for row in page.rows(".factors")][:2] == [
        ["word", "老师"],
        ["characters", "老 师"],
    ]
    assert page.each(".attention [scope=row]") == [*found.tokens, "</s>"]
    weights = page.each(".weight", "+e.style.getPropertyValue('--weight')")
    assert weights == pytest.approx(found.attention.ravel(), abs=2e-3)
    assert len(set(page.each(".weight", "getComputedStyle(e).backgroundColor"))) > 5
    page.screenshot("page")
    origin = page.value("location.origin")
    assert all(url.startswith((f"{origin}/", "data:")) for url in page.requests())
    assert not page.faults()


def test_the_page_keeps_text_as_text_and_fits_a_phone(page):
    page.resize(380)
    enter(page, f"{MARKUP}\n\n{SENTENCE}")
    assert len(page.each("article")) == 2
    assert "".join(page.rows(".factors")[0][1:]) == MARKUP.replace(" ", "")
    assert page.fits_the_window() and not page.each("img") and not page.faults()
    page.screenshot("page-narrow")
    page.resize(1100)


def test_the_page_shows_a_refusal_and_recovers(page):
    enter(page, SENTENCE * 300)
    assert "over the limit" in page.each("#error")[0] and not page.each("article")
    enter(page, SENTENCE)
    assert page.each("#error") == [""] and len(page.each("article")) == 1


def test_the_page_names_a_font_only_when_characters_are_missing(page):
    for text, hidden in ("\U0003134a", False), (SENTENCE, True):
        enter(page, text)
        assert page.each("#font", "e.hidden") == [hidden]


def test_enter_in_a_pinyin_keyboard_does_not_translate(page):
    event = "new KeyboardEvent('keydown', {key: 'Enter', isComposing: true, cancelable: true})"
    assert page.value(f"source.dispatchEvent({event})")
    assert page.value("document.querySelector('main').ariaBusy") != "true"
