"""Everything that a run needs, read and checked before TensorFlow loads or a model is touched."""

import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace

from nematus.checkpoint.files import BEST, CONFIG, PIPELINE, PROGRESS, find_model, latest_checkpoint
from nematus.config.optimisation import SEEDS, check_update_files
from nematus.config.option import options_of
from nematus.config.saved import SavedConfig, check_dictionaries, with_saved_layout
from nematus.config.training import LATEST_CHECKPOINT, TrainingOptions
from nematus.corpus.encoding import Codec
from nematus.errors import NematusError
from nematus.text.files import nearest_folder
from nematus.text.pipeline import Pipeline
from nematus.training.cluster import Cluster, join_cluster
from nematus.training.data import TrainingData, ValidationData, corpus_store, write_corpus
from nematus.training.dictionary_fit import check_fit
from nematus.training.folder import same_path, sole_use
from nematus.training.progress import Progress
from nematus.training.scripts import check_scripts

logger = logging.getLogger(__name__)

# Options that may differ among workers, besides those named valid_*. Only the chief uses most.
_LOCAL = {
    *("source_dataset", "target_dataset", "dictionaries", "encoding", "keep_train_set_in_memory"),
    *("saveto", "reload", "prior_model", "pipeline", "summary_dir", "external_validation_script"),
    "raw_source_dataset",
}


@dataclass(frozen=True)
class Plan:
    options: TrainingOptions
    codec: Codec
    pipeline: Pipeline | None
    reload: str | None  # the prefix of the model to start from
    progress: Progress
    data: TrainingData
    validation: ValidationData
    cluster: Cluster


@contextmanager
def plan_run(options: TrainingOptions) -> Iterator[Plan]:
    with join_cluster() as cluster:
        if cluster.size > 1:
            if options.print_per_token_pro:
                raise NematusError("--print_per_token_pro runs in one process: unset TF_CONFIG")
            cluster.require_same(_shared_options(options))
        with (_chiefs_plan if cluster.is_chief else _followers_plan)(options, cluster) as plan:
            yield plan


def _shared_options(options: TrainingOptions) -> dict[str, object]:
    shared = {
        each.flags[-1]: getattr(options, each.name)
        for each in options_of(options)
        if each.name not in _LOCAL and not each.name.startswith("valid_")
    }
    has_script = bool(options.preprocess_script)
    return shared | {"--valid_freq": options.valid_freq, "--preprocess_script": has_script}


@contextmanager
def _followers_plan(options: TrainingOptions, cluster: Cluster) -> Iterator[Plan]:
    """It reads the corpus and the dictionaries. All else comes from the chief."""
    progress = Progress(seed=0)
    progress.follow_chief(cluster)
    write_corpus(options, cluster, progress.seed, progress.eidx)
    codec = Codec.load(options)
    theano_compat = cluster.gather(options.theano_compat)[0]
    options = replace(codec.sized(options), seed=progress.seed, theano_compat=theano_compat)
    options = replace(options, summary_freq=0, sample_freq=0, beam_freq=0)
    with corpus_store(options) as store:
        data = TrainingData(options, codec, store, progress.eidx, cluster)
        yield Plan(options, codec, None, None, progress, data, ValidationData(), cluster)


@contextmanager
def _chiefs_plan(options: TrainingOptions, cluster: Cluster) -> Iterator[Plan]:
    check_scripts(options)
    _check_outputs(options)
    with ExitStack() as stack:
        if not options.print_per_token_pro:
            stack.enter_context(sole_use(options.saveto))
        check_update_files(options)
        reload = _model_to_reload(options)
        progress = _progress(options, reload)
        progress.follow_chief(cluster)
        write_corpus(options, cluster, progress.seed, progress.eidx)
        codec = Codec.load(options)
        if reload:
            options = with_saved_layout(options, reload + CONFIG)
            check_dictionaries(reload + CONFIG, options.dictionaries, codec.vocabularies)
        elif options.prior_model:
            options = with_saved_layout(options, options.prior_model + CONFIG)
        if options.prior_model and os.path.exists(config := options.prior_model + CONFIG):
            SavedConfig.read(config).check_fit(options)
            check_dictionaries(config, options.dictionaries, codec.vocabularies)
        cluster.gather(options.theano_compat)
        options = replace(codec.sized(options), seed=progress.seed)

        if pipeline := _pipeline(options, reload):
            stack.enter_context(closing(pipeline))
        validation = ValidationData.read(options, codec)
        if pipeline and validation.references:
            pipeline.decode_target([])  # starts Perl: better to miss it now than hours in
        store = stack.enter_context(corpus_store(options))
        data = TrainingData(options, codec, store, progress.eidx, cluster)
        if validation.corpus and options.dictionary_check:
            check_fit(validation.corpus, codec, options.dictionaries)
        yield Plan(options, codec, pipeline, reload, progress, data, validation, cluster)


def _check_outputs(options: TrainingOptions) -> None:
    best_models = {os.path.realpath(options.saveto + suffix) for suffix in BEST}
    if options.map_decay_c and os.path.realpath(options.prior_model or "") in best_models:
        raise NematusError(
            f"--model {options.saveto} would replace --prior_model {options.prior_model}, "
            "which resuming needs; choose another prefix"
        )
    output = options.print_per_token_pro or options.saveto + CONFIG
    inputs = [options.source_dataset, options.target_dataset, options.pipeline]
    inputs.append(options.raw_source_dataset)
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
