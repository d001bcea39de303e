"""Training settings that suit a prepared corpus. Options go by their flags' names."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from nematus.config.presets import Preset
from nematus.text.preparation import PreparedCorpus
from nematus.text.vocabulary import RESERVED

_EPOCHS = 12


class _Size(NamedTuple):
    below_pairs: float
    embedding: int
    state: int
    batch: int
    learning_rate: float
    epochs: int = _EPOCHS


_SIZES = (
    _Size(10_000, 128, 128, 40, 0.005),
    _Size(100_000, 160, 160, 256, 0.01, epochs=15),
    _Size(300_000, 256, 256, 128, 0.005),
    _Size(1_000_000, 384, 512, 80, 0.0007),
    _Size(math.inf, 512, 1024, 80, 0.0005),
)
# Beyond this, SOAP, a second output layer and typos cost much, and their gain is not known.
_SMALL_CORPUS = 300_000
_WHOLE_VOCABULARY = 1_000  # up to this many entries are always kept
_LARGEST_VOCABULARY = 50_000
_EPOCHS_WITHOUT_OVERFITTING = 4
_FEWEST_UPDATES = 1_500
_FEWEST_VALIDATIONS = 4


class Budget(NamedTuple):
    """What the user has fixed of a run's length. The recipe adapts to it."""

    batch_size: int | None = None
    finish_after: int | None = None
    max_epochs: int | None = None

    def count_updates(self, pairs: int, usual_batch: int, usual_epochs: int) -> tuple[int, int]:
        """Those of one epoch, and those of the whole run."""
        epoch = math.ceil(pairs / (self.batch_size or usual_batch))
        updates = max(_FEWEST_UPDATES, usual_epochs * epoch)
        if self.max_epochs:
            updates = min(updates, self.max_epochs * epoch)
        return epoch, self.finish_after or updates


def bpe_merges(pairs: int) -> int:
    """Few merges leave a small corpus enough examples of each piece."""
    return min(32_000, max(500, round(pairs / 2_500) * 100))


def default_recipe(corpus: PreparedCorpus, budget: Budget) -> dict[str, Any]:
    """doc/results.md says how these were chosen."""
    size = next(size for size in _SIZES if corpus.pairs < size.below_pairs)
    dimensions = _share_embedding(size.embedding, corpus.pipeline.extractors)
    epoch, updates = budget.count_updates(corpus.pairs, size.batch, size.epochs)
    recipe = {
        "embedding_size": sum(dimensions),
        **({"dim_per_factor": dimensions} if len(dimensions) > 1 else {}),
        "state_size": size.state,
        "source_vocab_sizes": _source_vocabulary_sizes(corpus),
        # Every piece stays, so that any word can be written.
        "target_vocab_size": (
            corpus.target.dictionary_sizes[0]
            if corpus.target.bpe
            else _vocabulary_size(corpus.target.frequencies[0])
        ),
        "tie_decoder_embeddings": True,
        "rnn_layer_normalisation": True,
        "label_smoothing": 0.1,
        "maxlen": _length_limit(corpus),
        "batch_size": size.batch,
        "learning_rate": size.learning_rate,
        "learning_schedule": "linear",
        "warmup_steps": min(4_000, max(1, updates // 20)),
        **_schedule(corpus, epoch, updates),
    }
    if corpus.pairs < _SMALL_CORPUS:
        recipe |= _for_a_small_corpus(corpus, updates / epoch)
    return recipe


def _for_a_small_corpus(corpus: PreparedCorpus, epochs: float) -> dict[str, Any]:
    recipe: dict[str, Any] = {
        "rnn_lexical_model": True,
        "output_hidden_activation": "linear",
        "optimizer": "soap",
        "adam_beta2": 0.98,
        "maxibatch_size": 8,
    }
    if not corpus.pipeline.source.scheme.carried:  # the user's own columns would not follow a typo
        recipe["source_typos"] = 0.1
    if epochs > _EPOCHS_WITHOUT_OVERFITTING:
        recipe |= {"rnn_dropout_inputs": 0.2, "rnn_dropout_target": 0.1, "rnn_dropout_output": 0.3}
        recipe["weight_decay"] = 0.1
    return recipe


def preset_recipe(corpus: PreparedCorpus, preset: Preset, budget: Budget) -> dict[str, Any]:
    """What goes beside --preset: a schedule, and no more embeddings than there are tokens."""
    options = preset.train_options(corpus.pipeline.extractors)
    limits = zip(options["source_vocab_sizes"], corpus.source.dictionary_sizes, strict=True)
    return {
        "source_vocab_sizes": [min(pair) for pair in limits],
        "target_vocab_size": min(options["target_vocab_size"], *corpus.target.dictionary_sizes),
        **_schedule(corpus, *budget.count_updates(corpus.pairs, options["batch_size"], _EPOCHS)),
    }


def _schedule(corpus: PreparedCorpus, epoch: int, updates: int) -> dict[str, int]:
    """Validate once an epoch, within bounds; a short run more often."""
    interval = max(1, min(5_000, max(100, epoch), updates // _FEWEST_VALIDATIONS))
    schedule = {
        "finish_after": updates,
        "disp_freq": min(1_000, max(1, interval // 100) * 20),
        "save_freq": max(1_000, 2 * interval),
    }
    return schedule | ({"valid_freq": interval} if "dev" in corpus.references else {})


def _share_embedding(width: int, extractors: Sequence[str]) -> list[int]:
    """The first column gets the most room and columns of tags the least, in steps of four."""

    def weight(column: int, name: str) -> int:
        if name in ("boundary", "tones") or name.startswith("carried"):
            return 1
        return 4 if column else 8

    weights = [weight(*column) for column in enumerate(extractors)]
    dimensions = [4 * max(1, width * share // sum(weights) // 4) for share in weights]
    dimensions[0] += max(0, width - sum(dimensions))
    return dimensions


def _source_vocabulary_sizes(corpus: PreparedCorpus) -> list[int]:
    """A word that stands beside each of its characters counts about three times when seen once."""
    is_repeated = corpus.pipeline.source.scheme.unit != "word"
    return [
        _vocabulary_size(frequencies, once=3 if name == "word" and is_repeated else 1)
        for name, frequencies in zip(
            corpus.pipeline.extractors, corpus.source.frequencies, strict=True
        )
    ]


def _vocabulary_size(frequencies: Sequence[int], once: int = 1) -> int:
    """Tokens seen once are left out, so that the model learns what to do with unknown ones."""
    repeated = sum(count > once for count in frequencies)
    kept = min(len(frequencies), max(repeated, _WHOLE_VOCABULARY))
    return min(_LARGEST_VOCABULARY, len(RESERVED) + kept)


def _length_limit(corpus: PreparedCorpus) -> int:
    """The first round limit, from 50 to 200, that 99% of each side's lines are within."""

    def suits(limit: int, lengths: Counter[int]) -> bool:
        longer = sum(lines for length, lines in lengths.items() if length > limit)
        return longer <= 0.01 * lengths.total()

    for limit in range(50, 200, 10):
        if suits(limit, corpus.source.lengths) and suits(limit, corpus.target.lengths):
            return limit
    return 200
