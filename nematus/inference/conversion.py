"""New models made from saved ones: averaged, or converted to or from the Theano version."""

import logging
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nematus.checkpoint import files
from nematus.checkpoint.names import first_version_name
from nematus.checkpoint.theano import check_expressible, theano_arrays
from nematus.config.legacy import theano_config
from nematus.config.option import options_of
from nematus.config.saved import config_of
from nematus.errors import NematusError
from nematus.inference.saved_model import SavedModel, named_weights
from nematus.runtime import start_tensorflow
from nematus.text.files import write_json

logger = logging.getLogger(__name__)


def last_checkpoints(prefix: str, count: int) -> list[str]:
    prefix = files.model_prefix(prefix)
    updates = files.checkpoint_updates(prefix)
    if len(updates) < count:
        raise NematusError(f"{prefix} has {len(updates)} numbered checkpoints, not {count}")
    return [f"{prefix}-{update}" for update in updates[-count:]]


def average(names: Sequence[str], output: str) -> None:
    """Save the mean of the weights with which each model translates."""
    first = SavedModel.open(names[0])
    # Alike models share their options and dictionaries, which are held once.
    models = [first]
    for name in names[1:]:
        _check_alike(first, other := SavedModel.open(name))
        models.append(replace(first, prefix=other.prefix, smoothed=other.smoothed))
    prefixes = [model.prefix for model in models]
    _check_output(output, prefixes)
    start_tensorflow()
    sums = {name: values.astype(np.float64) for name, values in named_weights(first.load()).items()}
    for model in models[1:]:
        for name, values in named_weights(model.load()).items():
            sums[name] += values
    means = {name: (total / len(names)).astype(np.float32) for name, total in sums.items()}
    _save(output, first, means, {})
    logger.info("Saved the average of %s as %s", ", ".join(prefixes), output)


def from_theano(name: str, output: str) -> None:
    model = SavedModel.open(name)
    if not (files.is_single_file(model.prefix) and model.options.theano_compat):
        raise NematusError(f"{model.prefix} is not a model of the Theano version")
    _check_output(output, [model.prefix])
    start_tensorflow()
    weights = named_weights(model.load())
    # Scripts copy the Theano config over ours. Its model_version then tells the original the names.
    weights = {first_version_name(name): values for name, values in weights.items()}
    _save(output, model, weights, {"model_version": 0.1})
    logger.info("Saved %s", output)


def to_theano(name: str, output: str) -> None:
    model = SavedModel.open(name)
    check_expressible(model.options)
    output = output.removesuffix(".npz") + ".npz"
    _check_output(output, [model.prefix])
    if files.exists(output):
        raise NematusError(f"{output} is a TensorFlow model's prefix, and would lose its config")
    start_tensorflow()
    from nematus.checkpoint.arrays import write_npz

    unknown_ids = [vocabulary.unknown_id for vocabulary in model.codec.sources]
    arrays = theano_arrays(named_weights(model.load()), model.options, unknown_ids)
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    if files.is_single_file(output):
        files.set_aside(output, [output])
    write_npz(output, arrays)
    write_json(output + files.CONFIG, theano_config(model.options))
    logger.info("Saved %s", output)
    if model.codec.target.unknown_id != 1:
        logger.warning(
            "The Theano version takes id 1 for an unknown word, which is <GO> in %s: "
            "its results differ where it looks up an unknown word in that dictionary",
            model.options.dictionaries[-1],
        )


def _check_alike(first: SavedModel, other: SavedModel) -> None:
    for declared in options_of(first.options):
        if declared.name != "dictionaries" and "drop" not in declared.name:
            ours, theirs = (getattr(model.options, declared.name) for model in (first, other))
            if ours != theirs:
                raise NematusError(
                    f"cannot average models that differ: {declared.flags[-1]} is {ours} in "
                    f"{first.prefix} and {theirs} in {other.prefix}"
                )
    digests = [[each.digest for each in model.codec.vocabularies] for model in (first, other)]
    if digests[0] != digests[1]:
        raise NematusError(f"{first.prefix} and {other.prefix} have different dictionaries")


def _check_output(output: str, inputs: Sequence[str]) -> None:
    if not os.path.basename(output) or os.path.isdir(output):
        raise NematusError(f"{output} is a folder; give a model's name, as in FOLDER/model")
    if Path(output).resolve() in [Path(prefix).resolve() for prefix in inputs]:
        raise NematusError(f"the output {output} would overwrite an input")
    config = output + files.CONFIG
    if os.path.exists(config) and not (files.exists(output) or os.path.isfile(output)):
        raise NematusError(f"the output {output} would overwrite {config}")


def _save(
    output: str, model: SavedModel, weights: Mapping[str, np.ndarray], extra: dict[str, Any]
) -> None:
    from nematus.checkpoint.arrays import write_arrays

    if os.path.isfile(output):
        raise NematusError(f"{output} exists, and a model with that prefix would hide it")
    config = config_of(model.options, model.codec.vocabularies) | {"saveto": output} | extra
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    with files.staged(output) as stage:
        write_arrays(stage, weights)
        write_json(stage + files.CONFIG, config)
        if os.path.exists(model.prefix + files.PIPELINE):
            shutil.copyfile(model.prefix + files.PIPELINE, stage + files.PIPELINE)
        if files.exists(output):
            files.set_aside(output, [output])
