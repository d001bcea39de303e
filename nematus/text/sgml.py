"""NIST's test sets: SGML, and the XML of later years.

The SGML is not well-formed XML (bare `&` and `<` in text, unquoted attributes, tags in any case),
so only its few structural tags are read as markup.
"""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nematus.errors import LineError

_OPENING = re.compile(
    r"\s*<(\?xml|!doctype\s+mteval|!--|(mteval|srcset|refset|tstset|doc|seg)[\s>])", re.IGNORECASE
)
_TAG = re.compile(r"<(/?)(srcset|refset|tstset|doc|seg)(\s[^<>]*|/?)>", re.IGNORECASE)
_ANY_TAG = re.compile(r"<[^<>]+>")
_ATTRIBUTE = re.compile(r"""\b(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s/]+))""")
_ENTITY = re.compile(r"&(amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")


class SegmentId(NamedTuple):
    document: str
    segment: str

    def __str__(self) -> str:
        return f"segment {self.segment} of document {self.document!r}"


class Line(NamedTuple):
    number: int
    text: str


@dataclass
class SegmentSet:
    """One source, reference or system: `kind` is srcset, refset or tstset, where the file says."""

    kind: str
    name: str
    segments: dict[SegmentId, Line] = field(default_factory=dict)


class _Tag(NamedTuple):
    name: str  # a closing tag's begins with /
    attributes: dict[str, str]
    line: int
    text_before: str


def is_sgml(lines: Sequence[str]) -> bool:
    first = next(filter(str.strip, lines), "")
    return bool(_OPENING.match(first + "\n")) and any("<seg" in line.lower() for line in lines)


def parse_sets(lines: Sequence[str], file: str) -> list[SegmentSet]:
    """The sets of a file, in order; they differ in `refid` or `sysid`. `file` is for messages."""
    sets: dict[tuple[str, str], SegmentSet] = {}
    kind = set_name = name = document = ""
    position = 0
    for tag, content in _elements(lines, file):
        owner = tag.attributes.get("refid") or tag.attributes.get("sysid")
        if tag.name in ("srcset", "refset", "tstset"):
            kind = tag.name
            name = set_name = owner or ""
        elif tag.name == "doc":
            if "docid" not in tag.attributes:
                raise LineError(file, tag.line, "<doc> has no docid; is this a NIST test set?")
            document, name, position = tag.attributes["docid"], owner or set_name, 0
        elif tag.name == "seg":
            position += 1
            key = SegmentId(document, tag.attributes.get("id", str(position)))
            segments = sets.setdefault((kind, name), SegmentSet(kind, name)).segments
            if key in segments:
                raise LineError(
                    file, tag.line, f"{key} is on line {segments[key].number} too, in the same set"
                )
            text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), content)
            segments[key] = Line(tag.line, " ".join(text.split()))
    return list(sets.values())


def strip_markup(lines: Sequence[str], file: str) -> list[str]:
    """A line for each segment, empty ones too, with entities left as they are.

    Without segments, the lines that have text outside their tags.
    """
    if segments := [content for tag, content in _elements(lines, file) if tag.name == "seg"]:
        return [" ".join(map(str.strip, content.strip().split("\n"))) for content in segments]
    return [text for line in lines if (text := _ANY_TAG.sub("", line).strip())]


def _elements(lines: Sequence[str], file: str) -> Iterator[tuple[_Tag, str]]:
    """The structural tags, each <seg> with its text."""
    tags = _tags("\n".join(lines))
    for tag in tags:
        if tag.name == "/seg":
            raise LineError(file, tag.line, "</seg> closes no <seg>")
        if tag.name != "seg":
            yield tag, ""
        elif (end := next(tags, None)) and end.name == "/seg":
            yield tag, end.text_before
        else:
            raise LineError(file, tag.line, "<seg> is never closed")


def _tags(text: str) -> Iterator[_Tag]:
    line, start, end = 1, 0, 0
    for match in _TAG.finditer(text):
        slash, name, rest = match.groups()
        line += text.count("\n", start, match.start())
        attributes = {key.lower(): "".join(value) for key, *value in _ATTRIBUTE.findall(rest)}
        yield _Tag(slash + name.lower(), attributes, line, text[end : match.start()])
        if rest.endswith("/"):
            yield _Tag("/" + name.lower(), {}, line, "")
        start, end = match.span()
