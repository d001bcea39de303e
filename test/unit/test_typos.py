"""Seeded homophone typos."""

from hypothesis import given, settings
from hypothesis import strategies as st

from nematus.text.chinese.readings import read_word
from nematus.text.chinese.segmentation import HAN
from nematus.text.chinese.typos import with_typos

LINES = ["今天天气很好，Tom 想去公园。", "", "他有 3 个苹果！"] * 300


def syllables(characters):
    return {read_word(character)[0].toneless for character in characters}


def test_the_share_of_typos_is_the_rate():
    before, after = "".join(LINES), "".join(with_typos(LINES, 0.1, seed=1))
    changed = sum(old != new for old, new in zip(before, after, strict=True))
    assert 0.085 < changed / len(HAN.findall(before)) < 0.115
    assert with_typos(LINES, 0.0, seed=1) == LINES


def test_the_seed_fixes_the_typos():
    assert with_typos(LINES, 0.1, seed=1) == with_typos(LINES, 0.1, seed=1)
    assert with_typos(LINES, 0.1, seed=1) != with_typos(LINES, 0.1, seed=2)


def test_a_typo_sounds_as_the_character_does_in_its_word():
    for word, sound in (("银行", "hang"), ("銀行", "hang"), ("进行", "xing")):
        typos = {line[1] for line in with_typos([word] * 50, 1.0, seed=1)}
        assert len(typos) > 1 and "行" not in typos
        assert syllables(typos) == {sound}


def test_the_simplified_form_is_no_typo():
    assert "们" not in with_typos(["們"] * 50, 1.0, seed=1)


def test_a_character_without_homophones_stays():
    assert with_typos(["能𠮷"], 1.0, seed=1) == ["能𠮷"]


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.text(st.sampled_from("我银行們〇\uf900\ufa6e\U0002f800\U0003fffd|+@ Ａ，") | st.characters())
)
def test_only_chinese_characters_change(line):
    (typed,) = with_typos([line], 1.0, seed=1)
    assert HAN.sub("字", typed) == HAN.sub("字", line)
