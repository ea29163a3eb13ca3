"""Candidates at the edge of single precision, row for row against libsvm."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit
from sklearn.svm import SVC

from swarmsvm.tuning import svm_folds
from swarmsvm.tuning.folds import Folds


def rows_that_differ(X, y, candidates, cv=None, class_weight=None):
    splits = list((cv or StratifiedKFold(3)).split(X, y))
    folds = Folds(X, y, np.unique(y), splits, class_weight)
    solver, counts = svm_folds.SvmFolds(folds, 1e-3, 1e8, want_values=False), []
    for C, gamma in candidates:
        model = SVC(C=C, gamma=gamma, class_weight=class_weight)
        expected = [model.fit(X[train], y[train]).predict(X[test]) for train, test in splits]
        counts.append(np.count_nonzero(solver(C, gamma) != np.concatenate(expected)))
    return max(counts)


def equal_classes(seed, classes=2):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(120, 10)), rng.permutation(np.arange(120) % classes)


NARROW = [(C, gamma) for C in (0.3, 5.0) for gamma in np.geomspace(2, 500, 12)]


@pytest.mark.parametrize("seed", range(3))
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
    assert rows_that_differ(X, y, NARROW, cv, "balanced" if "weighted" in kind else None) <= 1


def test_double_precision_settles_most_narrow_candidates_without_libsvm(monkeypatch):
    calls, by_libsvm = [], svm_folds.by_libsvm
    monkeypatch.setattr(svm_folds, "by_libsvm", lambda *args: calls.append(1) or by_libsvm(*args))
    rows_that_differ(*equal_classes(0), NARROW)
    assert len(calls) < 3 * len(NARROW) / 4


@pytest.mark.parametrize("seed", range(3))
def test_equal_classes_and_a_kernel_that_is_all_but_constant(seed):
    wide = [(C, gamma) for C in (0.3, 50.0) for gamma in (1e-11, 1e-9, 1e-8)]
    assert rows_that_differ(*equal_classes(seed), wide) <= 1


def test_a_large_penalty_leaves_no_rounding_in_the_gradient():
    X, y = make_classification(1500, 5, n_informative=3, flip_y=0.2, random_state=1)
    assert rows_that_differ(X, y, [(2000.0, 0.005)]) <= 2
