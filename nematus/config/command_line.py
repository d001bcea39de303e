"""A parser for a class of options."""

import argparse
from collections.abc import Sequence
from typing import Any

from nematus.config.option import Options, options_of


def parse(
    kind: type[Options], argv: Sequence[str] | None, description: str | None
) -> dict[str, Any]:
    """The options that were given, by name. Each base class is a section of the help."""
    parser = argparse.ArgumentParser(usage="%(prog)s [OPTIONS]", description=description)
    declared = {each.name: each for each in options_of(kind)}
    for base in reversed(kind.__mro__):
        if names := declared.keys() & vars(base).get("__annotations__", {}):
            section = parser.add_argument_group(base.__doc__)
            for name in filter(names.__contains__, declared):
                declared[name].add_to(section)
    return vars(parser.parse_args(argv))
