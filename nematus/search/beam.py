"""Beam search over a batch of sentences."""

from collections.abc import Callable
from itertools import count
from typing import NamedTuple

import numpy as np

from nematus.batch import START
from nematus.text.vocabulary import EOS_ID


class Beams(NamedTuple):
    """The hypotheses to extend, in terms of the step before."""

    sentences: np.ndarray  # [B] the sentences that go on
    parents: np.ndarray  # [B * K] the state that each hypothesis continues
    tokens: np.ndarray  # [B * K] its last word
    scores: np.ndarray  # [B, K] its log-probability; -inf for an empty slot


class Candidates(NamedTuple):
    """Each sentence's best extensions, best first; all are [B, k]."""

    scores: np.ndarray
    parents: np.ndarray  # among the sentence's K hypotheses
    words: np.ndarray


class Hypothesis(NamedTuple):
    words: list[int]  # without the closing symbol
    score: np.float32
    ended: bool = True  # False when it reached the length limit
    overtaken: bool = False  # whether it won only because a likelier one did

    @property
    def cut_off(self) -> bool:
        return self.overtaken or not self.ended


def beam_search(
    step: Callable[[Beams], Candidates],
    sentences: int,
    *,
    beam_size: int,
    max_length: int | np.ndarray,
    alpha: float,
    n_best: bool,
    independent: bool = False,
) -> list[list[Hypothesis]]:
    """Each sentence's hypotheses, best first: `beam_size` at most with `n_best`, otherwise one.

    The `beam_size` likeliest endings are found first, and then ranked by log-probability over
    length ** alpha. A sentence's result never depends on the others. It stays below
    `max_length` words, which is at least 2, and may be given for each sentence.

    `independent` hypotheses are samples: each has a slot from the start, and none is given up.
    """
    wanted = beam_size if n_best or alpha or independent else 1
    width = beam_size if independent else 1
    last_steps = np.broadcast_to(np.subtract(max_length, 1), sentences)
    results: list[list[Hypothesis]] = [[] for _ in range(sentences)]
    active = np.arange(sentences, dtype=np.int32)
    starts = np.full(sentences * width, START, np.int32)
    beams = Beams(active, active.repeat(width), starts, np.zeros((sentences, width), np.float32))
    history = np.zeros((sentences, width, 0), np.int32)  # [B, K, words so far]
    ended_scores = np.full((sentences, wanted), -np.inf, np.float32)  # ascending

    for steps in count(1):
        scores, parents, words = step(beams)
        closing = words == EOS_ID
        for row, slot in np.argwhere(closing & (scores > ended_scores[:, :1])):
            ending = Hypothesis(history[row, parents[row, slot]].tolist(), scores[row, slot])
            results[active[row]].append(ending)
        ended_scores = np.hstack([ended_scores, np.where(closing, scores, -np.inf)])
        ended_scores = np.sort(ended_scores)[:, -wanted:]

        # Scores only fall, so a hypothesis below all the wanted endings can never matter.
        live = ~closing & (scores > ended_scores[:, :1])
        for row in np.flatnonzero(last_steps[active] <= steps):
            if independent or not results[active[row]]:
                results[active[row]] += [
                    Hypothesis([*history[row, parent].tolist(), int(word)], score, ended=False)
                    for score, parent, word in zip(
                        *(part[row, live[row]] for part in (scores, parents, words)), strict=True
                    )
                ]
            elif scores[row, live[row]].max(initial=-np.inf) > ended_scores[row, -1]:
                found = results[active[row]]
                found[:] = [each._replace(overtaken=True) for each in found]
            live[row] = False
        going_on = np.flatnonzero(live.any(1)).astype(np.int32)
        active, ended_scores = active[going_on], ended_scores[going_on]
        if not going_on.size:
            break
        width = -(-live.sum(1).max() // 4) * 4  # rounded up, so that shapes recur
        slots = np.argsort(~live[going_on], kind="stable")[:, :width]
        rows = going_on[:, None]
        parents, words = parents[rows, slots], words[rows, slots]
        beams = Beams(
            going_on,
            (rows * np.int32(history.shape[1]) + parents).ravel(),
            words.ravel(),
            np.where(live, scores, -np.inf)[rows, slots],
        )
        history = np.concatenate([history[rows, parents], words[:, :, None]], 2)

    return [_rank(found, wanted, alpha)[: wanted if n_best else 1] for found in results]


def _rank(found: list[Hypothesis], wanted: int, alpha: float) -> list[Hypothesis]:
    likeliest = sorted(found, key=lambda hypothesis: -hypothesis.score)[:wanted]
    normalised = [
        each._replace(score=each.score / np.float32(len(each.words) + 1) ** np.float32(alpha))
        for each in likeliest
    ]
    return sorted(normalised, key=lambda hypothesis: -hypothesis.score)
