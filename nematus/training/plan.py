"""Everything that a run needs, read and checked before TensorFlow loads or a file is written."""

import io
import logging
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from nematus.checkpoint.files import (
    CONFIG,
    PIPELINE,
    PROGRESS,
    find_model,
    latest_checkpoint,
)
from nematus.config.optimisation import SEEDS
from nematus.config.saved import check_dictionaries
from nematus.config.training import LATEST_CHECKPOINT, TrainingOptions
from nematus.corpus.encoding import Codec, Sentence
from nematus.corpus.parallel import ParallelCorpus
from nematus.errors import NematusError
from nematus.text.files import nearest_folder, read_aligned
from nematus.text.pipeline import Pipeline
from nematus.training.progress import Progress

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    options: TrainingOptions
    codec: Codec
    pipeline: Pipeline | None
    reload: str | None  # the prefix of the model to start from
    progress: Progress
    corpus: ParallelCorpus
    valid_corpus: ParallelCorpus | None
    valid_sources: list[Sentence]  # to translate, for the script and for BLEU
    valid_references: list[tuple[str, ...]]


@contextmanager
def plan_run(options: TrainingOptions) -> Iterator[Plan]:
    codec = Codec.load(options)
    _check_paths(options)
    reload = _model_to_reload(options)
    if reload:
        check_dictionaries(reload + CONFIG, options.dictionaries, codec.vocabularies)
    progress = Progress(secrets.randbelow(SEEDS))
    if reload and options.reload_training_progress and os.path.exists(reload + PROGRESS):
        progress.load(reload + PROGRESS)
    if options.seed is not None:
        progress.seed = options.seed
    options = replace(codec.sized(options), seed=progress.seed)

    with ExitStack() as stack:
        pipeline = _pipeline(options, reload)
        if pipeline:
            stack.enter_context(closing(pipeline))
        valid_corpus, (valid_sources, references) = None, _text_to_translate(options, codec)
        if options.valid_freq and options.valid_source_dataset and options.valid_target_dataset:
            sides = (options.valid_source_dataset, options.valid_target_dataset)
            valid_corpus = ParallelCorpus(*sides, codec, io.BytesIO(), options.maxlen, True)
        if pipeline and references:
            pipeline.decode_target([])  # starts Perl: better to miss it now than hours in
        store = stack.enter_context(_corpus_store(options))
        sides = (str(options.source_dataset), str(options.target_dataset))
        corpus = ParallelCorpus(*sides, codec, store, options.maxlen, keep_empty=False)
        for index in codec.mostly_unknown(
            corpus.read(range(0, len(corpus), len(corpus) // 500 + 1))
        ):
            logger.warning(
                "Most tokens are unknown to %s. Is it in the right place in --dictionaries?",
                options.dictionaries[index],
            )
        yield Plan(
            options,
            codec,
            pipeline,
            reload,
            progress,
            corpus,
            valid_corpus,
            valid_sources,
            references,
        )


def _check_paths(options: TrainingOptions) -> None:
    folder = nearest_folder(os.path.dirname(options.saveto))
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise NematusError(f"cannot save --model {options.saveto}: {folder} is no writable folder")
    config = Path(options.saveto + CONFIG).resolve()
    if any(
        Path(path).resolve() == config for path in [*options.dictionaries, options.pipeline or ""]
    ):
        raise NematusError(f"--model {options.saveto} would overwrite the input {config}")
    if options.valid_script:
        _check_script(options.valid_script)


def _check_script(script: str) -> None:
    problem = None
    if not (path := shutil.which(script)):
        problem = "it must be executable, and on the PATH or given with its folder (./name)"
    else:
        with open(path, "rb") as file:
            first_line = file.readline(256)
        words = first_line.removeprefix(b"#!").split()
        if not first_line.startswith(b"#!"):
            problem = None if b"\0" in first_line else "its first line must start with #!"
        elif first_line.endswith(b"\r\n"):
            problem = "it has Windows line endings"
        elif not (words and shutil.which(words[0])):
            problem = "the interpreter in its first line does not exist"
    if problem:
        raise NematusError(f"cannot run --valid_script {script}: {problem}")


def _model_to_reload(options: TrainingOptions) -> str | None:
    if options.reload == LATEST_CHECKPOINT:
        return latest_checkpoint(options.saveto)
    return options.reload and find_model(options.reload)


def _pipeline(options: TrainingOptions, reload: str | None) -> Pipeline | None:
    inherited = reload + PIPELINE if reload and os.path.exists(reload + PIPELINE) else None
    if not (path := options.pipeline or inherited):
        return None
    pipeline = Pipeline.load(path)
    options.check_pipeline(pipeline, path)
    logger.info("The pipeline %s is saved with the model", path)
    return pipeline


def _text_to_translate(
    options: TrainingOptions, codec: Codec
) -> tuple[list[Sentence], list[tuple[str, ...]]]:
    source = options.valid_bleu_source_dataset
    if not (source and options.valid_freq and (options.valid_script or options.valid_references)):
        return [], []
    if not (rows := list(read_aligned(source, *options.valid_references))):
        raise NematusError(f"the validation set {source} is empty")
    lines, *references = zip(*rows, strict=True)
    return list(codec.encode_sources(lines, source)), references


def _corpus_store(options: TrainingOptions) -> IO[bytes]:
    if options.keep_train_set_in_memory:
        return io.BytesIO()
    # The system's temporary folder is often small, or in memory.
    return tempfile.TemporaryFile(dir=nearest_folder(os.path.dirname(options.saveto)))
