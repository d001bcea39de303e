"""Opening a saved model. Its files are checked before TensorFlow loads."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from nematus.checkpoint.files import CONFIG, PIPELINE, find_model
from nematus.config.model import ModelOptions
from nematus.config.saved import read_model_options
from nematus.corpus.encoding import Codec
from nematus.errors import NematusError
from nematus.text.files import read_json
from nematus.text.pipeline import Pipeline

if TYPE_CHECKING:
    from nematus.checkpoint.arrays import Checkpoint
    from nematus.models.contract import Model


@dataclass(frozen=True)
class SavedModel:
    prefix: str
    options: ModelOptions
    codec: Codec
    smoothed: bool = False

    @classmethod
    def open(cls, name: str) -> "SavedModel":
        prefix = find_model(name)
        options = read_model_options(prefix + CONFIG)
        codec = Codec.load(options)
        smoothing = read_json(prefix + CONFIG, "model config").get("exponential_smoothing")
        return cls(prefix, codec.sized(options), codec, bool(smoothing))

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

    def load(self) -> "Model":
        from nematus.checkpoint.arrays import Checkpoint

        return read_model(self.options, Checkpoint(self.prefix), self.smoothed)


def read_model(options: ModelOptions, checkpoint: "Checkpoint", smoothed: bool = False) -> "Model":
    """The whole model or an error. `smoothed` asks for the smoothed weights, if there are any."""
    from nematus.checkpoint.arrays import SMOOTHED
    from nematus.models.building import load_model

    suffix = SMOOTHED if smoothed and checkpoint.has_smoothed_weights else ""
    model = load_model(options, lambda name, shape: checkpoint.read(name + suffix, shape))
    checkpoint.require_all_weights_read()
    return model
