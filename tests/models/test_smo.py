import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from swarmsvm.models import smo


def problem(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(150, 3))
    return X, np.where(X[:, 0] * X[:, 1] + rng.normal(0, 0.3, 150) > 0, 1.0, -1.0)


@pytest.mark.parametrize("memory", [1e9, 4000])  # all rows kept; three
@pytest.mark.parametrize("seed", range(3))
def test_solution_is_feasible_and_matches_libsvm(seed, memory):
    X, y = problem(seed)
    beta, b = smo.fit_svm(X, y, C=5, gamma=0.7, tol=1e-5, memory=memory)
    assert beta.sum() == pytest.approx(0, abs=1e-9)
    assert ((beta * y >= 0) & (beta * y <= 5)).all()
    values = np.exp(-0.7 * cdist(X, X, "sqeuclidean")) @ beta + b
    reference = SVC(C=5, gamma=0.7, tol=1e-6).fit(X, y)
    assert values == pytest.approx(reference.decision_function(X), abs=1e-3)


def test_two_points_by_hand():
    # Both sit on the margin, so beta (1 - K) = 1, with K = 1/2; by symmetry b = 0.
    beta, b = smo.fit_svm(np.array([[0.0], [1.0]]), np.array([-1.0, 1.0]), C=10, gamma=np.log(2))
    assert [*beta, b] == pytest.approx([-2, 2, 0], abs=1e-5)


def test_labels_of_zero_and_one_are_refused():
    with pytest.raises(ValueError, match=r"-1 and \+1"):
        smo.fit_svm([[0], [1]], [0, 1], C=1, gamma=1)
