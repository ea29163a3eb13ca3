"""Swarm-tuned kernel machines for intrusion detection."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from swarmsvm.data import load_kdd99, load_nsl_kdd
    from swarmsvm.files.records import read_records
    from swarmsvm.models import LSSVC, CascadeClassifier
    from swarmsvm.optimizers import minimize
    from swarmsvm.tuning import SwarmSearchCV

__version__ = "0.3.0"
__all__ = [
    "LSSVC",
    "CascadeClassifier",
    "SwarmSearchCV",
    "load_kdd99",
    "load_nsl_kdd",
    "minimize",
    "read_records",
]

_HOMES = {
    "LSSVC": "models",
    "CascadeClassifier": "models",
    "SwarmSearchCV": "tuning",
    "load_kdd99": "data",
    "load_nsl_kdd": "data",
    "minimize": "optimizers",
    "read_records": "files.records",
}


def __getattr__(name: str) -> Any:
    # Importing on first use lets `swarmsvm --help` answer without loading scikit-learn.
    if name not in _HOMES:
        raise AttributeError(f"module 'swarmsvm' has no attribute {name!r}")
    return getattr(import_module(f"swarmsvm.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
