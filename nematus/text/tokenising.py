"""Moses' tokeniser with all its options, for any language, on several cores."""

import logging
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from nematus.text.files import read_lines, write_lines
from nematus.text.moses import TOKENISER, MosesScript, moses_folder

logger = logging.getLogger(__name__)

PROCESSES = min(4, os.cpu_count() or 1)
LINES_AT_ONCE = 500

# Later additions to Moses' abbreviations. Models made with Nematus's copy have not seen them.
_NEWER_PREFIXES = {"en": {"Inc"}, "pt": {"no #NUMERIC_ONLY#", "art #NUMERIC_ONLY#"}}
_HUGE_ROW_OF_DOTS = re.compile(r"\.{200}")  # Moses takes quadratic time over one


def tokenise(
    lines: Iterable[str],
    language: str = "en",
    switches: Sequence[str] = (),
    protected: Sequence[str] = (),
    processes: int = PROCESSES,
    lines_at_once: int = LINES_AT_ONCE,
) -> Iterator[str]:
    """`switches` are Moses' own, such as -a; `protected` are Perl patterns to keep whole."""
    lines = (_HUGE_ROW_OF_DOTS.sub(r"\g<0> ", line) for line in lines)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        _install(folder, language)
        write_lines(folder / "protected", protected)
        options = ["-l", language, "-protected", str(folder / "protected"), *switches]
        pool = stack.enter_context(ThreadPoolExecutor(processes))
        scripts = [
            stack.enter_context(closing(MosesScript(folder / TOKENISER, *options)))
            for _ in range(processes)
        ]
        running: deque[Future[list[str]]] = deque()
        for script in cycle(scripts):
            if not (block := list(islice(lines, lines_at_once))):
                break
            running.append(pool.submit(script, block))
            if len(running) == processes:
                yield from running.popleft().result()
        for answer in running:
            yield from answer.result()


def _install(folder: Path, language: str) -> None:
    """The script looks for abbreviations beside itself, and takes English's for want of others."""
    (folder / TOKENISER).write_bytes((moses_folder() / TOKENISER).read_bytes())
    known = {path.suffix[1:]: path for path in moses_folder().glob("*/nonbreaking_prefix.*")}
    if language not in known:
        logger.warning("Moses knows no abbreviations of %r, and uses the English ones", language)
        language = "en"
    newer = _NEWER_PREFIXES.get(language, ())
    copy = folder / known[language].relative_to(moses_folder())
    copy.parent.mkdir()
    write_lines(copy, (line for line in read_lines(known[language]) if line not in newer))
