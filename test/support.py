"""Helpers shared by all test tiers."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
CASES = ROOT / "test" / "parity" / "cases"
TEXT = CASES / "text"


def shared(relative):
    """A path in the reference folder beside the checkout. Only CI insists on having it."""
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"needs ../shared/{relative}, which is not part of the repository")
    return path


def run(script, *arguments, stdin="", cwd=None, check=True, env=None):
    """Run a launcher as a user would."""
    result = subprocess.run(
        [sys.executable, ROOT / script, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        env={**os.environ, **(env or {})},
    )
    assert "Traceback" not in result.stderr, result.stderr
    if check:
        assert result.returncode == 0, result.stderr
    return result


def refusal(script, *arguments, **options):
    """The message of a command that must fail."""
    result = run(script, *arguments, check=False, **options)
    assert result.returncode != 0, result.stderr
    return result.stderr


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def logged_losses(log):
    return [float(loss) for loss in re.findall(r"Loss/word: (\S+)", log)]


def recorded(case, file):
    """A parity case's command, and the lines that the original printed for it."""
    script, *arguments = json.loads((CASES / case / "commands.json").read_text())[file].split()
    lines = (CASES / case / file).read_text(encoding="utf-8").split("\n")[:-1]
    return [script.removesuffix(".py"), *arguments], lines


def toy_training(folder, model="model"):
    """The arguments that train a tiny model on the parity cases' text."""
    return [
        *("--datasets", TEXT / "train.zh", TEXT / "train.en"),
        *("--dictionaries", TEXT / "zh.json", TEXT / "en.json"),
        *("--embedding_size", 12, "--state_size", 14, "--learning_rate", 0.01),
        *("--model", folder / model, "--seed", 1),
    ]
