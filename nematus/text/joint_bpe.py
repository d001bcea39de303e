"""The classic preparation of any two languages: Moses' tokeniser, then one BPE for both."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from functools import lru_cache
from itertools import chain
from pathlib import Path

from nematus.errors import NematusError
from nematus.text.bpe import CONTINUED, Bpe
from nematus.text.files import (
    UTF8,
    PathLike,
    open_output,
    read_aligned,
    read_own_lines,
    scratch_folder,
    write_json,
    write_lines,
)
from nematus.text.tokenising import tokenise
from nematus.text.vocabulary import build_dictionary


def preprocess(
    paths: Sequence[PathLike],
    stems: Sequence[str],
    languages: Sequence[str],
    codes: PathLike,
    merges: int,
    encoding: str = UTF8,
) -> None:
    """Write the BPE codes, and STEM.tok, STEM.tok.bpe and STEM.tok.bpe.json for each file."""
    folder = Path(stems[0]).parent
    with scratch_folder(folder) as name:
        scratch = Path(name)
        copies = [scratch / str(index) for index in range(len(paths))]
        with ExitStack() as stack:
            files = [stack.enter_context(open_output(copy)) for copy in copies]
            for row in read_aligned(*paths, encoding=encoding):
                for file, line in zip(files, row, strict=True):
                    file.write(f"{line}\n")
        words: Counter[str] = Counter()
        for path, copy, language in zip(paths, copies, languages, strict=True):
            write_lines(f"{copy}.tok", tokenise(read_own_lines(copy), language))
            if not (counts := count_words(f"{copy}.tok")):
                raise NematusError(f"{path} holds no words")
            words += counts
        bpe = Bpe.learn(words, merges)
        split = lru_cache(maxsize=1 << 18)(lambda word: f"{CONTINUED} ".join(bpe.split(word)))
        for copy in copies:
            sentences = map(str.split, read_own_lines(f"{copy}.tok"))
            write_lines(f"{copy}.tok.bpe", (" ".join(map(split, words)) for words in sentences))
            write_json(f"{copy}.tok.bpe.json", build_dictionary(count_words(f"{copy}.tok.bpe")))
        write_lines(codes, bpe.codes)
        for copy, stem in zip(copies, stems, strict=True):
            for suffix in (".tok", ".tok.bpe", ".tok.bpe.json"):
                os.replace(f"{copy}{suffix}", f"{stem}{suffix}")


def count_words(path: PathLike) -> Counter[str]:
    return Counter(chain.from_iterable(map(str.split, read_own_lines(path))))
