import numpy as np

from nematus.metrics.metric import SentenceMean
from nematus.metrics.significance import paired_bootstrap

NOISE = np.random.default_rng(0).normal(size=(6, 500)) / 10


def p_value(levels, sizes):
    scores = NOISE[: len(levels)] + np.array(levels)[:, None]
    statistics = np.stack([scores, np.ones_like(scores)], axis=-1)
    return paired_bootstrap(SentenceMean(None), statistics, 500, 1, sizes).item()


def test_a_gain_in_every_seed_is_significant():
    assert p_value([0, 0, 0, 0.05, 0.05], [3, 2]) < 0.01


def test_the_same_gain_from_one_lucky_seed_is_not():
    assert p_value([0, 0, 0, 0.25, -0.05, -0.05], [3, 3]) > 0.05
