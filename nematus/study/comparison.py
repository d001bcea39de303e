"""The whole study: every step that is still missing, then the results and the report."""

import logging
from collections.abc import Sequence

from nematus.study.folder import Entry, Study
from nematus.study.report import report_page
from nematus.study.runs import complete
from nematus.study.scoring import Outcome, score_study
from nematus.text.files import write_json, write_lines

logger = logging.getLogger(__name__)


def compare_schemes(study: Study, entries: Sequence[Entry], seeds: Sequence[int]) -> list[Outcome]:
    """The study must be open. The first entry is the baseline."""
    complete(study, entries, seeds)
    outcomes = score_study(study, entries)
    results = {each.name: {key: each.scores[key] for key in ("dev", "test")} for each in outcomes}
    details = {
        each.name: {
            "seeds": [run.seed for run in each.runs],
            "test_bleu": each.test_bleu,
            **{key: each.scores.get(key) for key in ("unseen", "typos")},
        }
        for each in outcomes
    }
    write_json(study.folder / "results.json", results)
    write_json(study.folder / "details.json", details)
    write_lines(study.folder / "report.html", [report_page(study, outcomes)])
    logger.info("Wrote results.json, details.json and report.html in %s", study.folder)
    return outcomes
