"""The arrays that models read: NumPy outside a graph, tensors inside.

Shapes throughout the package: B sentences, K hypotheses a sentence, S source and T target time
steps (each with its closing symbol), P packed positions, N target words, V vocabulary,
E embedding width, H state width.
"""

from typing import Any, NamedTuple

Array = Any

# The token before the first word. Each architecture embeds it in its own way.
START = -1
# The search takes the vocabulary in chunks of this many words.
CHUNK = 64
# The logit of a word that cannot be chosen, such as one that fills the last chunk.
IMPOSSIBLE = -1e30


class Packing(NamedTuple):
    """Sentences laid out time step after time step, with little or no padding.

    Rows go from the longest sentence to the shortest, so each step needs only its first rows.
    """

    sizes: Array  # [T] rows in each step
    rows: Array  # [P] the row of each position
    mask: Array  # [P] 1.0 at real positions


class Bag(NamedTuple):
    """A bag factor as ragged rows, so that a long bag costs only its own members."""

    members: Array  # [M] ids
    positions: Array  # [M] where each member belongs; -1 for padding


class Source(NamedTuple):
    factors: tuple[Array | Bag, ...]  # ids [P] for a plain factor
    packing: Packing
    grid: Array  # [B, S] the packed position of each word, in the batch's order of sentences
    grid_mask: Array  # [B, S] 1.0 at real words


class Target(NamedTuple):
    previous: Array  # [P] the word before each position, START first
    packing: Packing  # its rows are the batch's order of sentences
    positions: Array  # [N] the real ones
    words: Array  # [N] the word at each of them
    pairs: Array  # [N] which of the caller's pairs each belongs to; -1 for padding


class Batch(NamedTuple):
    source: Source
    target: Target
