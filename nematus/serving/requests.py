"""The body of a translation request."""

import codecs
from http import HTTPStatus
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from nematus.config.serving import RequestLimits
from nematus.errors import NematusError

_CHARACTERS_A_TOKEN = 10
_WANTED = {
    "segments": "must be a list of lists of tokens, or a list of raw texts",
    "normalize": "must be true, false or an exponent from 0 to 10",
}


class Refusal(NematusError):
    def __init__(self, cause: str, status: HTTPStatus = HTTPStatus.BAD_REQUEST) -> None:
        super().__init__(cause)
        self.status = status


def too_large(cause: str) -> Refusal:
    return Refusal(cause, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)


def _whole(value: Any) -> Any:
    """Some JSON writers spell 5 as 5.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


_Count = Annotated[int, Field(gt=0), BeforeValidator(_whole)]


class TranslationRequest(BaseModel):
    model_config = ConfigDict(strict=True, extra="allow")

    segments: (
        Annotated[list[Annotated[list[str], Field(fail_fast=True)]], Field(fail_fast=True)]
        | Annotated[list[str], Field(fail_fast=True)]
    )
    beam_width: _Count = 5
    normalize: bool | Annotated[float, Field(ge=0, le=10)] = False
    n_best: _Count = 1
    character_level: bool = False
    suppress_unk: bool | None = None  # by default, in raw text only
    return_word_alignment: bool = False
    return_word_probabilities: bool = False

    @property
    def is_raw(self) -> bool:
        return bool(self.segments) and isinstance(self.segments[0], str)

    @property
    def lines(self) -> list[str]:
        """The segments as translate.py would get them."""
        lines = [each if isinstance(each, str) else " ".join(each) for each in self.segments]
        return [" ".join(line) for line in lines] if self.character_level else lines


def parse_request(body: bytes, limits: RequestLimits) -> TranslationRequest:
    try:
        request = TranslationRequest.model_validate_json(body.removeprefix(codecs.BOM_UTF8))
    except ValidationError as error:
        raise Refusal(_cause(error.errors(include_input=False)[0])) from None
    if len(request.segments) > limits.max_segments:
        raise too_large(
            f"{len(request.segments):,} segments are over the limit of {limits.max_segments:,}"
        )
    if "beam_width" not in request.model_fields_set:
        request.beam_width = min(request.beam_width, limits.max_beam_width)
    if request.beam_width > limits.max_beam_width:
        raise Refusal(f"beam_width is over the limit of {limits.max_beam_width:,}")
    if request.is_raw:
        if request.character_level:
            raise Refusal("character_level needs lists of tokens, not raw text")
        longest = _CHARACTERS_A_TOKEN * limits.max_segment_tokens
        for number, text in enumerate(request.segments, 1):
            if len(text) > longest:
                raise too_large(f"segment {number}: over the limit of {longest:,} characters")
    return request


def _cause(error: Any) -> str:
    if not error["loc"]:
        return f"the body must be a JSON object in UTF-8: {error['msg']}"
    field = error["loc"][0]
    return f"{field} {_WANTED[field]}" if field in _WANTED else f"{field}: {error['msg']}"
