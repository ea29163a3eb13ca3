"""Keep finished runs on disk, keyed on everything that could change them."""

import ast
import os
import sys
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path

import joblib
import pandas as pd
import pooch

from swarmsvm.files.writing import replacing

LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba")
SOURCE_ROOT = Path(__file__).parents[2]


def cache_folder() -> Path:
    """Return the folder of finished runs: ``SWARMSVM_CACHE``, or one in the user's cache."""
    return Path(os.environ.get("SWARMSVM_CACHE") or pooch.os_cache("swarmsvm") / "runs")


@cache
def source_fingerprint(module: str) -> str:
    """Hash the code of a library module and of all that it imports from the library."""
    trees: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        stem = SOURCE_ROOT.joinpath(*name.split("."))
        path = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
        if name in trees or not name.startswith("swarmsvm.") or not path.is_file():
            continue
        tree = ast.parse(path.read_bytes())
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                waiting += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                waiting += [str(node.module), *(f"{node.module}.{a.name}" for a in node.names)]
            elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                node.value.value = None  # rewording a docstring changes no result
        trees[name] = ast.dump(tree)
    return joblib.hash(sorted(trees.items()))


def _by_value(value: object) -> object:
    # A frame's pickle depends on how it was built; its row hashes depend only on its contents.
    if isinstance(value, pd.DataFrame):
        return list(value.columns), pd.util.hash_pandas_object(value, index=False).to_numpy()
    if isinstance(value, dict):
        return {name: _by_value(item) for name, item in value.items()}
    if isinstance(value, tuple | list):
        return [_by_value(item) for item in value]
    return value


def run_key(task: Callable, job: dict) -> str:
    """Name a run by its function, arguments (data included), source code and library versions."""
    if not task.__module__.startswith("swarmsvm."):
        raise ValueError(f"{task.__name__} is not part of swarmsvm, so its runs cannot be cached")
    code = task.__module__, task.__name__, source_fingerprint(task.__module__)
    return joblib.hash((code, _versions(), _by_value(job)))


@cache
def _versions() -> list[str]:
    return [sys.version, *map(version, LIBRARIES)]


def store(path: Path, rows: list[dict]) -> None:
    """Write a run so that an interruption leaves either all of it or nothing."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch:
        joblib.dump(rows, scratch)
