import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit

from swarmsvm import LSSVC, SwarmSearchCV, engine
from swarmsvm.engine import iterative
from swarmsvm.engine.folds import Folds
from swarmsvm.engine.lssvm_folds import LssvmFolds
from swarmsvm.engine.stored_kernel import StoredKernel

X = np.random.default_rng(0).random((700, 2)).round(2)  # with some copies


def labels(classes):
    noisy = X[:, 0] ** 2 + np.random.default_rng(1).normal(0, 0.1, len(X))
    return (classes * noisy.clip(0, 0.99)).astype(int)


@pytest.mark.parametrize("c", [0.001, 100])  # no factor at all, and a thin one
@pytest.mark.parametrize("classes", [2, 3])
def test_an_iterative_fit_is_the_cholesky_fit_and_is_silent(classes, c, monkeypatch, capfd):
    monkeypatch.setattr(engine, "FEWEST_ITERATIVE_ROWS", 0)
    monkeypatch.setattr(engine, "FEWEST_ENTRIES", 0)
    quick = LSSVC(c, 0.5, "balanced").fit(X, labels(classes))
    with engine.switched_off():
        plain = LSSVC(c, 0.5, "balanced").fit(X, labels(classes))
    assert not np.array_equal(quick.dual_coef_, plain.dual_coef_)
    assert quick.dual_coef_ == pytest.approx(plain.dual_coef_, abs=1e-5)
    assert quick.intercept_ == pytest.approx(plain.intercept_, abs=1e-7)
    assert capfd.readouterr() == ("", "")


def test_a_kernel_of_high_rank_is_declined():
    assert iterative.fit(X, 1e4, np.full(len(X), 0.01), np.sign(X[:, 0] - 0.5)) is None


@pytest.mark.parametrize("n", [1, 64, 700])
def test_a_stored_kernel_multiplies_as_the_dense_one(n):
    vectors = np.random.default_rng(n).normal(size=(3, 2, n))
    expected = vectors @ np.exp(-7 * cdist(X[:n], X[:n], "sqeuclidean"))
    np.testing.assert_allclose(StoredKernel(X[:n], 7.0).times(vectors), expected, atol=1e-11)


SPLITS = {
    "partition": list(KFold(4).split(X)),
    "some rows unused": list(
        ShuffleSplit(2, test_size=0.2, train_size=0.5, random_state=0).split(X)
    ),
    "repeated and shared rows": [(np.r_[0:500, 0:50], np.arange(450, 700))],
}


@pytest.mark.parametrize("c, sigma", [(0.02, 0.03), (0.2, 0.05), (1, 0.3), (1000, 2)])
@pytest.mark.parametrize("splits", SPLITS.values(), ids=SPLITS)
@pytest.mark.parametrize("classes, weight", [(2, None), (3, "balanced")])
def test_folds_solved_together_have_each_fits_values(classes, weight, splits, c, sigma):
    y, model = labels(classes), LSSVC(c, sigma, weight)
    values = LssvmFolds(Folds(X, y, np.arange(classes), splits, weight), 1e-3).iterated(c, sigma)
    expected = [model.fit(X[train], y[train]).decision_function(X[test]) for train, test in splits]
    np.testing.assert_allclose(values, np.concatenate(expected), atol=1e-5)


def test_slow_solves_and_ties_are_left_to_choleskys_method():
    splits, alternating = SPLITS["partition"], np.arange(700) % 2
    assert LssvmFolds(Folds(X, labels(2), np.arange(2), splits), 1e-3).iterated(1e6, 0.05) is None
    apart, halves = np.arange(700.0)[:, None], list(KFold(2).split(X))
    assert (
        LssvmFolds(Folds(apart, alternating, np.arange(2), halves), 1e-3).iterated(1, 0.1) is None
    )


def test_held_out_labels_leave_no_trace():
    y, splits = labels(2), SPLITS["partition"][:1]
    flipped = np.where(np.isin(np.arange(700), splits[0][1]), 1 - y, y)
    first, second = (LssvmFolds(Folds(X, own, np.arange(2), splits), 1e-3) for own in (y, flipped))
    np.testing.assert_array_equal(first.iterated(1, 0.3) + 0, second.iterated(1, 0.3))


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc"])
def test_a_short_search_scores_as_in_scikit_learn(scoring):
    box, y = {"c": (0.01, 100), "sigma": (0.03, 3)}, labels(2)
    search = SwarmSearchCV(LSSVC(), box, method="random", max_evals=8, scoring=scoring).fit(X, y)
    grid = [{name: [value] for name, value in p.items()} for p in search.cv_results_["params"]]
    expected = GridSearchCV(LSSVC(), grid, scoring=scoring).fit(X, y).cv_results_
    assert search.fast_path_
    assert search.cv_results_["mean_test_score"] == pytest.approx(
        expected["mean_test_score"], abs=1e-4
    )
