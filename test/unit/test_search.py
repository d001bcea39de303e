import numpy as np
import pytest
import tensorflow as tf

from nematus.search.beam import Candidates, beam_search
from nematus.search.selection import NO_WORD, best_candidates, noise_width, sampled_candidates

WORDS = 6


def log_probabilities(sentence, prefix):
    logits = 2 * np.random.default_rng([sentence, len(prefix), *prefix]).normal(size=WORDS)
    return (logits - np.log(np.exp(logits).sum())).astype(np.float32)


def never_stopping_search(sentence, k, max_length, alpha):
    """The definition: k candidates a step, to the length limit."""
    live, ended = [(np.float32(0), [])], []
    for _ in range(max_length - 1):
        extended = [
            (score + cost, [*prefix, word])
            for score, prefix in live
            for word, cost in enumerate(log_probabilities(sentence, prefix))
        ]
        best = sorted(extended, reverse=True)[:k]
        ended += [(score, words[:-1]) for score, words in best if words[-1] == 0]
        live = [(score, words) for score, words in best if words[-1] != 0]
    found = sorted(ended, reverse=True)[:k] or live
    return sorted(((s / (len(words) + 1) ** alpha, words) for s, words in found), reverse=True)


def table_step(sentences, k, batch_sizes):
    states = [(sentence, []) for sentence in range(sentences)]

    def step(beams):
        nonlocal states
        batch_sizes.append(len(beams.sentences))
        states = [
            (states[parent][0], states[parent][1] + [token] * (token >= 0))
            for parent, token in zip(beams.parents, beams.tokens.tolist(), strict=True)
        ]
        totals = np.array([log_probabilities(*state) for state in states])
        totals = (totals + beams.scores.reshape(-1, 1)).reshape(len(beams.scores), -1)
        best = np.argsort(-totals)[:, :k].astype(np.int32)
        return Candidates(np.take_along_axis(totals, best, 1), best // WORDS, best % WORDS)

    return step


@pytest.mark.parametrize("n_best", [False, True])
@pytest.mark.parametrize("k, max_length, alpha", [(1, 9, 0), (3, 12, 0), (4, 12, 1), (8, 3, 0.6)])
def test_stopping_early_changes_nothing(k, max_length, alpha, n_best):
    sizes = []
    found = beam_search(
        table_step(40, k, sizes), 40, beam_size=k, max_length=max_length, alpha=alpha, n_best=n_best
    )
    for sentence, hypotheses in enumerate(found):
        expected = never_stopping_search(sentence, k, max_length, alpha)[: k if n_best else 1]
        assert [each.words for each in hypotheses] == [words for _, words in expected]
        assert [each.score for each in hypotheses] == pytest.approx([s for s, _ in expected], 1e-5)
    assert sizes[-1] < sizes[0] or max_length == 3  # finished sentences leave the batch


@pytest.mark.parametrize("words, banned", [(1000, NO_WORD), (1000, 2), (128, 2), (5, NO_WORD)])
def test_chunked_selection_is_the_exact_top_k(words, banned):
    random = np.random.default_rng(0)
    logits = random.normal(size=(5, words)).astype(np.float32)
    logits[:, 2] += 9
    rows = np.array([[0, 1, 2], [3, 4, 4]], np.int32)
    scores = np.array([[-1, -1.2, -1.3], [-2, -2.1, -np.inf]], np.float32)
    totals = tf.nn.log_softmax(logits).numpy()[rows] + scores[:, :, None]
    if banned != NO_WORD:
        totals[:, :, banned] = -np.inf
    expected = np.argsort(-totals.reshape(2, -1))[:, :4]
    found = best_candidates([tf.constant(logits)], rows, tf.constant(scores), 4, banned)
    assert (found.parents * words + found.words).numpy().tolist() == expected.tolist()
    assert np.allclose(found.scores, np.take_along_axis(totals.reshape(2, -1), expected, 1))


def test_an_ensemble_adds_log_probabilities():
    members = tf.unstack(np.random.default_rng(1).normal(size=(3, 1, 200)).astype(np.float32))
    totals = sum(tf.nn.log_softmax(member).numpy()[0] for member in members)
    found = best_candidates(members, tf.zeros([1, 1], tf.int32), tf.zeros([1, 1]), 5, NO_WORD)
    assert found.words.numpy()[0].tolist() == np.argsort(-totals)[:5].tolist()
    assert np.allclose(found.scores[0], np.sort(totals)[::-1][:5])


def test_each_sentence_has_its_own_length_limit():
    limits = np.arange(40) % 5 + 2
    found = beam_search(
        table_step(40, 3, []), 40, beam_size=3, max_length=limits, alpha=0, n_best=True
    )
    for sentence, (hypotheses, limit) in enumerate(zip(found, limits, strict=True)):
        expected = never_stopping_search(sentence, 3, limit, 0)
        assert [each.words for each in hypotheses] == [words for _, words in expected]


@pytest.mark.parametrize(
    "members, temperature, banned", [(1, 1.0, NO_WORD), (1, 2.0, NO_WORD), (2, 1.0, 3)]
)
def test_samples_follow_the_distribution(members, temperature, banned):
    chances = np.full(130, 1e-30)
    chances[[0, 3, 70, 129]] = [0.4, 0.3, 0.2, 0.1]
    tempered = chances ** (1 / temperature) / (chances ** (1 / temperature)).sum()
    expected = np.where(np.arange(130) == banned, 0, tempered**members)
    found = sampled_candidates(
        [tf.constant(np.log([chances]) + 3, tf.float32)] * members,
        *(tf.zeros([1000, 4], tf.int32), tf.zeros([1000, 4]), temperature, banned),
        np.random.default_rng(0).gumbel(size=(1000, 4, noise_width(130))).astype(np.float32),
    )
    words = found.words.numpy().ravel()
    shares = np.bincount(words, minlength=130) / 4000
    assert shares == pytest.approx(expected / expected.sum(), abs=0.03)
    assert np.allclose(found.scores.numpy().ravel(), members * np.log(tempered[words]), atol=1e-5)


@pytest.mark.parametrize("live_score, cut_off", [(-1.0, True), (-9.0, False)])
def test_a_fragment_that_wins_by_the_length_limit_is_reported(live_score, cut_off):
    def step(beams):
        ending = -5.0 if beams.tokens[0] < 0 else -np.inf
        return Candidates(np.array([[live_score, ending]]), np.array([[0, 0]]), np.array([[3, 0]]))

    ((best,),) = beam_search(step, 1, beam_size=2, max_length=4, alpha=1.0, n_best=False)
    assert (best.words, best.ended, best.cut_off) == ([], True, cut_off)
