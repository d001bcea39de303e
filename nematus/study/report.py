"""A study's report: one HTML file with no script, which loads nothing."""

import random
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from string import Template

from nematus.metrics.tables import Table, render
from nematus.study import tables
from nematus.study.curves import curve_panels
from nematus.study.folder import TYPO_RATE, Study
from nematus.study.scoring import Outcome
from nematus.text.files import read_lines, read_own_lines

_EXAMPLES = 10


def report_page(study: Study, outcomes: Sequence[Outcome]) -> str:
    sizes = {
        name: sum(1 for _ in read_own_lines(study.source(name)))
        for name in ("train", "dev", "test")
    }
    unseen, everything = study.unseen_lines(), range(sizes["test"])
    references = len(study.references("test"))
    page = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    return Template(page).substitute(
        {name: f"{size:,}" for name, size in sizes.items()},
        unseen=f"{len(unseen):,}",
        references=f"{references} references" if references > 1 else "one reference",
        baseline=escape(outcomes[0].name),
        beam=study.design.beam_size,
        typo_rate=f"{TYPO_RATE:.0%}",
        summary=_table(tables.summary(outcomes)),
        slices=_table(tables.slices(outcomes)),
        test_metrics=_table(tables.all_metrics(outcomes, "test")),
        dev_metrics=_table(tables.all_metrics(outcomes, "dev")),
        vocabularies=_table(tables.vocabularies(outcomes)),
        unknown_words=_table(tables.unknown_words(outcomes)),
        recipes=_table(tables.recipes(outcomes)),
        curves=curve_panels(outcomes),
        test_examples=_examples(study, outcomes, "test", everything),
        unseen_examples=_examples(study, outcomes, "test", unseen),
        typo_examples=_examples(study, outcomes, "typos", everything),
    )


def _table(table: Table) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        kinds = ["text"] * table.text_columns + ["number"] * len(cells)
        inner = (
            f'<{tag} class="{kind}">{escape(cell)}</{tag}>'
            for cell, kind in zip(cells, kinds, strict=False)
        )
        kind = ' class="minor"' if cells[0][:1].strip() == "" else ""
        return f"<tr{kind}>{''.join(inner)}</tr>"

    body = "\n".join(row(cells, "td") for cells in table.rows)
    return (
        f'<div class="wide"><table><thead>{row(table.header, "th")}</thead>'
        f'<tbody>{body}</tbody></table></div><p class="note">{escape(" ".join(table.notes))}</p>'
        f"<details><summary>LaTeX</summary><pre>{escape(render(table, 'latex'))}</pre></details>"
    )


def _examples(study: Study, outcomes: Sequence[Outcome], name: str, among: Sequence[int]) -> str:
    """A random sample, so that it flatters no scheme; each scheme's first seed translates."""
    clean, source = (list(read_own_lines(study.source(each))) for each in ("test", name))
    among = [line for line in among if name == "test" or source[line] != clean[line]]
    texts = [("reference", "gold", list(read_own_lines(p))) for p in study.references("test")]
    texts += [(o.name, "", list(read_lines(o.runs[0].translation(name)))) for o in outcomes]
    cards = []
    for line in sorted(random.Random(1).sample(among, min(_EXAMPLES, len(among)))):
        shown = "".join(
            escape(typed)
            if typed == meant
            else f'<mark title="{escape(meant)}">{escape(typed)}</mark>'
            for typed, meant in zip(source[line], clean[line], strict=True)
        )
        rows = "".join(
            f'<dt>{escape(label)}</dt><dd class="{kind}">{escape(text[line])}</dd>'
            for label, kind, text in texts
        )
        cards.append(f'<dl><dt>line {line + 1}</dt><dd lang="zh">{shown}</dd>{rows}</dl>')
    return "\n".join(cards) or "<p>There are none.</p>"
