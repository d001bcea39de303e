import pytest

from nematus import limits
from nematus.corpus.encoding import Codec
from nematus.errors import LineError
from nematus.text.vocabulary import Vocabulary
from support import write_lines

WORDS = Vocabulary({"<EOS>": 0, "<GO>": 1, "<UNK>": 2, "a": 3})
WITH_BAG = Codec((WORDS, WORDS), WORDS, (False, True))


def test_every_token_has_its_factors_counted():
    with pytest.raises(LineError, match="f, line 2: expected 2 factors, but 'a' has 1"):
        list(WITH_BAG.encode_sources(["a|a", "a|a a a|a"], "f"))


def test_the_largest_bag():
    bag = "+".join("a" * limits.BAG_MEMBERS)
    assert WITH_BAG.encode_source(f"a|{bag}", "f", 1).ids[1] == limits.BAG_MEMBERS
    with pytest.raises(LineError, match="f, line 5: a bag is over the limit"):
        WITH_BAG.encode_source(f"a|a a|{bag}+a", "f", 5)


def test_the_dictionary_builder_and_the_reader_agree(command, tmp_path):
    line = "c\u3000b\xa0a\tc <EOS> <UNK>"
    command("build_dictionary", write_lines(tmp_path / "text", [line, "", " "]))
    words = Vocabulary.load(tmp_path / "text.json")
    assert words.size == 6
    codec = Codec((words,), words, (False,))
    assert codec.encode_source(line, "f", 1).ids == codec.encode_target(line) == [3, 5, 4, 3, 2, 2]
