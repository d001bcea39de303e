"""Sentence scores from the user's own METEOR or BEER, which stays running and answers by line."""

import math
import os
import re
import signal
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress

from nematus.errors import NematusError
from nematus.metrics.sentence import Words


def _field(words: Words) -> str:
    """Three bars would start a new field."""
    return re.sub(r"\|{3,}", "||", " ".join(words))


class MetricProgram(ABC):
    def __init__(self, command: Sequence[str]) -> None:
        self._name = type(self).__name__.removesuffix("Program").upper()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            # In its own session, so that Ctrl-C lets the update at hand finish.
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            )
        except OSError as error:
            self._log.close()
            raise NematusError(f"cannot run {command[0]}: {error.strerror}") from None
        assert self._process.stdin and self._process.stdout
        self._questions, self._answers = self._process.stdin, self._process.stdout

    def __call__(self, hypotheses: Sequence[Words], reference: Words) -> list[float]:
        return [self._number(self._score(_field(each), _field(reference))) for each in hypotheses]

    @abstractmethod
    def _score(self, hypothesis: str, reference: str) -> str: ...

    def _ask(self, *fields: str) -> str:
        with suppress(BrokenPipeError):
            print(" ||| ".join(fields), file=self._questions, flush=True)
            if answer := self._answers.readline():
                return answer.strip()
        raise self._failure("has stopped")

    def _number(self, answer: str) -> float:
        with suppress(ValueError):
            if math.isfinite(score := float(answer)):
                return score
        raise self._failure(f"answered {answer[:200]!r}, which is not a score")

    def _failure(self, what: str) -> NematusError:
        self._log.seek(0)
        log = self._log.read().decode(errors="replace").strip()[-1000:]
        return NematusError(f"{self._name} {what}; its messages: {log or '(none)'}")

    def close(self) -> None:
        # The whole group, since BEER is a script that starts Java.
        with suppress(ProcessLookupError, BrokenPipeError), self._log, self._process:
            os.killpg(self._process.pid, signal.SIGKILL)


class MeteorProgram(MetricProgram):
    def _score(self, hypothesis: str, reference: str) -> str:
        return self._ask("EVAL", self._ask("SCORE", reference, hypothesis))


class BeerProgram(MetricProgram):
    def _score(self, hypothesis: str, reference: str) -> str:
        return self._ask("EVAL", hypothesis, reference)
