"""The options of train.py."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from nematus.config.architectures import RnnOptions, TransformerOptions
from nematus.config.encoding import EncodingOptions
from nematus.config.inference import length_limit_option, normalization_option
from nematus.config.model import ModelOptions
from nematus.config.optimisation import UpdateOptions
from nematus.config.option import (
    FRACTION,
    NOT_NEGATIVE,
    POSITIVE,
    Option,
    Options,
    option,
    options_of,
)
from nematus.config.presets import PRESETS
from nematus.errors import NematusError
from nematus.text.pipeline import Pipeline
from nematus.text.preparation import PIPELINE_FILE

LATEST_CHECKPOINT = "latest_checkpoint"


@dataclass
class DataOptions(Options):
    """data and saving"""

    source_dataset: str | None = option(None, "the source side of the training corpus")
    target_dataset: str | None = option(None, "the target side of the training corpus")
    datasets: list[str] | None = option(None, "both sides of the training corpus", nargs=2)
    preprocess_script: str | None = option(
        None,
        "a program that writes the training corpus; it runs at the start and before each further "
        "epoch, with NEMATUS_SEED and NEMATUS_EPOCH in its environment",
    )
    source_typos: float = option(
        0.0,
        "the chance that a Chinese character of the training corpus becomes a homophone, drawn "
        "anew in each epoch; it needs --raw_source_dataset and --pipeline",
        check=FRACTION,
    )
    raw_source_dataset: str | None = option(
        None, "the text from which --pipeline made --source_dataset, for --source_typos"
    )
    dictionary_check: bool = option(
        True,
        "train even with dictionaries that seem swapped, or made from other text",
        flags=["--no_dictionary_check"],
    )
    pipeline: str | None = option(
        None,
        "prepare.py's pipeline.json, to save with the model for --raw "
        "(default: the one beside a prepared train.zh)",
    )
    saveto: str = option("model", "prefix of the files to save", flags=["--model"], old=["saveto"])
    save_freq: int = option(
        30000, "updates between checkpoints", old=["saveFreq"], check=NOT_NEGATIVE
    )
    keep_checkpoints: int = option(
        0,
        "keep only the last so many checkpoints, and the best models; 0 for all",
        check=NOT_NEGATIVE,
    )
    reload: str | None = option(
        None,
        f"the model to go on from; {LATEST_CHECKPOINT}, or the bare flag, takes --model's last",
        nargs="?",
        const=LATEST_CHECKPOINT,
    )
    reload_training_progress: bool = option(
        True,
        "with --reload, count updates and validations from zero",
        flags=["--no_reload_training_progress"],
    )
    summary_dir: str | None = option(
        None, "the folder for TensorBoard's summaries (default: that of --model)"
    )
    summary_freq: int = option(
        0, "updates between summaries; 0 for none", old=["summaryFreq"], check=NOT_NEGATIVE
    )
    print_per_token_pro: str | None = option(
        None,
        "do not train, but write to this file the probability that the reloaded model gives each "
        "target token of the training corpus, as one list a line",
    )

    @property
    def summary_folder(self) -> str:
        return self.summary_dir or os.path.dirname(os.path.abspath(self.saveto))


@dataclass
class BatchingOptions(Options):
    """batches"""

    maxlen: int = option(100, "drop pairs with a side longer than this", check=POSITIVE)
    batch_size: int = option(80, "sentences in a batch", check=POSITIVE)
    token_batch_size: int = option(
        0, "tokens in a batch; --batch_size then only sizes the maxibatch", check=NOT_NEGATIVE
    )
    maxibatch_size: int = option(20, "batches to sort by length at once", check=POSITIVE)
    sort_by_length: bool = option(True, "do not sort maxibatches", flags=["--no_sort_by_length"])
    shuffle_each_epoch: bool = option(True, "keep the files' order", flags=["--no_shuffle"])
    keep_train_set_in_memory: bool = option(
        False, "keep the corpus's ids in memory, not in a temporary file beside the model"
    )


@dataclass
class ValidationOptions(Options):
    """validation and display"""

    valid_source_dataset: str | None = option(None, "the source side of the validation set")
    valid_target_dataset: str | None = option(None, "the target side of the validation set")
    valid_datasets: list[str] | None = option(None, "both sides of the validation set", nargs=2)
    valid_freq: int = option(
        10000, "updates between validations", old=["validFreq"], check=NOT_NEGATIVE
    )
    valid_batch_size: int = option(80, "sentences in a validation batch", check=POSITIVE)
    valid_token_batch_size: int = option(0, "tokens in a validation batch", check=NOT_NEGATIVE)
    valid_bleu_source_dataset: str | None = option(
        None,
        "the text to translate for --valid_script and --valid_references "
        "(default: --valid_source_dataset)",
    )
    valid_script: str | None = option(
        None, "a program that gets a file of translations and prints a score; higher is better"
    )
    external_validation_script: str | None = option(
        None,
        "a program to start at each validation, with no argument, once the model is saved as "
        "MODEL.dev.npz; training goes on while it runs",
    )
    valid_references: list[str] = option([], "references for choosing the model by BLEU")
    patience: int = option(10, "validations without a gain to put up with", check=NOT_NEGATIVE)
    disp_freq: int = option(1000, "updates between log lines", old=["dispFreq"], check=NOT_NEGATIVE)
    sample_freq: int = option(
        10000, "updates between random samples", old=["sampleFreq"], check=NOT_NEGATIVE
    )
    beam_freq: int = option(
        10000, "updates between beam samples", old=["beamFreq"], check=NOT_NEGATIVE
    )
    beam_size: int = option(12, "width of the beam in samples and validation", check=POSITIVE)
    n_best: bool = option(
        False, "no effect, as in the original: beam samples always show the whole beam"
    )
    normalization_alpha: float = normalization_option()
    translation_maxlen: int = length_limit_option()


@dataclass
class TrainingOptions(
    ValidationOptions, UpdateOptions, BatchingOptions, ModelOptions, EncodingOptions, DataOptions
):
    def __post_init__(self) -> None:
        super().__post_init__()
        self._split_pair("datasets", "source_dataset", "target_dataset")
        self._split_pair("valid_datasets", "valid_source_dataset", "valid_target_dataset")
        if not (self.source_dataset and self.target_dataset):
            raise NematusError("training needs --source_dataset and --target_dataset")
        if self.source_typos and not (self.raw_source_dataset and self.pipeline):
            raise NematusError("--source_typos needs --raw_source_dataset and --pipeline")
        self.valid_bleu_source_dataset = self.valid_bleu_source_dataset or self.valid_source_dataset
        translates = self.valid_script or self.valid_references
        if translates and not self.valid_bleu_source_dataset:
            raise NematusError("--valid_script and --valid_references need --valid_source_dataset")
        if self.valid_target_dataset and not self.valid_source_dataset:
            raise NematusError("--valid_target_dataset needs --valid_source_dataset")
        if self.valid_source_dataset and not (self.valid_target_dataset or translates):
            raise NematusError("--valid_source_dataset needs --valid_target_dataset")
        if not os.path.basename(self.saveto):
            raise NematusError(f"--model is a prefix of file names, such as {self.saveto}model")

    def idle_options(self) -> set[str]:
        """The options that the others leave without effect."""
        idle = self.idle_update_options() | {"n_best"}
        if not (self.valid_script or self.valid_references):
            idle.add("valid_bleu_source_dataset")
        if not self.valid_freq:
            idle |= {"valid_script", "external_validation_script", "valid_references"}
        if not self.source_typos:
            idle.add("raw_source_dataset")
        if not self.summary_freq:
            idle.add("summary_dir")
        if self.model_type == "rnn" and not self.rnn_layer_normalization:
            idle.add("layer_normalization_type")
        return idle | {declared.name for declared in self._other_architectures_options()}

    def _other_architectures_options(self) -> list[Option]:
        if self.model_type == "rnn":
            return list(options_of(TransformerOptions))
        dropout = [each for each in options_of(self) if each.name == "rnn_use_dropout"]
        return [*options_of(RnnOptions), *dropout]

    def refuse_other_architecture(self, given: Mapping[str, Any]) -> None:
        """A forgotten --model_type would train another model than the one that was meant."""
        for declared in self._other_architectures_options():
            is_asked_for = given.get(declared.name, declared.default) != declared.default
            # The original accepts this one, so it only gets the warning for an idle option.
            if is_asked_for and declared.name != "output_hidden_activation":
                raise NematusError(
                    f"{declared.flags[-1]} cannot go with --model_type {self.model_type}"
                )

    def _split_pair(self, both: str, *sides: str) -> None:
        if paths := getattr(self, both):
            if any(getattr(self, side) for side in sides):
                raise NematusError(f"give either --{both}, or --{sides[0]} and --{sides[1]}")
            vars(self).update(zip(sides, paths, strict=True), **{both: None})

    @classmethod
    def from_given(cls, given: Mapping[str, Any]) -> TrainingOptions:
        """Fill in the defaults that depend on other options."""
        defaults: dict[str, Any] = {}
        pipeline = given.get("pipeline") or _pipeline_beside(given)
        if preset := PRESETS.get(given.get("preset", "")):
            scheme = Pipeline.load(pipeline).source.scheme if pipeline else preset.main_scheme
            factors = given.get("factors", 1)
            defaults = preset.train_options(scheme.columns[:factors])
            defaults["bag_factors"] = [index for index in scheme.bag_factors if index < factors]
            if "embedding_size" in given or "dim_per_factor" in given:
                del defaults["dim_per_factor"]
                defaults["embedding_size"] = sum(given.get("dim_per_factor", []))
        if given.get("rnn_use_dropout"):
            defaults |= {"rnn_dropout_embedding": 0.2, "rnn_dropout_hidden": 0.2}
        return cls(**{**defaults, **given, "pipeline": pipeline})


def _pipeline_beside(given: Mapping[str, Any]) -> str | None:
    source = given.get("source_dataset") or given.get("datasets", [""])[0]
    folder, name = os.path.split(source)
    path = os.path.join(folder, PIPELINE_FILE)
    return path if name == "train.zh" and os.path.isfile(path) else None
