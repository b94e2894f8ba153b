"""The project: settings, URLs, the console script, accounts and operations. For programs: see `telltale.library`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from telltale.library import Base, Result, learn_base, load_base

__all__ = ["Base", "Result", "learn_base", "load_base"]


def __getattr__(name: str) -> Any:
    """Imported when first used, since the command must set NumPy's threads before anything loads it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("telltale.library"), name)
