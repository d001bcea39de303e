"""Every text command gives the same result for a file however it was saved or passed."""

import gzip
import os
import resource
import subprocess
import sys
import threading
from importlib import import_module

import numpy as np
import pytest

from nematus import limits
from nematus.errors import NematusError
from support import CASES, ROOT, TEXT, run

MODEL = CASES / "rnn/model-1500"
TEXTS = {
    "zh": "我 去 銀行\n他 喜歡 茶\n",
    "en": "I go to the big ba@@ nk .\nHe likes his green tea .\n",
    "tsv": "1\tI go to the bank.\t我去銀行\n2\tHe likes tea.\t他喜歡茶\n",
    "sgm": '<doc docid="d">\n<seg id="1">我 去</seg>\n<seg id="2">茶</seg>\n</doc>\n',
    "align": "0 ||| UNK ||| 0.1 ||| 茶 ||| 2 2\n0.9 0.1\n0.2 0.8\n",
    "toy_zh": "我 要 茶\n",
    "toy_en": "i want tea\n",
    "probs": "喜歡 茶\nlikes tea\n0.5 0.25 1\n",
}
# {name} is a file, <name is standard input, and OUT is the folder to write.
COMMANDS = [
    "build_dictionary {zh} {en} --out OUT",
    "shuffle {zh} {en} --seed 1 --out OUT",
    "length {zh}",
    "strip_sgml <sgm",
    "strip_sgml -i {sgm}",
    "postprocess -i {en}",
    "tokenizer <zh",
    "factors --scheme fac-nmt <zh",
    "multi_bleu {zh} <zh",
    "multi_bleu_detok {en} <en",
    "evaluate -r {sgm} -i {zh} -m chrf bleu",
    "analyse --train {zh} -i {en}",
    "prepare --train {zh} {en} --dev {sgm} {en2} --scheme word --out OUT",
    "prepare --train {tsv} --scheme word --out OUT",
    "preprocess corpus zh en --out OUT",
    "copy_unknown_words -i {align}",
    "visualize_probs -i {probs}",
    "plot_heatmap -i {align} -o OUT/plot.png",
    "shortlist -m MODEL --datasets {toy_zh} {toy_en} -o OUT/list --common 1",
]


def respaced(text):
    return text.replace(" ", "  " if "\t" in text else " \t ").replace("\n", " \n")


FORMS = {
    "clean": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "no final newline": lambda text: text[:-1].encode(),
    "spaces and tabs": lambda text: respaced(text).encode(),
    "blank last lines": lambda text: (text + "\n \n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "pipe": str.encode,
    "gb18030": lambda text: text.encode("gb18030"),
    "big5": lambda text: text.encode("big5"),
    "utf-16": lambda text: text.encode("utf-16"),
}
ENCODINGS = ("gb18030", "big5", "utf-16")


@pytest.fixture
def result(tmp_path, monkeypatch, capsys):
    """What a command prints and writes, for files of one form in a read-only folder."""

    def call(line, form, flags=()):
        folder = tmp_path / f"我的 {form} {len(flags)}"
        (folder / "OUT").mkdir(parents=True)
        monkeypatch.chdir(folder)
        names = {}
        for key, text in (TEXTS | {"en2": TEXTS["en"]}).items():
            names[key] = f"corpus.{key}.gz" if form == "gzip" else f"corpus.{key}"
            is_named = f"{{{key}}}" in line or (" corpus " in line and key in ("zh", "en"))
            if form == "pipe" and is_named:
                os.mkfifo(names[key])
                feed = (folder / names[key]).write_bytes
                threading.Thread(target=feed, args=[text.encode()], daemon=True).start()
            else:
                (folder / names[key]).write_bytes(FORMS[form](text))
        line, _, key = line.partition(" <")
        (folder / "stdin").write_bytes(
            FORMS["clean" if form == "gzip" else form](TEXTS.get(key, "x"))
        )
        before = sorted(folder.iterdir())
        folder.chmod(0o555)
        command, *arguments = line.format(**names).split()
        arguments = [str(MODEL) if word == "MODEL" else word for word in arguments]
        with open("stdin") as stdin:
            monkeypatch.setattr(sys, "stdin", stdin)
            monkeypatch.setattr("signal.signal", lambda *_: None)
            import_module(f"nematus.cli.{command}").main([*arguments, *flags])
        assert sorted(folder.iterdir()) == before  # the superuser could have written there
        outputs = {
            path.name.replace(".gz", ""): content(path) for path in (folder / "OUT").iterdir()
        }
        outputs["stdout"] = capsys.readouterr().out.replace(folder.name, "").replace(".gz", "")
        return {name: words_by_line(text) for name, text in outputs.items()}

    return call


def content(path):
    if path.name == "list":
        return str(np.load(path)["translations"].tolist())
    return path.read_text("latin-1" if path.suffix == ".png" else "utf-8")


def words_by_line(text):
    """Filters keep the user's spaces, and tables' rules follow the width of file names."""
    return [line.split() for line in text.rstrip().split("\n") if "---" not in line]


@pytest.mark.parametrize("line", COMMANDS)
def test_every_form_gives_the_clean_result(result, line):
    clean = result(line, "clean")
    assert any(any(lines) for lines in clean.values())
    for form in list(FORMS)[1:]:
        if form == "blank last lines" and line.startswith(("shuffle", "length")):
            continue  # for these, a blank line is a sentence like any other
        flags = ["--encoding", form] if form in ENCODINGS else []
        assert result(line, form, flags) == clean, form
    with pytest.raises(NematusError, match=r"line 1: not UTF-8.*--encoding"):
        result(line, "utf-16")


@pytest.mark.parametrize(
    "script", ["data/strip_sgml.py -i", "data/length.py", "data/build_dictionary.py"]
)
def test_the_c_locale(tmp_path, script):
    path = tmp_path / "我的 文本"
    path.write_text("我 去 銀行\n", "utf-8")
    usual, plain = (run(*script.split(), path, env=env) for env in ({}, {"LC_ALL": "C"}))
    assert (plain.stdout, plain.stderr) == (usual.stdout, usual.stderr)


def test_each_side_has_its_own_encoding(command, tmp_path):
    zh, en = tmp_path / "zh", tmp_path / "en"
    zh.write_bytes("咖啡馆\n".encode("gb18030"))
    en.write_bytes("café\n".encode())
    with pytest.raises(NematusError, match="en, line 1: reads as UTF-8 too.*gb18030,utf-8"):
        command("shuffle", zh, en, "--encoding", "gb18030")
    assert not list(tmp_path.glob("*.shuf"))
    command("shuffle", zh, en, "--encoding", "gb18030,utf-8")
    assert [path.read_text("utf-8") for path in sorted(tmp_path.glob("*.shuf"))] == [
        "café\n",
        "咖啡馆\n",
    ]
    with pytest.raises(NematusError, match="--encoding hex does not name"):
        command("length", zh, "--encoding", "hex")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("data/length.py", f"line 2: over the limit of {limits.LINE_CHARACTERS:,} characters"),
        ("utils/copy_unknown_words.py -i", "line 2: over the limit of"),
        ("data/factors.py --pipeline", "over the limit of 1,024 MiB for a pipeline"),
    ],
)
def test_a_huge_input_is_refused_without_being_read(tmp_path, arguments, message):
    with open(tmp_path / "huge", "w") as file:
        file.write("\n")
        file.truncate(8 << 30)  # sparse

    assert message in refusal_in_little_memory(*arguments.split(), tmp_path / "huge")


def refusal_in_little_memory(script, *arguments):
    """Too little for TensorFlow, so the refusal comes before that loads."""

    def cap_memory():
        resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))

    line = [sys.executable, ROOT / script, *arguments]
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    refusal = subprocess.run(line, capture_output=True, text=True, preexec_fn=cap_memory, env=env)
    assert refusal.returncode == 1
    return refusal.stderr


def test_long_sentences_wide_beams_and_large_bags_are_refused_in_little_memory(tmp_path):
    long, bag = tmp_path / "long", tmp_path / "bag"
    long.write_text("a\n" + "a " * 400_000)
    bag.write_text("a\n" + "+".join("a" * 400_000))
    translate = ["nematus/translate.py", "-m", MODEL, "-i", long]
    assert "line 2: 400,000 tokens" in refusal_in_little_memory(*translate)
    assert "at most 1,000" in refusal_in_little_memory(*translate, "-k", "1000000")
    train = ["nematus/train.py", "--datasets", bag, bag, "--bag_factors", "0"]
    train += ["--dictionaries", TEXT / "zh.json", TEXT / "en.json", "--model", tmp_path / "model"]
    message = refusal_in_little_memory(*train)
    assert "line 2" in message
    assert "10,000" in message
