"""Everything that a run needs, read and checked before TensorFlow loads or a model is touched."""

import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace

from nematus.checkpoint.files import CONFIG, PIPELINE, PROGRESS, find_model, latest_checkpoint
from nematus.config.optimisation import SEEDS, check_update_files
from nematus.config.saved import check_dictionaries, with_saved_layout
from nematus.config.training import LATEST_CHECKPOINT, TrainingOptions
from nematus.corpus.encoding import Codec
from nematus.errors import NematusError
from nematus.text.files import nearest_folder
from nematus.text.pipeline import Pipeline
from nematus.training.data import TrainingData, ValidationData, corpus_store
from nematus.training.dictionary_fit import check_fit
from nematus.training.folder import same_path, sole_use
from nematus.training.progress import Progress
from nematus.training.scripts import check_scripts, preprocess

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    options: TrainingOptions
    codec: Codec
    pipeline: Pipeline | None
    reload: str | None  # the prefix of the model to start from
    progress: Progress
    data: TrainingData
    validation: ValidationData


@contextmanager
def plan_run(options: TrainingOptions) -> Iterator[Plan]:
    check_scripts(options)
    _check_outputs(options)
    with ExitStack() as stack:
        if not options.print_per_token_pro:
            stack.enter_context(sole_use(options.saveto))
        check_update_files(options)
        reload = _model_to_reload(options)
        progress = _progress(options, reload)
        if options.preprocess_script:
            preprocess(options.preprocess_script, progress.seed, progress.eidx)
        codec = Codec.load(options)
        if reload:
            options = with_saved_layout(options, reload + CONFIG)
            check_dictionaries(reload + CONFIG, options.dictionaries, codec.vocabularies)
        elif options.prior_model:
            options = with_saved_layout(options, options.prior_model + CONFIG)
        options = replace(codec.sized(options), seed=progress.seed)

        if pipeline := _pipeline(options, reload):
            stack.enter_context(closing(pipeline))
        validation = ValidationData.read(options, codec)
        if pipeline and validation.references:
            pipeline.decode_target([])  # starts Perl: better to miss it now than hours in
        store = stack.enter_context(corpus_store(options))
        data = TrainingData(options, codec, store, progress.eidx)
        if validation.corpus and options.dictionary_check:
            check_fit(validation.corpus, codec, options.dictionaries)
        yield Plan(options, codec, pipeline, reload, progress, data, validation)


def _check_outputs(options: TrainingOptions) -> None:
    output = options.print_per_token_pro or options.saveto + CONFIG
    inputs = [options.source_dataset, options.target_dataset, options.pipeline]
    if any(same_path(output, path) for path in [*options.dictionaries, *inputs] if path):
        flag = "--print_per_token_pro" if options.print_per_token_pro else "--model"
        raise NematusError(f"{flag} would overwrite the input {output}")
    if options.summary_freq:
        folder = nearest_folder(options.summary_folder)
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise NematusError(f"cannot write summaries: {folder} is no writable folder")


def _model_to_reload(options: TrainingOptions) -> str | None:
    name = options.reload
    if name == LATEST_CHECKPOINT:
        name = latest_checkpoint(options.saveto)
    if name:
        return find_model(name)
    if options.print_per_token_pro:
        raise NematusError("--print_per_token_pro needs a trained model to --reload")
    return None


def _progress(options: TrainingOptions, reload: str | None) -> Progress:
    progress = Progress(secrets.randbelow(SEEDS))
    if reload and options.reload_training_progress:
        if os.path.exists(reload + PROGRESS):
            progress.load(reload + PROGRESS)
        else:
            logger.warning("There is no %s, so updates count from zero", reload + PROGRESS)
    if options.seed is not None:
        progress.seed = options.seed
    return progress


def _pipeline(options: TrainingOptions, reload: str | None) -> Pipeline | None:
    inherited = reload + PIPELINE if reload and os.path.exists(reload + PIPELINE) else None
    if not (path := options.pipeline or inherited):
        return None
    pipeline = Pipeline.load(path)
    options.check_pipeline(pipeline, path)
    logger.info("The pipeline %s is saved with the model", path)
    return pipeline
