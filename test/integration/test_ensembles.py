import re

import numpy as np
import pytest
from toy_models import (
    FACTORED,
    RNN,
    case,
    copy_model,
    lines_of,
    n_best_fields,
    with_other_source_ids,
)

from nematus.errors import NematusError
from support import TEXT, write_lines


def test_mixed_architectures_add_their_log_probabilities(command, tmp_path):
    source = write_lines(tmp_path / "in", lines_of(TEXT / "test.factors.zh")[:6])
    models = ["-m", FACTORED, case("transformer_factors")]
    listed = command("translate", *models, "-i", source, "--n_best_costs", "-k", 3)
    rescored = command("rescore", *models, "-s", source, "-i", write_lines(tmp_path / "n", listed))
    together, *apart = np.array([line.split(" ||| ")[2].split() for line in rescored], float).T
    assert len(together) == 18
    assert together == pytest.approx(sum(apart), abs=1e-4)
    assert apart[0] != pytest.approx(apart[1], abs=0.01)


def test_each_model_reads_with_its_own_dictionary(command, tmp_path):
    """Fault 7 of the original."""
    models = ["-m", RNN, with_other_source_ids(tmp_path)]
    found = n_best_fields(command("translate", *models, "-i", TEXT / "test.zh", "--n_best", "-k1"))
    alone = n_best_fields(
        command("translate", "-m", RNN, "-i", TEXT / "test.zh", "--n_best", "-k1")
    )
    assert found[1] == alone[1]
    assert found[2] == pytest.approx([2 * score for score in alone[2]], abs=1e-4)


def test_raw_text_goes_through_each_models_own_pipeline(command, tmp_path):
    plain = copy_model(RNN, tmp_path / "plain", "word")
    factored = copy_model(FACTORED, tmp_path / "factored", "word,pinyin,tones")
    source = write_lines(tmp_path / "in", ["学生现在喜欢汽车。", ""])
    arguments = ["-m", plain, factored, "--raw"]
    listed = command("translate", *arguments, "-i", source, "--n_best_costs", "-k", 1)
    assert re.fullmatch(r"0 \|\|\| The students (like|love) cars now\. \|\|\| [\d.]+", listed[0])
    assert listed[1] == "1 |||  ||| 0.0"
    first, _ = command(
        "rescore", *arguments, "-s", source, "-i", write_lines(tmp_path / "n", listed)
    )
    together, *apart = map(float, first.split(" ||| ")[2].split())
    assert together == pytest.approx(sum(apart), abs=1e-4)


@pytest.mark.parametrize(
    "other, message",
    [(case("rnn_old_dictionary"), "different target vocab"), (FACTORED, r"factors \(1, 3\)")],
)
def test_models_that_do_not_fit_together(other, message, command):
    with pytest.raises(NematusError, match=message):
        command("translate", "-m", RNN, other, "-i", TEXT / "test.zh")
