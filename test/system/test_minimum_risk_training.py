"""Minimum risk training must really raise its metric."""

from statistics import fmean

from nematus.metrics.sentence import SentenceBleu
from support import CASES, TEXT, toy_training, write_lines

# The model has learnt both words of each pair. These references use only the second.
STYLE = {"need": "want", "big": "large", "love": "like"}


def test_it_raises_sentence_bleu_on_held_out_text(command, tmp_path):
    sources = (TEXT / "train.zh").read_text(encoding="utf-8").splitlines()
    targets = [
        [STYLE.get(word, word) for word in line.split()]
        for line in (TEXT / "train.en").read_text(encoding="utf-8").splitlines()
    ]
    held_out = write_lines(tmp_path / "test.zh", sources[400:])

    def bleu(model):
        lines = command("translate", "-m", model, "-i", held_out)
        return fmean(
            SentenceBleu(4)([line.split()], reference)[0]
            for line, reference in zip(lines, targets[400:], strict=True)
        )

    start = CASES / "rnn" / "model-1500"
    command(
        *("train", *toy_training(tmp_path), "--prior_model", start, "--loss_function", "MRT"),
        *("--datasets", write_lines(tmp_path / "zh", sources[:400])),
        write_lines(tmp_path / "en", map(" ".join, targets[:400])),
        *("--samplesN", 8, "--mrt_alpha", 0.5, "--batch_size", 20, "--lrate", 0.003),
        *("--finish_after", 40),
    )
    before, after = bleu(start), bleu(tmp_path / "model-40")
    assert after > before + 0.05
