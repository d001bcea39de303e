"""Write the option reference from the declarations that --help is made from."""

import argparse
import re
from collections.abc import Iterator, Sequence
from importlib import import_module

from nematus.cli.launcher import COMMANDS
from nematus.config.command_line import sections
from nematus.config.option import Option, Options
from nematus.text.files import write_lines

_COMMANDS = ("train", "translate", "score", "rescore", "server")
_INTRODUCTION = """\
# Options

`make docs` writes this page from the options' declarations; edit those, not the page. A flag can be
cut short while it stays unambiguous. Old spellings work like the new, but `--help` hides them. The
other commands list their options with `--help`."""


def reference() -> Iterator[str]:
    yield _INTRODUCTION
    for command in filter(COMMANDS.__contains__, _COMMANDS):
        yield f"\n## {command}.py"
        for title, options in sections(options_class(command)):
            yield f"\n### {title[:1].upper()}{title[1:]}\n"
            yield "| Option | Old spellings | Default | Meaning |\n|---|---|---|---|"
            yield from map(_row, options)


def options_class(command: str) -> type[Options]:
    """The fullest class of options that the command's module names."""
    names = vars(import_module(f"nematus.cli.{command}")).values()
    classes = [each for each in names if isinstance(each, type) and issubclass(each, Options)]
    return max(classes, key=lambda kind: len(kind.__mro__))


def _row(option: Option) -> str:
    settings = option.settings
    value = settings.get("metavar") or ""
    if isinstance(settings.get("nargs"), int) and isinstance(value, str):
        value = (value,) * settings["nargs"]
    value = " ".join(value) if isinstance(value, tuple) else value
    value = {"+": f"{value}...", "*": f"[{value}...]", "?": f"[{value}]"}.get(
        settings.get("nargs", ""), value
    )
    flags = ", ".join(f"`{flag}`" for flag in option.flags) + (f" `{value}`" if value else "")
    default = f"`{option.shown_default}`" if option.shown_default else ""
    meaning = re.sub(r"[<*\\]", r"\\\g<0>", option.help.replace("%%", "%"))
    wanted = option.check.wanted if option.check else ""
    if wanted.startswith("one of ") and wanted.rpartition(" ")[2] not in option.help:
        meaning += f" ({wanted})"
    old = ", ".join(f"`{flag}`" for flag in option.old_flags)
    cells = flags, old, "required" if settings.get("required") else default, meaning
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page")
    write_lines(parser.parse_args(argv).page, reference())


if __name__ == "__main__":
    main()
