"""Takes the capitals that carry no meaning out of English, and puts them back."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from nematus.text.joints import close_joints

_SENTENCE_ENDS = frozenset(".?!")
# A URL, a site's name or an e-mail address, with its joints closed.
_ADDRESS = re.compile(r"\w+ ?: ?/ ?/|www\.|[\w.+-]+(@\w|\.(com|org|net|edu|gov|cn|io)\b)")


@dataclass(frozen=True)
class Casing:
    """Truecasing changes only a sentence's first word; `lowercase` changes every word."""

    forms: dict[str, str]  # the usual form of each word that is not usually in lower case
    lowercase: bool = False

    @classmethod
    def learn(cls, sentences: Iterable[Sequence[str]], lowercase: bool = False) -> Casing:
        counts: Counter[str] = Counter()
        for tokens in sentences:
            counts.update(tokens)
            for start in _sentence_starts(tokens):
                if _is_capitalised(tokens[start]):
                    counts[tokens[start]] -= 1
        # The commonest form comes last and wins; in a tie, lower case does.
        ranked = sorted(+counts, key=lambda form: (counts[form], form))
        usual = {form.lower(): form for form in ranked}
        return cls({word: form for word, form in sorted(usual.items()) if word != form}, lowercase)

    def remove(self, tokens: Sequence[str]) -> list[str]:
        if self.lowercase:
            return list(map(str.lower, tokens))
        result = list(tokens)
        for start in _sentence_starts(tokens):
            token = tokens[start]
            if _is_capitalised(token) and self.forms.get(token.lower()) != token:
                result[start] = token.lower()
        return result

    def restore(self, tokens: Sequence[str]) -> list[str]:
        result = [self.forms.get(each, each) for each in tokens] if self.lowercase else list(tokens)
        for start in _sentence_starts(tokens):
            if result[start].islower() and not _begins_address(result, start):
                result[start] = result[start].capitalize()
        return result


def _begins_address(tokens: Sequence[str], start: int) -> bool:
    text = close_joints(" ".join(token[:100] for token in tokens[start : start + 8]))
    return _ADDRESS.match(text.replace(" @-@ ", "-")) is not None


def _is_capitalised(token: str) -> bool:
    return token[0].isupper() and token == token.capitalize()


def _sentence_starts(tokens: Sequence[str]) -> Iterator[int]:
    expected = True
    for index, token in enumerate(tokens):
        if token in _SENTENCE_ENDS:
            # `"Why?" he asked` goes on after its question mark.
            expected = token == "." or '"' not in tokens[index + 1 : index + 2]
        elif expected and token[0].isalnum():
            expected = False
            yield index
