import json

import numpy as np
import pytest
from toy_models import RNN, case, lines_of

from support import TEXT, write_lines

OTHER = case("rnn_deep_transition")
LINES = [*lines_of(TEXT / "test.zh")[:2], ""]


def aligned(command, tmp_path, *arguments):
    source, path = write_lines(tmp_path / "in", LINES), tmp_path / "alignment"
    printed = command("translate", "-i", source, "--output_alignment", path, *arguments)
    return printed, path.read_text(encoding="utf-8")


def blocks(text):
    *found, rest = text.split("\n\n")
    assert rest == ""
    return [
        (header.split(" ||| "), np.array([row.split() for row in rows], float))
        for header, *rows in map(str.splitlines, found)
    ]


@pytest.mark.parametrize("model", [RNN, case("transformer")], ids=["rnn", "transformer"])
def test_each_hypothesis_has_its_alignment_and_probabilities(model, command, tmp_path):
    arguments = ["-m", model, "-k", 2, "--n-best", "--print-word-probabilities"]
    printed, text = aligned(command, tmp_path, *arguments)
    assert len(printed) == 5
    for line, (header, weights) in zip(printed, blocks(text), strict=True):
        number, target, score, probabilities = line.split(" ||| ")
        source, size = LINES[int(number)], len(target.split()) + 1
        sizes = f"{len(source.split()) + 1} {size}"
        assert header == [number, target.strip(), score.lstrip("-"), source, sizes]
        assert weights.shape == (size, len(source.split()) + 1)
        assert weights.sum(1) == pytest.approx(1, abs=1e-5)
        chances = np.array(probabilities.split(), float)
        assert len(chances) == size
        assert np.log(chances).sum() == pytest.approx(float(score), abs=1e-4)


def test_an_ensemble_gives_the_mean_and_json_the_same_weights(command, tmp_path):
    alone = [aligned(command, tmp_path, "-m", model, "-wp") for model in (RNN, OTHER)]
    printed, text = aligned(command, tmp_path, "-m", RNN, OTHER, "-wp", "--json_alignment")
    assert printed[2] == alone[0][0][2] == alone[1][0][2] == "the students need trees now . "
    chances = [np.array(lines[3].split(), float) for lines in (printed, alone[0][0], alone[1][0])]
    assert chances[0] == pytest.approx((chances[1] + chances[2]) / 2, abs=1e-5)

    _, links, blank = json.loads("[" + text.replace("]\n[", "],[") + "]")
    assert blank == [["</s>", "</s>", "1.0", 2, 2]]
    assert [link[:2] + link[3:] for link in (links[1], links[-1])] == [
        ["the", "现在", 1, 1],
        ["</s>", "</s>", 1, 1],
    ]
    mean = np.mean([blocks(text)[1][1] for _, text in alone], 0)
    assert [float(link[2]) for link in links] == pytest.approx(mean.ravel(), abs=1e-5)
