import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nematus.config.serving import RequestLimits
from nematus.serving.requests import Refusal, TranslationRequest, parse_request

LIMITS = RequestLimits(max_segments=3, max_segment_tokens=2, max_beam_width=4)

seeded = settings(derandomize=True, database=None, deadline=None)
texts = st.text(st.characters(), max_size=25)  # lone surrogates too
values = st.recursive(st.none() | st.booleans() | st.integers() | st.floats() | texts, st.lists)
requests = st.builds(
    lambda segments, settings: json.dumps({"segments": segments} | settings).encode(),
    st.lists(texts, max_size=4) | st.lists(st.lists(texts), max_size=4) | values,
    st.dictionaries(st.sampled_from([*TranslationRequest.model_fields, "x"]), values, max_size=2),
)


@seeded
@given(requests | st.binary())
def test_any_body_is_read_rightly_or_refused(body):
    try:
        request = parse_request(body, LIMITS)
    except Refusal as refusal:
        assert refusal.status in (400, 413)
        assert str(refusal).encode()
        return
    assert (
        request.model_dump(exclude_unset=True).items()
        >= {key: value for key, value in json.loads(body).items() if key != "x"}.items()
    )
    assert len(request.lines) <= 3
    assert 0 < request.beam_width <= 4
    assert 0 <= request.normalize <= 10
    "".join(request.lines).encode()


@pytest.mark.parametrize(
    "body, cause",
    [
        (b"", "must be a JSON object"),
        (b"[" * 100_000, "must be a JSON object"),
        ('{"segments": ["书"]}'.encode("gb18030"), "in UTF-8"),
        (b'{"segment": []}', "segments must be a list"),
        (b'{"segments": ["a", ["b"]]}', "segments must be a list"),
        (b'{"segments": [], "normalize": NaN}', "normalize must be"),
        (b'{"segments": [], "beam_width": true}', "beam_width: .*integer"),
        (b'{"segments": ["a"], "character_level": true}', "needs lists of tokens"),
        (b'{"segments": ["a", "%b"]}' % (b"a" * 21), "segment 2: over the limit of 20 characters"),
    ],
    ids=range(9),
)
def test_causes(body, cause):
    with pytest.raises(Refusal, match=cause):
        parse_request(body, LIMITS)


def test_a_bom_and_a_decimal_point_are_harmless():
    request = parse_request('\ufeff{"segments": [["我", "要"]], "n_best": 2.0}'.encode(), LIMITS)
    assert (request.lines, request.n_best) == (["我 要"], 2)
