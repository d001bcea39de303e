"""The Theano branch searches in another way, so its own translations are followed here."""

import numpy as np
import pytest

from nematus.corpus.encoding import Pair
from nematus.inference.aligner import Aligner
from nematus.inference.formats import alignment_text
from nematus.inference.saved_model import SavedModel
from nematus.inference.scorer import Scorer
from support import CASES


@pytest.mark.parametrize("case", ["theano_deep", "theano_factors"])
def test_alignments(case, monkeypatch):
    monkeypatch.chdir(CASES)
    saved = SavedModel.open(f"{case}/model.npz")
    model, codec = saved.load(), saved.codec
    blocks = (CASES / case / "alignment.txt").read_text(encoding="utf-8").split("\n\n")[:-1]
    headers = [block.split("\n")[0].split(" ||| ") for block in blocks]
    pairs = [Pair(codec.encode_source(h[3], case, 1), codec.encode_target(h[1])) for h in headers]
    assert len(pairs) == 16

    costs = Scorer(model, codec).costs(pairs, 16)
    assert costs == pytest.approx([float(header[2]) for header in headers], rel=1e-4, abs=1e-4)
    alignments = Aligner([model], [codec]).align([((s,), t) for s, t in pairs], 16)
    for number, (block, header, found) in enumerate(zip(blocks, headers, alignments, strict=True)):
        sides = header[3].split(), header[1].split()
        ours = alignment_text(number, *sides, header[2], found.attention).split("\n")
        expected = f"{block}\n\n".split("\n")
        assert (ours[0], len(ours)) == (expected[0], len(expected))
        assert np.loadtxt(ours[1:]) == pytest.approx(np.loadtxt(expected[1:]), abs=1e-4)
