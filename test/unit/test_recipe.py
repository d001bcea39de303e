from collections import Counter
from pathlib import Path

import pytest

from nematus.api.training import recipe_options
from nematus.config.presets import PRESETS
from nematus.config.recipe import Budget, bpe_merges, default_recipe
from nematus.config.training import TrainingOptions
from nematus.text.bpe import Bpe
from nematus.text.casing import Casing
from nematus.text.chinese.encoder import SourceEncoder
from nematus.text.chinese.schemes import SCHEMES, Scheme
from nematus.text.english import TargetEncoder
from nematus.text.pipeline import Pipeline
from nematus.text.preparation import PreparedCorpus
from nematus.text.sides import Side


def corpus(pairs, name="word", length=10, carried=0):
    source = SourceEncoder(Scheme.parse(name, carried=carried), Bpe([], "test"))
    pipeline = Pipeline(source, TargetEncoder(Casing({})))
    frequencies = [4] * 1200 + [2] * 300 + [1] * 1500
    sides = [Side(None, [frequencies] * n, Counter({length: pairs})) for n in (pipeline.factors, 1)]
    dictionaries = [Path(f"{n}.json") for n in range(pipeline.factors + 1)]
    return PreparedCorpus(Path(), pipeline, pairs, *sides, dictionaries, {"dev": []})


def recipe(*arguments, **keywords):
    return default_recipe(corpus(*arguments, **keywords), Budget())


def changed(pairs=50_000, **changes):
    return TrainingOptions.from_given(recipe_options(corpus(pairs, "full"), changes))


def test_the_recipe_grows_with_the_corpus():
    sizes = (3_000, 50_000, 1_400_000)
    for option in ("embedding_size", "state_size", "valid_freq", "finish_after"):
        small, medium, large = (recipe(pairs)[option] for pairs in sizes)
        assert small < medium < large
    assert [bpe_merges(pairs) for pairs in (1, 50_000, 10**8)] == [500, 2_000, 32_000]


def test_words_seen_once_are_unknown():
    assert recipe(50_000)["source_vocab_sizes"] == [1503]
    assert recipe(50_000, "full")["source_vocab_sizes"] == [1503, 1503, 1203]


@pytest.mark.parametrize("pairs", [1, 3_000, 50_000, 200_000, 500_000, 10**7])
@pytest.mark.parametrize("budget", [{}, {"finish_after": 777}, {"max_epochs": 3}])
def test_the_rate_falls_over_any_budget(pairs, budget):
    options = changed(pairs, **budget)
    epochs = options.finish_after / -(-pairs // options.batch_size)
    assert options.learning_schedule == "linear" and epochs <= options.max_epochs
    assert options.warmup_steps <= max(1, options.finish_after / 20)
    assert options.valid_freq <= max(1, options.finish_after / 4)


@pytest.mark.parametrize("option", ["rnn_dropout_inputs", "weight_decay"])
def test_only_a_run_of_many_epochs_is_regularised(option):
    assert getattr(changed(), option) > getattr(changed(max_epochs=2), option) == 0


def test_weight_decay_goes_only_with_adams_rates_and_no_other_penalty():
    assert not changed(decay_c=0.1).weight_decay
    assert not changed(map_decay_c=0.1, prior_model="prior").weight_decay
    assert changed(optimizer="adam").weight_decay > changed(optimizer="sgd").weight_decay == 0


def test_the_originals_dropout_and_a_script_replace_the_recipes_own():
    options = changed(rnn_use_dropout=True)
    assert (options.rnn_dropout_hidden, options.rnn_dropout_inputs) == (0.2, 0)
    assert not changed(preprocess_script="script").source_typos


def test_carried_columns_get_no_typos():
    assert "source_typos" in recipe(50_000) and "source_typos" not in recipe(50_000, carried=1)
    assert changed(10**7, source_typos=0.1).raw_source_dataset


@pytest.mark.parametrize(
    "changes",
    [
        {"optimizer": "adadelta"},
        {"finish_after": 0},
        {"learning_schedule": "transformer"},
        {"softmax_mixture_size": 2},
        {"model_type": "transformer"},
    ],
)
def test_the_recipe_gives_way_to_the_users_options(changes):
    assert changes.items() <= vars(changed(**changes)).items()


def test_the_length_limit_follows_the_text():
    assert [recipe(100, length=n)["maxlen"] for n in (5, 73, 900)] == [50, 80, 200]


@pytest.mark.parametrize("name", SCHEMES)
def test_every_scheme_gets_the_same_width(name):
    options = recipe(50_000, name)
    assert sum(options.get("dim_per_factor", [160])) == options["embedding_size"] == 160


def test_the_radical_papers_settings():
    preset = PRESETS["radical-paper"]
    options = preset.train_options(preset.main_scheme.columns)
    assert options["dim_per_factor"] == [620, 620, 620]
    assert (options["embedding_size"], options["target_embedding_size"]) == (1860, 620)
    assert options["source_vocab_sizes"] == [30_000, 2_500, 1_000]
    assert preset.train_options(Scheme.parse("cr").columns)["source_vocab_sizes"] == [2_500, 1_000]
