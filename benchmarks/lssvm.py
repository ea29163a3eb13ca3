"""Tuning, fitting and predicting with the LSSVM on Wang's 5,215 training rows."""

import numpy as np
from scipy.linalg import lapack
from sklearn.datasets import load_digits
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, cross_val_score

from benchmarks.common import ask_peer, row, timed, wang_rows
from benchmarks.search import made_up
from swarmsvm import LSSVC, SwarmSearchCV
from swarmsvm.engine.chebyshev import Table
from swarmsvm.engine.folds import Folds
from swarmsvm.engine.lssvm_folds import LssvmFolds
from swarmsvm.engine.lssvm_search import TABLE_TOLERANCE
from swarmsvm.models.kernels import rbf_kernel
from swarmsvm.papers.wang import WANG_BOX

EVALUATIONS = 2000


def tuning(_: str) -> list[dict]:
    """Time whole searches, and check the table against exact values all over the box."""
    X, y, _ = wang_rows()
    solver = LssvmFolds(Folds(X, y.astype(int), np.arange(2), None), TABLE_TOLERANCE)
    table = Table(solver.for_every_c, *WANG_BOX.values(), TABLE_TOLERANCE, signs_only=False)
    rng = np.random.default_rng(0)
    # Errors are largest at the largest c, so half of the checks are there.
    c = np.where(np.arange(24) % 2, 100, 10 ** rng.uniform(-2, 2, 24))
    sigma = 10 ** (-1 + (np.arange(24) + rng.random(24)) / 12)
    seconds, errors, changed = [], [], []
    for candidate in zip(c, sigma, strict=True):
        spent, exact = timed(solver.exact, *candidate)
        seconds.append(spent)
        (tabulated,) = table([candidate[0]], [candidate[1]])
        errors.append(abs(tabulated - exact).max())
        changed.append(np.sum((tabulated > 0) != (exact > 0)))
    ridges = [KernelRidge(alpha=0.5 / c[k], kernel="rbf", gamma=sigma[k] ** -2) for k in (6, 17)]
    ridge_seconds = np.mean([timed(cross_val_score, model, X, 2 * y - 1)[0] for model in ridges])

    def search(cv: int | str) -> float:
        settings = {"method": "ipso", "scale": "linear", "scoring": "balanced_accuracy"}
        tuner = SwarmSearchCV(LSSVC(), WANG_BOX, max_evals=EVALUATIONS, cv=cv, **settings)
        return timed(tuner.fit, X, y)[0]

    loo, dense, ridge = search("loo"), np.mean(seconds) * EVALUATIONS, ridge_seconds * EVALUATIONS
    accuracy = {"largest_error": max(errors), "most_rows_changed": max(changed)}
    return [
        row(
            "LSSVC", "leave-one-out", "Cholesky, closed-form leave-one-out", loo, dense, **accuracy
        ),
        row("LSSVC", "leave-one-out", "KernelRidge, 5 folds", loo, ridge),
        row("LSSVC", "5 folds", "KernelRidge, 5 folds", search(5), ridge),
    ]


def short_searches(_: str) -> list[dict]:
    """Time searches with folds that are too short for a table, on the same candidates."""
    X, y, _ = wang_rows()
    digits, labels = load_digits(return_X_y=True)
    cases = {f"made up, {n:,} × 10": made_up(n, 10) for n in (150, 500, 1000, 4000)}
    cases |= {"digits, 1,797 × 64, 10 classes": (digits / 16, labels), "Wang's rows": (X, y)}
    rows, settings = [], {"method": "random", "max_evals": 20, "refit": False}
    SwarmSearchCV(LSSVC(), WANG_BOX, **settings).fit(*made_up(500, 2, n_redundant=0))  # compiles
    for name, data in cases.items():
        ours = SwarmSearchCV(LSSVC(), WANG_BOX, **settings)
        our_seconds = timed(ours.fit, *data)[0]
        grid = [{key: [value] for key, value in p.items()} for p in ours.cv_results_["params"]]
        theirs = GridSearchCV(LSSVC(), grid, refit=False)
        their_seconds = timed(theirs.fit, *data)[0]
        gap = abs(ours.cv_results_["mean_test_score"] - theirs.cv_results_["mean_test_score"]).max()
        rows.append(row("LSSVC", name, "GridSearchCV", our_seconds, their_seconds, score_gap=gap))
    return rows


def fitting(peer_python: str) -> list[dict]:
    """Time one exact fit and its predictions, and a dense factorisation alone."""
    X, y, X_test = wang_rows()
    rows = []
    for n in (1000, len(X)):
        times = {}
        for name, model in {
            "ours": LSSVC(sigma=1),
            "KernelRidge": KernelRidge(0.5, kernel="rbf", gamma=1),
        }.items():
            steps = [(model.fit, X[:n], 2 * y[:n] - 1), (model.predict, X_test)]
            times[name] = [min(timed(*step)[0] for _ in range(3)) for step in steps]
        if n <= 1000:  # on all the rows it asks for 26 GB
            arrays = {"X": X[:n], "y": y[:n], "X_test": X_test}
            times["neo-ls-svm"] = ask_peer(peer_python, "neo_ls_svm", **arrays)
        ours = times.pop("ours")
        for k, step in enumerate(("fit", "predict")):
            rows += [
                row(step, f"{step}, {n:,} rows", name, ours[k], t[k]) for name, t in times.items()
            ]
        H = rbf_kernel(X[:n], X[:n], 1) + np.eye(n) / 2
        floor = min(timed(lapack.dpotrf, H.copy().T, True, False, True)[0] for _ in range(3))
        rows.append(row("fit", f"fit, {n:,} rows", "LAPACK's Cholesky alone", ours[0], floor))
    return rows
