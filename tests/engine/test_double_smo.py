"""Candidates at the edge of single precision, row for row against libsvm."""

import platform

import numpy as np
import pytest
from sklearn.datasets import make_circles, make_classification
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit
from sklearn.svm import SVC

from swarmsvm.engine.folds import Folds
from swarmsvm.engine.svm_folds import SvmFolds

# Elsewhere LIBSVM is compiled to fuse multiplications and additions, and so rounds otherwise.
pytestmark = pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="needs x86")


def largest_gap(X, y, candidates, cv=None, class_weight=None):
    """Return the largest difference from SVC's decision values, as a share of their spread."""
    splits = list((cv or StratifiedKFold(3)).split(X, y))
    solver, gaps = SvmFolds(Folds(X, y, np.unique(y), splits, class_weight), 1e-3, 1e8), []
    for C, gamma in candidates:
        model = SVC(C=C, gamma=gamma, class_weight=class_weight, decision_function_shape="ovo")
        fitted = [
            model.fit(X[train], y[train]).decision_function(X[test]) for train, test in splits
        ]
        expected = np.concatenate(fitted)
        expected = -expected.T if expected.ndim == 2 else expected[None]
        values = np.empty_like(expected)
        solver.refine(C, gamma, np.empty(2000), values, np.ones(values.shape, bool))
        assert np.array_equal(values >= 0, expected >= 0)
        gaps.append(abs(values - expected).max() / (np.ptp(expected) + 1e-6))
    return max(gaps)


def equal_classes(seed, classes=2):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(120, 10)), rng.permutation(np.arange(120) % classes)


NARROW = [(C, gamma) for C in (0.3, 5.0) for gamma in np.geomspace(2, 500, 6)]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "kind", ["plain", "three classes", "duplicates", "shuffled", "weighted", "four, weighted"]
)
def test_equal_classes_and_a_narrow_kernel(kind, seed):
    X, y = equal_classes(seed, {"three classes": 3, "four, weighted": 4}.get(kind, 2))
    if kind == "duplicates":
        for rows in (np.flatnonzero(y), np.flatnonzero(y == 0)):
            X[rows[:2]] = X[rows[-2:]]
    if "weighted" in kind:
        y[:30] = 0
    cv = StratifiedShuffleSplit(3, test_size=40, random_state=0) if kind == "shuffled" else None
    assert largest_gap(X, y, NARROW, cv, "balanced" if "weighted" in kind else None) < 1e-3


@pytest.mark.parametrize("seed", range(3))
def test_equal_classes_and_a_kernel_that_is_all_but_constant(seed):
    wide = [(C, gamma) for C in (0.3, 50.0) for gamma in (1e-11, 1e-9, 1e-8)]
    assert largest_gap(*equal_classes(seed), wide) < 1e-3


@pytest.mark.parametrize("features", [2, 70])  # distances computed, and stored
def test_a_long_solve_shrinks_and_stops_where_libsvm_does(features):
    X, y = make_classification(300, features, n_redundant=0, flip_y=0.6, random_state=1)
    assert largest_gap(X, y, [(200.0, 0.05), (3.0, 0.5)]) < 1e-6


def test_a_very_long_solve_goes_on_among_its_few_active_rows():
    X, y = make_circles(600, noise=0.2, random_state=1)
    assert largest_gap(X, y, [(1000.0, 1.0), (300.0, 20.0)]) < 1e-6


def test_terms_that_cancel_are_added_in_libsvms_order():
    for seed in range(30):  # whole numbers, so that many rows are copies under both labels
        X, y = equal_classes(seed)
        assert largest_gap(X[:, :1].round(), y, [(0.3, 50.0), (7.0, 200.0)]) < 1e-6


def test_tiny_problems_where_shrinking_can_set_every_row_aside():
    for seed in range(40):
        X, y = np.random.default_rng(seed).normal(size=(9, 2)), np.arange(9) % 3 == 0
        assert largest_gap(X, y.astype(int), [(0.1, 0.1), (1.0, 1.0)], None, "balanced") < 1e-6


@pytest.mark.parametrize("class_weight", [None, {2: 3.0, 5: 0.5}])
def test_a_few_of_many_pairs_are_retraced_and_the_others_left_alone(class_weight):
    X, y = equal_classes(0, classes=8)
    train, test = np.arange(30, 120), np.arange(30)
    solver = SvmFolds(Folds(X, y, np.arange(8), [(train, test)], class_weight), 1e-3, 1e8)
    model = SVC(C=5, gamma=0.3, class_weight=class_weight, decision_function_shape="ovo")
    expected = -model.fit(X[train], y[train]).decision_function(X[test]).T
    chosen = np.random.default_rng(0).random(len(expected)) < 0.4
    values = np.full(expected.shape, np.inf)
    solver.refine(5, 0.3, np.empty(2000), values, chosen[:, None].repeat(len(test), axis=1))
    assert values[chosen] == pytest.approx(expected[chosen], abs=1e-9)
    assert np.isinf(values[~chosen]).all()
