"""Reads the attention weights that translate.py --output_alignment writes, in any of its forms."""

import json
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from nematus import limits
from nematus.errors import LineError
from nematus.text.factored import FACTOR_SEPARATOR
from nematus.text.files import UTF8, PathLike, display_name, read_lines

END = "</s>"
_HEADER = "ID ||| target ||| cost ||| source ||| S+1 T+1"
_Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class Alignment:
    id: int
    source: list[str]
    target: list[str]
    weights: list[list[float]]  # [target + 1][source + 1]; the last of each is the sentence's end
    others: dict[str, Any] = field(default_factory=dict)  # further keys of the JSON form

    @property
    def source_words(self) -> list[str]:
        """The first factor of each token, if all have the same number of factors."""
        rows = [token.split(FACTOR_SEPARATOR) for token in self.source]
        is_factored = len(set(map(len, rows))) == 1 and all(row[0] for row in rows)
        return [row[0] for row in rows] if is_factored else self.source

    def with_copied_words(self, unknown: Collection[str]) -> Alignment:
        """Each unknown word becomes the source word that it attends to most."""
        words = self.source_words
        target = [
            words[max(range(len(words)), key=row.__getitem__)]
            if words and word in unknown
            else word
            for word, row in zip(self.target, self.weights, strict=False)
        ]
        return replace(self, target=target)

    def to_json(self) -> str:
        sentences = {"target_sent": " ".join(self.target), "source_sent": " ".join(self.source)}
        content = {"id": self.id, **self.others, **sentences, "matrix": self.weights}
        return json.dumps(content, ensure_ascii=False)


def read_alignments(
    path: PathLike, encoding: str = UTF8, only_json: bool = False
) -> Iterator[Alignment]:
    lines = enumerate(read_lines(path, encoding, limits.ALIGNMENT_CHARACTERS), 1)
    for index, (number, line) in enumerate(each for each in lines if each[1].strip()):
        try:
            if line.lstrip().startswith("{"):
                alignment = _from_object(json.loads(line), index)
            elif line.lstrip().startswith("["):
                alignment = _from_links(json.loads(_whole_list(line, lines)))
            elif only_json:
                raise _Fault("it is not JSON")
            else:
                alignment = _from_text(line.split(), lines)
            _check(alignment)
        except (
            ArithmeticError,
            AttributeError,
            LookupError,
            RecursionError,
            TypeError,
            ValueError,
        ) as error:
            cause = f": {error}" if isinstance(error, _Fault | json.JSONDecodeError) else ""
            message = f"not an alignment as translate.py --output_alignment writes it{cause}"
            raise LineError(display_name(path), number, message) from None
        yield alignment


class _Fault(ValueError):
    """A cause that is worth telling the user."""


def _from_text(header: list[str], lines: _Lines) -> Alignment:
    """The header is cut by its counts, since ||| may be a word."""
    if header[1:2] != ["|||"]:
        raise _Fault(f"expected {_HEADER}")
    width, height = map(int, header[-2:])
    bars = (height + 1, height + 3, -3)
    if min(width, height) < 1 or len(header) != width + height + 6:
        raise _Fault("the header's last two numbers do not fit its sentences")
    if any(header[index] != "|||" for index in bars):
        raise _Fault(f"expected {_HEADER}")
    weights = [list(map(float, row.split())) for _, row in islice(lines, height)]
    target, source = header[2 : height + 1], header[height + 4 : -3]
    return Alignment(int(header[0]), source, target, weights, {"prob": float(header[height + 2])})


def _from_object(content: dict[str, Any], index: int) -> Alignment:
    if missing := {"source_sent", "target_sent", "matrix"} - content.keys():
        raise _Fault(f"it lacks {min(missing)}")
    source, target = content.pop("source_sent").split(), content.pop("target_sent").split()
    weights = [list(map(float, row)) for row in content.pop("matrix")]
    return Alignment(int(content.pop("id", index)), source, target, weights, content)


def _whole_list(first: str, lines: _Lines) -> str:
    """A list is on one line, or indented and closed at the start of a line."""
    parts = [first]
    if first.strip() == "[":
        for _, line in lines:
            parts.append(line)
            if line.startswith("]"):
                break
    return "\n".join(parts)


def _from_links(links: list[list[Any]]) -> Alignment:
    """A link is [target word, source word, weight, sentence id ...], row after row."""
    sources = [link[1] for link in links]
    width = sources.index(END) + 1
    if sources != sources[:width] * (len(links) // width):
        raise _Fault("its links do not make a table")
    rows = [links[start : start + width] for start in range(0, len(links), width)]
    weights = [[float(link[2]) for link in row] for row in rows]
    target = [row[0][0] for row in rows[:-1]]
    return Alignment(int(links[0][3]), sources[: width - 1], target, weights)


def _check(alignment: Alignment) -> None:
    height, width = len(alignment.target) + 1, len(alignment.source) + 1
    if list(map(len, alignment.weights)) != [width] * height:
        raise _Fault(f"its sentences need {height} rows of {width} weights")
    if not all(math.isfinite(sum(row)) for row in alignment.weights):
        raise _Fault("a weight is not finite")
    # JSON can hold numbers for words, and lone surrogates, which could not be written.
    json.dumps(
        [" ".join(alignment.source + alignment.target), alignment.others], ensure_ascii=False
    ).encode()
