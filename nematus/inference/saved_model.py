"""Opening a saved model. Its files are checked before TensorFlow loads."""

import logging
import os
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from nematus.checkpoint.files import CONFIG, PIPELINE, find_model
from nematus.checkpoint.theano import dropout_scale
from nematus.config.model import ModelOptions
from nematus.config.saved import DIGESTS, SavedConfig
from nematus.corpus.encoding import Codec
from nematus.errors import NematusError
from nematus.text.pipeline import Pipeline

if TYPE_CHECKING:
    from nematus.checkpoint.arrays import Checkpoint
    from nematus.models.contract import Model

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SavedModel:
    prefix: str
    options: ModelOptions
    codec: Codec
    smoothed: bool = False

    @classmethod
    def open(cls, name: str) -> SavedModel:
        prefix = find_model(name)
        config = SavedConfig.read(prefix + CONFIG)
        options, codec = _own_dictionaries(config)
        return cls(prefix, codec.sized(options), codec, config.smoothed)

    def load_pipeline(self) -> Pipeline:
        if not os.path.exists(self.prefix + PIPELINE):
            raise NematusError(
                f"--raw needs {self.prefix + PIPELINE}, which is saved with models that are "
                "trained on the output of prepare.py; without it, give prepared text"
            )
        pipeline = Pipeline.load(self.prefix + PIPELINE)
        self.options.check_pipeline(pipeline, self.prefix + PIPELINE)
        pipeline.decode_target([])  # starts Perl: better to miss it now than after decoding
        return pipeline

    def load(self) -> Model:
        from nematus.checkpoint.arrays import Checkpoint

        return read_model(self.options, Checkpoint(self.prefix), self.smoothed)


def named_weights(model: Model) -> dict[str, np.ndarray]:
    return {
        name: part.numpy()
        for weight in model.weights
        for name, part in weight.split(weight.variable).items()
    }


def read_model(options: ModelOptions, checkpoint: Checkpoint, smoothed: bool = False) -> Model:
    """The whole model or an error. `smoothed` asks for the smoothed weights, if there are any."""
    from nematus.checkpoint.arrays import SMOOTHED
    from nematus.models.building import load_model

    path = checkpoint.prefix + CONFIG
    config = SavedConfig.read(path) if os.path.exists(path) else None
    if config:
        config.check_fit(options)
    checkpoint.require_room_for({k: v for k, v in vars(options).items() if k.endswith("_depth")})
    suffix = SMOOTHED if smoothed and checkpoint.has_smoothed_weights else ""
    if smoothed and not suffix:
        logger.info("%s has no smoothed copies, so its plain weights are used", checkpoint.prefix)

    def read(name: str, shape: tuple[int, ...]) -> np.ndarray:
        values = checkpoint.read(name + suffix, shape)
        if config and config.scales_at_test_time and checkpoint.is_theano and values.ndim == 2:
            return values * dropout_scale(name, config.options)
        return values

    model = load_model(options, read)
    checkpoint.require_all_weights_read()
    return model


def _own_dictionaries(config: SavedConfig) -> tuple[ModelOptions, Codec]:
    """Take the first file found for each dictionary, and the next if its digest is another."""
    candidates = list(map(config.dictionary_files, config.options.dictionaries))
    while True:
        options = replace(config.options, dictionaries=[files[0] for files in candidates])
        codec = Codec.load(options)
        entries = zip(candidates, codec.vocabularies, config.digests, strict=True)
        wrong = [files for files, found, digest in entries if digest and digest != found.digest]
        if not wrong:
            return options, codec
        for files in wrong:
            changed = files.pop(0)
            if not files:
                raise NematusError(
                    f"{config.path}: the dictionary {changed} has changed since training; put "
                    f"the old one beside the model or, if you mean the change, remove {DIGESTS} "
                    "from this config"
                )
