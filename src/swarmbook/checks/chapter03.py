"""Checks for the exercises on the support vector machine."""

import numpy as np
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.svm import SVC

from swarmbook.checking import Function, exercise, expect, require
from swarmsvm.models.kernels import kernel_expansion, rbf_kernel, squared_distances


def _problem(seed: int, n: int, d: int) -> tuple[np.ndarray, np.ndarray]:
    """Return rows and labels whose classes overlap, with attacks away from the centre."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    return X, np.where((X**2).mean(axis=1) + rng.normal(scale=0.5, size=n) > 1, 1, -1)


@exercise(
    "3.2",
    "decision_values",
    wrong=lambda new, rows, beta, b, g: (
        np.exp(-g * np.linalg.norm(new[:, None] - rows, axis=2)) @ beta + b
    ),
    message="squared distance",
    library=[kernel_expansion, rbf_kernel, squared_distances],
)
def _decision_values(decision_values: Function) -> None:
    origin, one = np.zeros((1, 2)), np.ones(1)
    expect(
        decision_values(origin, origin, 2 * one, 0.5, 1.0),
        [2.5],
        "on top of a single row with beta = 2 and b = 0.5, f is 2 * 1 + 0.5",
    )
    expect(
        decision_values(np.array([[3.0, 4.0]]), origin, one, 0.0, 0.04),
        [np.exp(-1)],
        "(3, 4) is at squared distance 25 from (0, 0), so g = 0.04 gives exp(-1) = 0.3679",
    )
    for seed, (n, d, g) in enumerate([(30, 2, 0.5), (20, 5, 0.1)]):
        X, y = _problem(seed, n, d)
        svm, new = SVC(gamma=g).fit(X, y), X[:7] + 0.3
        expect(
            decision_values(new, svm.support_vectors_, svm.dual_coef_[0], svm.intercept_[0], g),
            svm.decision_function(new),
            f"the values differ from scikit-learn's on 7 new rows of {d} features",
        )


@exercise(
    "3.3",
    "duality_gap",
    wrong=lambda K, y, beta, b, C: beta @ K @ beta + C * (1 - y * (K @ beta + b)).sum() - y @ beta,
    message="slack cannot be negative",
)
def _duality_gap(duality_gap: Function) -> None:
    K, y = np.eye(2), np.array([1.0, -1.0])
    expect(
        duality_gap(K, y, np.zeros(2), 0.0, 3.0),
        6,
        "at beta = 0 and b = 0 each of two rows has slack 1, so C = 3 gives P = 6 and W = 0",
    )
    expect(
        duality_gap(K, y, y.copy(), 0.0, 3.0),
        0,
        "with K = I and beta = y = (1, -1) there is no slack, |w|^2 = 2 and the alphas sum to 2, "
        "so P = W = 1",
    )
    expect(
        duality_gap(K, y, 2 * y, 0.0, 3.0),
        4,
        "a slack cannot be negative: with K = I and beta = (2, -2), P = 4 and W = 0",
    )
    X, y = _problem(2, 40, 3)
    K, share = rbf_kernel(X, X, 0.7), np.mean(y > 0)
    for C, b in [(1.0, 0.4), (20.0, -0.3)]:
        alpha = C * np.where(y > 0, 1 - share, share)
        excess = y * (K @ (y * alpha) + b) - 1
        # The gap's other form: the sum of the terms that the KKT conditions set to zero.
        gap = alpha @ excess.clip(min=0) + (C - alpha) @ (-excess).clip(min=0)
        expect(
            duality_gap(K, y, y * alpha, b, C),
            gap,
            f"on 40 rows with C = {C:g} and b = {b} the gap is {gap:.4g} (f is K beta + b)",
        )


@exercise(
    "3.5",
    "cv_error",
    wrong=lambda X, y, fold, C, g: 100 * (1 - SVC(C=C, gamma=g).fit(X, y).score(X, y)),
    message="fitted without that fold",
)
def _cv_error(cv_error: Function) -> None:
    X, y = np.arange(12.0)[:, None], np.repeat([1, -1], [3, 9])
    expect(
        cv_error(X, y, np.arange(12) % 3, 10.0, 100.0),
        25,
        "with 3 attacks in 12 rows and a very narrow kernel, the error is 25 (percent): a machine "
        "fitted without that fold gets a fold's attacks wrong and its normal rows right",
    )
    X, y = _problem(3, 70, 2)
    for sizes, C, g in [([14] * 5, 0.3, 2.0), ([35, 35], 50.0, 0.05), ([7, 23, 40], 5.0, 8.0)]:
        fold = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
        scores = cross_val_score(SVC(C=C, gamma=g), X, y, cv=PredefinedSplit(fold))
        error = 100 * (1 - scores.mean())
        expect(
            cv_error(X, y, fold, C, g),
            error,
            f"with folds of {sizes} rows, C = {C:g} and g = {g:g}, the mean of the folds' "
            f"percentages is {error:.4g}",
        )


@exercise(
    "3.7",
    "grouped_folds",
    wrong=lambda X, k, rng: rng.permutation(len(X)) % k,
    message="copies of a row must share",
)
def _grouped_folds(grouped_folds: Function) -> None:
    # Rows that share a feature, or the sum of their features, are still different rows.
    distinct = np.indices((6, 5)).reshape(2, -1).T.astype(float)
    place = np.random.default_rng(4).permutation(np.r_[np.arange(30), np.arange(40) % 4])
    first = np.unique(place, return_index=True)[1]

    def attempt(k: int, seed: int) -> np.ndarray:
        fold = np.asarray(grouped_folds(distinct[place], k, np.random.default_rng(seed)))
        require(fold.shape == place.shape, "return one fold for each row of X, copies included")
        require(set(fold.tolist()) == set(range(k)), f"with k = {k} the folds are 0 to {k - 1}")
        require(np.array_equal(fold, fold[first][place]), "copies of a row must share its fold")
        sizes = np.bincount(fold[first].astype(int))
        require(np.ptp(sizes) <= 1, f"share the 30 distinct rows evenly, not as {sizes.tolist()}")
        return fold

    require(np.any(attempt(5, 0) != attempt(5, 1)), "use rng: another seed must give other folds")
    attempt(4, 2)
