"""compare_schemes.py: one study that trains, and one whose runs were made elsewhere."""

import json
import random
import shutil

import numpy as np
import pytest
from browser import chromium
from demo_corpus import TINY_FLAGS, sets_in, write_demo
from toy_models import lines_of

from nematus import NematusError, evaluate
from nematus.cli.compare_schemes import main
from nematus.study import runs
from support import run, write_lines

MARKUP = "</dd><script>document.title='x'</script> $1 & 100%"
SEEDS = {"word": [1, 2, 3], "wcr": [1, 2], "fac-nmt": [1]}
LOST_WORDS = {"word": 0.3, "wcr": 0.1, "fac-nmt": 0.3}


def read(path):
    return json.loads(path.read_bytes())


@pytest.fixture(scope="module")
def raw(tmp_path_factory):
    """The first two test sentences have unseen words, and the test set a second reference."""
    folder = write_demo(tmp_path_factory.mktemp("raw"))
    first, second, *rest = lines_of(folder / "test.zh")
    write_lines(folder / "test.zh", [f"熊猫{first}", MARKUP + second, *rest])
    english = lines_of(folder / "test.en")
    write_lines(folder / "test.en2", [f"{line[:-1]} too." for line in english])
    return folder


def arguments(raw, out, *more):
    schemes = ["--schemes", "word", "W+C+R", "fac-nmt"]
    return [*sets_in(raw), str(raw / "test.en2"), "--out", str(out), *schemes, *map(str, more)]


@pytest.fixture(scope="module")
def scored(raw, tmp_path_factory):
    """Each run's translations are the references less some words."""
    out = tmp_path_factory.mktemp("study")
    main(arguments(raw, out, "--prepare_only"))
    for scheme, seeds in SEEDS.items():
        for seed in seeds:
            (folder := out / scheme / f"seed-{seed}").mkdir()
            chance = random.Random(seed)
            for name, gold in ("dev", "dev"), ("test", "test"), ("typos", "test"):
                lines = [
                    " ".join(word for word in line.split() if chance.random() > LOST_WORDS[scheme])
                    for line in lines_of(raw / f"{gold}.en")
                ]
                write_lines(folder / f"{name}.en", [lines[0] + MARKUP, *lines[1:]])
            losses = [10 * LOST_WORDS[scheme] + seed / 4 + 20 / n for n in range(1, 11)]
            curve = {"updates": list(range(500, 5001, 500)), "dev_cross_entropy": losses}
            (folder / "curve.json").write_text(json.dumps(curve))
    env = {"PYTHONPROFILEIMPORTTIME": "1"}
    assert "tensorflow" not in run("utils/compare_schemes.py", *arguments(raw, out), env=env).stderr
    return out


@pytest.fixture
def copy(scored, tmp_path):
    return shutil.copytree(scored, tmp_path / "study")


def test_results_are_the_means_of_what_evaluate_gives(raw, scored):
    results, details = read(scored / "results.json"), read(scored / "details.json")
    assert {name: list(each) for name, each in results.items()} == {
        name: ["dev", "test"] for name in ("word", "W+C+R", "fac-nmt")
    }
    references = [lines_of(raw / name) for name in ("test.en", "test.en2")]
    outputs = [lines_of(scored / f"wcr/seed-{seed}/test.en") for seed in SEEDS["wcr"]]
    singly = [evaluate(lines, *references) for lines in outputs]
    for metric in singly[0]:
        mean = np.mean([each[metric] for each in singly], axis=0)
        assert results["W+C+R"]["test"][metric] == pytest.approx(mean)
    assert details["W+C+R"]["test_bleu"] == pytest.approx([each["bleu"][3] for each in singly])
    unseen = [evaluate(lines[:2], *(each[:2] for each in references))["bleu"] for lines in outputs]
    assert details["W+C+R"]["unseen"]["bleu"] == pytest.approx(np.mean(unseen, axis=0))
    assert [each["seeds"] for each in details.values()] == list(SEEDS.values())
    p = {name: results[name]["test"]["p_values"]["bleu"][3] for name in ("W+C+R", "fac-nmt")}
    assert p["W+C+R"] < 0.01 and p["fac-nmt"] > 0.05


def test_about_a_tenth_of_the_characters_are_typos(scored):
    clean, typed = ((scored / f"text/{name}.zh").read_text() for name in ("test", "typos"))
    changed = [a != b for a, b in zip(clean, typed, strict=True) if "一" <= a <= "鿿"]
    assert 0.07 < np.mean(changed) < 0.13


def test_a_changed_translation_is_scored_anew_and_a_short_one_refused(raw, copy):
    shutil.copy(raw / "test.en", copy / "fac-nmt/seed-1/test.en")
    main(arguments(raw, copy))
    assert read(copy / "results.json")["fac-nmt"]["test"]["bleu"][3] == pytest.approx(100)
    write_lines(copy / "fac-nmt/seed-1/dev.en", ["one line"])
    with pytest.raises(NematusError, match="dev.en has 1 lines, not 100"):
        main(arguments(raw, copy))


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--updates", 7], r"updates \(None, not 7\)"),
        (["--beam_size", 3], "beam_size"),
        (["--state_size", 8], "training options"),
        (["--seed", 2], "the study sets --seed"),
        (["--schemes", "word", "W"], "same scheme"),
    ],
)
def test_other_settings_are_refused(raw, scored, more, cause):
    with pytest.raises(NematusError, match=cause):
        main(arguments(raw, scored, *more))


def test_other_text_is_refused_but_not_the_same_text_saved_differently(raw, copy, tmp_path):
    text = (raw / "dev.zh").read_text()
    dev = ["--dev", tmp_path / "dev.zh", raw / "dev.en", "--prepare_only"]
    dev[1].write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    main(arguments(raw, copy, *dev))
    dev[1].write_text(f"啊{text}")
    with pytest.raises(NematusError, match="differ in the dev set"):
        main(arguments(raw, copy, *dev))


def test_a_seed_is_not_added_under_another_recipe(raw, copy):
    record = read(copy / "fac-nmt/scheme.json")
    record["recipe"]["state_size"] += 1
    (copy / "fac-nmt/scheme.json").write_text(json.dumps(record))
    with pytest.raises(NematusError, match="differ in the recipe"):
        main(arguments(raw, copy, "--seeds", 2))


def test_schemes_of_different_recipes_are_not_compared(raw, copy):
    record = read(copy / "fac-nmt/scheme.json")
    record["recipe"]["rnn_dropout_hidden"] = 0.1
    (copy / "fac-nmt/scheme.json").write_text(json.dumps(record))
    with pytest.raises(NematusError, match="different recipes.*rnn_dropout_hidden"):
        main(arguments(raw, copy))


def test_another_preparation_keeps_the_dictionaries_of_the_seeds_models(raw, copy, monkeypatch):
    (copy / "fac-nmt/seed-1/model.index").touch()
    before = (copy / "fac-nmt/train.en.json").read_bytes()
    monkeypatch.setattr("nematus.api.training.bpe_merges", lambda _: 5)
    with pytest.raises(NematusError, match="other dictionaries"):
        main(arguments(raw, copy, "--seeds", 2))
    assert (copy / "fac-nmt/train.en.json").read_bytes() == before


def test_a_study_without_results_takes_other_settings(raw, tmp_path):
    study = arguments(raw, tmp_path, "--schemes", "word", "--prepare_only")
    main(study)
    main([*study, "--updates", "7"])
    assert read(tmp_path / "study.json")["updates"] == 7
    assert read(tmp_path / "word/scheme.json")["recipe"]["finish_after"] == 7


def test_a_folder_with_other_results_is_left_alone(raw, tmp_path):
    (tmp_path / "results.json").write_text("mine")
    with pytest.raises(NematusError, match="not from a study"):
        main(arguments(raw, tmp_path))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_training_resumes_where_it_stopped(raw, tmp_path, monkeypatch, command, caplog):
    def interrupt(*_):
        raise KeyboardInterrupt

    study = arguments(raw, tmp_path, "--schemes", "wcr", "--updates", 20, *TINY_FLAGS)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(runs, "_translate", interrupt)
        command("compare_schemes", *study)
    assert command("compare_schemes", *study)[1].startswith("wcr")
    assert "from scratch" not in caplog.text
    folder = tmp_path / "wcr/seed-1"
    assert read(folder / "curve.json")["updates"] == [5, 10, 15, 20]
    translate = ["--raw", "-m", folder / "model", "-k", 12, "-n", "-i", tmp_path / "text/typos.zh"]
    assert command("translate", *translate) == lines_of(folder / "typos.en")


def test_the_report_in_a_browser(scored, tmp_path):
    url, results = (scored / "report.html").as_uri(), read(scored / "results.json")
    with chromium(tmp_path) as page:
        page.open(url)
        page.screenshot("report")
        shown = {row[0]: row[3] for row in page.rows("#scores tbody")}
        assert shown == {name: f"{each['test']['bleu'][3]:.2f}" for name, each in results.items()}
        assert [row[1] for row in page.rows("#unknown tbody")][1:4] == [
            *("word", "characters", "radicals")
        ]
        assert page.each("figure", "e.querySelectorAll('.own').length") == [3, 2, 1]
        assert sum(MARKUP in text for text in page.each("dd")) >= 4
        assert page.each("mark") and not page.each("script")
        assert r"coverage \%" in page.each("#vocabularies pre")[0]
        assert page.requests() == [url] and not page.faults()
        page.resize(380)
        assert page.fits_the_window()
