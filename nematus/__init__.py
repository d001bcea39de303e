"""Neural machine translation with factored input.

Each name is imported when it is first used, so that `import nematus` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nematus.api.scoring import evaluate
    from nematus.api.training import prepare, train_model
    from nematus.api.translator import Translation, Translator
    from nematus.errors import NematusError

_HOMES = {
    "NematusError": "errors",
    "Translation": "api.translator",
    "Translator": "api.translator",
    "evaluate": "api.scoring",
    "prepare": "api.training",
    "train_model": "api.training",
}
__all__ = ["NematusError", "Translation", "Translator", "evaluate", "prepare", "train_model"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
