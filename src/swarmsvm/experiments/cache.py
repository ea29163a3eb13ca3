"""Keep finished runs on disk, keyed on everything that could change them."""

import os
import pickle
import sys
import zlib
from functools import cache
from importlib import import_module
from pathlib import Path

import pooch

from swarmsvm.experiments.fingerprint import LIBRARIES
from swarmsvm.files.writing import replacing


def cache_folder() -> Path:
    """Return the folder of finished runs: ``SWARMSVM_CACHE``, or one in the user's cache."""
    return Path(os.environ.get("SWARMSVM_CACHE") or pooch.os_cache("swarmsvm") / "runs")


@cache
def versions() -> list[str]:
    """Return the versions of Python and of the libraries whose code is not fingerprinted."""
    return [sys.version, *(import_module(name).__version__ for name in LIBRARIES)]


def store(key: str, rows: list[dict]) -> None:
    """Write a run so that an interruption leaves either all of it or nothing."""
    cache_folder().mkdir(parents=True, exist_ok=True)
    with replacing(cache_folder() / key) as scratch:
        scratch.write_bytes(zlib.compress(pickle.dumps(rows)))


def load(key: str) -> list[dict] | None:
    """Return a finished run, or None if it is missing or fails zlib's checksum."""
    try:
        return pickle.loads(zlib.decompress((cache_folder() / key).read_bytes()))
    except (OSError, zlib.error):
        return None
