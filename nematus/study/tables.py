"""A study's tables."""

from collections.abc import Sequence
from statistics import stdev

from nematus.metrics.report import SIGNIFICANT, p_cell, score_table
from nematus.metrics.tables import Table
from nematus.study.scoring import Outcome


def _bleu(outcome: Outcome, part: str) -> float:
    return outcome.scores[part]["bleu"][-1]


def _against(outcome: Outcome, baseline: Outcome, part: str) -> list[str]:
    """BLEU, its gain over the baseline's, and the p-value."""
    if part not in outcome.scores:
        return ["-"] * 3
    bleu = _bleu(outcome, part)
    if outcome is baseline:
        return [f"{bleu:.2f}", "", ""]
    gain = bleu - _bleu(baseline, part)
    return [f"{bleu:.2f}", f"{gain:+.2f}", p_cell(outcome.scores[part]["p_values"]["bleu"][-1])]


def summary(outcomes: Sequence[Outcome]) -> Table:
    rows = [
        [
            each.name,
            str(len(each.runs)),
            f"{_bleu(each, 'dev'):.2f}",
            *_against(each, outcomes[0], "test"),
            f"{stdev(each.test_bleu):.2f}" if len(each.runs) > 1 else "",
        ]
        for each in outcomes
    ]
    notes = [
        "Case-insensitive BLEU-4, averaged over seeds; SD is that of the seeds' test BLEU.",
        f"p: paired bootstrap over sentences and seeds, against {outcomes[0].name}; "
        f"* marks p < {SIGNIFICANT}. With one seed it cannot see the variance of training.",
    ]
    return Table(["scheme", "seeds", "dev BLEU", "test BLEU", "gain", "p", "SD"], rows, notes)


def slices(outcomes: Sequence[Outcome]) -> Table:
    rows = [
        [
            each.name,
            *_against(each, outcomes[0], "unseen"),
            *_against(each, outcomes[0], "typos"),
            f"{_bleu(each, 'test') - _bleu(each, 'typos'):z.2f}",
        ]
        for each in outcomes
    ]
    header = ["scheme", "unseen BLEU", "gain", "p", "typos BLEU", "gain", "p", "lost to typos"]
    return Table(header, rows)


def all_metrics(outcomes: Sequence[Outcome], part: str) -> Table:
    names, scores = [each.name for each in outcomes], [each.scores[part] for each in outcomes]
    return score_table(names, scores, ["Lower is better for CharacTER, higher for the rest."])


def vocabularies(outcomes: Sequence[Outcome]) -> Table:
    baseline = outcomes[0].record["vocabulary"][0]["vocabulary"]
    rows = [
        [
            *names,
            f"{factor['tokens']:,}",
            f"{factor['vocabulary']:,}",
            f"{100 * factor['vocabulary'] / baseline:.2f}",
            f"{factor['cap']:,}" if factor["cap"] else "-",
            f"{factor['coverage']:.2f}",
        ]
        for names, factor in _factors(outcomes)
    ]
    header = ["scheme", "factor", "tokens", "vocabulary", "ratio %", "cap", "coverage %"]
    notes = [
        "Of the training text. A bag's members count as tokens. The ratio is to the baseline's "
        "first factor; the cap is the size of the model's vocabulary."
    ]
    return Table(header, rows, notes, text_columns=2)


def unknown_words(outcomes: Sequence[Outcome]) -> Table:
    rows = [
        [
            *names,
            f"{factor['test_tokens']:,}",
            f"{factor['test_unknown']:,}",
            f"{factor['test_unknown_rate']:.2f}",
        ]
        for names, factor in _factors(outcomes)
        if factor["test_tokens"]
    ]
    header = ["scheme", "factor", "test tokens", "unknown", "unknown %"]
    return Table(header, rows, ["Source tokens outside the model's vocabulary."], text_columns=2)


def recipes(outcomes: Sequence[Outcome]) -> Table:
    """What all schemes share, and then what follows from each one's columns and vocabularies."""
    first, *others = (each.record["recipe"] for each in outcomes)
    shared = {key for key in first if all(other.get(key) == first[key] for other in others)}

    def listed(recipe: dict[str, object], common: bool) -> str:
        return "; ".join(f"{k} {v}" for k, v in recipe.items() if (k in shared) == common)

    rows = [["all", listed(first, True)]]
    rows += [[each.name, own] for each in outcomes if (own := listed(each.record["recipe"], False))]
    return Table(["scheme", "training options"], rows, text_columns=2)


def _factors(outcomes: Sequence[Outcome]) -> list[tuple[list[str], dict]]:
    return [
        (["" if index else each.name, each.record["columns"][index]], factor)
        for each in outcomes
        for index, factor in enumerate(each.record["vocabulary"])
    ]
