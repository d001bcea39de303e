"""The user's own programs. Each is named on the command line, and run without a shell."""

import logging
import math
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence

from nematus.config.training import TrainingOptions
from nematus.errors import NematusError

logger = logging.getLogger(__name__)


def check_scripts(options: TrainingOptions) -> None:
    for name in ("preprocess_script", "valid_script", "external_validation_script"):
        if (script := getattr(options, name)) and (problem := _why_it_cannot_run(script)):
            raise NematusError(f"cannot run --{name} {script}: {problem}")


def _program(script: str) -> str:
    """A bare name that is not on the PATH means the working folder, as in published recipes."""
    return script if shutil.which(script) else os.path.join(os.curdir, script)


def _why_it_cannot_run(script: str) -> str | None:
    if not (path := shutil.which(_program(script))):
        return "it must exist and be executable"
    with open(path, "rb") as file:
        first_line = file.readline(256)
    if not first_line.startswith(b"#!"):
        return None if b"\0" in first_line else "its first line must start with #!"
    if first_line.endswith(b"\r\n"):
        return "it has Windows line endings"
    interpreter, *arguments = first_line.removeprefix(b"#!").split() or [b""]
    through_env = interpreter.endswith(b"/env") and len(arguments) == 1
    if not shutil.which(interpreter) or (through_env and not shutil.which(arguments[0])):
        return "the interpreter in its first line does not exist"
    return None


def preprocess(script: str, seed: int, epoch: int) -> None:
    """A script that draws its randomness from these two numbers keeps a run repeatable."""
    logger.info("Executing external preprocessing script...")
    place = {"NEMATUS_SEED": str(seed), "NEMATUS_EPOCH": str(epoch)}
    if status := subprocess.run([_program(script)], env=os.environ | place).returncode:
        raise NematusError(f"--preprocess_script {script} failed with exit status {status}")


def script_score(script: str, translations: Sequence[str]) -> float | None:
    """None if the script fails: that is no reason to end a long run, and no score either."""
    logger.info("Starting external validation.")
    try:
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in translations)
            file.flush()
            command = [_program(script), file.name]
            result = subprocess.run(command, stdout=subprocess.PIPE, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        logger.warning("Validation script failed: %s", error)
        return None
    try:
        score = float(result.stdout.split()[0])
    except IndexError, ValueError:
        score = math.nan
    if not math.isfinite(score):
        printed = result.stdout[:200].decode(errors="replace")
        logger.warning("Validation script failed: it printed %r, not a score", printed)
        return None
    logger.info("Validation script score: %s", score)
    return score


class BackgroundScript:
    """--external_validation_script, which works while training goes on."""

    def __init__(self, script: str) -> None:
        self._script = script
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        logger.info("Calling external validation script")
        try:
            self._process = subprocess.Popen([_program(self._script)], stdin=subprocess.DEVNULL)
        except OSError as error:
            logger.warning("External validation script failed: %s", error)

    def wait(self) -> None:
        if not self._process:
            return
        if self._process.poll() is None:
            logger.info("Waiting for the external validation script to finish")
        if status := self._process.wait():
            logger.warning("External validation script failed with exit status %d", status)
        self._process = None
