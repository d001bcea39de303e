"""A parser for a class of options."""

import argparse
import sys
from collections.abc import Iterator, Mapping, Sequence
from inspect import get_annotations
from typing import Any

from nematus.config.option import Option, Options, options_of

# Flags that the original lacks, and that must not take an abbreviation away from one of its own.
_LATER_FLAGS = {
    *("--bag_factors", "--external_validation_script", "--keep_checkpoints", "--max-ratio"),
    *("--n_best_costs", "--output_alignment", "--precision", "--preset"),
    *("--seed", "--shortlist", "--suppress-unk"),
}


def sections(kind: type[Options]) -> Iterator[tuple[str, list[Option]]]:
    """Each base class is a section of the help, titled by its docstring."""
    declared = list(options_of(kind))
    # An option that is declared again, with another default, belongs to the later class.
    owners = {name: base for base in reversed(kind.__mro__) for name in get_annotations(base)}
    for base in reversed(kind.__mro__):
        if own := [each for each in declared if owners[each.name] is base]:
            yield base.__doc__ or "", own


def parse(
    kind: type[Options], argv: Sequence[str] | None, description: str | None
) -> dict[str, Any]:
    """The options that were given, by name."""
    parser = argparse.ArgumentParser(usage="%(prog)s [OPTIONS]", description=description)
    for title, options in sections(kind):
        section = parser.add_argument_group(title)
        for each in options:
            each.add_to(section)
    flags = {
        flag: each.name for each in options_of(kind) for flag in (*each.flags, *each.old_flags)
    }
    words = sys.argv[1:] if argv is None else argv
    return vars(parser.parse_args([_spelt_out(word, flags) for word in words]))


def _spelt_out(word: str, flags: Mapping[str, str]) -> str:
    """argparse would find `--out` ambiguous beside --output_alignment."""
    start, equals, value = word.partition("=")
    if len(start) < 3 or not start.startswith("--") or start in flags:
        return word
    matches = [flag for flag in flags if flag.startswith(start) and flag not in _LATER_FLAGS]
    return matches[0] + equals + value if len({flags[flag] for flag in matches}) == 1 else word
