"""Writing a run's checkpoints and best models, without overwriting anything of value."""

import logging
import os
from collections.abc import Callable, Mapping

import numpy as np
import tensorflow as tf

from nematus.checkpoint import files
from nematus.checkpoint.arrays import write_arrays, write_npz
from nematus.config.saved import config_of
from nematus.errors import NematusError
from nematus.text.files import read_json, write_json
from nematus.training.folder import remove_old_checkpoints, same_path
from nematus.training.plan import Plan
from nematus.training.progress import Progress

logger = logging.getLogger(__name__)

Write = Callable[[str, Mapping[str, tf.Tensor]], None]


class Saver:
    def __init__(self, plan: Plan, arrays: Callable[[], dict[str, tf.Tensor]]) -> None:
        self._plan, self._arrays = plan, arrays
        self._prefix, self._progress = plan.options.saveto, plan.progress
        self._config = config_of(plan.options, plan.codec.vocabularies)
        models = files.run_models(self._prefix)
        self._reloads_own = any(same_path(plan.reload, model) for model in models if plan.reload)
        # A Theano model has the run's prefix as its name, and a config that ours would replace.
        self.resumes = bool(
            self._reloads_own and plan.progress.uidx and not files.is_single_file(self._prefix)
        )
        self._saved: Progress | None = plan.progress.copy()
        if self.resumes and not files.checkpoint_updates(self._prefix):
            self._saved = None  # killed before its first checkpoint, and resumed from a best model

    @property
    def is_behind(self) -> bool:
        """Whether a checkpoint now would hold anything that a restart would not find."""
        return self._saved != self._progress

    def claim_prefix(self) -> None:
        """Move aside whatever this run could overwrite."""
        prefix, update = self._prefix, self._progress.uidx
        if self.resumes:
            if later := [f"{prefix}-{n}" for n in files.checkpoint_updates(prefix) if n > update]:
                files.set_aside(prefix, later)
        elif (models := files.run_models(prefix)) or self._finds_other_files():
            files.set_aside(prefix, [prefix, prefix + files.FOR_EXTERNAL_SCRIPT, *models])
            if self._reloads_own:  # a restart must still find something to reload
                self._save_checkpoint()
        if not files.exists(prefix):  # otherwise the config is the best model's
            with files.staged(prefix) as stage:
                write_json(stage + files.CONFIG, self._config)

    def _finds_other_files(self) -> bool:
        """Anything in the way but the config of a run that saved no model."""
        paths = [*files.parts(self._prefix), *files.parts(self._prefix + files.FOR_EXTERNAL_SCRIPT)]
        try:
            return any("saveto" not in read_json(path, "model config") for path in paths)
        except NematusError:
            return True

    def save_checkpoint_if_behind(self) -> None:
        if self.is_behind:
            self._save_checkpoint()

    def _save_checkpoint(self) -> None:
        options, name = self._plan.options, f"{self._prefix}-{self._progress.uidx}"
        if files.exists(name) and name not in files.run_models(self._prefix):
            files.set_aside(name, [name])  # the best model of a run with that name
        self._save(name, is_latest=True)
        self._saved = self._progress.copy()
        if options.keep_checkpoints:
            remove_old_checkpoints(self._prefix, options.keep_checkpoints, options.prior_model)

    def save_best_models(self) -> None:
        """Save each model that the last validation found best, unless the saved one is as good.

        That can be so after going back to a checkpoint, or after a restart.
        """
        for best in self._progress.gains:
            saved, name = Progress(seed=0), self._prefix + best
            if os.path.exists(name + files.PROGRESS):
                saved.load(name + files.PROGRESS)
            if self._progress.improves(best, on=saved):
                self._save(name)

    def save_for_external_script(self) -> None:
        self._save(self._prefix + files.FOR_EXTERNAL_SCRIPT, write=write_npz)

    def _save(self, name: str, write: Write = write_arrays, is_latest: bool = False) -> None:
        arrays = self._arrays()
        try:
            for weight, values in arrays.items():
                if not np.isfinite(values).all():
                    raise NematusError(f"{weight} is not finite; try a lower --learning_rate")
            with files.staged(name, run=self._prefix) as stage:
                write(stage, arrays)
                write_json(stage + files.CONFIG, self._config)
                write_json(stage + files.PROGRESS, self._progress.as_json())
                if self._plan.pipeline:
                    self._plan.pipeline.save(stage + files.PIPELINE)
                if is_latest:
                    files.record_latest(stage)
        except (OSError, NematusError) as error:
            cause = getattr(error, "strerror", None) or error
            raise NematusError(
                f"{name} was not saved, but earlier models are intact: {cause}"
            ) from None
        logger.info("Saved %s", name)
