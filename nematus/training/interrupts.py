"""Signals end a run at once, unless it is changing or saving its weights."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP")


class Interrupts:
    """Raises KeyboardInterrupt with the signal's number, for the first signal only."""

    def __init__(self) -> None:
        self._received: int | None = None
        self._raised = False
        self._holds = 0

    @contextmanager
    def caught(self) -> Iterator[None]:
        in_main_thread = threading.current_thread() is threading.main_thread()
        numbers = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
        previous = {
            number: signal.signal(number, self._receive)
            for number in numbers
            # nohup asks for SIGHUP to be ignored, and a calling program may have its own handlers.
            if in_main_thread
            and signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler)
        }
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    @contextmanager
    def held(self) -> Iterator[None]:
        self._holds += 1
        try:
            yield
        finally:
            self._holds -= 1
        self._raise_if_due()

    @contextmanager
    def allowed(self) -> Iterator[None]:
        """Lift the holds around this block, whose own clean-up thus stays safe."""
        holds, self._holds = self._holds, 0
        try:
            self._raise_if_due()
            yield
        finally:
            self._holds = holds

    def _receive(self, number: int, _: Any) -> None:
        self._received = self._received or number
        self._raise_if_due()

    def _raise_if_due(self) -> None:
        if self._received and not self._holds and not self._raised:
            self._raised = True
            raise KeyboardInterrupt(self._received)
