import json
from dataclasses import asdict, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nematus.config.model import ModelOptions
from nematus.config.option import options_of
from nematus.config.saved import SavedConfig, config_of
from nematus.config.training import TrainingOptions
from nematus.errors import NematusError
from support import CASES

CONFIGS = [json.loads(path.read_bytes()) for path in sorted(CASES.glob("*/model*[0z].json"))]
KEYS = sorted(
    {key for each in options_of(ModelOptions) for key in (each.name, *each.old)}
    | {"format_version", "model_version", "dictionary_digests", "exponential_smoothing"}
    | {"use_dropout", "source_vocab_size", "deep_include_ctx", "encoder", "decoder_deep"}
)
SCALARS = st.one_of(
    st.sampled_from([None, True, False, -1, 0, 1, 2, 3, 10**400, "transformer", "\0", "\ud800"]),
    st.integers(),
    st.floats(),
    st.text(max_size=5),
)
VALUES = SCALARS | st.lists(SCALARS, max_size=3) | st.sampled_from([{}, {"a": 1}, [[]], [{}, {}]])


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "model.json"

    def read(config):
        path.write_text(json.dumps(config))
        return SavedConfig.read(str(path))

    return read


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    st.sampled_from(CONFIGS),
    st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=3),
    st.sets(st.sampled_from(KEYS), max_size=3),
)
def test_any_config_gives_options_that_save_unchanged_or_our_error(read, base, changes, dropped):
    try:
        config = read({k: v for k, v in (base | changes).items() if k not in dropped})
        again = read(config_of(config.options, []) | {"dictionaries": config.options.dictionaries})
        assert again.options == replace(
            config.options, target_embedding_size=config.options.target_width
        )
        for name in config.options.dictionaries:
            config.dictionary_files(name)
    except NematusError as error:
        assert "model.json" in str(error)


def test_new_keys_win_over_old_ones(read):
    config = read({"dictionaries": ["a", "b"], "embedding_size": 4, "dim": 5, "state_size": 6})
    assert (config.options.state_size, config.options.theano_compat) == (6, False)


@pytest.mark.parametrize(
    "switch, rate", [({}, 0), ({"use_dropout": False}, 0), ({"use_dropout": True}, 0.3)]
)
def test_dropout_rates_count_only_with_their_switch(read, switch, rate):
    config = {"dictionaries": ["a", "b"], "dim_word": 4, "dropout_hidden": 0.3}
    assert read(config | switch).options.rnn_dropout_hidden == rate


def test_n_words_src_caps_every_factor(read):
    config = {"dictionaries": [*"abc"], "factors": 2, "dim_word": 4, "dim_per_factor": [2, 2]}
    assert read(config | {"n_words_src": 7}).options.source_vocab_sizes == [7, 7]


def test_we_save_no_key_that_the_original_takes_for_an_old_one():
    """It stops at a config that has both names of an option."""
    options = TrainingOptions(dictionaries=["a", "b"], source_dataset="s", target_dataset="t")
    old = {name for each in options_of(options) for name in each.old} - asdict(options).keys()
    assert not (old | {"use_dropout"}) & config_of(options, []).keys()
