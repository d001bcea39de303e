import gzip

import pytest

from nematus import limits
from nematus.errors import NematusError
from nematus.text.files import open_output, read_aligned, read_json, read_lines
from support import write_lines


@pytest.mark.parametrize(
    "content", ["你 好\n\nb\n", "\ufeff你 好\r\n\r\nb\r\n", "你 好\n\nb", "你 好\n\n\ufeffb\n"]
)
def test_saved_forms_read_alike(tmp_path, content):
    (tmp_path / "plain").write_bytes(content.encode())
    (tmp_path / "packed.gz").write_bytes(gzip.compress(content.encode()))
    assert list(read_lines(tmp_path / "plain")) == ["你 好", "", "b"]
    assert list(read_lines(tmp_path / "packed.gz")) == ["你 好", "", "b"]


def test_only_line_feed_ends_a_line(tmp_path):
    (tmp_path / "f").write_bytes("a\rb\u2028c\x85d\ne\n".encode())
    assert list(read_lines(tmp_path / "f")) == ["a\rb\u2028c\x85d", "e"]


def test_a_file_with_no_line_feeds_is_not_taken_for_one_line(tmp_path):
    (tmp_path / "f").write_bytes(b"a\rb\rc\r")
    with pytest.raises(NematusError, match="CR alone"):
        list(read_lines(tmp_path / "f"))


def test_other_encodings_are_refused_with_the_line(tmp_path):
    (tmp_path / "f").write_bytes("ok\n你好\n".encode("gb18030"))
    with pytest.raises(NematusError, match="f, line 2: not UTF-8"):
        list(read_lines(tmp_path / "f"))


def test_unequal_files_are_refused_with_both_lengths(tmp_path):
    short, long = write_lines(tmp_path / "a", "xy"), write_lines(tmp_path / "b", "wxyz")
    with pytest.raises(NematusError, match="a has 2, .*b has 4; line 3"):
        list(read_aligned(short, long))


def test_spare_blank_lines_at_the_end_are_no_mismatch(tmp_path):
    files = write_lines(tmp_path / "a", "x"), write_lines(tmp_path / "b", ["y", "", " "])
    assert list(read_aligned(*files)) == [("x", "y")]
    with pytest.raises(NematusError, match="a has 1, .*b has 3"):
        list(read_aligned(files[0], write_lines(files[1], ["y", "", "z"])))


def test_the_largest_config(tmp_path):
    (tmp_path / "c").write_text("{}".ljust(limits.CONFIG_BYTES))
    assert read_json(tmp_path / "c", "config") == {}
    (tmp_path / "c").write_text("{}".ljust(limits.CONFIG_BYTES + 1))
    with pytest.raises(NematusError, match="over the limit of 16 MiB for a config"):
        read_json(tmp_path / "c", "config")


def test_a_pickle_is_not_read(tmp_path):
    (tmp_path / "d.pkl").write_bytes(b"\x80\x04}\x94.")
    with pytest.raises(NematusError, match="not a JSON dictionary"):
        read_json(tmp_path / "d.pkl", "dictionary")


def test_output_is_replaced_only_on_success(tmp_path):
    path = write_lines(tmp_path / "out", ["old"])
    path.chmod(0o600)
    with pytest.raises(KeyError), open_output(path) as file:
        file.write("half")
        raise KeyError
    assert path.read_text() == "old\n"
    with open_output(path) as file:
        file.write("new\n")
    assert path.read_text() == "new\n"
    assert path.stat().st_mode & 0o777 == 0o600
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
def test_a_bad_byte_far_into_a_file_has_its_line_named(tmp_path, encoding):
    bad = b"\x00\xdc" if encoding == "utf-16" else b"\xff"
    (tmp_path / "f").write_bytes(("上\n" * 9_999).encode(encoding) + bad)
    with pytest.raises(NematusError, match="line 10000: not"):
        list(read_lines(tmp_path / "f", encoding))


def test_utf16_without_a_bom_is_not_taken_for_utf8(tmp_path):
    (tmp_path / "f").write_bytes("a b\n".encode("utf-16-le"))
    with pytest.raises(NematusError, match="line 1: not UTF-8"):
        list(read_lines(tmp_path / "f"))
    assert list(read_lines(write_lines(tmp_path / "f", ["a stray\0"]))) == ["a stray\0"]


def test_the_longest_line(tmp_path):
    (tmp_path / "f").write_bytes("\ufeff好好好\r\n好好好好\n".encode())
    lines = read_lines(tmp_path / "f", longest=3)
    assert next(lines) == "好好好"
    with pytest.raises(NematusError, match="line 2: over the limit of 3 characters"):
        next(lines)


def test_a_lone_carriage_return_shifts_no_pair(tmp_path):
    source = write_lines(tmp_path / "a", ["a\rb", "c\u2028d\x85e", "f"])
    target = write_lines(tmp_path / "b", ["\ufeff1\r", "2\r", "3\r"])
    assert [(a.split()[0], b) for a, b in read_aligned(source, target)] == [
        ("a", "1"),
        ("c", "2"),
        ("f", "3"),
    ]
