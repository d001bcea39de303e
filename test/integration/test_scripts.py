"""The scripts of data/ and utils/. Expected lines are worked out by hand."""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

import pytest

from nematus.errors import NematusError
from nematus.figures import heatmap
from nematus.text import shuffling
from nematus.text.files import read_lines
from nematus.text.tokenising import tokenise
from support import ROOT, refusal, run, write_lines

ALIGNMENT = [
    "3 ||| UNK pays $\\x$ <UNK> ||| 1.5 ||| 湯姆|tang 付|fu ||| 3 5",
    *("0.8 0.1 0.1", "0.1 0.8 0.1", "0.3 0.3 0.4", "0.1 0.2 0.7", "0 0 1", ""),
]


def shell(*line, stdin="", cwd=None, env=None):
    """With none of our Pythons on the PATH."""
    env = {"PATH": os.defpath, "PYTHON": sys.executable, **(env or {})}
    return subprocess.run(
        line, input=stdin, capture_output=True, encoding="utf-8", cwd=cwd, env=env
    )


def test_shuffling_keeps_pairs_together(command, tmp_path, monkeypatch):
    a = write_lines(tmp_path / "a", [f" {n}\r{n}\u2028x " for n in range(50)])
    b = write_lines(tmp_path / "b", ["", *range(1, 50)])
    monkeypatch.setattr(shuffling, "_ROWS_AT_ONCE", 7)
    for memory in (10**6, 1):
        monkeypatch.setattr(shuffling, "_CHARACTERS_IN_MEMORY", memory)
        command("shuffle", a, b, "--seed", 1)
        order = [int(line or 0) for line in read_lines(f"{b}.shuf")]
        assert sorted(order) == list(range(50)) != order
        assert list(read_lines(f"{a}.shuf")) == [f"{n}\r{n}\u2028x" for n in order]
    with pytest.raises(NematusError, match="a has 50, .*b has 1"):
        command("shuffle", a, write_lines(b, "x"))
    assert len(list(read_lines(f"{b}.shuf"))) == 50


def test_shuffling_on_disk_is_even(tmp_path, monkeypatch):
    monkeypatch.setattr(shuffling, "_ROWS_AT_ONCE", 2)
    monkeypatch.setattr(shuffling, "_CHARACTERS_IN_MEMORY", 1)
    path, orders = write_lines(tmp_path / "a", "xyz"), Counter()
    for seed in range(300):
        shuffling.shuffle_files({path: tmp_path / "b"}, seed)
        orders[(tmp_path / "b").read_text()] += 1
    assert len(orders) == 6 and min(orders.values()) > 30


def test_length(tmp_path):
    write_lines(tmp_path / "a", ["a  b\u3000c", ""])
    assert run("data/length.py", "a", cwd=tmp_path).stdout == "a  max  3  min  0  average  1.5\n"
    assert "is empty" in refusal("data/length.py", write_lines(tmp_path / "b", []))


def test_strip_sgml_gives_a_line_for_each_segment():
    text = '<doc docid="d">\n<p><seg id="1"> a < b > c &amp; d </seg>\n'
    text += '<seg id="2"></seg><seg>x\ny</seg>'
    assert run("data/strip_sgml.py", stdin=text).stdout == "a < b > c &amp; d\n\nx y\n"
    assert run("data/strip_sgml.py", stdin="<p>\n<b>a</b> > b\n").stdout == "a > b\n"
    assert "line 1: <seg> is never closed" in refusal("data/strip_sgml.py", stdin="<seg>a")


def test_multi_bleu(tmp_path):
    write_lines(tmp_path / "r0", ["a b c d x f g"])
    write_lines(tmp_path / "r1", ["e y y y y y y y y"])
    script = ROOT / "data/multi-bleu.perl"
    # (5/5 * 3/4 * 2/3 * 1/2) ** (1/4) * exp(1 - 7/5)
    expected = "BLEU = 47.40, 100.0/75.0/66.7/50.0 (BP=0.670, ratio=0.714, hyp_len=5, ref_len=7)\n"
    assert shell("perl", script, "r", stdin="a b c d e\n", cwd=tmp_path).stdout == expected
    assert shell(script, "-lc", "r0", "r1", stdin="A b c d E", cwd=tmp_path).stdout == expected
    assert shell(script, "r", stdin="\n", cwd=tmp_path).stdout.startswith("BLEU = 0.00, 0.0/")
    for references, text, cause in (("r", "a\nb\n", "r0 has 1"), ("r0 typo", "a\n", "typo")):
        refused = shell(script, *references.split(), stdin=text, cwd=tmp_path)
        assert (refused.returncode, refused.stdout) == (1, "") and cause in refused.stderr


def test_multi_bleu_detok_through_a_link(tmp_path):
    (tmp_path / "link").symlink_to(ROOT / "data/multi-bleu-detok.perl")
    reference = write_lines(tmp_path / "r", ["Yes , 3.5 &amp; more ."])
    printed = shell("perl", tmp_path / "link", reference, stdin="Yes, 3.5 & more.\n").stdout
    assert printed.startswith("BLEU = 100.00, ") and "hyp_len=6" in printed


def test_launchers_find_a_suitable_python_or_say_so(tmp_path):
    copy = tmp_path / "my checkout"
    shutil.copytree(ROOT / "data", copy / "data")
    (copy / "nematus").symlink_to(ROOT / "nematus")
    tools = tmp_path / "bin"
    tools.mkdir()
    for name in ("dirname", "readlink"):
        (tools / name).symlink_to(shutil.which(name))
    (tools / "python3").symlink_to(shutil.which("false"))
    script, env = copy / "data/postprocess.sh", {"PATH": str(tools), "PYTHON": ""}
    assert "make install" in shell(script, env=env).stderr
    write_lines(tools / "python", ["#!/bin/sh", f'exec "{sys.executable}" "$@"']).chmod(0o755)
    assert shell(script, stdin="un@@ do a@@\n\n好 \n", env=env).stdout == "undo a\n\n好 \n"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", "Mr. O &apos;Neil of X Inc . Re-ran a / b ."),
        ("-l fr -a -no-escape -threads 2 -lines 1", "Mr . O' Neil of X Inc . Re @-@ ran a / b."),
        ("-b -q -time -protected patterns", "Mr. O &apos;Neil of X Inc . Re-ran a/b ."),
        ("-penn", "Mr. O&apos;Neil of X Inc . Re-ran a @/@ b ."),
    ],
)
def test_tokenizer(tmp_path, flags, expected):
    write_lines(tmp_path / "patterns", [r"\w/\w", ""])
    text = "Mr. O'Neil of X Inc. Re-ran a/b.\n\n<p>\n"
    line = "perl", ROOT / "data/tokenizer.perl", "-x", *flags.split()
    printed = shell(*line, stdin=text, cwd=tmp_path).stdout
    assert printed == f"{expected}\n\n<p>\n"


def test_tokenising_in_parallel_keeps_the_order():
    lines = [f"{n}!" for n in range(100)]
    assert list(tokenise(lines, processes=3, lines_at_once=7)) == [f"{n} !" for n in range(100)]


def test_preprocess(tmp_path):
    write_lines(tmp_path / "my c.de", ["Hallo, Halle!", ""])
    write_lines(tmp_path / "my c.en", ["Hall.", "x"])
    done = shell(ROOT / "data/preprocess.sh", "my c", "de", "en", "data", "bpe", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert list(read_lines(tmp_path / "my c.de.tok")) == ["Hallo , Halle !", ""]
    assert list(read_lines(tmp_path / "my c.de.tok.bpe")) == ["Hall@@ o , Hall@@ e !", ""]
    assert "Hal@@" in json.loads((tmp_path / "my c.en.tok.bpe.json").read_bytes())
    assert (tmp_path / "deen.bpe").read_text().startswith("#version: 0.2\n")


def test_unknown_words_are_copied_from_the_source(command, tmp_path):
    path = write_lines(tmp_path / "a", ALIGNMENT)
    # The last attends most to the sentence's end, which is no word.
    assert command("copy_unknown_words", "-i", path, "--plain") == ["湯姆 pays $\\x$ 付"]
    command("copy_unknown_words", "-i", path, "-u", "pays", "-o", path)
    content = json.loads(path.read_bytes())
    assert (content["id"], content["prob"], content["matrix"][4]) == (3, 1.5, [0, 0, 1])
    assert content["target_sent"] == "UNK 付 $\\x$ <UNK>"
    with pytest.raises(NematusError, match="line 7: .* need 5 rows of 3"):
        command("copy_unknown_words", "-i", write_lines(path, ALIGNMENT[:6] + ALIGNMENT[:3]))


def test_heatmaps(command, caplog, tmp_path, monkeypatch):
    monkeypatch.setattr(heatmap.font_manager, "findSystemFonts", list)
    path = tmp_path / "a"
    path.write_text("\r\n".join(ALIGNMENT * 3), "utf-16")
    arguments = "plot_heatmap", "-i", path, "--encoding", "utf-16", "-n"
    pictures = command(*arguments, 2, "-o", tmp_path / "p.svg")
    assert pictures == [str(tmp_path / f"p-{n}.svg") for n in range(2)]
    assert "<!-- $\\x$ -->" in Path(pictures[0]).read_text("utf-8")  # no formula, so no error
    assert caplog.text.count("fonts-noto-cjk") == 1
    command(*arguments, 1, "-o", tmp_path / "p.pdf")
    assert (tmp_path / "p.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(NematusError, match="line 1: .*not JSON"):
        command(*arguments, 1, "-j")


def test_a_font_is_found_for_missing_characters(caplog, monkeypatch):
    own = Path(heatmap.matplotlib.get_data_path(), "fonts/ttf/STIXGeneral.ttf")
    monkeypatch.setattr(heatmap.font_manager, "findSystemFonts", lambda: [str(own)])
    assert heatmap._fonts_for(set("a𝒜")) == ["DejaVu Sans", "STIXGeneral"]
    assert not caplog.text


def test_heatmaps_are_saved_where_there_is_no_screen(tmp_path):
    env = {"MPLBACKEND": "agg", "TMPDIR": str(tmp_path)}
    printed = run("utils/plot_heatmap.py", stdin="\n".join(ALIGNMENT), env=env).stdout
    assert Path(printed.strip()).read_bytes().startswith(b"\x89PNG")


def test_the_page_of_probabilities_keeps_text_as_text(command, tmp_path):
    source = write_lines(tmp_path / "s", ["<b>好</b> {0}", ""])
    output = write_lines(tmp_path / "o", ["<UNK> &amp; ", "1 0.5 0.0", "", "1.0"])
    page = command("visualize_probs", "-i", output, "-s", source)
    parser, texts, shades = HTMLParser(), [], []
    parser.handle_data = texts.append
    parser.handle_starttag = lambda tag, attributes: shades.append(dict(attributes).get("bgcolor"))
    parser.feed("".join(page).partition("<body>")[2])
    assert texts == ["<b>好</b> {0}", "<UNK>", "&amp;", "</s>", "</s>"]
    assert list(filter(None, shades)) == ["#000000", "#7f7f7f", "#ffffff", "#000000"]
    with pytest.raises(NematusError, match="o, line 3: expected 4 .*--source"):
        command("visualize_probs", "-i", output)
