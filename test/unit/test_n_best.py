from hypothesis import given, settings
from hypothesis import strategies as st

from nematus.errors import LineError
from nematus.inference.formats import fields, parse_n_best

seeded = settings(derandomize=True, database=None, deadline=None)
pieces = st.sampled_from(["|||", " ||| ", " ", "\t", "0", "7", "-", "²", "٣", "9" * 5000])
tokens = st.lists(st.text(min_size=1).filter(lambda t: t.split() == [t] and t != "|||"))


@seeded
@given(st.integers(0, 9), tokens, st.lists(st.floats()), st.sampled_from([" ", "\t", "  "]))
def test_what_is_printed_is_read_back(number, words, scores, space):
    line = fields(number, " ".join([*words, ""]), *scores).replace(" ", space)
    assert parse_n_best(line, 10, "list", 1) == (number, " ".join(words))


@seeded
@given(st.lists(pieces | st.text()).map("".join))
def test_any_line_gives_a_sentence_or_our_error(line):
    try:
        number, text = parse_n_best(line, 10, "list", 3)
    except LineError as error:
        assert error.line == 3
    else:
        assert 0 <= number < 10
        assert line.split()[2:][: len(text.split())] == text.split()
