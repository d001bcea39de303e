"""The one place that turns options into an architecture."""

from collections.abc import Callable

import numpy as np

from nematus.config.model import ModelOptions
from nematus.layers.weights import Shape, WeightSource, fresh_weights
from nematus.models.contract import Model
from nematus.models.rnn import RnnModel
from nematus.models.transformer import TransformerModel

_ARCHITECTURES: dict[str, Callable[[ModelOptions, WeightSource], Model]] = {
    "rnn": RnnModel,
    "transformer": TransformerModel,
}


def new_model(options: ModelOptions, seed: int) -> Model:
    return _ARCHITECTURES[options.model_type](options, fresh_weights(seed))


def load_model(options: ModelOptions, read: Callable[[str, Shape], np.ndarray]) -> Model:
    return _ARCHITECTURES[options.model_type](options, lambda name, shape, _: read(name, shape))
