"""A bidirectional GRU encoder and a conditional GRU decoder with attention."""

from functools import partial

import tensorflow as tf

from nematus.batch import START, Bag, Packing, Source, Target
from nematus.config.model import ModelOptions
from nematus.layers.attention import Attended, Attention
from nematus.layers.embedding import FactorEmbedding, Words, look_up
from nematus.layers.execution import INFERENCE, Pass, count_rows
from nematus.layers.gru import BiasOn, Gru
from nematus.layers.linear import Linear, Repeats
from nematus.layers.normalisation import Norm
from nematus.layers.scan import scan
from nematus.layers.weights import Scope, WeightSource, random_matrix
from nematus.models.contract import Model, Step
from nematus.models.readout import Readout

States = list[tf.Tensor]  # [B * K, H] for each level of the decoder


def _norm(options: ModelOptions, scope: Scope, width: int) -> Norm | None:
    if not options.rnn_layer_normalization:
        return None
    if options.layer_normalization_type == "rmsnorm":
        return Norm.create(scope, width, "scale", None)
    return Norm.create(scope, width, "new_std", "new_mean")


def _gru(
    options: ModelOptions,
    scope: Scope,
    transitions: range,
    input_size: int,
    input_dropout: float,
    bias_on: BiasOn,
) -> Gru:
    return Gru(
        [scope / f"gru{index}" for index in transitions],
        input_size,
        options.state_size,
        bias_on=bias_on,
        bare_biases=options.theano_compat,
        norm=partial(_norm, options),
        input_dropout=input_dropout,
        state_dropout=options.rnn_dropout_hidden,
    )


class EncoderStack(tf.Module):
    """Levels that alternate in direction, with residual connections above the first."""

    def __init__(self, scope: Scope, options: ModelOptions, starts_backward: bool) -> None:
        super().__init__()
        self._starts_backward = starts_backward
        inputs = [(options.embedding_size, options.rnn_dropout_embedding)]
        inputs += [(options.state_size, options.rnn_dropout_hidden)] * (options.rnn_enc_depth - 1)
        transitions = range(options.rnn_enc_transition_depth)
        self._levels = [
            _gru(options, scope / f"level{level}", transitions, size, dropout, BiasOn.INPUT)
            for level, (size, dropout) in enumerate(inputs)
        ]

    def __call__(self, words: Words, packing: Packing, run: Pass) -> tf.Tensor:
        values, repeats = words
        for level, gru in enumerate(self._levels):
            backward = self._starts_backward == (level % 2 == 0)
            (states,) = scan(
                partial(self._step, gru),
                packing,
                state=tf.zeros([count_rows(packing, run), gru.state_size]),
                inputs=gru.input.parts(values, run, None if level else repeats),
                output_widths=[gru.state_size],
                linears=gru.transitions,
                run=run,
                reverse=backward,
            )
            values = values + states if level else states
        return values

    @staticmethod
    def _step(
        gru: Gru, state: tf.Tensor, inputs: list[tf.Tensor], _: None, run: Pass
    ) -> tuple[tf.Tensor, list[tf.Tensor]]:
        state = gru(state, inputs, run)
        return state, [state]


class Decoder(tf.Module):
    """The recurrent part: a GRU, attention, a second GRU, then any higher levels."""

    def __init__(self, scope: Scope, options: ModelOptions) -> None:
        super().__init__()
        size, dropout = options.state_size, options.rnn_dropout_hidden
        norm, base = partial(_norm, options), scope / "base"
        self._start = Linear.dense(
            scope / "initial_state_constructor", 2 * size, size, norm, dropout
        )
        self.first = _gru(
            options,
            base,
            range(1),
            options.target_width,
            options.rnn_dropout_embedding,
            BiasOn.INPUT,
        )
        self._attention = Attention(base / "attention", size, 2 * size, norm, dropout)
        transitions = range(1, options.rnn_dec_base_transition_depth)
        self._second = _gru(options, base, transitions, 2 * size, dropout, BiasOn.STATE)
        self._deep_context = options.rnn_dec_deep_context
        self._high = [
            _gru(
                options,
                scope / "high" / f"level{level}",
                range(options.rnn_dec_high_transition_depth),
                3 * size if self._deep_context else size,
                dropout,
                BiasOn.INPUT if options.theano_compat else BiasOn.STATE,
            )
            for level in range(options.rnn_dec_depth - 1)
        ]

    @property
    def step_linears(self) -> list[Linear]:
        linears = [*self.first.transitions, self._attention.query]
        for gru in (self._second, *self._high):
            linears += [gru.input, *gru.transitions]
        return linears

    def begin(
        self, encoded: tf.Tensor, extras: dict[str, tf.Tensor], source: Source, run: Pass
    ) -> tuple[Attended, States]:
        """`extras` are packed like the encoder's output, and are attended to with it."""
        values = dict(extras)
        if run.training or (self._deep_context and self._high):
            values["context"] = encoded
        if not run.training:
            # A product commutes with attention's weighted sum, so it can be taken once for each
            # source word instead of once for each hypothesis and step.
            (values["projected"],) = self._second.input.products(encoded, run)
        memory = self._attention.prepare(encoded, values, source, run)
        context = memory.values["context"] if run.training else tf.gather(encoded, source.grid)
        shares = source.grid_mask / tf.reduce_sum(source.grid_mask, 1, keepdims=True)
        mean = tf.squeeze(tf.matmul(tf.expand_dims(shares, 1), context), 1)
        return memory, [tf.tanh(self._start(mean, run.over(None)))] * (1 + len(self._high))

    def advance(
        self, memory: Attended, states: States, inputs: list[tf.Tensor], run: Pass
    ) -> tuple[States, tf.Tensor, dict[str, tf.Tensor], tf.Tensor]:
        """New states, the top level's output, the attended values, and attention's weights."""
        state = self.first(states[0], inputs, run)
        attended, attention = self._attention(memory, state, run)
        if run.training:
            read = self._second.input.parts(attended["context"], run)
        else:
            read = self._second.input.finisher()([attended["projected"]])
        output = self._second(state, read, run)
        new_states = [output]
        for gru, state in zip(self._high, states[1:], strict=True):
            below = tf.concat([output, attended["context"]], -1) if self._deep_context else output
            new_states.append(gru(state, gru.input.parts(below, run), run))
            output += new_states[-1]
        return new_states, output, attended, attention


class RnnModel(Model):
    def __init__(self, options: ModelOptions, source: WeightSource) -> None:
        super().__init__()
        self._options = options
        root = Scope(source)
        encoder, decoder = root / "encoder", root / "decoder"
        width, words = options.target_width, options.target_vocab_size

        self._embedding = FactorEmbedding(
            encoder / "embedding",
            "embeddings",
            options.source_vocab_sizes,
            options.dim_per_factor,
            random_matrix,
        )
        self._stacks = [
            EncoderStack(encoder / "forward-stack", options, starts_backward=False),
            EncoderStack(encoder / "backward-stack", options, starts_backward=True),
        ]
        if options.rnn_enc_depth % 2 == 0:  # the one whose top level reads forward comes first
            self._stacks = self._stacks[::-1]

        self._target_table = (
            self._embedding.tables[0]
            if options.tie_encoder_decoder_embeddings
            else (decoder / "embedding").weight("embeddings", (words, width), random_matrix)
        )
        self._decoder = Decoder(decoder, options)
        tied = self._target_table if options.tie_decoder_embeddings else None
        self._readout = Readout(decoder, options, partial(_norm, options), tied)
        self.weights = tuple(root.registry)

    def encode(self, source: Source, run: Pass = INFERENCE) -> tuple[Attended, States]:
        options, run = self._options, run.over(source.packing)
        has_bags = any(isinstance(factor, Bag) for factor in source.factors)
        words = Words(
            self._embedding(source), None if has_bags else Repeats.among(source.factors, run)
        )
        words = words.dropped("source", options.rnn_dropout_source, options.rnn_dropout_inputs, run)
        encoded = tf.concat([stack(words, source.packing, run) for stack in self._stacks], -1)
        encoded = run.drop_each(encoded, "encoded", options.rnn_dropout_inputs)
        extras = self._readout.source_values(words.vectors, encoded, run)
        return self._decoder.begin(encoded, extras, source, run)

    def step(self, memory: Attended, state: States, tokens: tf.Tensor) -> Step:
        words = self._embed_target(tokens, INFERENCE)
        inputs = self._decoder.first.input.parts(words.vectors, INFERENCE, words.repeats)
        state, output, attended, attention = self._decoder.advance(memory, state, inputs, INFERENCE)
        return Step(self._readout.features(words, output, attended, INFERENCE), attention, state)

    def teacher_force(
        self, memory: Attended, state: States, target: Target, run: Pass = INFERENCE
    ) -> tf.Tensor:
        widths = {
            name: each.shape[2] for name, each in memory.values.items() if name != "projected"
        }

        def step(
            states: States, inputs: list[tf.Tensor], memory: Attended, run: Pass
        ) -> tuple[States, list[tf.Tensor]]:
            states, output, attended, _ = self._decoder.advance(memory, states, inputs, run)
            return states, [output, *(attended[name] for name in widths)]

        options, run = self._options, run.over(target.packing)
        words = self._embed_target(target.previous, run)
        words = words.dropped("target", options.rnn_dropout_target, options.rnn_dropout_inputs, run)
        outputs, *attended = scan(
            step,
            target.packing,
            state=state,
            inputs=self._decoder.first.input.parts(words.vectors, run, words.repeats),
            memory=memory,
            output_widths=[options.state_size, *widths.values()],
            linears=self._decoder.step_linears,
            run=run,
        )
        return self._readout.features(words, outputs, dict(zip(widths, attended, strict=True)), run)

    def project(
        self, features: tf.Tensor, candidates: tf.Tensor | None = None, run: Pass = INFERENCE
    ) -> tf.Tensor:
        return self._readout.project(features, candidates, run)

    def _embed_target(self, tokens: tf.Tensor, run: Pass) -> Words:
        """The first input is a zero vector."""
        vectors = look_up(self._target_table, tf.maximum(tokens, 0))
        started = tf.expand_dims(tf.cast(tf.not_equal(tokens, START), tf.float32), 1)
        return Words(vectors * started, Repeats.among([tokens], run))
