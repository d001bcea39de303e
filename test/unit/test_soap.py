"""SOAP against its equations, on one hidden matrix and one table."""

import numpy as np
import pytest
import tensorflow as tf
from bigrams import options_from

from nematus.checkpoint.arrays import Checkpoint, write_arrays
from nematus.layers.weights import Scope
from nematus.training.optimisers import Adam
from nematus.training.soap import Soap

OPTIONS = options_from("--optimizer", "soap", "--adam_beta2", 0.95, "--adam_epsilon", 0.01)
RANDOM = np.random.default_rng(1)
# The inputs are strongly correlated, as a layer's are.
GRADIENTS = (RANDOM.normal(size=(3, 3)) * [3, 1, 0.3]) @ RANDOM.normal(size=(45, 3, 5))
RATE, SCALE = 0.1, 0.5


def start(kind=Soap):
    scope = Scope(lambda _, shape, __: np.zeros(shape))
    scope.hidden_matrix([("decoder/left", (3, 2), None), ("decoder/right", (3, 3), None)])
    scope.weight("decoder/table", (3, 5), None)
    return kind(OPTIONS, scope.registry, compiles=False), [each.variable for each in scope.registry]


def learn(optimiser, updates, agree=lambda axes: axes, gradients=GRADIENTS):
    for update in updates:
        both = [tf.constant(gradients[update], tf.float32)] * 2
        optimiser.apply(both, tf.constant(SCALE), tf.constant(RATE))
        optimiser.review(update + 1, both, agree)


def test_a_hidden_matrix_follows_adam_on_the_axes_of_its_gradients():
    matrix, mean, square = np.zeros((3, 3, 5))
    covariance, axes = np.zeros((3, 3)), np.eye(3)
    for count, gradient in enumerate(GRADIENTS, 1):
        turned = SCALE * axes.T @ gradient
        mean, square = 0.9 * mean + 0.1 * turned, 0.95 * square + 0.05 * turned**2
        size = RATE * (1 - 0.95**count) ** 0.5 / (1 - 0.9**count)
        matrix -= size * axes @ (mean / (square**0.5 + 0.01))
        if count < 20 or count % 4 == 0:
            covariance = 0.95 * covariance + gradient @ gradient.T / np.sum(gradient**2)
        if count in (1, 5, 10, 20, 40):
            old, axes = axes, np.linalg.eigh(covariance).eigenvectors
            mean, square = axes.T @ old @ mean, (axes.T @ old) ** 2 @ square

    (soap, found), (adam, plain) = start(), start(Adam)
    for optimiser in (soap, adam):
        learn(optimiser, range(45))
    assert found[0].numpy() == pytest.approx(matrix, abs=1e-4)
    assert np.abs(found[0] - plain[0]).max() > 0.05
    assert np.array_equal(found[1], plain[1])


def test_its_state_is_saved_whole_and_is_not_adams(tmp_path):
    (unbroken, expected), (resumed, found) = start(), start()
    learn(unbroken, range(22))
    weights = {f"decoder/{name}": np.zeros(1) for name in ("left", "right", "table")}
    write_arrays(str(tmp_path / "model"), weights | unbroken.arrays())
    checkpoint = Checkpoint(str(tmp_path / "model"))
    for name in weights:
        checkpoint.read(name, (1,))
    checkpoint.require_all_weights_read()
    assert not start(Adam)[0].restore(checkpoint)

    assert resumed.restore(checkpoint)
    for variable, value in zip(found, expected, strict=True):
        variable.assign(value)
    for optimiser in (unbroken, resumed):
        learn(optimiser, range(22, 45))
    assert all(map(np.array_equal, found, expected, strict=True))


def test_workers_take_the_axes_that_they_agree_on():
    (soap, found), (adam, plain) = start(), start(Adam)
    for optimiser in (soap, adam):
        learn(optimiser, range(6), agree=lambda _: np.eye(3, dtype=np.float32))
    assert found[0].numpy() == pytest.approx(plain[0].numpy())


def test_weight_decay_shrinks_matrices_and_spares_gains_and_biases():
    scope = Scope(lambda _, shape, __: np.ones(shape))
    matrix, gain = scope.hidden_matrix([("W", (3, 5), None)]), scope.weight("gain", (5,), None)
    soap = Soap(options_from("--weight_decay", 0.5), scope.registry, compiles=False)
    soap.apply([tf.zeros([3, 5]), tf.zeros([5])], tf.constant(SCALE), tf.constant(RATE))
    assert np.allclose(matrix, 1 - 0.5 * RATE) and np.array_equal(gain, np.ones(5))


def test_a_matrix_with_no_gradient_stays_as_it_is():
    soap, found = start()
    learn(soap, range(6), gradients=0 * GRADIENTS)
    assert not found[0].numpy().any() and all(np.isfinite(each).all() for each in soap.state)
