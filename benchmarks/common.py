"""The clock, the inputs and the call to a peer that the benchmarks share."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.svm import SVC

from swarmsvm import SwarmSearchCV, load_kdd99
from swarmsvm.data import liu_sample, wang_sample
from swarmsvm.experiments.liu import prepare

kdd99 = cache(load_kdd99)


def timed(function: Callable, *args: Any) -> tuple[float, Any]:
    """Return the CPU seconds that a call takes, and its result."""
    start = time.process_time()
    result = function(*args)
    return time.process_time() - start, result


def row(interface: str, case: str, baseline: str, ours: float, theirs: float, **extra: Any) -> dict:
    names = {"interface": interface, "case": case, "baseline": baseline}
    return names | {"ours_seconds": ours, "baseline_seconds": theirs} | extra


def warm_up() -> None:
    """Load each piece of compiled code, so that no timing includes that."""
    for classes in (2, 3):
        X, y = np.random.default_rng(0).normal(size=(300, 2)), np.arange(300) % classes
        box = {"C": (1, 1e4), "gamma": (0.1, 1e6)}
        SwarmSearchCV(SVC(), box, method="random", max_evals=20).fit(X, y)


def liu_rows() -> tuple[np.ndarray, ...]:
    """Return the training rows of the experiment's first draw, after PCA."""
    return prepare(liu_sample(*kdd99(), 0))[:2]


def wang_rows() -> tuple[np.ndarray, ...]:
    """Return the first stage's problem on the experiment's first draw, and its test rows."""
    return prepare(wang_sample(*kdd99(), 0), pca_share=None)[:3]


def ask_peer(python: str, job: str, **arrays: Any) -> Any:
    """Run a function of peer_worker.py in the peers' environment."""
    worker = Path(__file__).resolve().with_name("peer_worker.py")
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "input.npz"), **arrays)
        subprocess.run([python, worker, job], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return json.loads(Path(folder, "output.json").read_text(encoding="utf-8"))
