"""A model so small that an update can be checked against formulas, and traced at no cost."""

from dataclasses import asdict

import numpy as np
import tensorflow as tf

from nematus.checkpoint.arrays import Checkpoint, write_arrays
from nematus.config.command_line import parse
from nematus.config.training import TrainingOptions
from nematus.corpus.encoding import Codec, Pair
from nematus.layers.weights import Scope
from nematus.models.contract import Model, Step
from nematus.text.files import write_json
from nematus.text.vocabulary import Vocabulary
from nematus.training.cluster import ALONE
from nematus.training.update import Updater

LETTERS = Vocabulary({token: n for n, token in enumerate(["<EOS>", "<GO>", "<UNK>", *"abc"])})
CODEC = Codec((LETTERS,), LETTERS, is_bag=(False,))
PAIRS = [
    Pair(CODEC.encode_source(source, "", 0), CODEC.encode_target(target))
    for source, target in [("a", "a b c a"), ("b a c", "c"), ("c c", "b b"), ("a b", "a c b")]
]
TABLE = "decoder/table"
START = np.random.default_rng(1).normal(size=(7, 6)).astype(np.float32)


class Bigrams(Model):
    """Row `word + 1` of its table holds the logits of the next word."""

    def __init__(self, values):
        super().__init__()
        scope = Scope(lambda *_: values)
        self.table = scope.weight(TABLE, values.shape, None)
        self.weights = tuple(scope.registry)

    def encode(self, source, run=None):
        return source.grid_mask, source.grid_mask

    def step(self, memory, state, tokens):
        return Step(tf.gather(self.table, tokens + 1), memory[:, None], state)

    def teacher_force(self, memory, state, target, run=None):
        return tf.gather(self.table, target.previous + 1)

    def project(self, features, candidates=None, run=None):
        return features


def options_from(*flags):
    data = ["--datasets", "source", "target", "--dictionaries", "source.json", "target.json"]
    given = parse(TrainingOptions, [*data, "--batch_size", "4", *map(str, flags)], None)
    return TrainingOptions.from_given(given)


class Run:
    def __init__(self, *flags, reload=None, cluster=ALONE):
        self.options = options_from(*flags)
        checkpoint = reload and Checkpoint(str(reload))
        self.model = Bigrams(checkpoint.read(TABLE, START.shape) if reload else START)
        self.updater = Updater(self.model, self.options, CODEC, checkpoint, cluster)
        self.updates = 0

    def update(self, pairs=PAIRS, seed=1):
        self.updates += 1
        return self.updater(pairs, seed, self.updates - 1)

    @property
    def table(self):
        return self.model.table.numpy()

    def arrays(self):
        return {name: values.numpy() for name, values in self.updater.arrays().items()}

    def save(self, prefix):
        write_arrays(str(prefix), self.updater.arrays())
        write_json(f"{prefix}.json", asdict(self.options) | {"format_version": 1})
        write_json(f"{prefix}.progress.json", {"uidx": self.updates})
        return prefix


def cost(table, target):
    rows = table[[0, *(word + 1 for word in target)]]
    return (np.log(np.exp(rows).sum(1)) - rows[range(len(rows)), [*target, 0]]).sum()


def mean_cost(table):
    return np.mean([cost(table, pair.target) for pair in PAIRS])


def gradient(loss, table=START):
    """By central differences."""
    steps = 1e-5 * np.eye(table.size).reshape(-1, *table.shape)
    return np.reshape([(loss(table + s) - loss(table - s)) / 2e-5 for s in steps], table.shape)


def assert_descends(loss, *flags, pairs=4, scale=1.0):
    """One plain step goes down `loss` times `scale`, and reports it times `pairs`."""
    run = Run("--optimizer", "sgd", "--learning_rate", 1, "--clip_c", 0, *flags)
    np.testing.assert_allclose(run.update(), pairs * loss(START), rtol=1e-5)
    np.testing.assert_allclose(START - run.table, scale * gradient(loss), atol=1e-5)
    run.updater.close()
