"""The Transformer, with normalisation before each sublayer."""

import math
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from nematus.batch import START, Source, Target
from nematus.config.model import ModelOptions
from nematus.layers.embedding import FactorEmbedding, look_up
from nematus.layers.execution import INFERENCE, Pass
from nematus.layers.heads import Grid, Heads, KeysAndValues, penalty_of
from nematus.layers.linear import Linear, Part
from nematus.layers.normalisation import Norm
from nematus.layers.output import OutputLayer
from nematus.layers.weights import Scope, WeightSource, glorot_uniform
from nematus.models.contract import Model, Smoothing, Step

_GO_ID = 1
_LONGEST_WAVE = 10_000


class Memory(NamedTuple):
    layers: list[KeysAndValues]
    penalty: tf.Tensor  # [B, 1, 1, S]


# For each layer of the decoder, the keys and values of each hypothesis's words so far.
Cache = list[KeysAndValues]


def _norm(scope: Scope, options: ModelOptions) -> Norm:
    if options.layer_normalization_type == "rmsnorm":
        return Norm.create(scope / "rms_norm", options.state_size, "scale", None)
    return Norm.create(scope / "layer_norm", options.state_size, "scale", "offset")


def _dense(scope: Scope, names: list[str], inputs: int, outputs: int, biased: bool) -> Linear:
    parts = [
        Part(
            f"{name}/dense_layer_weights",
            outputs,
            f"{name}/dense_layer_biases" if biased else None,
            None,
            glorot_uniform,
        )
        for name in names
    ]
    return Linear(scope, inputs, parts, dropout=0.0)


class Attention(tf.Module):
    """What self-attention and attention to the source have in common."""

    def __init__(self, layer: Scope, kind: str, options: ModelOptions) -> None:
        super().__init__()
        self._options, self._scope = options, layer / f"{kind}_attn_sublayer"
        self._norm = _norm(layer / f"pre_{kind}_attn_sublayer", options)
        self._heads = Heads(
            self._scope.prefix,
            options.transformer_num_heads,
            options.transformer_dropout_attn,
            options.transformer_drophead,
        )
        self._output = self._projection("context")

    def _projection(self, *names: str) -> Linear:
        size = self._options.state_size
        return _dense(self._scope, [f"{name}_projection" for name in names], size, size, False)

    def _add(self, values: tf.Tensor, contexts: tf.Tensor, run: Pass) -> tf.Tensor:
        rate = self._options.transformer_dropout_residual
        return tf.add_n(
            [values, run.drop_each(self._output(contexts, run), self._output.key, rate)]
        )


class SelfAttention(Attention):
    def __init__(self, layer: Scope, options: ModelOptions) -> None:
        super().__init__(layer, "self", options)
        self._inputs = self._projection("queries", "keys", "values")

    def __call__(
        self,
        values: tf.Tensor,
        grid: Grid,
        penalty: tf.Tensor | None,
        past: KeysAndValues | None,
        run: Pass,
    ) -> tuple[tf.Tensor, KeysAndValues]:
        queries, keys, contents = self._inputs.parts(self._norm(values), run)
        attended = self._heads.lay_out(keys, contents, grid.positions)
        if past is not None:
            attended = KeysAndValues(
                *(tf.concat(both, 2) for both in zip(past, attended, strict=True))
            )
        contexts, _ = self._heads(queries, grid, attended, penalty, run)
        return self._add(values, contexts, run), attended


class SourceAttention(Attention):
    def __init__(self, layer: Scope, options: ModelOptions) -> None:
        super().__init__(layer, "cross", options)
        self._queries, self._source = (
            self._projection("queries"),
            self._projection("keys", "values"),
        )

    def prepare(self, encoded: tf.Tensor, source: Source, run: Pass) -> KeysAndValues:
        keys, values = self._source.parts(encoded, run)
        return self._heads.lay_out(keys, values, source.grid)

    def __call__(
        self, values: tf.Tensor, grid: Grid, attended: KeysAndValues, penalty: tf.Tensor, run: Pass
    ) -> tuple[tf.Tensor, tf.Tensor]:
        queries = self._queries(self._norm(values), run)
        contexts, weights = self._heads(queries, grid, attended, penalty, run)
        return self._add(values, contexts, run), weights


class FeedForward(tf.Module):
    def __init__(self, layer: Scope, options: ModelOptions) -> None:
        super().__init__()
        self._options = options
        size, hidden = options.state_size, options.transformer_ffn_hidden_size
        self._norm = _norm(layer / "pre_ffn_sublayer", options)
        self._widen = _dense(layer, ["ff_layer_1"], size, hidden, True)
        self._narrow = _dense(layer, ["ff_layer_2"], hidden, size, True)

    def __call__(self, values: tf.Tensor, run: Pass) -> tf.Tensor:
        options = self._options
        # Despite its name, the original drops the first product's input, not the ReLU's output.
        inputs = run.drop_each(
            self._norm(values), self._widen.key, options.transformer_dropout_relu
        )
        outputs = self._narrow(tf.nn.relu(self._widen(inputs, run)), run)
        outputs = run.drop_each(outputs, self._narrow.key, options.transformer_dropout_residual)
        return tf.add_n([values, outputs])


class TransformerModel(Model):
    def __init__(self, options: ModelOptions, source: WeightSource) -> None:
        super().__init__()
        self._options = options
        root = Scope(source) / "transformer_model"
        shape = (options.target_vocab_size, options.state_size)

        def table(layer: str) -> tf.Variable:
            return (root / layer).weight("embedding_table", shape, glorot_uniform)

        self._embedding = FactorEmbedding(
            root / "encoder_embedding_layer",
            "embedding_table",
            options.source_vocab_sizes,
            options.dim_per_factor,
            glorot_uniform,
        )
        self._target_table = (
            self._embedding.tables[0]
            if options.tie_encoder_decoder_embeddings
            else table("decoder_embedding_layer")
        )
        tied = options.tie_decoder_embeddings
        self._output = OutputLayer(
            self._target_table if tied else table("softmax_projection_layer")
        )

        layers = [root / "encoder" / f"layer_{n + 1}" for n in range(options.transformer_enc_depth)]
        self._encoder = [
            (SelfAttention(each, options), FeedForward(each, options)) for each in layers
        ]
        self._encoder_norm = _norm(layers[-1] / "final_transform", options)
        layers = [root / "decoder" / f"layer_{n + 1}" for n in range(options.transformer_dec_depth)]
        self._decoder = [
            (
                SelfAttention(each, options),
                SourceAttention(each, options),
                FeedForward(each, options),
            )
            for each in layers
        ]
        self._decoder_norm = _norm(layers[-1] / "final_transform", options)
        self.weights = tuple(root.registry)

    def encode(self, source: Source, run: Pass = INFERENCE) -> tuple[Memory, Cache]:
        grid, real = Grid.of(source.packing, run)
        signal = tf.gather(
            self.position_signal(tf.range(tf.size(source.packing.sizes))), grid.times
        )
        values = self._prepare(self._embedding(source), signal, "source", run)
        penalty = penalty_of(real)[:, None, None]
        for attention, feed_forward in self._encoder:
            values = feed_forward(attention(values, grid, penalty, None, run)[0], run)
        encoded = self._encoder_norm(values)
        layers = [attention.prepare(encoded, source, run) for _, attention, _ in self._decoder]
        # Cut with a size that is not known while tracing, so that the time axis may grow.
        no_time = tf.minimum(tf.shape(source.grid)[1], 0)
        cache = tf.nest.map_structure(lambda part: part[:, :, :no_time], layers)
        return Memory(layers, penalty_of(source.grid_mask)[:, None, None]), cache

    def step(self, memory: Memory, state: Cache, tokens: tf.Tensor) -> Step:
        rows, signal = tf.size(tokens), self.position_signal(tf.shape(state[0].keys)[2:3])
        # A hypothesis attends to its own past, but shares the source with its sentence's others.
        grids = Grid.full(rows, rows), Grid.full(rows, tf.shape(memory.penalty)[0])
        return self._decode(memory, state, tokens, signal, grids, None, INFERENCE)

    def teacher_force(
        self, memory: Memory, state: Cache, target: Target, run: Pass = INFERENCE
    ) -> tf.Tensor:
        grid, _ = Grid.of(target.packing, run)
        times = tf.range(tf.size(target.packing.sizes))
        signal, future = (
            tf.gather(self.position_signal(times), grid.times),
            penalty_of(times[:, None] >= times),
        )
        no_past = [None] * len(state)
        return self._decode(memory, no_past, target.previous, signal, (grid, grid), future, run)[0]

    def project(
        self, features: tf.Tensor, candidates: tf.Tensor | None = None, run: Pass = INFERENCE
    ) -> tf.Tensor:
        return self._output(features, candidates, run)

    def _smoothing(self, rate: float) -> Smoothing:
        """The rate goes to the other words alone, and a perfect prediction costs nothing."""
        if not rate:
            return Smoothing(0.0, 0.0)
        others = self._options.target_vocab_size - 1
        entropy = -(1 - rate) * math.log(1 - rate) - rate * math.log(rate / others)
        return Smoothing(rate * (others + 1) / others, entropy)

    def _decode(
        self,
        memory: Memory,
        pasts: Cache | list[None],
        tokens: tf.Tensor,
        signal: tf.Tensor,
        grids: tuple[Grid, Grid],
        penalty: tf.Tensor | None,
        run: Pass,
    ) -> Step:
        vectors = look_up(self._target_table, tf.where(tf.equal(tokens, START), _GO_ID, tokens))
        values, cache = self._prepare(vectors, signal, "target", run), []
        for (to_self, to_source, feed_forward), source, past in zip(
            self._decoder, memory.layers, pasts, strict=True
        ):
            values, attended = to_self(values, grids[0], penalty, past, run)
            values, weights = to_source(values, grids[1], source, memory.penalty, run)
            values = feed_forward(values, run)
            cache.append(attended)
        return Step(self._decoder_norm(values), tf.reduce_mean(weights, 1), cache)

    def position_signal(self, times: tf.Tensor) -> tf.Tensor:
        """[T] to the sinusoids [T, H] that mark those positions."""
        waves = self._options.state_size // 2
        rates = np.exp(np.arange(waves) * -math.log(_LONGEST_WAVE) / (waves - 1), dtype=np.float32)
        angles = tf.cast(times, tf.float32)[:, None] * rates
        return tf.concat([tf.sin(angles), tf.cos(angles)], 1)

    def _prepare(self, vectors: tf.Tensor, signal: tf.Tensor, side: str, run: Pass) -> tf.Tensor:
        values = vectors * self._options.state_size**0.5 + signal
        return run.drop_each(values, side, self._options.transformer_dropout_embeddings)
