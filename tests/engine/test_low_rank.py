import numpy as np
import pytest
from scipy.spatial.distance import cdist

from swarmsvm import LSSVC, engine
from swarmsvm.engine.low_rank import conjugate_gradients, gram, pivoted_cholesky

X = np.random.default_rng(0).random((600, 2)).round(2)  # with some copies


@pytest.mark.parametrize("gamma", [0.01, 3, 1e4])
def test_the_factor_is_as_accurate_as_asked(gamma):
    rows, G = pivoted_cholesky(X, gamma, np.full(600, 1e-8), max_rank=600)
    assert abs(G.T @ G - np.exp(-gamma * cdist(X[rows], X[rows], "sqeuclidean"))).max() < 1.1e-8
    assert np.triu(gram(G)) == pytest.approx(np.triu(G @ G.T), abs=1e-9)


@pytest.mark.parametrize("classes", [2, 3])
def test_an_iterative_fit_is_the_cholesky_fit(classes, monkeypatch):
    monkeypatch.setattr(engine, "FEWEST_ITERATIVE_ROWS", 0)
    monkeypatch.setattr(engine, "FEWEST_ENTRIES", 0)
    y = (classes * X[:, 0] ** 3 * 0.99).astype(int)
    quick = LSSVC(100, 0.5, "balanced").fit(X, y)
    with engine.switched_off():
        plain = LSSVC(100, 0.5, "balanced").fit(X, y)
    assert not np.array_equal(quick.dual_coef_, plain.dual_coef_)
    assert quick.dual_coef_ == pytest.approx(plain.dual_coef_, abs=1e-5)
    assert quick.intercept_ == pytest.approx(plain.intercept_, abs=1e-7)


def test_a_kernel_of_high_rank_is_declined():
    assert conjugate_gradients(X, 1e4, np.full(600, 0.01), np.sign(X[:, 0] - 0.5)) is None
