import os
import shutil
import subprocess
import sys
import threading

import pytest
from toy_models import FACTORED, case, copy_model, lines_of, n_best_fields, with_unknown_full_stops
from toy_models import STACKED as MODEL

from nematus.errors import NematusError
from nematus.inference import ensemble
from nematus.runtime import start_tensorflow
from support import ROOT, TEXT, refusal, write_lines


def test_batching_and_order_change_no_output(command, tmp_path):
    lines = lines_of(TEXT / "train.zh")[:60]
    search = ["translate", "-m", MODEL, "-k", 4, "-n", "-i"]
    alone = command(*search, write_lines(tmp_path / "in", lines), "-b", 1)
    assert len(set(alone)) > 50
    assert command(*search, tmp_path / "in", "-b", 7, "--maxibatch_size", 2) == alone
    assert command(*search, write_lines(tmp_path / "back", lines[::-1]))[::-1] == alone


def test_the_scorer_agrees_with_the_decoder(command, tmp_path):
    sources = lines_of(TEXT / "test.factors.zh")
    found = command("translate", "-m", FACTORED, "-i", TEXT / "test.factors.zh", "--n-best", "-n")
    numbers, texts, scores = zip(*(line.split(" ||| ") for line in found), strict=True)
    source = write_lines(tmp_path / "source", [sources[int(number)] for number in numbers])
    target = write_lines(tmp_path / "target", texts)
    scored = command("score", "-m", FACTORED, FACTORED, "-s", source, "-t", target, "-n", "-v")
    rows = [line.rsplit(" ", 2) for line in scored]
    assert [row[0] for row in rows] == [text.strip() for text in texts]
    for column in (1, 2):
        costs = [float(row[column]) for row in rows]
        assert costs == pytest.approx([-float(score) for score in scores], abs=1e-4)


def test_a_pipe_is_answered_as_it_comes_whatever_the_locale():
    line, expected = lines_of(TEXT / "test.zh")[1], lines_of(MODEL.parent / "beam5.txt")[1]
    with subprocess.Popen(
        [sys.executable, ROOT / "nematus/translate.py", "-m", MODEL, "-b1", "--maxibatch_size=1"],
        **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
        encoding="utf-8",
        env=os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"},
    ) as process:
        for sent, answer in [("\n", ""), (f"\ufeff{line}\r\n", expected), (" \n", "")]:
            process.stdin.write(sent)
            process.stdin.flush()
            assert process.stdout.readline() == f"{answer}\n"
        rest, log = process.communicate(line.replace(" ", "\t"))
    assert rest == f"{expected}\n"
    assert all(line.startswith("INFO: ") for line in log.splitlines())
    assert "INFO: Translated 4 sents in " in log


def test_a_file_can_be_its_own_output_and_cuts_are_reported(command, caplog, tmp_path):
    path = write_lines(tmp_path / "text", lines_of(TEXT / "test.zh")[:1])
    command("translate", "-m", MODEL, "-i", path, "-o", path, "--translation_maxlen", 3)
    assert lines_of(path) == ["the teachers"]
    assert "1 translations were cut off" in caplog.text


def test_suppressing_the_unknown_word(command, tmp_path):
    model = with_unknown_full_stops(tmp_path, "word")
    arguments = ["translate", "-m", model, "-i", TEXT / "test.zh"]
    assert "<UNK>" not in "".join(command(*arguments, "--suppress-unk", "--n_best"))
    assert "<UNK>" not in "".join(command(*arguments, "--raw"))
    assert "<UNK>" in "".join(command(*arguments, "--raw", "--keep_unk"))


def test_an_unknown_source_word_is_unk_in_an_old_dictionary(command, tmp_path):
    """Fault 1 of the original, which reads it as id 2, here the full stop."""
    source = write_lines(tmp_path / "in", [f"我 要 {word} 。" for word in ("猫", "UNK", "。")])
    arguments = ["-m", case("rnn_old_dictionary"), "-i", source, "-k1", "--n_best"]
    unknown, spelt_out, full_stop = n_best_fields(command("translate", *arguments))[2]
    assert unknown == pytest.approx(spelt_out, abs=1e-5)
    assert unknown != pytest.approx(full_stop, abs=0.01)


def test_a_beam_wider_than_the_vocabulary_lists_real_hypotheses_only(command, tmp_path):
    """Fault 6 of the original."""
    source = write_lines(tmp_path / "in", ["我 要 书 。"])
    arguments = ["-i", source, "-k", 1000, "--n_best", "--translation_maxlen", 3]
    _, texts, scores = n_best_fields(command("translate", "-m", MODEL, *arguments))
    assert len(texts) == len(set(texts)) <= 35
    assert min(scores) > -100


def test_characters_a_length_ratio_and_another_encoding(command, caplog, tmp_path):
    (tmp_path / "in").write_bytes("我要书。\n你不要大书。\n".encode("gb18030"))
    arguments = ["translate", "-m", MODEL, "-i", tmp_path / "in", "-c"]
    with pytest.raises(NematusError, match="line 1: not UTF-8.*--encoding"):
        command(*arguments)
    cut = command(*arguments, "--encoding", "gb18030", "--max-ratio", 0.5)
    assert cut == ["i want", "you do not"]
    assert "2 translations were cut off" in caplog.text


@pytest.fixture
def batches(monkeypatch):
    """The thread and the sentences' lengths of each batch."""
    seen, pack = [], ensemble.pack_readings

    def watched(batch, codecs):
        seen.append((threading.get_ident(), [readings[0].length for readings in batch]))
        return pack(batch, codecs)

    monkeypatch.setattr(ensemble, "pack_readings", watched)
    yield seen
    start_tensorflow()


def test_a_long_paragraph_has_a_batch_to_itself(command, batches, tmp_path):
    lines = lines_of(TEXT / "test.zh")
    source = write_lines(tmp_path / "in", ["我 要 书 。 " * 1250, *lines])
    paragraph, *rest = command("translate", "-m", MODEL, "-i", source, "-b", 10, "-p", 1)
    assert paragraph
    assert rest == lines_of(MODEL.parent / "beam5.txt")
    assert sorted(len(lengths) for _, lengths in batches) == [1, 6, 10]
    assert batches[0][1] == [5000]
    assert len({thread for thread, _ in batches}) == 1


def test_processes_run_batches_side_by_side(command, batches):
    found = command("translate", "-m", MODEL, "-i", TEXT / "test.zh", "-p", 3)
    assert found == lines_of(MODEL.parent / "beam5.txt")
    assert len({thread for thread, _ in batches}) == 3


@pytest.mark.parametrize("model", [MODEL, FACTORED], ids=["words", "factors"])
@pytest.mark.parametrize("line", ["我喜欢书。", "老师今天看药但是老师不要大树"])
def test_plain_chinese_without_raw_is_refused(model, line, command, tmp_path):
    with pytest.raises(NematusError, match="line 2: this is plain Chinese.*--raw"):
        command("translate", "-m", model, "-i", write_lines(tmp_path / "in", ["", line]))


def test_chinese_words_are_refused_by_a_model_of_pinyin(command, tmp_path):
    model = copy_model(MODEL, tmp_path)
    shutil.copy(TEXT / "pinyin.json", tmp_path / "zh.json")
    with pytest.raises(NematusError, match="this is plain Chinese"):
        command("translate", "-m", model, "-i", TEXT / "test.zh")


def test_unknown_words_are_only_pointed_out(command, caplog, tmp_path):
    source = write_lines(tmp_path / "in", ["中华人民共和国 成立 。"])
    assert len(command("translate", "-m", MODEL, "-i", source)) == 1
    assert "are unknown to the model" in caplog.text


def test_a_late_line_over_the_limit_is_refused_before_tensorflow_loads(tmp_path):
    source = write_lines(tmp_path / "in", ["我 要 书 。"] * 5000 + ["书 " * 5001])
    arguments = ["-m", MODEL, "-i", source]
    log = refusal("nematus/translate.py", *arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "line 5001: 5,001 tokens are over the limit of 5,000" in log
    assert "numpy" in log and "tensorflow" not in log


def test_a_late_raw_line_over_the_limit_is_refused_at_once(command, capsys, tmp_path):
    source = write_lines(tmp_path / "in", ["我要书。", "我要书。" * 2000])
    flags = ["--raw", "-i", source, "-b", 1, "--maxibatch_size", 1]
    with pytest.raises(NematusError, match="line 2: .* over the limit"):
        command("translate", "-m", ROOT / "test/samples/format_1/model-300", *flags)
    assert not capsys.readouterr().out


def test_translations_and_alignments_cannot_share_a_file(command, tmp_path):
    both = tmp_path / "out"
    with pytest.raises(NematusError, match="name the same file"):
        command("translate", "-m", MODEL, "-i", TEXT / "test.zh", "-o", both, "-a", both)


def test_a_failed_start_leaves_the_output_alone(command, tmp_path):
    """Fault 14 of the original."""
    model = copy_model(MODEL, tmp_path)
    (tmp_path / f"{model.name}.data-00000-of-00001").write_bytes(b"cut short")
    text, alignment = (write_lines(tmp_path / name, ["我 要 书 。"]) for name in "ta")
    with pytest.raises(NematusError, match="damaged"):
        command("translate", "-m", model, "-i", text, "-o", text, "-a", alignment)
    assert lines_of(text) == lines_of(alignment) == ["我 要 书 。"]


def test_a_late_bad_token_leaves_the_output_alone(command, tmp_path):
    source = write_lines(tmp_path / "in", ["我|wo|3"] * 3 + ["我|wo|3 书|shu"])
    output = write_lines(tmp_path / "out", ["precious"])
    with pytest.raises(NematusError, match="in, line 4: expected 3 factors, but '书.shu' has 2"):
        command(
            "translate", "-m", FACTORED, "-i", source, "-o", output, "-b1", "--maxibatch_size=1"
        )
    assert lines_of(output) == ["precious"]
    assert sorted(tmp_path.iterdir()) == [source, output]


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["-m", f"{MODEL}.meta"], f"these exist: {MODEL}"),
        (["-m", MODEL, "-i", "absent.zh"], "cannot read absent.zh"),
        (["-m", MODEL, "--raw"], "--raw needs"),
        (["-m", MODEL, "-k", 0], "--beam_size must be above 0"),
        (["-m", MODEL, "-k", 1001], "at most 1,000"),
    ],
)
def test_one_message_and_no_output(arguments, message, tmp_path):
    stderr = refusal("nematus/translate.py", *arguments, "-o", tmp_path / "out")
    assert message in stderr
    assert len(stderr.splitlines()) == 1
    assert not list(tmp_path.iterdir())


def test_a_moved_model_and_its_damage(command, tmp_path):
    folder = shutil.copytree(MODEL.parent, tmp_path / "模 型")
    arguments = ["translate", "-m", folder / "model", "-i", TEXT / "test.zh"]
    with pytest.raises(NematusError, match="zh.json is missing"):
        command(*arguments)
    for name in ("zh.json", "en.json"):
        shutil.copy(TEXT / name, folder)
    assert command(*arguments) == lines_of(MODEL.parent / "beam5.txt")

    config = folder / "model-1500.json"
    intact = config.read_text()
    config.write_text(intact.replace('"rnn_dec_depth": 2', '"rnn_dec_depth": 1'))
    with pytest.raises(NematusError, match="does not fit the options"):
        command(*arguments)
    config.write_text(intact)
    (folder / "model-1500.data-00000-of-00001").write_bytes(b"cut short")
    with pytest.raises(NematusError, match="missing or damaged"):
        command(*arguments)


@pytest.mark.parametrize("script", ["train", "translate", "score", "rescore", "server"])
def test_help_needs_no_tensorflow(script):
    path = ROOT / "nematus" / f"{script}.py"
    result = subprocess.run(
        [sys.executable, "-X", "importtime", path, "--help"], capture_output=True, text=True
    )
    assert "--model" in result.stdout
    assert "tensorflow" not in result.stderr
