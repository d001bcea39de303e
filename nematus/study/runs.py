"""Preparing each scheme, and training and translating with each seed, as far as not done yet."""

import gc
import logging
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from nematus.api.session import run_training
from nematus.api.training import OWN_FILES, check_changes, prepare, recipe_options
from nematus.checkpoint.files import PROGRESS, latest_checkpoint
from nematus.config.inference import SearchOptions
from nematus.config.training import LATEST_CHECKPOINT, TrainingOptions
from nematus.errors import NematusError
from nematus.metrics.analysis import Corpus, analyse_corpora
from nematus.study.folder import TRANSLATED, Entry, Run, Study, has_results, require_same
from nematus.text.files import read_json, read_own_lines, write_json, write_lines
from nematus.text.preparation import MODEL_IN_FOLDER
from nematus.training.progress import Progress

logger = logging.getLogger(__name__)

_PLACES = OWN_FILES | {"valid_references"}
_OF_THE_SCHEME = {
    *("factors", "bag_factors", "dim_per_factor", "embedding_size"),
    *("source_vocab_sizes", "maxlen"),
}


def check_design(study: Study) -> None:
    taken = {"valid_references", "seed", "reload", "finish_after", "print_per_token_pro", "preset"}
    if clash := taken & study.design.training.keys():
        raise NematusError(f"the study sets --{min(clash)} for each run, so it cannot be given")
    check_changes(study.design.training)
    SearchOptions(beam_size=study.design.beam_size)


def prepare_schemes(
    study: Study, entries: Sequence[Entry], seeds: Sequence[int]
) -> dict[Entry, dict[str, Any]]:
    """The training options of each scheme that has work left."""
    recipes = {
        entry: _prepare(study, entry)
        for entry in entries
        if not (entry.record.exists() and all(entry.run(seed).is_finished for seed in seeds))
    }
    _require_one_recipe(entries)
    return recipes


def _require_one_recipe(entries: Sequence[Entry]) -> None:
    """After an upgrade, a new recipe's gain would pass for that of a newly added scheme."""
    first, *others = (read_json(each.record, "record of a scheme")["recipe"] for each in entries)
    for entry, recipe in zip(entries[1:], others, strict=True):
        for name in sorted((first.keys() | recipe.keys()) - _OF_THE_SCHEME):
            if first.get(name) != recipe.get(name):
                raise NematusError(
                    f"{entries[0].name} and {entry.name} have different recipes, as after an "
                    f"upgrade: {name} is {first.get(name)} and {recipe.get(name)}; choose "
                    "another --out"
                )


def complete(study: Study, entries: Sequence[Entry], seeds: Sequence[int]) -> None:
    """Every scheme is prepared before any trains, so that mistakes show early."""
    recipes = prepare_schemes(study, entries, seeds)
    for seed in seeds:
        for entry, recipe in recipes.items():
            if not (run := entry.run(seed)).is_finished:
                logger.info("Training %s with seed %d", entry.name, seed)
                _train(run, recipe)
                _translate(study, run)
                gc.collect()  # a model's graphs hold cycles


def _prepare(study: Study, entry: Entry) -> dict[str, Any]:
    """Record the scheme's recipe and vocabularies, and give its training options."""
    logger.info("Preparing %s", entry.name)
    train, dev, test = (
        [study.source(name), *study.references(name)] for name in ("train", "dev", "test")
    )
    corpus = prepare(train, entry.folder, dev=dev, test=test, scheme=entry.scheme)
    budget = {"finish_after": study.design.updates} if study.design.updates else {}
    recipe = recipe_options(corpus, {**study.design.training, **budget})
    options = TrainingOptions.from_given(recipe)
    options.refuse_other_architecture(study.design.training)
    record = {
        "columns": list(corpus.pipeline.extractors),
        "recipe": {name: value for name, value in recipe.items() if name not in _PLACES},
    }
    if entry.record.exists() and has_results(entry.folder):
        require_same(entry.record, record)
    text = Corpus(
        entry.folder / "train.zh",
        entry.folder / "test.zh",
        options.factors,
        corpus.pipeline.bag_factors,
        recipe.get("source_vocab_sizes", ()),
    )
    (figures,) = analyse_corpora([text])
    write_json(entry.record, record | {"vocabulary": list(map(asdict, figures))})
    return recipe


def _train(run: Run, recipe: dict[str, Any]) -> None:
    prefix = str(run.folder / MODEL_IN_FOLDER)
    own = {"saveto": prefix, "seed": run.seed, "reload": LATEST_CHECKPOINT}
    options = TrainingOptions.from_given({"keep_checkpoints": 1} | recipe | own)
    run_training(options)
    progress = Progress(run.seed)
    progress.load(f"{latest_checkpoint(prefix)}{PROGRESS}")
    losses = progress.history_errs
    updates = [min(options.valid_freq * (n + 1), progress.uidx) for n in range(len(losses))]
    write_json(run.curve, {"updates": updates, "dev_cross_entropy": losses})


def _translate(study: Study, run: Run) -> None:
    from nematus.api.translator import Translator

    with Translator.load(run.folder) as translator:
        for name in TRANSLATED:
            logger.info("Translating %s", study.source(name))
            lines = translator.translate(
                read_own_lines(study.source(name)),
                beam_size=study.design.beam_size,
                normalization_alpha=1.0,
            )
            write_lines(run.translation(name), lines)
