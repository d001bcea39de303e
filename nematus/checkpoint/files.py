"""Which files make up a saved model, and how they are replaced all together."""

import logging
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from nematus.errors import NematusError
from nematus.text.files import read_json, write_json
from nematus.text.preparation import MODEL_IN_FOLDER

logger = logging.getLogger(__name__)

INDEX = ".index"
CONFIG = ".json"
PROGRESS = ".progress.json"
PIPELINE = ".pipeline.json"
BEST_BY_LOSS = ""
BEST_BY_SCRIPT = ".best-valid-script"
BEST_BY_BLEU = ".best-valid-bleu"
BEST = (BEST_BY_LOSS, BEST_BY_BLEU, BEST_BY_SCRIPT)
FOR_EXTERNAL_SCRIPT = ".dev.npz"

_PARTS = r"(\.index|\.data-\d+-of-\d+|\.meta|(\.progress|\.pipeline)?\.json)"
_LATEST_RECORD = "checkpoint"
_STAGE = ".saving-"
_COMMITTED = ".committed"


def is_single_file(name: str) -> bool:
    """Whether `name` is a model in NumPy's .npz format, whatever it is called."""
    if not os.path.isfile(name):
        return False
    with open(name, "rb") as file:
        return file.read(4) == b"PK\3\4"


def exists(prefix: str) -> bool:
    return os.path.isfile(prefix + INDEX)


def hidden(prefix: str, kind: str) -> Path:
    folder, name = os.path.split(prefix)
    return Path(folder, f".{name}.{kind}")


def _beside(prefix: str, pattern: str) -> list[re.Match[str]]:
    """Match the files whose names are the prefix followed by `pattern`."""
    folder, name = os.path.split(prefix)
    names = sorted(os.listdir(folder or ".")) if os.path.isdir(folder or ".") else []
    return list(filter(None, (re.fullmatch(re.escape(name) + pattern, each) for each in names)))


def parts(model: str) -> list[Path]:
    """A model's files. The one that makes it count as present is first, and its progress last."""
    found = [Path(model).with_name(match[0]) for match in _beside(model, _PARTS)]
    found.sort(key=lambda path: (path.suffix != INDEX, path.name.endswith(PROGRESS)))
    return [Path(model)] * is_single_file(model) + found


def checkpoint_updates(prefix: str, part: str = INDEX) -> list[int]:
    """The N of each `prefix-N` that has this part, unless that is the name of another run."""

    def is_another_run(name: str) -> bool:
        try:
            own_prefix = read_json(name + CONFIG, "model config").get("saveto")
        except NematusError:
            return False
        return os.path.basename(str(own_prefix)) == os.path.basename(name)

    numbers = (match[1] for match in _beside(prefix, r"-(0|[1-9]\d*)" + re.escape(part)))
    return sorted(int(number) for number in numbers if not is_another_run(f"{prefix}-{number}"))


def best_models(prefix: str) -> list[str]:
    names = (prefix + suffix for suffix in BEST)
    return [name for name in names if exists(name) or is_single_file(name)]


def run_models(prefix: str) -> list[str]:
    return best_models(prefix) + [f"{prefix}-{update}" for update in checkpoint_updates(prefix)]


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


def model_prefix(name: str) -> str:
    """A folder stands for the model inside it, unless a run beside it has the same name."""
    is_folder = os.path.isdir(name) and not latest_checkpoint(name)
    return os.path.join(name, MODEL_IN_FOLDER) if is_folder else name


def find_model(name: str) -> str:
    """The prefix or .npz file that `name` means.

    A run without a best model stands for its last checkpoint.
    """
    name = model_prefix(name)
    for marker in Path(os.path.dirname(name)).glob(f".*{_STAGE}*/{_COMMITTED}"):
        try:
            _settle(marker.parent)
        except OSError as error:
            logger.warning("A newer model waits in %s: %s", marker.parent, error.strerror)
    if best := best_models(name):
        if best != [name]:
            logger.info("Using %s; the run's best models are %s", best[0], ", ".join(best))
        return best[0]
    if latest := latest_checkpoint(name):
        logger.info("%s has no best model, so its last checkpoint is used: %s", name, latest)
        return latest
    folder = Path(os.path.dirname(name))
    others = sorted(str(path.with_suffix("")) for path in folder.glob(f"*{INDEX}"))
    hint = f"; a model is named by its prefix, and these exist: {', '.join(others[:20])}"
    raise NematusError(f"no model {name}: there is no {name}{INDEX}{hint if others else ''}")


@contextmanager
def staged(prefix: str, run: str | None = None) -> Iterator[str]:
    """A temporary prefix whose files replace those of `prefix` if the block succeeds.

    No system call replaces several files. So one rename both hides the old model and marks the
    new one as complete, and from then on whoever finds the mark can move the files into place.
    `run` is the prefix of the training run that clears up if this process is killed.
    """
    folder, name = os.path.split(prefix)
    owner = os.path.basename(run or prefix)
    stage = Path(tempfile.mkdtemp(prefix=f".{owner}{_STAGE}", dir=folder or "."))
    try:
        yield str(stage / name)
        for path in [*stage.iterdir(), stage]:
            _flush_to_disk(path)
        if os.path.exists(prefix + INDEX) and (stage / (name + INDEX)).exists():
            os.replace(prefix + INDEX, stage / _COMMITTED)
        else:
            (stage / _COMMITTED).touch()
    finally:
        _settle(stage)


def recover(run: str) -> None:
    """Complete or discard what a killed run had begun. The caller must know that it is dead."""
    folder, name = os.path.split(run)
    for match in _beside(os.path.join(folder, f".{name}{_STAGE}"), r"\w+"):
        _settle(Path(folder, match[0]))
    _finish_setting_aside(run)


def _settle(stage: Path) -> None:
    """Safe to repeat, and for two processes to do at once."""

    def turn(path: Path) -> tuple[bool, ...]:
        # A model counts as present once its index or its single file is there.
        return path.name == _LATEST_RECORD, path.suffix == INDEX, path.suffix != CONFIG

    try:
        paths = set(stage.iterdir())
    except FileNotFoundError:
        return
    if (marker := stage / _COMMITTED) in paths:
        for path in sorted(paths - {marker}, key=turn):
            with suppress(FileNotFoundError):
                os.replace(path, stage.with_name(path.name))
        _flush_to_disk(stage.parent)
    shutil.rmtree(stage, ignore_errors=True)


def _flush_to_disk(path: Path) -> None:
    """A machine that loses power must not keep a file's new name without its content."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError:
        if not path.is_dir():  # some network file systems cannot flush a folder
            raise
    finally:
        os.close(descriptor)


def set_aside(prefix: str, models: Sequence[str]) -> None:
    """Move saved models to a new folder beside `prefix`, so that its run cannot overwrite them."""
    names = [path.name for model in dict.fromkeys(models) for path in parts(model)]
    number = next(n for n in count(1) if not os.path.exists(f"{prefix}.earlier-{n}"))
    write_json(hidden(prefix, "moving"), {"number": number, "names": names})
    _finish_setting_aside(prefix)


def _finish_setting_aside(prefix: str) -> None:
    if not (path := hidden(prefix, "moving")).exists():
        return
    move = read_json(path, "list of files to move")
    aside = Path(f"{prefix}.earlier-{move['number']:d}")
    aside.mkdir(exist_ok=True)
    for name in set(os.listdir(aside.parent)).intersection(move["names"]):
        aside.with_name(name).replace(aside / name)
    path.unlink()
    logger.warning("Moved what an earlier run saved as %s to %s", prefix, aside)


def record_latest(prefix: str) -> None:
    """Write the file in which TensorFlow, and so the original, looks for the last checkpoint."""
    folder, name = os.path.split(prefix)
    quoted = name.replace("\\", "\\\\").replace('"', '\\"')
    record = f'model_checkpoint_path: "{quoted}"\nall_model_checkpoint_paths: "{quoted}"\n'
    Path(folder, _LATEST_RECORD).write_bytes(os.fsencode(record))
