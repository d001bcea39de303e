"""An option is a dataclass field. Its flags, JSON keys, check and help all come from there."""

import argparse
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from types import NoneType, UnionType
from typing import Any, NamedTuple, get_args, get_origin

from nematus.errors import NematusError


class Check(NamedTuple):
    wanted: str
    holds: Callable[[Any], bool]


def at_least(lowest: float) -> Check:
    return Check(f"at least {lowest}", lambda value: value >= lowest)


def one_of(*choices: str) -> Check:
    return Check(f"one of {', '.join(choices)}", lambda value: value in choices)


POSITIVE = Check("above 0", lambda value: value > 0)
NOT_NEGATIVE = at_least(0)
FRACTION = Check("at least 0 and below 1", lambda value: 0 <= value < 1)


def option(
    default: Any,
    help: str,
    *,
    flags: Sequence[str] = (),
    old: Sequence[str] = (),
    check: Check | None = None,
    **parsing: Any,
) -> Any:
    """Declare an option. Its flag is `--NAME` unless `flags` says otherwise.

    `old` lists earlier names: hidden flags, and keys of old configs. `parsing` goes to argparse.
    """
    metadata = {"help": help, "flags": flags, "old": old, "check": check, "parsing": parsing}
    if isinstance(default, list):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Option:
    """What a field declares, in the form that parsers need."""

    name: str
    kind: type  # of the value, or of each item in a list
    is_list: bool
    default: Any
    help: str
    flags: Sequence[str]
    old: Sequence[str]
    check: Check | None
    parsing: Mapping[str, Any]

    def validate(self, value: Any) -> None:
        if value is None and self.default is None:
            return
        flag = self.flags[-1]
        if self.is_list != isinstance(value, list):
            raise NematusError(f"{flag} cannot be {value!r}")
        for item in value if self.is_list else [value]:
            is_number = self.kind is float and type(item) in (int, float)
            if not (math.isfinite(item) if is_number else isinstance(item, self.kind)):
                raise NematusError(f"{flag} cannot be {item!r}")
            if self.check and not self.check.holds(item):
                raise NematusError(f"{flag} must be {self.check.wanted}, not {item}")

    @property
    def old_flags(self) -> list[str]:
        return [f"--{name}" for name in self.old if f"--{name}" not in self.flags]

    @property
    def shown_default(self) -> str:
        """Empty for a switch, and for a value that only stands for "not given"."""
        if self.kind is bool or self.default in (None, [], "", -1):
            return ""
        return " ".join(map(str, self.default)) if self.is_list else str(self.default)

    @property
    def settings(self) -> dict[str, Any]:
        """For argparse."""
        settings: dict[str, Any] = {"dest": self.name, "default": argparse.SUPPRESS}
        if self.kind is bool:
            settings["action"] = "store_false" if self.default else "store_true"
        else:
            settings["type"] = self.kind
            settings["metavar"] = {int: "INT", float: "FLOAT", str: "PATH"}[self.kind]
            if self.is_list:
                settings["nargs"] = "+"
        return settings | dict(self.parsing)

    def add_to(self, parser: argparse._ActionsContainer) -> None:
        default = f" (default: {self.shown_default})" if self.shown_default else ""
        parser.add_argument(*self.flags, help=self.help + default, **self.settings)
        if self.old_flags:
            parser.add_argument(*self.old_flags, help=argparse.SUPPRESS, **self.settings)


def options_of(group: Any) -> Iterator[Option]:
    for declared in fields(group):
        kind: Any = declared.type
        if isinstance(kind, UnionType):
            (kind,) = set(get_args(kind)) - {NoneType}
        is_list = get_origin(kind) is list
        details = dict(declared.metadata)
        details["flags"] = details["flags"] or [f"--{declared.name}"]
        factory = declared.default_factory
        default = declared.default if factory is MISSING else factory()
        item_kind = get_args(kind)[0] if is_list else kind
        yield Option(declared.name, item_kind, is_list, default, **details)


@dataclass
class Options:
    """A group of options, checked one by one on creation."""

    def __post_init__(self) -> None:
        for declared in options_of(self):
            declared.validate(getattr(self, declared.name))

    @classmethod
    def known_values(cls, saved: Mapping[str, Any]) -> dict[str, Any]:
        """Pick this group's values from a config, under new or old keys."""
        return {
            declared.name: saved[key]
            for declared in options_of(cls)
            for key in (*declared.old, declared.name)
            if saved.get(key) is not None
        }
