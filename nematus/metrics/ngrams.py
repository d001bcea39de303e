"""Words and n-grams, as BLEU and NIST count them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

Ngram = tuple[str, ...]

_tokenise = Tokenizer13a()


def words_13a(line: str) -> list[str]:
    """mteval-v13a's tokens. None of its rules looks past a space, so words can be remembered."""
    return list(chain.from_iterable(map(_split_word, line.split())))


@lru_cache(maxsize=1 << 16)
def _split_word(word: str) -> list[str]:
    return [word] if word.isalnum() else _tokenise(word).split()


def count_ngrams(words: Sequence[str], orders: int) -> Counter[Ngram]:
    shifted = [words[start:] for start in range(orders)]
    return Counter(chain(*(zip(*shifted[: n + 1], strict=False) for n in range(orders))))


def allowed_ngrams(references: Iterable[Sequence[str]], orders: int) -> Counter[Ngram]:
    """How often each n-gram can match: as often as any one reference has it."""
    allowed, *others = (count_ngrams(words, orders) for words in references)
    for counts in others:
        # Counter's own | takes several times as long.
        greater = {
            each: allowed[each] for each in allowed.keys() & counts if allowed[each] > counts[each]
        }
        dict.update(allowed, counts)
        dict.update(allowed, greater)
    return allowed
