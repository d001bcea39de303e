"""Scoring a study's runs. Each translation's statistics are kept beside it."""

import hashlib
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nematus.errors import NematusError
from nematus.metrics.evaluation import References, Scores, Statistics
from nematus.metrics.settings import BUILT_IN, Settings
from nematus.study.folder import TRANSLATED, Entry, Run, Study
from nematus.text.files import read_json, read_lines, read_own_lines

logger = logging.getLogger(__name__)

_STATISTICS_VERSION = 1  # raise it when a metric's statistics change


class Outcome(NamedTuple):
    """One scheme's results."""

    name: str
    runs: list[Run]
    scores: dict[str, Scores]  # for dev, test, typos and, if it has sentences, unseen
    test_bleu: list[float]  # of each run
    record: dict[str, Any]


def score_study(study: Study, entries: Sequence[Entry]) -> list[Outcome]:
    """Scores are means over all of a scheme's finished runs, tested against the first scheme."""
    groups = [entry.finished_runs() for entry in entries]
    runs, sizes = [run for group in groups for run in group], list(map(len, groups))
    scores: dict[str, list[Scores]] = {}
    for name, scored_by in TRANSLATED.items():
        logger.info("Scoring %s; runs: %d", name, len(runs))
        texts = [list(read_own_lines(path)) for path in study.references(scored_by)]
        references = References(texts)
        metrics = ["bleu"] if name == "typos" else BUILT_IN
        paths = [run.translation(name) for run in runs]
        statistics = _statistics(paths, references, texts, metrics)
        scores[name] = references.compare(statistics, Settings(), sizes)
        if name == "test":
            bleu = statistics["bleu"]
            singly = iter(
                references.compare({"bleu": bleu}, Settings(resamples=0), [1] * len(runs))
            )
            if unseen := study.unseen_lines():
                scores["unseen"] = references.compare({"bleu": bleu[:, unseen]}, Settings(), sizes)
    return [
        Outcome(
            entry.name,
            group,
            {name: each[index] for name, each in scores.items()},
            [next(singly)["bleu"][-1] for _ in group],
            read_json(entry.record, "record of a scheme"),
        )
        for index, (entry, group) in enumerate(zip(entries, groups, strict=True))
    ]


def _statistics(
    paths: Sequence[Path],
    references: References,
    texts: Sequence[Sequence[str]],
    metrics: Sequence[str],
) -> Statistics:
    systems = {path: list(read_lines(path)) for path in paths}
    caches = {}
    for path, lines in systems.items():
        if len(lines) != len(texts[0]):
            raise NematusError(
                f"{path} has {len(lines)} lines, not {len(texts[0])}; remove it to translate again"
            )
        content = json.dumps([_STATISTICS_VERSION, metrics, texts, lines]).encode()
        digest = hashlib.sha256(content).hexdigest()[:16]
        caches[path] = path.with_name(f".{path.stem}.{digest}.npz")
    # Together, so that each reference is analysed once.
    if missing := [path for path in paths if not caches[path].exists()]:
        fresh = references.statistics([systems[path] for path in missing], metrics)
        for index, path in enumerate(missing):
            unfinished = caches[path].with_suffix(".part.npz")
            arrays: dict[str, Any] = {name: rows[index] for name, rows in fresh.items()}
            np.savez_compressed(unfinished, **arrays)
            unfinished.replace(caches[path])
    loaded = []
    for path in paths:
        with np.load(caches[path]) as file:
            loaded.append(dict(file))
    return {name: np.stack([each[name] for each in loaded]) for name in metrics}
