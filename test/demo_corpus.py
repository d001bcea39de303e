"""The generated demo corpus, and options that make a toy of whatever the recipe is."""

import runpy

from support import ROOT

TINY = {"embedding_size": 32, "state_size": 32, "learning_rate": 0.01, "batch_size": 40}
TINY_FLAGS = [word for name, value in TINY.items() for word in (f"--{name}", str(value))]


def write_demo(folder):
    runpy.run_path(str(ROOT / "data/demo/generate.py"))["write_corpus"](folder)
    return folder


def sets_in(folder):
    return [
        word
        for name in ("train", "dev", "test")
        for word in (f"--{name}", str(folder / f"{name}.zh"), str(folder / f"{name}.en"))
    ]
