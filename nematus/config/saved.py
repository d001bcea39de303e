"""The JSON config beside a saved model, which the original reads too."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any

from nematus.config import legacy
from nematus.config.model import ModelOptions
from nematus.errors import NematusError
from nematus.text.files import read_json
from nematus.text.vocabulary import Vocabulary

FORMAT_VERSION = 1
DIGESTS = "dictionary_digests"
_NO_PICKLES = (
    "is a pickle, and reading one can run any code. If you trust it, convert it with: python -c "
    '\'import json, pickle, sys; json.dump(pickle.load(sys.stdin.buffer, encoding="utf-8"), '
    "sys.stdout)' < FILE.pkl > FILE.json"
)
# Options that change what the weights mean, and not their names or shapes.
_UNSEEN_IN_WEIGHTS = {"rnn": "output_hidden_activation", "transformer": "transformer_num_heads"}


def config_of(options: ModelOptions, vocabularies: Iterable[Vocabulary]) -> dict[str, Any]:
    # Absolute, so that the model translates from any working directory.
    dictionaries = [os.path.abspath(path) for path in options.dictionaries]
    config = asdict(options) | {
        "dictionaries": dictionaries,
        DIGESTS: [vocabulary.digest for vocabulary in vocabularies],
        "source_dicts": dictionaries[:-1],
        "target_dict": dictionaries[-1],
        "target_embedding_size": options.target_width,
        "format_version": FORMAT_VERSION,
        "model_version": 0.2,  # the original's numbering of its variable names
        "rnn_use_dropout": True,  # the original applies the rates only with this
    }
    for corpus in ("source_dataset", "target_dataset"):
        config.setdefault(corpus, "")  # the original opens no model without them
    if options.theano_compat:  # the original knows the layout by this spelling alone
        config["dim_word"] = config.pop("embedding_size")
    return dict(sorted(config.items()))


@dataclass(frozen=True)
class SavedConfig:
    """All that is ever taken from a config: no path of a script is among it."""

    path: str
    options: ModelOptions  # with the dictionaries' paths as recorded
    digests: Sequence[str | None]
    smoothed: bool
    scales_at_test_time: bool

    @classmethod
    def read(cls, path: str) -> SavedConfig:
        pickled = path.removesuffix(".json") + ".pkl"
        if not os.path.exists(path) and os.path.exists(pickled):
            raise NematusError(f"there is no {path}; {pickled} {_NO_PICKLES}")
        saved = read_json(path, "model config")
        try:
            return cls._of(path, saved)
        except (NematusError, OverflowError) as error:
            raise NematusError(f"{path}: {error}") from None

    @classmethod
    def _of(cls, path: str, saved: dict[str, Any]) -> SavedConfig:
        version = saved.get("format_version", FORMAT_VERSION)
        if version not in range(FORMAT_VERSION + 1):
            raise NematusError(f"format {version} is too new; please upgrade")
        options = legacy.model_options(saved)
        digests = saved.get(DIGESTS) or [None] * len(options.dictionaries)
        if not isinstance(digests, list) or len(digests) != len(options.dictionaries):
            raise NematusError(f"{DIGESTS} needs one entry for each dictionary")
        smoothing = saved.get("exponential_smoothing") or 0
        if not isinstance(smoothing, int | float):
            raise NematusError(f"exponential_smoothing cannot be {smoothing!r}")
        return cls(path, options, digests, smoothing > 0, legacy.scales_at_test_time(saved))

    def dictionary_files(self, recorded: str) -> list[str]:
        places = _places(self.path, recorded)
        # A model that was set aside lies one folder deeper; only a digest makes that guess safe.
        if all(self.digests):
            places.append(str(Path(self.path).absolute().parent.parent / Path(places[-1]).name))
        places = list(dict.fromkeys(places))
        if recorded.endswith(".pkl"):
            places = [place.removesuffix(".pkl") + ".json" for place in places] + places
        found = list(filter(os.path.isfile, places))
        if readable := [file for file in found if not _is_pickle(file)]:
            return readable
        if found:
            raise NematusError(f"{self.path}: the dictionary {found[0]} {_NO_PICKLES}")
        raise NematusError(
            f"{self.path}: the dictionary {recorded} is missing; put a copy beside the model"
        )

    def check_fit(self, options: ModelOptions) -> None:
        """Refuse options under which the saved weights would load, and compute something else."""
        names = ["model_type", _UNSEEN_IN_WEIGHTS[options.model_type]]
        if options.rnn_dec_depth > 1 or options.rnn_enc_transition_depth > 1:
            names.append("theano_compat")
        for name in names:
            theirs, ours = getattr(self.options, name), getattr(options, name)
            if theirs != ours:
                raise NematusError(
                    f"the model does not fit the options: --{name} is {ours}, "
                    f"but {theirs} in {self.path}"
                )


def _places(config: str, recorded: str) -> list[str]:
    """As recorded; relative to a folder above the model; or, for a moved model, beside it."""
    above = [folder / recorded for folder in Path(config).absolute().parents]
    name = PureWindowsPath(recorded).name  # splits at both kinds of slash
    return list(map(str, [Path(recorded), *above, Path(config).parent / name]))


def corpus_files(config: str, saved: Mapping[str, Any], remedy: str) -> list[str]:
    """Both sides of the text that a saved config was trained on. `remedy` ends any message."""
    paths = saved.get("datasets") or [saved.get("source_dataset"), saved.get("target_dataset")]
    if not (isinstance(paths, list) and [type(path) for path in paths] == [str, str]):
        raise NematusError(f"{config} names no training corpus; {remedy}")
    for files in zip(*(_places(config, path) for path in paths), strict=True):
        if all(map(os.path.isfile, files)):
            return list(files)
    raise NematusError(f"the training corpus ({', '.join(paths)}) is not there; {remedy}")


def _is_pickle(path: str) -> bool:
    """The original takes JSON under any name, so the name alone does not tell."""
    if not path.endswith(".pkl"):
        return False
    with open(path, "rb") as file:
        return file.read(1) != b"{"


def with_saved_layout[AnyOptions: ModelOptions](options: AnyOptions, path: str) -> AnyOptions:
    """A model that came from Theano keeps its layout when it is trained further."""
    if os.path.exists(path) and SavedConfig.read(path).options.theano_compat:
        return replace(options, theano_compat=True)
    return options


def check_dictionaries(path: str, files: Sequence[str], vocabularies: Sequence[Vocabulary]) -> None:
    """Refuse to go on training a model with dictionaries other than its own."""
    digests = SavedConfig.read(path).digests if os.path.exists(path) else []
    for file, vocabulary, digest in zip(files, vocabularies, digests, strict=False):
        if digest is not None and vocabulary.digest != digest:
            raise NematusError(
                f"{file} is not the dictionary that the reloaded model was trained with; "
                f"give that one or, if you mean the change, remove {DIGESTS} from {path}"
            )
