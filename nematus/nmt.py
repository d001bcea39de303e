#!/usr/bin/env python3
"""train.py under its earlier name, and the function `train(...)` that old recipes import."""

import sys
from pathlib import Path

if not __package__:
    if __name__ == "__main__":
        del sys.path[0]  # this folder, whose children would shadow other modules
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from nematus.cli.launcher import launch
from nematus.cli.train import train

__all__ = ["train"]

if __name__ == "__main__":
    launch("train")
