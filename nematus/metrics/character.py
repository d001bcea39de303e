"""CharacTER (Wang et al., 2016): shift whole words, then count the character edits left."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import fmean

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

# The search costs about the fourth power of a line's length, so it ends after this many cells of
# edit-distance tables. That takes a line of several hundred words.
SEARCH_CELLS = 10**10

Shift = tuple[int, int, int]  # a phrase's start, its end, and its start once it is moved


def character(hypothesis: Sequence[str], reference: Sequence[str]) -> float:
    """Edits per character of the hypothesis, spaces included. 0 is best; there is no ceiling."""
    if not hypothesis:
        # The formula has no value here, and a large one would let a single line swamp the mean.
        return 1.0
    shifted, shift_cost = shift_words(hypothesis, reference)
    text = " ".join(shifted)
    return (shift_cost + Levenshtein.distance(text, " ".join(reference))) / len(text)


def shift_words(hypothesis: Sequence[str], reference: Sequence[str]) -> tuple[list[str], float]:
    """Make the shift that saves the most word edits, while there is one.

    Gives the new order and its cost: the mean word length of each phrase that moved.
    """
    words, cost = list(hypothesis), 0.0
    ids, goal = _word_ids(hypothesis, reference)
    distance = Levenshtein.distance(ids, goal)
    unavoidable = max(len(ids), len(goal)) - (Counter(ids) & Counter(goal)).total()
    trials_left = SEARCH_CELLS // max(len(ids), len(goal), 100) ** 2
    while distance > unavoidable:
        shifts = sorted(islice(_shifts(ids, goal), trials_left), key=_preference)
        trials_left -= len(shifts)
        orders = (_moved(ids, shift) for shift in shifts)
        found = process.extractOne(
            goal, orders, scorer=Levenshtein.distance, score_cutoff=distance - 1
        )
        if found is None:
            break
        distance, best = int(found[1]), shifts[found[2]]
        cost += fmean(map(len, words[best[0] : best[1]]))
        ids, words = _moved(ids, best), _moved(words, best)
    return words, cost


def _word_ids(hypothesis: Sequence[str], reference: Sequence[str]) -> tuple[str, str]:
    """Spell each word as one character, since rapidfuzz is fastest on strings.

    A word that the reference lacks counts as the first there that is one edit away.
    """
    types = list(dict.fromkeys(reference))
    ids = {word: index for index, word in enumerate(types)}
    for word in set(hypothesis).difference(types):
        close = process.extract_iter(word, types, scorer=Levenshtein.distance, score_cutoff=1)
        # Any two single characters are one edit apart, yet they share no stem.
        stems = (index for other, _, index in close if len(other) > 1 or len(word) > 1)
        ids[word] = next(stems, len(types))
    return "".join(chr(ids[w]) for w in hypothesis), "".join(chr(ids[w]) for w in reference)


def _shifts(ids: str, goal: str) -> Iterator[Shift]:
    """From each word, the longest phrase that the reference has at another place."""
    places = defaultdict(list)
    for place, word in enumerate(goal):
        places[word].append(place)
    for start, word in enumerate(ids):
        for place in places.get(word, ()):
            if place != start:
                size, room = 1, min(len(ids) - start, len(goal) - place)
                while size < room and ids[start + size] == goal[place + size]:
                    size += 1
                yield start, start + size, place


def _preference(shift: Shift) -> tuple[int, int]:
    """Of shifts that save as much, the one of the fewest words wins, and then the nearest."""
    start, end, place = shift
    return end - start, abs(place - start)


def _moved[Words: (str, list[str])](words: Words, shift: Shift) -> Words:
    start, end, place = shift
    rest = words[:start] + words[end:]
    return rest[:place] + words[start:end] + rest[place:]
