"""Tuning an SVM on Liu et al.'s 2,000 rows and 5 folds, beside every other way we know."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

from benchmarks.common import ask_peer, liu_rows, row, timed
from swarmsvm import SwarmSearchCV
from swarmsvm.models.kernels import gaussian, squared_distances
from swarmsvm.papers.liu import LIU_BOX, five_folds

CANDIDATES, LOTS = 100, 10
JOB_BUDGET, JOB_SEEDS = 150, 3
FIRST_SEARCH = """
import time
from sklearn.datasets import load_iris
from sklearn.svm import SVC
from swarmsvm import SwarmSearchCV
start = time.process_time()
SwarmSearchCV(SVC(), {"C": (1, 10)}, max_evals=10).fit(*load_iris(return_X_y=True))
print(time.process_time() - start)
"""


def by_scikit_learn(X: np.ndarray, y: np.ndarray, candidates: list) -> list[float]:
    return [
        cross_val_score(SVC(C=C, gamma=g), X, y, cv=five_folds(0)).mean() for C, g in candidates
    ]


def by_precomputed_kernels(distances: np.ndarray, y: np.ndarray, candidates: list) -> list[float]:
    scores = []
    for C, gamma in candidates:
        model = SVC(C=C, kernel="precomputed")
        scores.append(
            cross_val_score(model, gaussian(distances, gamma), y, cv=five_folds(0)).mean()
        )
    return scores


def in_turns(search: SwarmSearchCV, X: np.ndarray, y: np.ndarray, baseline: Callable) -> tuple:
    """Run our whole search before each lot of the baseline's, so that both meet the same load.

    Returns our mean time, their total and the largest score gap; or nothing, if they cannot run.
    """
    ours, theirs, gaps = [], [], []
    for lot in range(LOTS):
        ours.append(timed(search.fit, X, y)[0])
        tried = [(p["C"], p["gamma"]) for p in search.cv_results_["params"][lot::LOTS]]
        if not (measured := baseline(tried)):
            return ()
        theirs.append(measured[0])
        gaps.append(abs(search.cv_results_["mean_test_score"][lot::LOTS] - measured[1]).max())
    return np.mean(ours), sum(theirs), max(gaps)


def candidates(peer_python: str) -> list[dict]:
    """Score the same uniformly drawn candidates each way, on the linear and the log box."""
    (X, y), rows = liu_rows(), []
    intelex = partial(ask_peer, peer_python, "intelex", X=X, y=y)
    baselines = {
        "cross_val_score": partial(timed, by_scikit_learn, X, y),
        "precomputed kernels": partial(timed, by_precomputed_kernels, squared_distances(X, X), y),
        "scikit-learn-intelex": lambda tried: intelex(candidates=tried),
    }
    for scale, (name, baseline) in product(("linear", "log"), baselines.items()):
        search = SwarmSearchCV(
            SVC(), LIU_BOX, method="random", scale=scale, max_evals=CANDIDATES, cv=five_folds(0)
        )
        if measured := in_turns(search.set_params(refit=False), X, y, baseline):
            ours, theirs, gap = measured
            rows.append(row("SVC", f"{scale} box", name, ours, theirs, score_gap=gap))
    return rows


def whole_jobs(peer_python: str) -> list[dict]:
    """Let each library tune in its own way at one budget; compare mean times and errors."""
    (X, y), runs = liu_rows(), []
    for seed in range(JOB_SEEDS):
        search = SwarmSearchCV(
            SVC(), LIU_BOX, max_evals=JOB_BUDGET, cv=five_folds(0), random_state=seed
        )
        runs.append((timed(search.fit, X, y)[0], 100 * (1 - search.best_score_)))
    ours, our_error = np.mean(runs, axis=0)
    settings = {"box": list(LIU_BOX.values()), "budget": JOB_BUDGET, "seeds": JOB_SEEDS}
    rows = []
    for name, peer_runs in ask_peer(peer_python, "tuning_jobs", X=X, y=y, **settings).items():
        theirs, error = np.mean(peer_runs, axis=0)
        errors = {"our_error": our_error, "baseline_error": error}
        rows.append(row("tuning", f"{JOB_BUDGET} evaluations", name, ours, theirs, **errors))
    return rows


def first_search(_: str) -> list[dict]:
    """Time a tiny search in a new process, before and after numba has cached its code."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"NUMBA_CACHE_DIR": folder}
        cold, warm = (
            float(subprocess.check_output([sys.executable, "-c", FIRST_SEARCH], env=environment))
            for _ in range(2)
        )
    return [row("first search", "compiled code cached", "the first ever, compiling", warm, cold)]
