"""What the Theano version, and the first TensorFlow one, called today's weights."""

import re

_OUTPUT = "decoder/next_word_predictor"
_DENSE_LAYERS = {
    "decoder/initial_state_constructor": "ff_state",
    f"{_OUTPUT}/hidden_to_logits": "ff_logit",
    f"{_OUTPUT}/attended_context_to_hidden": "ff_logit_ctx",
    f"{_OUTPUT}/state_to_hidden": "ff_logit_lstm",
    f"{_OUTPUT}/prev_emb_to_hidden": "ff_logit_prev",
}
_DENSE_PARTS = {"W": "W", "b": "b", "new_mean": "ln_b", "new_std": "ln_s"}
_ATTENTION_PARTS = {
    "state_to_hidden": "W_comb_att",
    "hidden_state_norm": "W_comb_att",
    "context_to_hidden": "Wc_att",
    "hidden_context_norm": "Wc_att",
    "hidden_bias": "b_att",
    "hidden_to_score": "U_att",
}
# In an ordinary GRU, and in the decoder's transitions that follow the attention.
_GRU_PARTS = {
    "state_to_gates": ("U", "U_nl"),
    "gates_state_norm": ("U", "U_nl"),
    "state_to_proposal": ("Ux", "Ux_nl"),
    "proposal_state_norm": ("Ux", "Ux_nl"),
    "input_to_gates": ("W", "Wc"),
    "gates_x_norm": ("W", "Wc"),
    "input_to_proposal": ("Wx", "Wcx"),
    "proposal_x_norm": ("Wx", "Wcx"),
    "gates_bias": ("b", "b_nl"),
    "proposal_bias": ("bx", "bx_nl"),
}
_NORM_PARTS = {"": "", "new_mean": "_lnb", "new_std": "_lns"}
_GRU = re.compile(r"\w+/(forward-stack|backward-stack|base|high)(?:/level(\d+))?/gru(\d+)/(.*)")


def theano_name(name: str) -> str | None:
    """None for an array that the Theano version does not have."""
    try:
        if match := re.fullmatch(r"encoder/embedding/embeddings(?:_(\d+))?", name):
            return f"Wemb{match[1] or ''}"
        if match := _GRU.fullmatch(name):
            return _theano_gru_name(match[1], int(match[2] or 0), int(match[3]), match[4])
        if name.startswith("decoder/base/attention/"):
            part, _, norm = name.removeprefix("decoder/base/attention/").partition("/")
            return f"decoder_{_ATTENTION_PARTS[part]}{_NORM_PARTS[norm]}"
        layer, _, part = name.rpartition("/")
        return f"{_DENSE_LAYERS[layer]}_{_DENSE_PARTS[part]}"
    except KeyError:
        return "Wemb_dec" if name == "decoder/embedding/embeddings" else None


def _theano_gru_name(stack: str, level: int, transition: int, weight: str) -> str:
    follows_attention = stack == "base" and transition > 0
    if stack == "base":
        layer = "decoder"
    elif stack == "high":
        layer = f"decoder_{level + 2}"
    else:
        # A stack changes direction at each level; Theano's names tell the direction itself.
        reverse = (stack == "backward-stack") != (level % 2 == 1)
        layer = ("encoder_r" if reverse else "encoder") + (f"_{level + 1}" if level else "")
    part, _, norm = weight.partition("/")
    depth = transition - follows_attention
    deep = f"_drt_{depth}" if depth else ""
    return f"{layer}_{_GRU_PARTS[part][follows_attention]}{deep}{_NORM_PARTS[norm]}"


_FIRST_VERSION_RULES = (
    (r"^encoder/(forward|backward)-stack/level0/gru0/", r"encoder/\1Encoder/"),
    (r"^decoder/base/(gru0|attention)/", "decoder/"),
    (r"^decoder/base/gru1/([^/]+)", r"decoder/\1_1"),
    (r"^decoder/embedding/", "decoder/y_embeddings_layer/"),
)


def first_version_name(name: str) -> str:
    """The name in a TensorFlow checkpoint of model_version 0.1."""
    for pattern, replacement in _FIRST_VERSION_RULES:
        name = re.sub(pattern, replacement, name)
    return name
