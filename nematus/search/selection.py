"""Choosing each sentence's candidates from one step's logits.

There are logits [L, V] from each member of the ensemble, whose log-probabilities add up. They exist
for live hypotheses only; `rows` [B, K] says which belong to each slot, and `scores` [B, K] are the
slots' log-probabilities so far. Settings are tensors, so that one graph serves them all.
"""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from nematus.batch import CHUNK, IMPOSSIBLE
from nematus.search.beam import Candidates

NO_WORD = -1  # as the banned word
# With its highest logit in this range, a row's exponentials add up safely in float32.
_SAFE_LOGIT = 60.0


def _count_chunks(words: int | tf.Tensor) -> int | tf.Tensor:
    return -(-words // CHUNK)


def _in_chunks(values: tf.Tensor) -> tf.Tensor:
    """[L, V] to [L * chunks, CHUNK]."""
    if values.shape[1] is not None and values.shape[1] % CHUNK:  # shortlists fill their chunks
        values = tf.pad(values, [[0, 0], [0, -values.shape[1] % CHUNK]], constant_values=-np.inf)
    return tf.reshape(values, [-1, CHUNK])


def _normaliser(logits: tf.Tensor, maxima: tf.Tensor) -> tf.Tensor:
    """The log of the sum of exponentials. Most models need no pass that shifts the logits."""
    return tf.cond(
        tf.reduce_max(tf.abs(tf.reduce_max(maxima, 1))) < _SAFE_LOGIT,
        lambda: tf.math.log(tf.reduce_sum(tf.exp(logits), 1)),
        lambda: tf.reduce_logsumexp(logits, 1),
    )


def best_candidates(
    members: Sequence[tf.Tensor],
    rows: tf.Tensor,
    scores: tf.Tensor,
    k: tf.Tensor,
    banned: tf.Tensor,
) -> Candidates:
    """The exact top k of each sentence, never the word `banned`.

    They lie in the k chunks of the vocabulary with the highest maxima, so only those are sorted.
    """
    sentences, slots = tf.unstack(tf.shape(scores))
    logits = tf.add_n(members)
    size = tf.shape(logits)[1]
    chunks, chunked = _count_chunks(size), _in_chunks(logits)
    maxima = tf.reshape(tf.reduce_max(chunked, 1), [-1, chunks])  # [L, chunks]
    if len(members) == 1:
        normaliser = _normaliser(logits, maxima)
    else:
        normaliser = tf.add_n([tf.reduce_logsumexp(member, 1) for member in members])
    offsets = scores - tf.gather(normaliser, rows)  # logit + offset is a candidate's score

    bounds = tf.reshape(tf.gather(maxima, rows) + offsets[:, :, None], [sentences, -1])
    # In each hypothesis, one chunk may owe its place to the banned word.
    searched = tf.minimum(k + tf.where(tf.equal(banned, NO_WORD), 0, slots), slots * chunks)
    winners = tf.math.top_k(bounds, searched).indices  # [B, searched]
    parents, chunk = winners // chunks, winners % chunks

    totals = tf.gather(chunked, tf.gather(rows, parents, batch_dims=1) * chunks + chunk)
    totals += tf.gather(offsets, parents, batch_dims=1)[:, :, None]  # [B, searched, CHUNK]
    words = chunk[:, :, None] * CHUNK + tf.range(CHUNK)
    totals = tf.where(tf.equal(words, banned), -np.inf, totals)
    best = tf.math.top_k(tf.reshape(totals, [sentences, -1]), tf.minimum(k, searched * CHUNK))
    words = tf.gather(tf.reshape(words, [sentences, -1]), best.indices, batch_dims=1)
    return Candidates(
        tf.where(best.values > IMPOSSIBLE / 2, best.values, -np.inf),
        tf.gather(parents, best.indices // CHUNK, batch_dims=1),
        tf.minimum(words, size - 1),
    )


def noise_width(words: int) -> int:
    """How many random numbers `sampled_candidates` needs for one draw."""
    return _count_chunks(words) + CHUNK


def sampled_candidates(
    members: Sequence[tf.Tensor],
    rows: tf.Tensor,
    scores: tf.Tensor,
    temperature: tf.Tensor,
    banned: tf.Tensor,
    noise: tf.Tensor,
) -> Candidates:
    """One draw for each slot: a chunk, then a word in it, each as the maximum under Gumbel noise.

    That takes few random numbers, and rounding in the logits hardly ever changes the outcome.
    `noise` has a row for each slot of the leading sentences; any others are padding.
    """
    size = members[0].shape[1]
    chunks = _count_chunks(size)
    rows, scores = rows[: tf.shape(noise)[0]], scores[: tf.shape(noise)[0]]
    summed = tf.add_n([tf.nn.log_softmax(member / temperature) for member in members])
    chunked = _in_chunks(summed + tf.one_hot(banned, size, -np.inf, 0.0))
    masses = tf.gather(tf.reshape(tf.reduce_logsumexp(chunked, 1), [-1, chunks]), rows)
    chunk = tf.argmax(masses + noise[:, :, :chunks], 2, tf.int32)  # [B, K]
    within = tf.gather(chunked, rows * chunks + chunk)  # [B, K, CHUNK]
    place = tf.argmax(within + noise[:, :, chunks:], 2, tf.int32)
    return Candidates(
        scores + tf.gather(within, place, batch_dims=2),
        tf.broadcast_to(tf.range(tf.shape(rows)[1]), tf.shape(rows)),
        chunk * CHUNK + place,
    )
