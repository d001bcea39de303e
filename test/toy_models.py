"""The parity cases' models, and altered copies of them, for the tests of inference."""

import json
import shutil

from nematus.text.casing import Casing
from nematus.text.chinese.encoder import SourceEncoder
from nematus.text.chinese.schemes import Scheme
from nematus.text.english import TargetEncoder
from nematus.text.pipeline import Pipeline
from support import CASES, TEXT


def case(name):
    return CASES / name / "model-1500"


RNN, STACKED, FACTORED = case("rnn"), case("rnn_stacked"), case("rnn_factors")


def lines_of(path):
    return path.read_text(encoding="utf-8").splitlines()


def n_best_fields(lines):
    """Numbers, texts and scores."""
    numbers, texts, scores, *_ = zip(*(line.split(" ||| ") for line in lines), strict=True)
    return list(map(int, numbers)), list(texts), list(map(float, scores))


def copy_model(model, folder, scheme=None, edit=None):
    """With a pipeline for `scheme`; `edit` changes the arrays in place."""
    folder.mkdir(exist_ok=True)
    for path in TEXT.glob("*.json"):
        shutil.copy(path, folder)
    for path in model.parent.glob(f"{model.name}.*"):
        shutil.copy(path, folder)
    copy = folder / model.name
    if scheme:
        source, target = (
            SourceEncoder(Scheme.parse(scheme)),
            TargetEncoder(Casing({"i": "I"}), None),
        )
        Pipeline(source, target).save(f"{copy}.pipeline.json")
    if edit:
        import tensorflow as tf

        from nematus.checkpoint.arrays import write_arrays

        reader = tf.train.load_checkpoint(model)
        arrays = {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()}
        edit(arrays)
        write_arrays(str(copy), arrays)
    return copy


def with_unknown_full_stops(folder, scheme=None):
    """A model that likes the unknown word (2) a little better than a full stop (3)."""

    def edit(arrays):
        matrix, bias = (arrays[f"decoder/next_word_predictor/hidden_to_logits/{n}"] for n in "Wb")
        embeddings = arrays["decoder/embedding/embeddings"]
        matrix[:, 2], bias[2], embeddings[2] = matrix[:, 3], bias[3] + 0.5, embeddings[3]

    return copy_model(STACKED, folder, scheme, edit)


def with_other_source_ids(folder):
    """The model RNN again, but for the ids of two common source words."""

    def edit(arrays):
        embeddings = arrays["encoder/embedding/embeddings"]
        embeddings[[4, 6]] = embeddings[[6, 4]]

    copy = copy_model(RNN, folder, edit=edit)
    dictionary = json.loads((folder / "zh.json").read_bytes())
    dictionary["不"], dictionary["要"] = dictionary["要"], dictionary["不"]
    (folder / "zh.json").write_text(json.dumps(dictionary))
    return copy
