"""Kernel machines. Nothing here knows about KDD records or about swarms."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from swarmsvm.models.cascade import CascadeClassifier
    from swarmsvm.models.lssvm import LSSVC

__all__ = ["LSSVC", "CascadeClassifier"]
_HOMES = {"LSSVC": "lssvm", "CascadeClassifier": "cascade"}


def __getattr__(name: str) -> Any:
    # Importing on first use lets `swarmsvm detect` start without loading scikit-learn.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
