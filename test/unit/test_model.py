import numpy as np
import pytest
import tensorflow as tf

from nematus.config.model import ModelOptions
from nematus.corpus.encoding import Codec, Pair
from nematus.corpus.packing import pack_pairs, pack_source
from nematus.corpus.shapes import BlockShapes, StepShapes
from nematus.layers.embedding import FactorEmbedding
from nematus.layers.execution import INFERENCE, Compilation, Pass
from nematus.layers.graphs import Graph
from nematus.layers.products import weight_gradient
from nematus.layers.weights import Scope, fresh_weights, random_matrix
from nematus.models.building import load_model
from nematus.text.vocabulary import Vocabulary

LETTERS = Vocabulary({token: n for n, token in enumerate(["<EOS>", "<GO>", "<UNK>", *"abcde"])})
CODEC = Codec((LETTERS, LETTERS), LETTERS, is_bag=(False, True))
PAIRS = [
    Pair(CODEC.encode_source(source, "", 0), CODEC.encode_target(target))
    for source, target in [("a|b+c", "a b c d"), ("b|a c|d+d+e a|b e|e", "e"), ("c|c d|a", "b b")]
]
DROPOUTS = [
    f"rnn_dropout_{kind}"
    for kind in ("embedding", "hidden", "source", "target", "inputs", "output")
]
DEEP = {
    "rnn_enc_depth": 2,
    "rnn_dec_depth": 2,
    "rnn_dec_base_transition_depth": 3,
    "rnn_dec_deep_context": True,
    "rnn_layer_normalization": True,
}
TRANSFORMER_DROPOUTS = [
    *(f"transformer_dropout_{kind}" for kind in ("embeddings", "residual", "relu", "attn")),
    "transformer_drophead",
]
TRANSFORMER = {
    "model_type": "transformer",
    "embedding_size": 6,
    "dim_per_factor": [4, 2],
    "target_embedding_size": 6,
    "transformer_enc_depth": 1,
    "transformer_dec_depth": 2,
    "transformer_num_heads": 2,
    "transformer_ffn_hidden_size": 5,
    **dict.fromkeys(TRANSFORMER_DROPOUTS, 0.0),
}
LEXICAL = {"rnn_lexical_model": True, "output_hidden_activation": "prelu"}
MIXTURE = {"softmax_mixture_size": 2, "theano_compat": True, "rnn_enc_transition_depth": 2}
RMS = {"rnn_layer_normalization": True, "layer_normalization_type": "rmsnorm"}
ALL_DROPOUTS = dict.fromkeys(DROPOUTS + TRANSFORMER_DROPOUTS, 0.1)


def random_model(**changes):
    defaults = {
        "dictionaries": ["", "", ""],
        "factors": 2,
        "bag_factors": [1],
        "embedding_size": 7,
        "dim_per_factor": [4, 3],
        "state_size": 6,
        "source_vocab_sizes": [8, 8],
        "target_vocab_size": 8,
        "target_embedding_size": 5,
    }
    options = ModelOptions(**defaults | changes)
    random = np.random.default_rng(0)
    return load_model(options, lambda _, shape: random.normal(0, 0.5, shape))


def cost_and_gradients(model, compilation=Compilation.NONE):
    variables = [weight.variable for weight in model.weights]

    def function(batch, seed):
        run = Pass(tf.ensure_shape(seed, [2]), compilation)
        cost = tf.reduce_sum(model.word_costs(batch, run, smoothing=0.1))
        return cost, [tf.convert_to_tensor(each) for each in tf.gradients(cost, variables)]

    if compilation is Compilation.STEP:
        return tf.function(function, jit_compile=True, autograph=False)
    return Graph(function)


@pytest.mark.parametrize(
    "options, compilation",
    [
        (DEEP, Compilation.NONE),
        (DEEP | LEXICAL, Compilation.STEP),
        (MIXTURE | RMS, Compilation.NONE),
        (TRANSFORMER, Compilation.NONE),
        (TRANSFORMER | RMS, Compilation.STEP),
    ],
)
def test_every_gradient_matches_finite_differences_under_dropout(options, compilation):
    model = random_model(**options | ALL_DROPOUTS)
    function = cost_and_gradients(model, compilation)
    shapes = [StepShapes(4)] if compilation is Compilation.STEP else []
    arguments = pack_pairs(PAIRS, CODEC.is_bag, *shapes), np.array([3, 4])
    _, gradients = function(*arguments)
    for weight, gradient in zip(model.weights, gradients, strict=True):
        value, norm = weight.variable.numpy(), np.linalg.norm(gradient)
        assert norm > 0, weight.shapes
        costs = []
        for distance in (-2e-3, 2e-3):
            weight.variable.assign(value + distance * gradient / norm)
            costs.append(float(function(*arguments)[0]))
        weight.variable.assign(value)
        assert (costs[1] - costs[0]) / 4e-3 == pytest.approx(norm, 0.02, 3e-3), weight.shapes


@pytest.mark.parametrize("options", [DEEP, TRANSFORMER])
def test_the_rectangular_compiled_step_equals_the_packed_one(options):
    model, seed = random_model(**options), np.array([1, 1])
    packed = cost_and_gradients(model)(pack_pairs(PAIRS, CODEC.is_bag), seed)
    padded = pack_pairs(PAIRS, CODEC.is_bag, StepShapes(4))
    compiled = cost_and_gradients(model, Compilation.STEP)(padded, seed)
    for ours, theirs in zip(tf.nest.flatten(packed), tf.nest.flatten(compiled), strict=True):
        assert np.allclose(ours, theirs, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("options", [{}, TRANSFORMER])
def test_rounded_shapes_change_no_gradient(options):
    function, seed = cost_and_gradients(random_model(**options)), np.array([1, 1])
    random = np.random.default_rng(0)
    for count in range(1, 30):
        pairs = [PAIRS[index] for index in random.integers(3, size=count)]
        exact = function(pack_pairs(pairs, CODEC.is_bag), seed)
        rounded = function(pack_pairs(pairs, CODEC.is_bag, BlockShapes()), seed)
        for ours, theirs in zip(tf.nest.flatten(exact), tf.nest.flatten(rounded), strict=True):
            assert np.allclose(ours, theirs, rtol=1e-3, atol=1e-4)


def test_recomputing_attention_changes_no_gradient(monkeypatch):
    model, arguments = random_model(), (pack_pairs(PAIRS, CODEC.is_bag), np.array([1, 1]))
    kept = cost_and_gradients(model)(*arguments)
    monkeypatch.setattr("nematus.layers.attention._RECOMPUTED_WIDTH", 1)
    recomputed = cost_and_gradients(model)(*arguments)
    for ours, theirs in zip(tf.nest.flatten(kept), tf.nest.flatten(recomputed), strict=True):
        assert np.allclose(ours, theirs, atol=1e-6)


def test_widening_clashing_rows_changes_no_gradient():
    values, upstream = tf.random.normal([5, 512]), tf.random.normal([5, 1024])
    widened = weight_gradient(values, upstream, tf.float32, Pass(compilation=Compilation.BLOCKS))
    assert np.allclose(widened, values.numpy().T @ upstream.numpy(), atol=1e-4)


@pytest.mark.parametrize("dropout", ALL_DROPOUTS)
def test_dropout_depends_on_the_seed_alone_and_only_in_training(dropout):
    batch = pack_pairs(PAIRS, CODEC.is_bag)
    options = {} if dropout in DROPOUTS else TRANSFORMER
    model = random_model(**options | {dropout: 0.4})
    cost = Graph(lambda batch, seed: tf.reduce_sum(model.word_costs(batch, Pass(seed))))
    first, again, other = (float(cost(batch, np.array([1, n]))) for n in (1, 1, 2))
    assert first == again != other
    assert np.allclose(model.word_costs(batch), random_model(**options).word_costs(batch))


def test_dropout_keeps_the_mean_and_a_sentence_keeps_its_mask():
    packing = pack_pairs(PAIRS, CODEC.is_bag).target.packing
    values = tf.ones([len(packing.rows), 4000])
    dropped = Pass(tf.constant([1, 1], tf.int64)).over(packing).drop(values, "x", 0.25).numpy()
    assert dropped.mean() == pytest.approx(1, abs=0.03)
    assert (dropped == 0).mean() == pytest.approx(0.25, abs=0.02)
    assert np.array_equal(dropped, dropped[packing.rows])
    assert not np.array_equal(dropped[0], dropped[1])
    assert INFERENCE.drop(values, "x", 0.25) is values


def test_a_bag_is_the_sum_of_its_members_and_passes_each_the_gradient():
    embedding = FactorEmbedding(Scope(fresh_weights(1)), "table", [8, 8], [4, 3], random_matrix)
    source = pack_source([CODEC.encode_source("a|d+d+e b|c", "", 0)], CODEC.is_bag)
    words, members = (table.numpy() for table in embedding.tables)
    a, _, c, d, e = LETTERS.encode("abcde")
    with tf.GradientTape() as tape:
        vectors = embedding(source)
        first_word = tf.reduce_sum(vectors[0])
    assert np.allclose(vectors[0], [*words[a], *(2 * members[d] + members[e])])
    assert np.allclose(vectors[1, 4:], members[c])
    assert np.allclose(vectors[2], [*words[0], *members[0]])
    gradient = tf.convert_to_tensor(tape.gradient(first_word, embedding.tables[1])).numpy()
    assert gradient[:, 0].tolist() == [0, 0, 0, 0, 0, 0, 2, 1]


def test_a_long_bag_is_whole_and_costs_only_its_own_members():
    long = CODEC.encode_source("a|" + "+".join("b" * 5000), "", 0)
    bag = pack_source([long, *[PAIRS[0].source] * 99], CODEC.is_bag).factors[1]
    assert len(bag.members) == 5001 + 99 * 3


@pytest.mark.parametrize("options", [LEXICAL, TRANSFORMER])
def test_hypotheses_share_one_memory(options):
    model = random_model(**options)
    memory, state = model.encode(pack_source([pair.source for pair in PAIRS], CODEC.is_bag))
    single = model.step(memory, state, tf.constant([3, 4, 5]))
    doubled = tf.nest.map_structure(lambda part: tf.repeat(part, 2, 0), state)
    double = model.step(memory, doubled, tf.constant([3, 6, 4, 6, 5, 6]))
    assert np.allclose(double.features[::2], single.features, atol=1e-6)
    assert double.attention.shape == (3, 2, 5)
    assert np.allclose(tf.reduce_sum(double.attention[0, :, :2], -1), 1)


@pytest.mark.parametrize("options", [{}, {"tie_decoder_embeddings": True}, LEXICAL, TRANSFORMER])
def test_projecting_onto_candidates(options):
    model, batch = random_model(**options), pack_pairs(PAIRS, CODEC.is_bag)
    features = model.teacher_force(*model.encode(batch.source), batch.target)
    some = model.project(features, tf.constant([6, 0]))
    assert np.allclose(some, model.project(features).numpy()[:, [6, 0]], atol=1e-6)


@pytest.mark.parametrize("options", [DEEP | LEXICAL, MIXTURE, TRANSFORMER])
def test_steps_give_what_teacher_forcing_gives(options):
    model, batch = random_model(**options), pack_pairs(PAIRS[:1], CODEC.is_bag)
    memory, state = model.encode(batch.source)
    forced = model.teacher_force(memory, state, batch.target)
    for token, expected in zip(batch.target.previous, forced, strict=True):
        features, _, state = model.step(memory, state, tf.constant([token]))
        assert np.allclose(features[0], expected, atol=1e-5)


@pytest.mark.parametrize("compiled", [False, True])
def test_each_name_has_its_own_mask(compiled):
    def masks(seed):
        return tf.stack([Pass(seed).dropout_mask(f"layer {n}", 0.5, [64]) for n in range(12)])

    drawn = tf.function(masks, jit_compile=compiled, autograph=False)(tf.constant([1, 2], tf.int64))
    assert len(np.unique(drawn, axis=0)) == 12
