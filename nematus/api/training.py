"""Preparing a raw corpus, and training on it with the recipe."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nematus.api.session import run_training
from nematus.config.optimisation import OWN_STEP_SIZE
from nematus.config.option import options_of
from nematus.config.presets import PRESETS
from nematus.config.recipe import Budget, bpe_merges, default_recipe, preset_recipe
from nematus.config.training import LATEST_CHECKPOINT, TrainingOptions
from nematus.errors import NematusError
from nematus.text import preparation
from nematus.text.chinese.schemes import Scheme
from nematus.text.files import UTF8, PathLike
from nematus.text.preparation import (
    MODEL_IN_FOLDER,
    PIPELINE_FILE,
    RAW_SOURCE,
    PreparedCorpus,
    Settings,
)

DEFAULT_SCHEME = "full"

# The options that tie a model to its folder.
OWN_FILES = {
    *("saveto", "pipeline", "dictionaries", "source_dataset", "target_dataset", "datasets"),
    *("valid_source_dataset", "valid_target_dataset", "valid_datasets", "raw_source_dataset"),
}

# One tab-separated file, or a Chinese file and its translations.
Files = PathLike | Sequence[PathLike]


def file_sets(**sets: Files | None) -> dict[str, list[PathLike]]:
    """The sets that are given, each as a list of paths."""
    listed = {
        name: [files] if isinstance(files, str | os.PathLike) else list(files)
        for name, files in sets.items()
        if files
    }
    if len(listed.get("train", [])) not in (1, 2):
        raise NematusError("train on a Chinese and an English file, or one tab-separated file")
    return listed


def prepare(
    train: Files,
    out: PathLike,
    *,
    dev: Files | None = None,
    test: Files | None = None,
    scheme: str | Scheme = DEFAULT_SCHEME,
    lowercase: bool = False,
    source_merges: int | None = None,
    target_merges: int | None = None,
    encoding: str = UTF8,
    columns: Sequence[int] = (),
) -> PreparedCorpus:
    """Write the prepared text, dictionaries and pipeline to `out`, as prepare.py does."""
    scheme = Scheme.parse(scheme) if isinstance(scheme, str) else scheme
    settings = Settings(scheme, lowercase, source_merges, target_merges, encoding, columns)
    return preparation.prepare(
        file_sets(dev=dev, test=test, train=train), out, settings, bpe_merges
    )


def train_model(corpus: PreparedCorpus, **options: Any) -> Path:
    """Train with the recipe, or go on with the folder's run; give the folder of the model.

    `options` replace the recipe's. They are those of train.py, by their names in a saved config.
    """
    check_changes(options)
    given = recipe_options(corpus, options)
    settled = TrainingOptions.from_given({"reload": LATEST_CHECKPOINT} | given)
    settled.refuse_other_architecture(options)
    run_training(settled)
    return corpus.folder


def recipe_flags(corpus: PreparedCorpus, preset: str | None, budget: Budget) -> dict[str, Any]:
    """All that train.py needs for a prepared corpus, by flag."""
    folder, pipeline = corpus.folder, corpus.pipeline
    flags: dict[str, Any] = {
        "model": folder / MODEL_IN_FOLDER,
        "pipeline": folder / PIPELINE_FILE,
        "source_dataset": folder / "train.zh",
        "target_dataset": folder / "train.en",
        "raw_source_dataset": folder / RAW_SOURCE,
        "dictionaries": corpus.dictionaries,
    }
    if pipeline.factors > 1:
        flags["factors"] = pipeline.factors
    if pipeline.bag_factors:
        flags["bag_factors"] = list(pipeline.bag_factors)
    if references := corpus.references.get("dev"):
        flags["valid_source_dataset"] = folder / "dev.zh"
        flags["valid_target_dataset"] = folder / "dev.en"
        if preset or len(references) > 1:
            flags["valid_references"] = references
    if not preset:
        return flags | default_recipe(corpus, budget)
    if preset not in PRESETS:
        raise NematusError(f"there is no preset {preset!r}; choose from {', '.join(PRESETS)}")
    return flags | {"preset": preset, **preset_recipe(corpus, PRESETS[preset], budget)}


def recipe_options(corpus: PreparedCorpus, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The same as train.py would parse them, with the user's changes."""
    budget = Budget(*map(changes.get, Budget._fields))
    by_flag = {
        flag: each
        for each in options_of(TrainingOptions)
        for flag in (*each.flags, *each.old_flags)
    }
    options = {}
    for flag, value in recipe_flags(corpus, changes.get("preset"), budget).items():
        declared = by_flag[f"--{flag}"]
        options[declared.name] = not declared.default if value is True else _plain(value)
    return _with_changes(options, changes)


def check_changes(changes: Mapping[str, Any]) -> None:
    """What can be told before the corpus is prepared."""
    known = {each.name: each for each in options_of(TrainingOptions)}
    for name, value in changes.items():
        if name not in known:
            raise NematusError(f"there is no training option {name!r}")
        if name in OWN_FILES:
            flag = known[name].flags[-1]
            raise NematusError(f"{flag} follows from the corpus and its folder, so leave it out")
        known[name].validate(_plain(value))


def _with_changes(recipe: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The width of the embedding and its shares follow each other, unless both are changed."""
    changes = {name: _plain(value) for name, value in changes.items()}
    ruled_out = _ruled_out(changes)
    options = {name: value for name, value in recipe.items() if name not in ruled_out} | changes
    if "embedding_size" not in changes and changes.get("dim_per_factor"):
        options["embedding_size"] = sum(changes["dim_per_factor"])
    elif "dim_per_factor" not in changes and (shares := recipe.get("dim_per_factor")):
        width = options["embedding_size"]
        others = [max(1, width * share // sum(shares)) for share in shares[1:]]
        options["dim_per_factor"] = [width - sum(others), *others]
    return options


def _ruled_out(changes: Mapping[str, Any]) -> set[str]:
    """The recipe's options that cannot go with the user's."""
    names = set()
    if changes.get("optimizer") in OWN_STEP_SIZE or changes.get("finish_after") == 0:
        names.add("learning_schedule")
    if changes.get("optimizer") in (*OWN_STEP_SIZE, "sgd"):  # their rates are on another scale
        names.add("weight_decay")
    if changes.get("decay_c") or changes.get("map_decay_c"):
        names.add("weight_decay")
    if changes.get("rnn_use_dropout"):
        names.add("rnn_dropout_inputs")
    if changes.get("preprocess_script"):
        names.add("source_typos")
    if changes.get("softmax_mixture_size", 1) > 1:
        names.add("rnn_lexical_model")
    return names


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value
