import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from swarmsvm.models import smo
from swarmsvm.models.newton import newton_move


def problem(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(150, 3))
    return X, np.where(X[:, 0] * X[:, 1] + rng.normal(0, 0.3, 150) > 0, 1.0, -1.0)


@pytest.mark.parametrize("memory", [1e9, 4000])  # shared distances; a cache of six rows
@pytest.mark.parametrize("seed", range(3))
def test_solution_is_feasible_and_matches_libsvm(seed, memory):
    X, y = problem(seed)
    beta, b = smo.fit_svm(X, y, C=5, gamma=0.7, tol=1e-5, memory=memory)
    assert beta.sum() == pytest.approx(0, abs=1e-9)
    assert ((beta * y >= 0) & (beta * y <= 5)).all()
    values = np.exp(-0.7 * cdist(X, X, "sqeuclidean")) @ beta + b
    reference = SVC(C=5, gamma=0.7, tol=1e-6).fit(X, y)
    assert values == pytest.approx(reference.decision_function(X), abs=1e-3)


def test_a_long_solve_with_newton_moves_still_reaches_the_optimum(monkeypatch):
    X, y = problem(0)
    moves = []
    monkeypatch.setattr(smo, "newton_move", lambda *args: moves.append(1) or newton_move(*args))
    beta, b = smo.fit_svm(X, y, C=1000, gamma=0.05, tol=1e-4)
    K = np.exp(-0.05 * cdist(X, X, "sqeuclidean"))
    reference = SVC(C=1000, gamma=0.05, tol=1e-5).fit(X, y)
    assert moves
    assert beta.sum() == pytest.approx(0, abs=1e-6)
    assert K @ beta + b == pytest.approx(reference.decision_function(X), abs=5e-3)


@pytest.mark.parametrize("C", [1e6, 1.0])  # bounds that are never met, and that often are
@pytest.mark.parametrize("seed", range(5))
def test_a_newton_move_gains_and_levels_the_gradient_of_the_rows_left_free(seed, C):
    X, y = (part[:20] for part in problem(seed))
    K = np.exp(-0.5 * cdist(X, X, "sqeuclidean"))
    start = 0.5 * y
    moved = newton_move(K.copy(), C * y, start, y - K @ start)
    free = (moved != 0) & (moved != C * y)
    assert moved.sum() == pytest.approx(start.sum())
    assert ((moved * y >= 0) & (moved * y <= C)).all()
    assert y @ moved - moved @ K @ moved / 2 > y @ start - start @ K @ start / 2
    assert np.ptp((y - K @ moved)[free]) < 1e-3


@pytest.mark.parametrize("memory", [1e9, 4000])
def test_expand_sums_rows_that_are_kept_and_rows_that_are_not(memory):
    X, y = problem(0)
    rows, beta, spans = smo.kernel_rows(X, memory), np.zeros(150), np.array([[0, 150]], np.uint64)
    smo.solve_dual(rows, 0.7, 5 * y, spans, 1e-3, beta, y.astype(np.float32))
    beta, wanted, sums = beta + 0.1, np.array([7, 3, 3, 149]), np.zeros(4)
    smo.expand(rows, 0.7, beta, wanted, sums)
    assert sums == pytest.approx(np.exp(-0.7 * cdist(X[wanted], X) ** 2) @ beta, abs=1e-4)


def test_in_double_precision_the_exponential_underflows_where_numpys_does():
    distances = np.linspace(0, 800, 801, dtype=np.float32)
    values = np.empty(801)
    smo._gaussian(distances, 1.0, values)
    assert values == pytest.approx(np.exp(-distances.astype(float)), rel=1e-4, abs=5e-324)
    assert values[745] > 0 == values[746]


def test_two_points_by_hand():
    # Both sit on the margin, so beta (1 - K) = 1, with K = 1/2; by symmetry b = 0.
    beta, b = smo.fit_svm(np.array([[0.0], [1.0]]), np.array([-1.0, 1.0]), C=10, gamma=np.log(2))
    assert [*beta, b] == pytest.approx([-2, 2, 0], abs=1e-5)


def test_the_vectorised_exponential_is_accurate_to_single_precision():
    distances = np.linspace(0, 20, 1001, dtype=np.float32)
    values = np.empty_like(distances)
    smo._gaussian(distances, 1.0, values)
    assert values == pytest.approx(np.exp(-distances.astype(float)), rel=2e-6)


def test_labels_of_zero_and_one_are_refused():
    with pytest.raises(ValueError, match=r"-1 and \+1"):
        smo.fit_svm([[0], [1]], [0, 1], C=1, gamma=1)
