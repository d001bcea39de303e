#!/usr/bin/env python3
"""Compare Chinese input schemes, from raw text to a report."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # In place of this folder, whose children would shadow other modules.
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    from nematus.cli.launcher import launch

    launch("compare_schemes")
