"""Attention as a heat map, by matplotlib."""

import logging
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from nematus.errors import NematusError
from nematus.text.alignments import END, Alignment

logger = logging.getLogger(__name__)

_FORMATS = (".pdf", ".png", ".svg")
_CELL_INCHES = 0.28
_MOST_LABELS = 150  # on one axis; a longer sentence has only every nth word named
_LONGEST_LABEL = 40


def save_heatmaps(alignments: Sequence[Alignment], path: Path) -> list[Path]:
    """A PDF has a page for each. In other formats, several are NAME-0.png, NAME-1.png ..."""
    if path.suffix.lower() not in _FORMATS:
        raise NematusError(f"{path} should end in one of {', '.join(_FORMATS)}")
    with _style(alignments):
        figures = (_draw(alignment, Figure()) for alignment in alignments)
        if path.suffix.lower() == ".pdf":
            with PdfPages(path) as pages:
                for figure in figures:
                    pages.savefig(figure, bbox_inches="tight")
            return [path]
        paths = [path.with_stem(f"{path.stem}-{n}") for n in range(len(alignments))]
        paths = paths if len(paths) > 1 else [path]
        for figure, name in zip(figures, paths, strict=True):
            figure.savefig(name, bbox_inches="tight")
        return paths


def has_screen() -> bool:
    from matplotlib import pyplot

    figure = pyplot.figure()
    pyplot.close(figure)
    return figure.canvas.required_interactive_framework is not None


def show_heatmaps(alignments: Sequence[Alignment]) -> None:
    from matplotlib import pyplot

    with _style(alignments):
        for alignment in alignments:
            _draw(alignment, pyplot.figure(layout="constrained"))
            pyplot.show()


def _draw(alignment: Alignment, figure: Figure) -> Figure:
    axes = figure.subplots()
    axes.imshow(
        alignment.weights, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none"
    )
    inches = []
    for axis, words in ((axes.xaxis, alignment.source_words), (axes.yaxis, alignment.target)):
        labels = [word[:_LONGEST_LABEL] for word in (*words, END)]
        step = -(-len(labels) // _MOST_LABELS)
        axis.set_ticks(range(0, len(labels), step), labels[::step])
        inches.append(1.5 + _CELL_INCHES * len(labels) / step)
    axes.xaxis.tick_top()
    for label in axes.get_xticklabels():
        label.set(rotation=45, horizontalalignment="left", rotation_mode="anchor")
    axes.set_xlabel(f"sentence {alignment.id}")
    figure.set_size_inches(inches[0], inches[1])
    return figure


@contextmanager
def _style(alignments: Iterable[Alignment]) -> Iterator[None]:
    words = (word for each in alignments for word in (*each.source_words, *each.target))
    fonts = _fonts_for(set("".join(words)))
    # Or words between $ signs would be read as formulas.
    settings: Any = {"font.family": fonts, "text.parse_math": False, "text.usetex": False}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # said once, below
        yield


def _fonts_for(characters: set[str]) -> list[str]:
    """The usual font, then whichever installed fonts have the characters that it lacks."""
    families = []
    usual = font_manager.findfont(font_manager.FontProperties())
    # matplotlib's own list of fonts is not renewed when one is installed.
    installed = sorted(font_manager.findSystemFonts(), key=lambda path: ("Bold" in path, path))
    for path in (usual, *installed):
        with suppress(RuntimeError, OSError):  # a bitmap font, or a damaged one
            font = font_manager.get_font(path)
            if "lastresort" in font.family_name.lower().replace(" ", ""):
                continue  # it has a box for every character
            if found := {each for each in characters if font.get_char_index(ord(each))}:
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                characters = characters - found
        if not characters:
            return families or ["sans-serif"]
    logger.warning(
        "No installed font has %s, so boxes are drawn. For Chinese, install Noto Sans CJK "
        "(on Debian and Ubuntu, the package fonts-noto-cjk)",
        " ".join(sorted(characters)[:5]),
    )
    return families or ["sans-serif"]
