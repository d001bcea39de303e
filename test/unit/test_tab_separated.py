import csv

import pytest

from nematus.errors import NematusError
from nematus.text.tab_separated import read_pairs
from support import write_lines

PAIRS = [("你好。", "Hi."), ("", ""), ('他说"A4"。', '"A4," he said.'), ("我走了。", "I left.")]


def pairs(tmp_path, layout, columns=(), more=()):
    lines = [layout.format(zh=zh, en=en, n=n) if zh else "" for n, (zh, en) in enumerate(PAIRS)]
    return list(read_pairs(write_lines(tmp_path / "f", [*lines, *more]), columns))


@pytest.mark.parametrize(
    "layout",
    [
        "{zh}\t{en}",
        "{en}\t{zh}\t",
        "{n}\t{zh}\t7{n}\t{en}",
        "{en}\t{zh}\tCC-BY 2.0 (France) Attribution: tatoeba.org #{n} (someone)",
        "eng\tcmn_Hans\t{en}\t{zh}",
        "http://example.org/{n}\twww.example.org/a{n}\t{en}\t{zh}\t0.9{n}",
    ],
)
def test_the_columns_are_found(tmp_path, layout):
    assert pairs(tmp_path, layout) == PAIRS


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_spreadsheets_header_and_quotes(tmp_path, quoting):
    with open(tmp_path / "f", "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, "excel-tab", quoting=quoting).writerows([("Chinese", "English"), *PAIRS])
    assert list(read_pairs(tmp_path / "f")) == PAIRS


def test_speech_keeps_its_quotes(tmp_path):
    assert pairs(tmp_path, "{zh}\t{en}", more=['"好"\t"Good"'])[-1] == ('"好"', '"Good"')


def test_two_english_columns_need_a_choice(tmp_path):
    with pytest.raises(NematusError, match="--columns"):
        pairs(tmp_path, "{zh}\tOr: {en}\t{en}")
    assert pairs(tmp_path, "{zh}\tOr: {en}\t{en}", (1, 3)) == PAIRS


@pytest.mark.parametrize("line", ["好\tGood\tenough.", "好 Good."])
def test_a_stray_or_missing_tab_is_named(tmp_path, line):
    with pytest.raises(NematusError, match="f, line 5: . columns, where most lines have 2"):
        pairs(tmp_path, "{zh}\t{en}", more=[line])


def test_a_file_of_one_language(tmp_path):
    with pytest.raises(NematusError, match="fewer than 2 tab-separated columns"):
        pairs(tmp_path, "{zh}")
