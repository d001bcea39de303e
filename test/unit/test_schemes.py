import random
from collections import Counter

import pytest

from nematus.errors import NematusError
from nematus.text.bpe import Bpe, join_pieces
from nematus.text.chinese.encoder import SourceEncoder
from nematus.text.chinese.radicals import radicals_of
from nematus.text.chinese.schemes import SCHEMES, Scheme
from nematus.text.escaping import SOURCE_ESCAPES, TARGET_ESCAPES
from nematus.text.factored import FactorError, split_columns
from nematus.text.files import read_lines
from nematus.text.normalisation import normalise
from support import shared

TEAMS = "许多 球队 以 纪律 和 组织战 来 降低 风险"
CUP = "在 本 届 世足赛 大放异彩"
COMPOSED = [
    "piece,boundary,characters,radicals,syllables,tones",
    "toned_pinyin_piece,word,characters",
    "character,word,boundary,toned_pinyin",
]
AWKWARD = [*"我们銀行樹森嗯〇𠮷𪚥龘aZ09|+@&;<>，。｜＋＠é😀 \t\r\0\u3000\u200b\u200d\u0301¨"]
AWKWARD += ["@@", "&#124;", "&amp;", "</w>", "MP3", "<UNK>", "No glyph available"]


def encode(name, line, bpe=None, **options):
    return SourceEncoder(Scheme.parse(name, **options), bpe).encode(line)


def codes_for(*words):
    """BPE that builds exactly these pieces; a word is given as `piece piece`."""
    merges = []
    for pieces in map(str.split, words):
        for number, piece in enumerate(pieces, 1):
            symbols = [*piece[:-1], piece[-1] + "</w>" * (number == len(pieces))]
            merges += [f"{''.join(symbols[:n])} {symbols[n]}" for n in range(1, len(symbols))]
    return Bpe(["#version: 0.2", *merges], "test")


def trained(name, lines, merges=30, **options):
    scheme = Scheme.parse(name, **options)
    if not scheme.piece_extractor:
        return SourceEncoder(scheme)
    return SourceEncoder(scheme, Bpe.learn(SourceEncoder(scheme).count_for_bpe(lines), merges))


def awkward_lines(seed):
    rng = random.Random(seed)
    return ["".join(rng.choices(AWKWARD, k=rng.randrange(12))) for _ in range(300)]


def assert_well_formed(encoder, line):
    output = encoder.encode(line)
    assert output == " ".join(output.split())
    assert bool(output) == bool(normalise(line))
    factors = len(encoder.scheme.columns)
    assert all(token.count("|") == factors - 1 for token in output.split())
    for factor, column in enumerate(split_columns(output, factors)):
        for value in column:
            assert all(value.split("+")), output
            assert "+" not in value or factor in encoder.scheme.bag_factors


@pytest.mark.parametrize(
    ("name", "line", "expected"),
    [
        ("word", TEAMS, TEAMS),
        ("chpy", TEAMS, "xu duo qiu dui yi ji lv he zu zhi zhan lai jiang di feng xian"),
        ("chpyt", TEAMS, "xǔ duō qiú duì yǐ jì lǜ hé zǔ zhī zhàn lái jiàng dī fēng xiǎn"),
        ("wdpy", TEAMS, "xuduo qiudui yi jilv he zuzhizhan lai jiangdi fengxian"),
        ("wdpyt", TEAMS, "xǔduō qiúduì yǐ jìlǜ hé zǔzhīzhàn lái jiàngdī fēngxiǎn"),
        ("fac-nmt", CUP, "在|zai 本|ben 届|jie 世足赛|shizusai 大放异彩|dafangyicai"),
        ("fac-wdpy", CUP, "zai|4 ben|3 jie|4 shizusai|4-2-4 dafangyicai|4-4-4-3"),
    ],
)
def test_the_pinyin_papers_rows(name, line, expected):
    assert encode(name, line, segmented=True) == expected


def test_the_pinyin_papers_row_with_bpe():
    bpe = codes_for("zai", "ben", "jie", "shi zusai", "dafang yicai")
    assert encode("fac-wdpy", CUP, bpe, segmented=True) == (
        "zai|O|4 ben|O|3 jie|O|4 shi@@|B|4-2-4 zusai|E|4-2-4 dafang@@|B|4-4-4-3 yicai|E|4-4-4-3"
    )


@pytest.mark.parametrize(
    ("name", "line", "expected"),
    [
        ("wcr", "森林", "森林|森+林|木+木"),
        ("full", "去 银行", "去|qu|去 银|yin|银行 行|hang|银行"),
        ("wc", "谢谢", "谢谢|谢+谢"),
        ("wr", "好", "好|女+子"),
        ("cr", "森林 A1", "森|木 林|木 A|A 1|1"),
        ("chpy", "银行 行走", "yin hang xing zou"),
        ("chpy", "MP3 T恤", "MP3 T xu"),
        ("fac-nmt", "銀行", "銀行|yinhang"),
        ("fac-wdpy", "的 MP3 1998 𠮷野家 嗯", "de|5 MP3|0 1998|0 𠮷yejia|0-3-1 n|2"),
        ("wc", "a|b C++ @@", "a&#124;b|a+&#124;+b C&#43;&#43;|C+&#43;+&#43; &#64;&#64;|@+@"),
        ("character,word,boundary,tones", "银行 好", "银|银行|B|2 行|银行|E|2 好|好|O|3"),
    ],
)
def test_examples(name, line, expected):
    assert encode(name, line, segmented=True) == expected


@pytest.mark.parametrize(("inside_tag", "tags"), [(False, "BBE"), (True, "BIE")])
def test_three_pieces(inside_tag, tags):
    bpe = codes_for("shi zu sai")
    line = encode("fac-wdpy", "世足赛", bpe, segmented=True, inside_tag=inside_tag)
    assert "".join(split_columns(line, 3)[1]) == tags


def test_a_piece_of_pinyin_has_the_characters_that_it_touches():
    line = encode("pinyin_piece,characters,syllables", "银行", codes_for("yinh ang"))
    assert line == "yinh@@|银+行|yin+hang ang|行|hang"


def test_traditional_text_is_cut_like_simplified_and_kept_unless_asked():
    assert encode("word", "我們在圖書館學習") == "我們 在 圖書館 學習"
    assert encode("word", "我們在圖書館學習", simplified=True) == "我们 在 图书馆 学习"


def test_text_is_normalised_before_it_is_segmented():
    assert encode("word", "１９９８\u3000\u200b你好！") == "1998 你好 !"


@pytest.mark.parametrize("segmented", [False, True])
def test_bpe_in_the_input_is_undone(segmented):
    assert encode("chpy", "银@@ 行", segmented=segmented) == "yin hang"


def test_carried_columns_follow_every_piece():
    line = encode("fac-wdpy", "银@@|n|x 行|n|x &#124;|w|y", codes_for("yin hang"), carried=2)
    assert line == "yin@@|B|2-2|n|x hang|E|2-2|n|x &#124;|O|0|w|y"


@pytest.mark.parametrize("line", ["我|r 好", "我|r|x", "我|", "|r"])
def test_carried_columns_are_checked(line):
    with pytest.raises(FactorError, match="1 carried column"):
        encode("word", line, carried=1)


@pytest.mark.parametrize(("characters", "radical"), [("森樹橋木", "木"), ("草藥茶艹", "艹")])
def test_characters_share_their_radical(characters, radical):
    assert all(radical in radicals_of(character) for character in characters)


def test_radical_levels():
    assert encode("wr", "草") == "草|艹+早"
    assert encode("wr", "草", radical_level=2) == "草|艹+日+十"
    assert radicals_of("茶") == ("艹",)  # its other part has no glyph
    assert radicals_of("7", 2) == ("7",)


@pytest.mark.parametrize(
    ("spelling", "name"),
    [("WdPyT", "wdpyt"), ("W+C+R", "wcr"), ("fac. WdPy", "fac-wdpy"), ("baseline", "word")],
)
def test_the_papers_spellings(spelling, name):
    assert Scheme.parse(spelling) == Scheme.parse(name)


@pytest.mark.parametrize(
    "name",
    ["", "wcx", "word,", "line:word", "piece,pinyin_piece", "word,boundary", "word:character"],
)
def test_impossible_schemes_are_refused(name):
    with pytest.raises(NematusError):
        Scheme.parse(name)


@pytest.mark.parametrize("segmented", [False, True])
@pytest.mark.parametrize("name", [*SCHEMES, *COMPOSED])
def test_awkward_text_keeps_its_line_and_factors(name, segmented):
    lines = awkward_lines(name)
    with_bpe = trained(name, lines[:100], segmented=segmented)
    for encoder in (with_bpe, SourceEncoder(with_bpe.scheme)):
        for line in lines:
            assert_well_formed(encoder, line)


@pytest.mark.parametrize("name", [*SCHEMES, *COMPOSED])
def test_every_scheme_gives_back_text_that_has_no_reading(name):
    rng = random.Random(name)
    symbols = [symbol for symbol in AWKWARD if symbol.isascii() and symbol.isprintable()]
    words = ["".join(rng.choices(symbols, k=5)).replace(" ", "") + "x" for _ in range(200)]
    encoder = trained(name, words, segmented=True)
    for word in words:
        first = split_columns(encoder.encode(word), len(encoder.scheme.columns))[0]
        assert "".join(map(SOURCE_ESCAPES.unescape, join_pieces(first))) == word


@pytest.mark.parametrize("escapes", [SOURCE_ESCAPES, TARGET_ESCAPES])
def test_escaping_round_trip(escapes):
    for line in awkward_lines(0):
        assert escapes.unescape(escapes.escape(line)) == line


@pytest.mark.parametrize("name", SCHEMES)
def test_real_messy_and_traditional_text(name):
    lines = [
        *read_lines(shared("corpora/messy/python-docs.zh")),
        *read_lines(shared("corpora/long/ntrex.hant.zh")),
    ]
    encoder = trained(name, lines[::50])
    for line in lines:
        assert_well_formed(encoder, line)


def test_a_long_word_is_not_repeated_whole_for_each_character():
    tokens = SourceEncoder(Scheme.parse("full")).encode("x" * 900).split()
    assert tokens == [f"x|x|{'x' * 50}"] * 900


def test_a_long_bag_is_not_cut():
    assert encode("wc", "木" * 3000, segmented=True).count("+") == 2999


def test_bpe_with_nothing_to_learn_splits_into_characters():
    for counts in ({}, {"a": 5}, {"ab": 1}):
        assert Bpe.learn(Counter(counts), 10).split("ab") == ["a", "b"]


def test_bpe_leaves_an_accent_with_its_letter():
    assert Bpe([], "test").split("m\u0300a") == ["m\u0300", "a"]


def test_the_plain_baselines():
    assert encode("bpe", "他去银行", codes_for("银 行")) == "他 去 银@@ 行"
    assert encode("char", "Al去银行") == "A l 去 银 行"
