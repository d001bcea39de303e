import json
import shutil

import numpy as np
import pytest
from saved_models import (
    close_to,
    copy_case,
    costs,
    edit_config,
    lines_of,
    random_model,
    same_weights,
    weights_of,
)

from nematus.checkpoint.arrays import write_arrays
from nematus.errors import NematusError
from support import CASES, ROOT, TEXT

TRANSFORMER = {
    "model_type": "transformer",
    "transformer_enc_depth": 2,
    "transformer_dec_depth": 1,
    "transformer_num_heads": 2,
    "transformer_ffn_hidden_size": 12,
}


@pytest.fixture
def run_folder(tmp_path):
    """Checkpoints 9, 10 and 11, whose weights are those of model-300 plus that number."""
    folder = shutil.copytree(ROOT / "test" / "samples" / "format_1", tmp_path / "run")
    weights = weights_of(folder / "model-300")
    for update in (9, 10, 11):
        write_arrays(f"{folder}/run-{update}", {k: v + update for k, v in weights.items()})
        for part in (".json", ".pipeline.json"):
            shutil.copy(folder / f"model-300{part}", folder / f"run-{update}{part}")
    return folder


def test_the_average_of_the_last_checkpoints_is_an_ordinary_model(command, run_folder):
    output = run_folder / "new" / "mean"
    command("average", "-m", run_folder / "run", "--last", 2, "-o", output)
    mean = weights_of(output)
    for name, values in weights_of(run_folder / "model-300").items():
        np.testing.assert_allclose(mean[name], values + 10.5, rtol=1e-6)
    arguments = ("--raw", "-i", run_folder / "raw.zh", "--translation_maxlen", 3)
    assert len(command("translate", "-m", output, *arguments)) == 5


def test_smoothed_weights_are_what_is_averaged(command, tmp_path):
    model = CASES / "transformer" / "model-1500"
    command("average", "-m", model, model, model, "-o", tmp_path / "mean")
    assert same_weights(weights_of(tmp_path / "mean"), weights_of(model))
    assert not edit_config(tmp_path / "mean").get("exponential_smoothing")


def test_averaging_loses_no_model(command, run_folder):
    first, second, old = (run_folder / name for name in ("run-9", "run-10", "model-300"))
    with pytest.raises(NematusError, match="would overwrite an input"):
        command("average", "-m", first, second, "-o", second)
    weights = weights_of(old)
    command("average", "-m", first, second, "-o", old)
    (aside,) = run_folder.glob("*earlier*/model-300.index")
    assert same_weights(weights_of(aside.with_suffix("")), weights)


def test_only_like_models_are_averaged(command, run_folder, tmp_path):
    output = ("-o", tmp_path / "mean")
    with pytest.raises(NematusError, match="has 3 numbered checkpoints, not 4"):
        command("average", "-m", run_folder / "run", "--last", 4, *output)
    with pytest.raises(NematusError, match="model has 1 numbered checkpoints, not 4"):
        command("average", "-m", run_folder, "--last", 4, *output)
    model, other = CASES / "rnn" / "model-1500", copy_case("rnn", tmp_path / "other")
    with pytest.raises(NematusError, match="cannot average models that differ: --"):
        command("average", "-m", model, CASES / "rnn_stacked" / "model-1500", *output)
    shutil.copy(TEXT / "old.zh.json", other.with_name("zh.json"))
    with pytest.raises(NematusError, match="have different dictionaries"):
        command("average", "-m", model, other, *output)


def exported(command, model, folder, *flags):
    ctranslate2 = pytest.importorskip("ctranslate2")
    command("export", "-m", model, "-o", folder, *flags)
    return ctranslate2.Translator(str(folder), compute_type="float32", intra_threads=1)


def tokens(file):
    return [line.replace("|", "￨").split() for line in lines_of(TEXT / file)]


def exported_costs(translator, source="test.zh"):
    return [
        -sum(each.log_probs) for each in translator.score_batch(tokens(source), tokens("test.en"))
    ]


@pytest.mark.parametrize(
    "case, source", [("transformer", "test.zh"), ("transformer_factors", "test.factors.zh")]
)
def test_the_exported_model_gives_our_translations(case, source, command, tmp_path):
    translator = exported(command, CASES / case / "model-1500", tmp_path / "ct2")
    results = translator.translate_batch(tokens(source), beam_size=5, length_penalty=0)
    expected = [line.split() for line in lines_of(CASES / case / "beam5.txt")]
    assert [result.hypotheses[0] for result in results] == expected
    assert exported_costs(translator, source) == close_to(lines_of(CASES / case / "scores.txt"))


def test_export_of_rms_norm_untied_tables_and_an_irregular_dictionary(command, tmp_path):
    words = json.loads((TEXT / "zh.json").read_bytes())
    (irregular := tmp_path / "zh.json").write_text(
        json.dumps({word: n if n < 3 else n // 2 * 2 + 1 for word, n in words.items()})
    )
    settings = {"layer_normalization_type": "rmsnorm", "source_vocab_sizes": [20]}
    model = random_model(tmp_path / "model", (irregular, "en.json"), **TRANSFORMER, **settings)
    translator = exported(command, model, tmp_path / "ct2")
    assert exported_costs(translator) == close_to(costs(command, model))


def test_export_can_quantise(command, tmp_path):
    model = CASES / "transformer" / "model-1500"
    translator = exported(command, model, tmp_path, "--quantization", "int8")
    expected = list(map(float, lines_of(CASES / "transformer" / "scores.txt")))
    assert exported_costs(translator) != close_to(expected)
    assert exported_costs(translator) == pytest.approx(expected, rel=0.02)


def test_export_refuses_what_it_cannot_express_and_overwrites_nothing(command, tmp_path):
    bags = random_model(tmp_path / "bags", bag_factors=[0], **TRANSFORMER)
    for model, folder, message in [
        (CASES / "rnn" / "model-1500", tmp_path / "ct2", "cannot run an RNN"),
        (bags, tmp_path / "ct2", "cannot run --bag_factors"),
        (CASES / "transformer" / "model-1500", tmp_path, "give a new or empty folder"),
    ]:
        with pytest.raises(NematusError, match=message):
            command("export", "-m", model, "-o", folder)
    assert not (tmp_path / "ct2").exists()
