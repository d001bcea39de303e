"""What a trained model tells about the work of training and decoding it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nematus.checkpoint.files import CONFIG
from nematus.config.model import ModelOptions
from nematus.config.option import options_of
from nematus.config.saved import corpus_files
from nematus.config.training import TrainingOptions
from nematus.errors import NematusError
from nematus.inference.saved_model import SavedModel, named_weights
from nematus.runtime import start_tensorflow
from nematus.text.files import PathLike, read_aligned, read_json

BEAM = 12
_RECIPE = ("maxlen", "batch_size", "token_batch_size", "label_smoothing", "learning_rate")
_SCHEDULE = ("learning_schedule", "warmup_steps", "plateau_steps")
_TABLE_OR_OUTPUT = re.compile("embedding|hidden_to_logits")
_READS_SOURCE = re.compile(r"encoder/|attention/context_to_hidden|cross_attn_sublayer/(keys|val)")
_PASSES = 3  # forward, and the gradients of a product's two operands


class Products(NamedTuple):
    """Multiply-adds with weight matrices. Attention's own products and padding are left out."""

    source_token: int
    target_token: int
    sentence: int

    @classmethod
    def of(cls, weights: Mapping[str, np.ndarray], options: ModelOptions) -> Products:
        source = sentence = 0
        target = options.target_vocab_size * options.target_width * options.softmax_mixture_size
        for name, values in weights.items():
            if values.ndim < 2 or _TABLE_OR_OUTPUT.search(name):
                continue
            if _READS_SOURCE.search(name):
                source += values.size
            elif "initial_state" in name:
                sentence += values.size
            else:
                target += values.size
        return cls(source, target, sentence)

    def to_train_a_word(self, lengths: np.ndarray) -> float:
        """`lengths` is [pairs, 2], closing symbols included."""
        return _PASSES * self.to_decode_a_sentence(lengths, 1) / float(lengths[:, 1].mean())

    def to_decode_a_sentence(self, lengths: np.ndarray, beam: int) -> float:
        """A plain beam computes `beam` rows at each step."""
        source, target = map(float, lengths.mean(0))
        return self.sentence + source * self.source_token + beam * target * self.target_token


@dataclass(frozen=True)
class Workload:
    model: SavedModel
    config: Mapping[str, Any]

    @classmethod
    def open(cls, name: str) -> Workload:
        model = SavedModel.open(name)
        saved = read_json(model.prefix + CONFIG, "model config")
        return cls(model, TrainingOptions.known_values(saved))

    def corpus(self) -> list[str]:
        return corpus_files(self.model.prefix + CONFIG, self.config, "put a copy beside the model")

    def training_flags(self, **changes: Any) -> list[str]:
        """The flags that train such a model anew with Adam, less those that give a default."""
        options = self.model.options
        is_ours_alone = self.config.get("learning_schedule") == "linear"
        kept = _RECIPE if is_ours_alone else _RECIPE + _SCHEDULE
        values = {name: self.config[name] for name in kept if name in self.config}
        values |= {each.name: getattr(options, each.name) for each in options_of(ModelOptions)}
        values["datasets"] = self.corpus()
        values["shuffle_each_epoch"] = False  # so that every program gets the same batches
        values["rnn_use_dropout"] = any(v for k, v in values.items() if "rnn_dropout" in k)
        if options.target_width == options.embedding_size:
            del values["target_embedding_size"]
        values |= changes
        # With that switch, a rate that is left out is 0.2.
        rates = ("rnn_dropout_embedding", "rnn_dropout_hidden") if values["rnn_use_dropout"] else ()
        flags = []
        for declared in options_of(TrainingOptions):
            value = values.get(declared.name, declared.default)
            if value != declared.default or declared.name in rates:
                words = [] if declared.kind is bool else value if declared.is_list else [value]
                flags += [declared.flags[-1], *map(str, words)]
        return flags

    def check(self, test: Sequence[PathLike] | None) -> None:
        """Miss now, and not after a long comparison, what `multiply_adds` reads."""
        self.corpus()
        if test:
            read_pairs(test)

    def multiply_adds(self, test: Sequence[PathLike] | None) -> dict[str, float]:
        """For one of each unit of speed. References stand for the translations' lengths."""
        start_tensorflow()
        products = Products.of(named_weights(self.model.load()), self.model.options)
        pairs = _lengths(read_aligned(*self.corpus()))
        longest = self.config.get("maxlen", TrainingOptions.maxlen)
        work = {"words/s": products.to_train_a_word(pairs[pairs.max(1) <= longest + 1])}
        if test:
            work["sents/s"] = products.to_decode_a_sentence(_lengths(read_pairs(test)), BEAM)
        return work


def read_pairs(test: Sequence[PathLike]) -> list[tuple[str, ...]]:
    if pairs := list(read_aligned(*test)):
        return pairs
    raise NematusError(f"{test[0]} is empty")


def _lengths(pairs: Iterable[Sequence[str]]) -> np.ndarray:
    lengths = ([len(line.split()) + 1 for line in pair] for pair in pairs)
    return np.fromiter(lengths, np.dtype((np.int32, 2)))
