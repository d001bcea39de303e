"""The JSON config beside a saved model, which the original reads too."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from nematus.config.model import ModelOptions
from nematus.config.training import TrainingOptions
from nematus.errors import NematusError
from nematus.text.files import read_json
from nematus.text.vocabulary import Vocabulary

FORMAT_VERSION = 1
_DIGESTS = "dictionary_digests"


def config_of(options: TrainingOptions, vocabularies: Iterable[Vocabulary]) -> dict[str, Any]:
    # Absolute, so that the model translates from any working directory.
    dictionaries = [os.path.abspath(path) for path in options.dictionaries]
    config = asdict(options) | {
        "dictionaries": dictionaries,
        _DIGESTS: [vocabulary.digest for vocabulary in vocabularies],
        "source_dicts": dictionaries[:-1],
        "target_dict": dictionaries[-1],
        "target_embedding_size": options.target_width,
        "format_version": FORMAT_VERSION,
        "model_version": 0.2,  # the original's numbering of its variable names
        "rnn_use_dropout": True,  # the original applies the rates only with this
    }
    return dict(sorted(config.items()))


def read_model_options(path: str) -> ModelOptions:
    saved = read_json(path, "model config")
    try:
        if saved.get("format_version", FORMAT_VERSION) not in range(FORMAT_VERSION + 1):
            raise NematusError(f"format {saved['format_version']} is too new; please upgrade")
        if "embedding_size" not in saved and "dim_word" not in saved:
            raise NematusError("not a model's config")
        options = ModelOptions(**ModelOptions.known_values(saved))
        digests = saved.get(_DIGESTS) or [None] * len(options.dictionaries)
        if not isinstance(digests, list) or len(digests) != len(options.dictionaries):
            raise NematusError(f"{_DIGESTS} needs one entry for each dictionary")
        found = [
            _find_dictionary(name, digest, Path(path))
            for name, digest in zip(options.dictionaries, digests, strict=True)
        ]
    except NematusError as error:
        raise NematusError(f"{path}: {error}") from None
    return replace(options, dictionaries=found)


def check_dictionaries(path: str, files: Sequence[str], vocabularies: Sequence[Vocabulary]) -> None:
    """Refuse to go on training a model with dictionaries other than its own."""
    digests = read_json(path, "model config").get(_DIGESTS) if os.path.exists(path) else None
    if isinstance(digests, list):
        for file, vocabulary, digest in zip(files, vocabularies, digests, strict=False):
            if vocabulary.digest != digest:
                raise NematusError(
                    f"{file} is not the dictionary that the reloaded model was trained with; "
                    f"give that one or, if you mean the change, remove {_DIGESTS} from {path}"
                )


def _find_dictionary(recorded: str, digest: str | None, config: Path) -> str:
    """As recorded; relative to a folder above the model; or, for a moved model, beside it."""
    above = [folder / recorded for folder in config.absolute().parents]
    places = (Path(recorded), *above, config.parent / Path(recorded).name)
    candidates = list(filter(os.path.isfile, dict.fromkeys(map(str, places))))
    for candidate in candidates:
        if digest is None or Vocabulary.load(candidate).digest == digest:
            return candidate
    if candidates:
        raise NematusError(
            f"the dictionary {candidates[0]} has changed since training; put the old one beside "
            f"the model or, if you mean the change, remove {_DIGESTS} from this config"
        )
    raise NematusError(f"the dictionary {recorded} is missing; put a copy beside the model")
