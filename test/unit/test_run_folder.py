"""A run's files, at every moment at which it could be killed."""

import json
import os
import shutil
from pathlib import Path

import pytest

from nematus.checkpoint import files
from nematus.errors import NematusError
from nematus.training.folder import remove_old_checkpoints, sole_use
from nematus.training.progress import Progress

SUFFIXES = (".index", ".data-00000-of-00001", ".json", ".progress.json")


def write_model(prefix, mark="old", run="m"):
    for suffix in SUFFIXES:
        Path(f"{prefix}{suffix}").write_text(json.dumps({"saveto": run, "mark": mark}))


def marks(prefix):
    return {json.loads(Path(f"{prefix}{suffix}").read_text())["mark"] for suffix in SUFFIXES}


@pytest.fixture
def moments(tmp_path, monkeypatch):
    """Copies of the folder `run` as it is before each renaming or removal that an action makes."""
    (tmp_path / "run").mkdir()

    def record(action):
        copies = []

        def copying_first(function):
            def call(*arguments, **options):
                copies.append(shutil.copytree(tmp_path / "run", tmp_path / str(len(copies))))
                return function(*arguments, **options)

            return call

        with monkeypatch.context() as patch:
            for name in ("replace", "unlink", "rmdir"):
                patch.setattr(os, name, copying_first(getattr(os, name)))
            action()
        assert len(copies) > 4
        return [*copies, tmp_path / "run"]

    return record


@pytest.mark.parametrize("next_comes", ["reader", "run"])
def test_a_best_model_is_replaced_whole_or_not_at_all(next_comes, moments, tmp_path):
    def save():
        with files.staged(str(tmp_path / "run/m")) as stage:
            write_model(stage, "new")

    write_model(tmp_path / "run/m")
    seen = []
    for folder in moments(save):
        prefix = str(folder / "m")
        assert not files.exists(prefix) or len(marks(prefix)) == 1
        if next_comes == "reader":
            assert files.find_model(prefix) == prefix
        else:
            with sole_use(prefix):
                pass
            assert len(os.listdir(folder)) == len(SUFFIXES)
        seen += marks(prefix)
    assert seen == ["old"] + ["new"] * (len(seen) - 1)


def test_an_earlier_run_is_set_aside_whole(moments, tmp_path):
    prefix = str(tmp_path / "run/m")
    for name in (prefix, f"{prefix}-4"):
        write_model(name)
    for folder in moments(lambda: files.set_aside(prefix, files.run_models(prefix))):
        with sole_use(str(folder / "m")):
            (place,) = {
                path.parent
                for path in folder.rglob("m*.*")
                if path.name[0] == "m" and path.is_file()
            }
        assert marks(place / "m") == marks(place / "m-4") == {"old"}


def test_only_the_runs_own_old_checkpoints_are_removed(moments, tmp_path):
    for name in ("m", "m.best-valid-script", "m-1", "m-3", "m-9", "m-10", "m-11", "other-1"):
        write_model(tmp_path / "run" / name)
    write_model(tmp_path / "run/m-2", run="m-2")
    left = ["m", "m.best-valid-script", "m-2", "m-3", "m-10", "m-11", "other-1"]

    def remove(folder):
        remove_old_checkpoints(str(folder / "m"), keep=2, spared=str(folder / "m-3"))

    for folder in moments(lambda: remove(tmp_path / "run")):
        assert all(marks(path.with_suffix("")) for path in folder.glob("*.index"))
        remove(folder)
        assert set(os.listdir(folder)) == {name + suffix for name in left for suffix in SUFFIXES}


def test_two_runs_share_a_folder_but_not_a_prefix(tmp_path):
    first, second = str(tmp_path / "m"), str(tmp_path / "m-2")
    with sole_use(first), files.staged(f"{first}-5", run=first) as stage:
        write_model(stage)
        files.record_latest(stage)
        with pytest.raises(NematusError, match="another run is training"), sole_use(first):
            pass
        with sole_use(second):
            write_model(f"{second}-7", run="m-2")
    with sole_use(first):
        assert files.latest_checkpoint(first) == f"{first}-5"
        assert files.latest_checkpoint(second) == f"{second}-7"


def test_a_run_with_a_number_in_its_name_is_no_checkpoint_of_another(tmp_path):
    for name, run in [("m-2", "m-2"), ("m-1", "m"), ("m.best-valid-bleu", "m")]:
        write_model(tmp_path / name, run=f"elsewhere/{run}")
    prefix = str(tmp_path / "m")
    assert files.run_models(prefix) == [f"{prefix}.best-valid-bleu", f"{prefix}-1"]
    assert files.find_model(prefix) == f"{prefix}.best-valid-bleu"


def test_a_place_in_the_epoch_that_the_original_carried_along_is_dropped(tmp_path):
    ours = Progress(seed=1, uidx=5, epoch_batches=5, validation_due=True)
    for update, expected in [(5, ours), (90, Progress(seed=1, uidx=90))]:
        (tmp_path / "p").write_text(json.dumps(ours.as_json() | {"uidx": update}))
        (loaded := Progress(seed=0)).load(tmp_path / "p")
        assert loaded == expected
