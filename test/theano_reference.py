"""The Theano version's equations in NumPy, on arrays under Theano's own names."""

import numpy as np


def sentence_cost(arrays, config, source, target):
    """`source` is [S, factors] and `target` [T]; both end in 0."""
    old_dropout = config["use_dropout"] and config.get("model_version", 0) < 0.1
    embedding, hidden, source_word, target_word = (
        1 - config[f"dropout_{kind}"] if old_dropout else 1
        for kind in ("embedding", "hidden", "source", "target")
    )

    def norm(values, name):
        if not config["layer_normalisation"]:
            return values
        centred = values - values.mean(-1, keepdims=True)
        deviation = np.sqrt(values.var(-1, keepdims=True) + 1e-5)
        return centred / deviation * arrays[f"{name}s"] + arrays[f"{name}b"]

    def times(values, matrix, bias=None):
        return norm(values @ arrays[matrix] + (arrays[bias] if bias else 0), f"{matrix}_ln")

    def dense(values, name):
        return norm(values @ arrays[f"{name}_W"] + arrays[f"{name}_b"], f"{name}_ln_")

    def blend(state, gates, from_state, from_input):
        reset, update = np.split(1 / (1 + np.exp(-gates)), 2)
        return update * state + (1 - update) * np.tanh(from_state * reset + from_input)

    def gru(layer, state, below, depth):
        for deep in ["", *(f"_drt_{n}" for n in range(1, depth))]:
            gates, proposal = (
                arrays[f"{layer}_b{x}{deep}"]
                if deep
                else times(below, f"{layer}_W{x}", f"{layer}_b{x}")
                for x in ("", "x")
            )
            gates = gates + times(state * hidden, f"{layer}_U{deep}")
            state = blend(state, gates, times(state * hidden, f"{layer}_Ux{deep}"), proposal)
        return state

    def scan(layer, inputs):
        states = [np.zeros(config["dim"])]
        for below in inputs:
            states.append(gru(layer, states[-1], below, config["enc_recurrence_transition_depth"]))
        return np.array(states[1:])

    words = np.hstack([arrays[f"Wemb{n or ''}"][ids] for n, ids in enumerate(source.T)])
    words = words * source_word * embedding
    forward, backward = scan("encoder", words), scan("encoder_r", words[::-1])[::-1]
    for level in range(2, config["enc_depth"] + 1):
        forward, backward = (
            backward + scan(f"encoder_{level}", backward * hidden),
            forward + scan(f"encoder_r_{level}", forward[::-1] * hidden)[::-1],
        )
    memory = np.hstack([forward, backward])
    keys = times(memory * hidden, "decoder_Wc_att", "decoder_b_att")

    table = arrays["Wemb" if config["tie_encoder_decoder_embeddings"] else "Wemb_dec"]
    output = table.T if config["tie_decoder_embeddings"] else arrays["ff_logit_W"]
    states = [np.tanh(dense(memory.mean(0) * hidden, "ff_state"))] * config["dec_depth"]
    previous, cost = np.zeros(config["dim_word"]), 0
    for word in target:
        state = gru("decoder", states[0], previous, 1)
        energies = np.tanh(keys + times(state * hidden, "decoder_W_comb_att")) * hidden
        weights = np.exp(energies @ arrays["decoder_U_att"] + arrays["decoder_c_tt"])
        context = (memory * weights / weights.sum()).sum(0)
        for n in range(config["dec_base_recurrence_transition_depth"] - 1):
            deep = f"_drt_{n}" if n else ""
            gates, proposal = (
                times(state * hidden, f"decoder_U{x}_nl{deep}", f"decoder_b{x}_nl{deep}")
                for x in ("", "x")
            )
            read = [0 if n else times(context * hidden, f"decoder_Wc{x}") for x in ("", "x")]
            state = blend(state, gates + read[0], proposal, read[1])
        states[0] = state
        for n in range(1, config["dec_depth"]):
            below = np.hstack([state, context]) if config["dec_deep_context"] else state
            depth = config["dec_high_recurrence_transition_depth"]
            states[n] = gru(f"decoder_{n + 1}", states[n], below * hidden, depth)
            state = state + states[n]
        features = np.tanh(
            dense(state * hidden, "ff_logit_lstm")
            + dense(previous, "ff_logit_prev")
            + dense(context * hidden, "ff_logit_ctx")
        )
        logits = features * hidden @ output + arrays["ff_logit_b"]
        cost += np.logaddexp.reduce(logits) - logits[word]
        previous = table[word] * target_word * embedding
    return cost
