"""Each option of an update, against its formula."""

import json

import numpy as np
import pytest
from bigrams import (
    PAIRS,
    START,
    TABLE,
    Bigrams,
    Run,
    assert_descends,
    cost,
    gradient,
    mean_cost,
    options_from,
)

from nematus.checkpoint.arrays import Checkpoint, write_arrays
from nematus.config.optimisation import check_update_files
from nematus.errors import NematusError
from nematus.models import building
from nematus.training import gradients
from nematus.training.schedule import learning_rate

SGD = ["--optimizer", "sgd", "--clip_c", 0]
SMOOTH = f"{TABLE}_smooth"


def close_to(values):
    return pytest.approx(values, rel=1e-4, abs=1e-6)


def per_token(table):
    return mean_cost(table) * 4 / 14


def test_cross_entropy_is_a_mean_over_sentences():
    assert_descends(mean_cost, "--objective", "CE")


def test_per_token_cross_entropy_is_a_mean_over_words():
    assert_descends(per_token, "--loss_function", "per-token-cross-entropy")


def test_a_short_batch_counts_for_less():
    assert_descends(mean_cost, "--batch_size", 10, scale=4 / 10)
    assert_descends(mean_cost, "--token_batch_size", 50, scale=4 * 4 / 50)


def test_label_smoothing():
    def loss(table):
        rows = table[[word + 1 for pair in PAIRS for word in (-1, *pair.target)]]
        uniform = (np.log(np.exp(rows).sum(1)) - rows.mean(1)).sum() / 4
        return 0.8 * mean_cost(table) + 0.2 * uniform

    assert_descends(loss, "--label_smoothing", 0.2)


def test_l2_is_scaled_and_clipped_with_the_rest():
    def loss(table):
        return mean_cost(table) + 0.3 * np.sum(table**2) / 2

    assert_descends(loss, "--decay_c", 0.3, "--batch_size", 8, scale=0.5)
    clipped = 0.1 / np.linalg.norm(gradient(loss))
    assert_descends(loss, "--decay_c", 0.3, "--clip_c", 0.1, scale=clipped)


@pytest.fixture
def write_prior(tmp_path, monkeypatch):
    monkeypatch.setattr(building, "load_model", lambda _, read: Bigrams(read(TABLE, START.shape)))
    room = {f"other{number}": START for number in range(6)}  # for the default depths
    return lambda table: write_arrays(str(tmp_path / "prior"), {TABLE: table, **room})


def test_map_l2_pulls_towards_the_prior(tmp_path, write_prior):
    prior = START[::-1].copy()
    write_prior(prior)
    write_arrays(str(tmp_path / "start"), {TABLE: START})
    flags = [*SGD, "--lrate", 1, "--map_decay_c", 0.4, "--prior_model", tmp_path / "prior"]

    def loss(table):
        return mean_cost(table) + 0.4 * np.sum((table - prior) ** 2) / 2

    run = Run(*flags, reload=tmp_path / "start")
    assert run.update() == close_to(4 * loss(START))
    assert run.table == close_to(START - gradient(loss))
    assert np.array_equal(Run(*flags).table, prior)


def test_a_prior_must_exist_and_fit(tmp_path, write_prior):
    flags = ["--prior_model", tmp_path / "prior"]
    with pytest.raises(NematusError, match="no --prior_model"):
        check_update_files(options_from(*flags))
    write_prior(START[1:])
    check_update_files(options_from(*flags))
    with pytest.raises(NematusError, match="does not fit"):
        Run(*flags)


@pytest.mark.parametrize(
    "flags, parts",
    [
        (["--gradient_aggregation_steps", 2], [3, 1]),
        (["--gradient_aggregation_steps", 9], [2, 2]),
        (["--max_sentences_per_device", 3], [3, 1]),
        (["--max_sentences_per_device", 3, "--xla", "step"], [3, 1]),
        (["--max_tokens_per_device", 8], [1, 2, 1]),
        (["--max_tokens_per_device", 1], [1, 1, 1, 1]),
    ],
)
def test_sub_batches_count_by_their_words(flags, parts):
    def loss(table):
        costs = np.split([cost(table, pair.target) for pair in PAIRS], np.cumsum(parts)[:-1])
        words = np.split(np.array([5, 2, 3, 4]), np.cumsum(parts)[:-1])
        return sum(each.mean() * count.sum() / 14 for each, count in zip(costs, words, strict=True))

    assert_descends(loss, *flags)


def test_splitting_does_not_change_the_per_token_loss():
    flags = ["--loss_function", "per-token-cross-entropy", "--max_sentences_per_device", 1]
    assert_descends(per_token, *flags)


@pytest.mark.parametrize("xla", ["none", "step"])
def test_no_more_than_a_sub_batch_is_ever_packed(xla, monkeypatch):
    rows, pack = [], gradients.pack_pairs

    def watched(*arguments):
        batch = pack(*arguments)
        rows.append(batch.target.packing.sizes[0])
        return batch

    monkeypatch.setattr(gradients, "pack_pairs", watched)
    Run("--batch_size", 40, "--max_sentences_per_device", 4, "--xla", xla).update(PAIRS * 10)
    assert max(rows) <= 4 and sum(rows) >= 40


def test_a_large_batch_runs_in_smaller_shards_to_the_same_effect(monkeypatch):
    packed, pack = [], gradients.pack_pairs
    monkeypatch.setattr(gradients, "pack_pairs", lambda *args: packed.append(args) or pack(*args))
    assert_descends(mean_cost, "--state_size", 1000)
    usual = len(packed)
    assert_descends(mean_cost, "--state_size", 200_000)
    assert len(packed) == 3 * usual


@pytest.mark.parametrize("xla", ["none", "step"])
def test_each_sub_batch_has_its_own_dropout(xla, monkeypatch):
    monkeypatch.setattr(Bigrams, "project", lambda _, rows, __, run: run.drop_each(rows, "", 0.5))
    flags = ["--max_sentences_per_device", 1, "--xla", xla]
    once, twice = (Run(*flags).update(PAIRS[:1] * copies) for copies in (1, 2))
    assert twice != close_to(2 * once)


def adam(slope, state, number):
    state[:2] = 0.8 * state[0] + 0.2 * slope, 0.9 * state[1] + 0.1 * slope**2
    return 0.1 * (1 - 0.9**number) ** 0.5 / (1 - 0.8**number) * state[0] / (state[1] ** 0.5 + 0.01)


def adadelta(slope, state, _):
    state[0] = 0.95 * state[0] + 0.05 * slope**2
    move = ((state[1] + 1e-6) / (state[0] + 1e-6)) ** 0.5 * slope
    state[1] = 0.95 * state[1] + 0.05 * move**2
    return move


def rmsprop(slope, state, _):
    state[:2] = 0.95 * state[0] + 0.05 * slope, 0.95 * state[1] + 0.05 * slope**2
    state[2] = 0.9 * state[2] + 1e-4 * slope / (state[1] - state[0] ** 2 + 1e-4) ** 0.5
    return state[2]


def sgd(slope, *_):
    return 0.1 * slope


@pytest.mark.parametrize("rule", [adam, adadelta, rmsprop, sgd])
def test_optimisers_follow_their_equations(rule, tmp_path):
    betas = ["--adam_beta1", 0.8, "--adam_beta2", 0.9, "--adam_epsilon", 0.01]
    run = Run("--optimizer", rule.__name__, "--lrate", 0.1, "--clip_c", 0, *betas)
    state = [0.0] * 3
    for number in (1, 2, 3):
        before = run.table
        run.update()
        assert before - run.table == close_to(rule(gradient(mean_cost, before), state, number))

    checkpoint = Checkpoint(str(run.save(tmp_path / "model")))
    checkpoint.read(TABLE, START.shape)
    checkpoint.require_all_weights_read()  # the slots are not taken for weights


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_weight_decay_follows_the_rate_and_is_no_part_of_the_gradient(optimizer):
    flags = ["--optimizer", optimizer, "--lrate", 0.4, "--clip_c", 0.1]
    flags += ["--learning_schedule", "linear", "--warmup_steps", 2]
    plain, decayed = Run(*flags), Run(*flags, "--weight_decay", 0.3)
    assert plain.update() == decayed.update()
    assert plain.table - decayed.table == close_to(0.2 * 0.3 * START)


def test_the_schedules():
    def rates(*flags):
        options = options_from("--learning_schedule", *flags)
        return [learning_rate(options, number - 1) for number in (1, 4, 9, 36)]

    assert rates("constant") == [0.0001] * 4
    expected = [0.1 * min(t**-0.5, t * 4**-1.5) for t in (1, 4, 9, 36)]
    assert rates("transformer", "--warmup_steps", 4, "--state_size", 100) == close_to(expected)
    plateau = ["warmup-plateau-decay", "--lrate", 2, "--warmup_steps"]
    assert rates(*plateau, 4, "--plateau_steps", 5) == [0.5, 2, 2, 1]
    assert rates(*plateau, 0, "--plateau_steps", 9) == [2, 2, 2, 1]
    linear = ["linear", "--lrate", 2, "--warmup_steps", 4, "--finish_after"]
    assert rates(*linear, 36) == [0.5, 2, 1.75, 1 / 16]
    assert rates(*linear, 40, "--plateau_steps", 16) == [0.5, 2, 2, 0.5]
    assert rates(*linear, 9) == [0.5, 2, 0.4, 0]


WARM_UP = [*SGD, "--learning_schedule", "warmup-plateau-decay", "--lrate", 1, "--warmup_steps", 10]


def test_the_schedule_restarts_with_the_progress(tmp_path):
    run = Run(*WARM_UP)
    run.update(), run.update()
    saved = run.save(tmp_path / "model")
    assert Run(*WARM_UP, reload=saved).updater.learning_rate(2) == close_to(0.3)
    again = Run(*WARM_UP, "--no_reload_training_progress", reload=saved)
    again.update()
    assert run.table - again.table == close_to(0.1 * gradient(mean_cost, run.table))
    assert again.arrays()["time"] == 1


def test_the_schedule_goes_on_from_the_saved_step(tmp_path):
    write_arrays(str(tmp_path / "model"), {TABLE: START, "time": np.float32(6)})
    (tmp_path / "model.progress.json").write_text('{"uidx": 2}')
    assert Run(*WARM_UP, reload=tmp_path / "model").updater.learning_rate(2) == close_to(0.7)


def test_a_linear_schedule_ends_with_the_updates_whatever_the_saved_step(tmp_path):
    write_arrays(str(tmp_path / "model"), {TABLE: START, "time": np.float32(600)})
    flags = ["--learning_schedule", "linear", "--lrate", 1, "--warmup_steps", 0]
    run = Run(*SGD, *flags, "--finish_after", 10, reload=tmp_path / "model")
    assert run.updater.learning_rate(2) == close_to(0.8)


def test_smoothed_weights_are_a_true_average_from_the_start():
    run, samples = Run("--lrate", 0.1, "--exponential_smoothing", 0.02), []
    for number in range(1, 18):
        run.update()
        samples += [run.table] * (number % 5 == 0)
        shares = 0.9 ** np.arange(len(samples))[::-1]
        expected = np.average(samples, 0, shares) if samples else run.table
        assert run.arrays()[SMOOTH] == close_to(expected)


def test_the_model_holds_the_smoothed_weights_for_a_while():
    run = Run("--lrate", 0.1, "--exponential_smoothing", 0.02)
    for _ in range(7):
        run.update()
    before = run.arrays()
    with pytest.raises(KeyError), run.updater.smoothed_weights():
        assert np.array_equal(run.table, before[SMOOTH])
        np.testing.assert_equal(run.arrays(), before)
        raise KeyError
    assert np.array_equal(run.table, before[TABLE]) and not np.allclose(run.table, before[SMOOTH])


@pytest.mark.parametrize(
    "steps, saved, expected",
    [
        (10, 0.19 * (START + 0.1), START + 0.1),
        (10, START + 0.1, START + 0.1),
        (3, 0 * START, START),
    ],
    ids=["started by the original", "taken over by it", "nothing averaged yet"],
)
def test_resuming_the_originals_average(steps, saved, expected, tmp_path):
    write_arrays(str(tmp_path / "model"), {TABLE: START, SMOOTH: saved, "time": np.float32(steps)})
    (tmp_path / "model.json").write_text(json.dumps({"exponential_smoothing": 0.02}))
    run = Run("--exponential_smoothing", 0.001, reload=tmp_path / "model")
    assert run.arrays()[SMOOTH] == close_to(expected)


@pytest.mark.parametrize(
    "flags",
    [
        ["--learning_schedule", "transformer", "--warmup_steps", 8, "--decay_c", 0.1],
        ["--optimizer", "rmsprop", "--gradient_aggregation_steps", 2, "--xla", "blocks"],
        ["--loss_function", "MRT", "--sample_way", "randomly_sample", "--samplesN", 4],
    ],
)
def test_a_resumed_updater_is_the_same_bit_for_bit(flags, tmp_path):
    whole = Run(*flags, "--exponential_smoothing", 0.01)
    for _ in range(11):
        whole.update()
    resumed = Run(*flags, "--exponential_smoothing", 0.01, reload=whole.save(tmp_path / "model"))
    resumed.updates = 11
    np.testing.assert_equal(resumed.arrays(), whole.arrays())
    assert [resumed.update() for _ in range(5)] == [whole.update() for _ in range(5)]
    np.testing.assert_equal(resumed.arrays(), whole.arrays())


@pytest.mark.parametrize(
    "flags, value",
    [([], np.nan), (["--decay_c", 1e-30], 1e30), (["--lrate", 1e38, *SGD], 0.0)],
    ids=["gradient", "loss alone", "step alone"],
)
def test_nothing_infinite_reaches_the_weights(flags, value):
    run = Run("--exponential_smoothing", 0.1, *flags)
    run.model.table[0, 0].assign(value)
    before = run.arrays()
    with pytest.raises(NematusError, match="update 1 is not finite"):
        run.update(PAIRS * 100)
    np.testing.assert_equal(run.arrays(), before)


@pytest.mark.parametrize(
    "flags, message",
    [
        ("--map_decay_c 0.1", "needs --prior_model"),
        ("--objective RAML", "not RAML"),
        ("--objective CE --loss_function MRT", "contradicts"),
        ("--objective MRT --loss_function per-token-cross-entropy", "contradicts"),
        ("--max_sentences_per_device 2 --max_tokens_per_device 9", "only one of"),
        ("--gradient_aggregation_steps 2 --max_tokens_per_device 9", "only one of"),
        ("--optimizer rmsprop --learning_schedule transformer", "has no learning rate"),
        ("--optimizer adadelta --weight_decay 0.1", "no learning rate for --weight_decay"),
        ("--learning_schedule transformer --warmup_steps 0", "needs --warmup_steps"),
    ],
)
def test_options_that_do_not_go_together(flags, message):
    with pytest.raises(NematusError, match=message):
        options_from(*flags.split())


def test_idle_options_are_known():
    assert {"warmup_steps", "samplesN"} <= options_from().idle_update_options()
    idle = options_from("--learning_schedule", "transformer", "--objective", "MRT")
    assert idle.idle_update_options() == {"learning_rate", "plateau_steps"}
