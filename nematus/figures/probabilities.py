"""A web page that shades each word of a translation by its probability."""

from collections.abc import Iterable, Iterator
from html import escape
from itertools import zip_longest
from typing import NamedTuple

from nematus.errors import LineError
from nematus.text.alignments import END
from nematus.text.files import UTF8, PathLike, align, display_name, read_lines, read_together

_HEAD = """\
<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<title>Word probabilities</title>
<style>
body { font: 18px sans-serif; color: black; background: white; }
p { margin: 1.2em 0 0.3em; font-weight: bold; }
tr { display: flex; flex-wrap: wrap; gap: 2px; }
td { padding: 0.3em 0.5em; }
.dark { color: white; }
</style>
</head>
<body>"""


class ScoredWords(NamedTuple):
    source: str
    words: list[tuple[str, float]]


def read_probabilities(
    path: PathLike, source: PathLike | None = None, encoding: str = UTF8
) -> Iterator[ScoredWords]:
    """Each sentence has three lines: source, translation and probabilities.

    If the sources are in a file of their own, it has the last two, as translate.py prints them.
    """
    name = display_name(path)
    if source is None:
        records = _groups(read_lines(path, encoding), 3)
    else:
        sources, lines = read_together([source, path], encoding)
        pairs = map("\n".join, _groups(lines, 2))
        rows = align([sources, pairs], [display_name(source), f"{name} (in pairs of lines)"])
        records = ((first, *pair.split("\n")) for first, pair in rows)
    for index, (first, translation, numbers) in enumerate(records, 1):
        words = [*translation.split(), END]
        try:
            probabilities = list(map(float, numbers.split()))
        except ValueError:
            probabilities = [-1]
        # A translation that was cut off has no end. Rounding can give a little over 1.
        fits = len(words) - len(probabilities) in (0, 1)
        if not (fits and all(0 <= value < 1.001 for value in probabilities)):
            hint = "" if source else "; if the file has no source lines, give --source"
            cause = f"expected {len(words)} probabilities, for the line above and its end{hint}"
            raise LineError(name, index * (2 if source else 3), cause)
        if probabilities or first.strip():
            yield ScoredWords(first, list(zip(words, probabilities, strict=False)))


def _groups(lines: Iterator[str], size: int) -> Iterator[tuple[str, ...]]:
    return zip_longest(*[lines] * size, fillvalue="")


def page(sentences: Iterable[ScoredWords]) -> Iterator[str]:
    """The lines of the page. The darker a word, the likelier."""
    yield _HEAD
    for source, words in sentences:
        yield f"<p>{escape(' '.join(source.split()))}</p>"
        yield f"<table><tr>{''.join(_cell(*word) for word in words)}</tr></table>"
    yield "</body>\n</html>"


def _cell(word: str, probability: float) -> str:
    grey = f"{int((1 - probability) * 255):02x}"
    dark = ' class="dark"' if probability > 0.5 else ""
    return f'<td bgcolor="#{grey * 3}" title="{probability:.3g}"{dark}>{escape(word)}</td>'
