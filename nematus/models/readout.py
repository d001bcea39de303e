"""From the RNN decoder's states to scores over the vocabulary."""

import tensorflow as tf

from nematus.config.model import ModelOptions
from nematus.layers.embedding import Words
from nematus.layers.execution import Pass
from nematus.layers.linear import Linear
from nematus.layers.normalisation import MakeNorm
from nematus.layers.output import OutputLayer
from nematus.layers.weights import Scope, ones


class Readout(tf.Module):
    """A hidden layer and a softmax; or with them the lexical model; or a mixture of softmaxes.

    The features of a position are all that `project` needs, side by side.
    """

    def __init__(
        self, decoder: Scope, options: ModelOptions, norm: MakeNorm, tied: tf.Variable | None
    ) -> None:
        super().__init__()
        self._options, scope = options, decoder / "next_word_predictor"
        size, width, words = options.state_size, options.target_width, options.target_vocab_size
        on_embedding, on_hidden = options.rnn_dropout_embedding, options.rnn_dropout_hidden
        self._hidden = [
            Linear.dense(scope / name, inputs, width, norm, dropout)
            for name, inputs, dropout in (
                ("prev_emb_to_hidden", width, on_embedding),
                ("state_to_hidden", size, on_hidden),
                ("attended_context_to_hidden", 2 * size, on_hidden),
            )
        ]
        if options.output_hidden_activation == "prelu":
            self._slope = (scope / "hidden_prelu").weight("slope", (width,), ones)
        self._output = OutputLayer.biased(scope / "hidden_to_logits", width, words, tied)
        if options.rnn_lexical_model:
            source = options.embedding_size
            self._lexical = Linear.dense(decoder / "lexical", source, source, norm, on_hidden)
            self._lexical_output = OutputLayer.biased(scope / "lexical_to_logits", source, words)
        if (softmaxes := options.softmax_mixture_size) > 1:
            self._shares = Linear.dense(
                scope / "hidden_to_pi_logits", width, softmaxes, lambda *_: None, on_embedding
            )
            self._experts = [
                Linear.dense(scope / f"hidden_to_mos_hidden_{n}", width, width, norm, on_embedding)
                for n in range(softmaxes)
            ]

    def source_values(
        self, vectors: tf.Tensor, encoded: tf.Tensor, run: Pass
    ) -> dict[str, tf.Tensor]:
        """What `features` needs attended to, from the source's embeddings and encoding."""
        values = {}
        if self._options.rnn_lexical_model:
            values["embeddings"] = run.drop(vectors, "lexical", self._options.rnn_dropout_embedding)
        if not run.training:  # once for each source word, as in Decoder.begin
            (values["readout"],) = self._hidden[2].products(encoded, run)
        return values

    def features(
        self, words: Words, output: tf.Tensor, attended: dict[str, tf.Tensor], run: Pass
    ) -> tf.Tensor:
        of_word, of_output, of_context = self._hidden
        if run.training:
            context = of_context(attended["context"], run)
        else:
            (context,) = of_context.finisher()([attended["readout"]])
        word = of_word(words.vectors, run, words.repeats)
        hidden = self._activate(tf.add_n([word, of_output(output, run), context]))
        if self._options.softmax_mixture_size > 1:
            experts = [self._dropped(tf.tanh(each(hidden, run)), "", run) for each in self._experts]
            return tf.concat([*experts, tf.nn.log_softmax(self._shares(hidden, run))], 1)
        hidden = self._dropped(hidden, "", run)
        if not self._options.rnn_lexical_model:
            return hidden
        source = tf.tanh(attended["embeddings"])
        lexical = tf.tanh(self._lexical(source, run)) + source
        return tf.concat([hidden, self._dropped(lexical, "lexical ", run)], 1)

    def project(self, features: tf.Tensor, candidates: tf.Tensor | None, run: Pass) -> tf.Tensor:
        options, width = self._options, self._options.target_width
        if options.rnn_lexical_model:
            hidden, lexical = tf.split(features, [width, options.embedding_size], 1)
            return self._output(hidden, candidates, run) + self._lexical_output(
                lexical, candidates, run
            )
        if (softmaxes := options.softmax_mixture_size) == 1:
            return self._output(features, candidates, run)
        *experts, shares = tf.split(features, [width] * softmaxes + [softmaxes], 1)
        terms = [
            tf.nn.log_softmax(self._output(expert, None, run)) + share
            for expert, share in zip(experts, tf.split(shares, softmaxes, 1), strict=True)
        ]
        mixed = tf.reduce_logsumexp(terms, 0)  # each softmax needs all the words
        return mixed if candidates is None else tf.gather(mixed, candidates, axis=1)

    def _activate(self, values: tf.Tensor) -> tf.Tensor:
        name = self._options.output_hidden_activation
        if name == "prelu":
            positive = tf.nn.relu(values)
            return positive + self._slope * (values - positive)
        return {"tanh": tf.tanh, "relu": tf.nn.relu, "linear": tf.identity}[name](values)

    def _dropped(self, values: tf.Tensor, name: str, run: Pass) -> tf.Tensor:
        values = run.drop(values, f"{name}features", self._options.rnn_dropout_embedding)
        return run.drop_each(values, f"{name}output", self._options.rnn_dropout_output)
