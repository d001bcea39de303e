"""Runs every command of the README and the tutorial, and the examples in Python.

They run as printed, but that training is made tiny and the server takes a free port.
"""

import os
import re
import shlex
import signal
import subprocess
import sys
from functools import partial

import pytest
from demo_corpus import TINY, TINY_FLAGS, write_demo

import nematus
from support import ROOT

INSTALLS_OR_TESTS = re.compile(r"^(pip install|make (install|test)|source \.venv).*", re.MULTILINE)
PRELUDE = f"""
python() {{ {shlex.quote(sys.executable)} "$@"; }}
nematus() {{
  case $1 in
    build | train) python -m nematus "$@" {shlex.join(TINY_FLAGS)} --finish_after 40 ;;
    server) exec {shlex.quote(sys.executable)} -m nematus "$@" --port 0 ;;
    *) python -m nematus "$@" ;;
  esac
}}
"""


def blocks(page):
    found = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    assert found and {language for language, _ in found} <= {"sh", "python"}
    return found


def run_shell(script):
    command = ["bash", "-euo", "pipefail", "-c", PRELUDE + INSTALLS_OR_TESTS.sub("", script)]
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, encoding="utf-8") as process:
        log = ""
        for line in process.stderr:
            log += line
            if "Listening on" in line:
                process.send_signal(signal.SIGINT)
    assert process.returncode == 0 and "Traceback" not in log, script + log


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Shared, so that later pages find the model already trained."""
    folder = write_demo(tmp_path_factory.mktemp("user"))
    (folder / "data").symlink_to(ROOT / "data")
    return folder


@pytest.mark.parametrize(
    ("page", "printed"),
    [("README.md", r"\['.+'\]"), ("doc/tutorial.md", "BLEU-4"), ("doc/api.md", r"\(\d+, \d+\)")],
)
def test_every_command_runs(page, printed, folder, monkeypatch, capfd):
    monkeypatch.chdir(folder)
    tiny = partial(nematus.train_model, finish_after=40, **TINY)
    monkeypatch.setattr(nematus, "train_model", tiny)
    for language, code in blocks(page):
        if language == "sh":
            run_shell(code)
        else:
            exec(code, {})
    assert re.search(printed, capfd.readouterr().out)


def test_links_lead_to_files():
    for page in [ROOT / "README.md", *ROOT.glob("doc/*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
