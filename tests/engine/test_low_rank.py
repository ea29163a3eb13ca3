import numpy as np
import pytest
from scipy.spatial.distance import cdist

from swarmsvm.engine.low_rank import gram, pivoted_cholesky

X = np.random.default_rng(0).random((600, 2)).round(2)  # with some copies


@pytest.mark.parametrize("gamma", [0.01, 3, 1e4])
def test_the_factor_is_as_accurate_as_asked(gamma):
    rows, G = pivoted_cholesky(X, gamma, np.full(600, 1e-8), max_rank=600)
    assert abs(G.T @ G - np.exp(-gamma * cdist(X[rows], X[rows], "sqeuclidean"))).max() < 1.1e-8
    assert np.triu(gram(G)) == pytest.approx(np.triu(G @ G.T), abs=1e-9)


def test_a_factor_stops_short_at_the_rank_allowed():
    assert 100 <= len(pivoted_cholesky(X, 1e4, np.full(600, 1e-8), max_rank=100)[1]) < 200
