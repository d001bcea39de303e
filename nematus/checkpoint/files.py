"""Which files make up a saved model, and which belong to one training run."""

import logging
import os
import re
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from nematus.errors import NematusError
from nematus.text.files import open_output, read_json

logger = logging.getLogger(__name__)

INDEX = ".index"
CONFIG = ".json"
PROGRESS = ".progress.json"
PIPELINE = ".pipeline.json"
BEST_BY_LOSS = ""
BEST_BY_SCRIPT = ".best-valid-script"
BEST_BY_BLEU = ".best-valid-bleu"
BEST = (BEST_BY_LOSS, BEST_BY_BLEU, BEST_BY_SCRIPT)

_PARTS = r"(\.index|\.data-\d+-of-\d+|\.meta|(\.progress|\.pipeline)?\.json)"
_LATEST_RECORD = "checkpoint"


def exists(prefix: str) -> bool:
    return os.path.isfile(prefix + INDEX)


def is_single_file(name: str) -> bool:
    """Whether `name` is a whole model in NumPy's .npz format, whatever it is called."""
    return not exists(name) and os.path.isfile(name) and zipfile.is_zipfile(name)


def _beside(prefix: str, pattern: str) -> list[re.Match[str]]:
    """Match the files whose names are the prefix followed by `pattern`."""
    folder, name = os.path.split(prefix)
    names = sorted(os.listdir(folder or ".")) if os.path.isdir(folder or ".") else []
    return list(filter(None, (re.fullmatch(re.escape(name) + pattern, each) for each in names)))


def checkpoint_updates(prefix: str) -> list[int]:
    """The N of each `prefix-N`, unless that is the name of another run."""

    def is_another_run(name: str) -> bool:
        try:
            own_prefix = read_json(name + CONFIG, "model config").get("saveto")
        except NematusError:
            return False
        return os.path.basename(str(own_prefix)) == os.path.basename(name)

    numbers = (match[1] for match in _beside(prefix, r"-(0|[1-9]\d*)\.index"))
    return [int(number) for number in numbers if not is_another_run(f"{prefix}-{number}")]


def best_models(prefix: str) -> list[str]:
    return [prefix + suffix for suffix in BEST if exists(prefix + suffix)]


def latest_checkpoint(prefix: str) -> str | None:
    """The run's last numbered checkpoint or, failing that, its best model."""
    updates = checkpoint_updates(prefix)
    record = Path(os.path.dirname(prefix), _LATEST_RECORD)
    if record.is_file():
        first_line = record.read_text("utf-8", "replace").partition("\n")[0]
        recorded = re.search(rf'["/]{re.escape(os.path.basename(prefix))}-(\d+)"', first_line)
        if recorded and int(recorded[1]) in updates:
            updates = [int(recorded[1])]
    if updates:
        return f"{prefix}-{max(updates)}"
    return next(iter(best_models(prefix)), None)


def find_model(name: str) -> str:
    """The prefix or .npz file that `name` means.

    A run without a best model stands for its last checkpoint.
    """
    if is_single_file(name):
        return name
    if best := best_models(name):
        if best != [name]:
            logger.info("Using %s; the run's best models are %s", best[0], ", ".join(best))
        return best[0]
    if latest := latest_checkpoint(name):
        logger.info("%s has no best model, so its last checkpoint is used: %s", name, latest)
        return latest
    folder = Path(name if os.path.isdir(name) else os.path.dirname(name))
    others = sorted(str(path.with_suffix("")) for path in folder.glob(f"*{INDEX}"))
    hint = f"; a model is named by its prefix, and these exist: {', '.join(others[:20])}"
    raise NematusError(f"no model {name}: there is no {name}{INDEX}{hint if others else ''}")


@contextmanager
def staged(prefix: str) -> Iterator[str]:
    """A temporary prefix whose files replace those of `prefix` if the block succeeds."""
    folder, name = os.path.split(prefix)
    with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder or ".") as stage:
        yield os.path.join(stage, name)
        # The index goes last: a model counts as present once it is there.
        for file in sorted(os.listdir(stage), key=lambda file: file.endswith(INDEX)):
            os.replace(os.path.join(stage, file), os.path.join(folder, file))


def record_latest(prefix: str) -> None:
    """Write the file in which TensorFlow, and so the original, looks for the last checkpoint."""
    folder, name = os.path.split(prefix)
    quoted = name.replace("\\", "\\\\").replace('"', '\\"')
    with open_output(os.path.join(folder, _LATEST_RECORD)) as file:
        file.write(f'model_checkpoint_path: "{quoted}"\nall_model_checkpoint_paths: "{quoted}"\n')


def run_models(prefix: str) -> list[str]:
    return best_models(prefix) + [f"{prefix}-{update}" for update in checkpoint_updates(prefix)]


def set_aside(prefix: str, models: Sequence[str]) -> None:
    """Move saved models to a new folder beside `prefix`, so that its run cannot overwrite them."""
    names = [match[0] for model in dict.fromkeys(models) for match in _beside(model, _PARTS)]
    aside = next(path for n in count(1) if not (path := Path(f"{prefix}.earlier-{n}")).exists())
    aside.mkdir()
    for name in names:
        aside.with_name(name).replace(aside / name)
    logger.warning("Moved what an earlier run saved as %s to %s", prefix, aside)
