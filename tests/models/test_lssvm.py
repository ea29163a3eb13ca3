import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from sklearn.datasets import load_breast_cancer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from swarmsvm import LSSVC
from swarmsvm.models import lssvm


def problem(seed, classes=2):
    rng = np.random.default_rng(seed)
    X, y = rng.random((40, 3)), rng.integers(classes, size=40)
    X[:8] = X[8:16]  # duplicates, some with conflicting labels
    return X, y, rng.uniform(0.2, 3, 40)


def kernel(A, B, sigma):
    return np.exp(-cdist(A, B, "sqeuclidean") / sigma**2)


def test_passes_scikit_learns_checks():
    check_estimator(LSSVC(), on_skip=None)


@pytest.mark.parametrize("seed", range(4))
def test_solves_the_bordered_system(seed):
    X, y, w = problem(seed)
    model = LSSVC(c=7, sigma=0.6).fit(X, y, sample_weight=w)
    H = kernel(X, X, 0.6) + np.diag(1 / (14 * w))
    A = np.block([[np.zeros((1, 1)), np.ones((1, 40))], [np.ones((40, 1)), H]])
    expected = np.linalg.solve(A, np.r_[0, 2 * y - 1])
    assert np.r_[model.intercept_, model.dual_coef_] == pytest.approx(expected, abs=1e-8, rel=0)


def test_meets_the_kkt_conditions():
    X, y, _ = problem(0)
    model = LSSVC(c=3, sigma=0.5).fit(X, y)
    errors = (2 * y - 1) - model.decision_function(X)
    assert model.dual_coef_.sum() == pytest.approx(0, abs=1e-9)
    assert model.dual_coef_ == pytest.approx(2 * 3 * errors)


def test_is_kernel_ridge_when_symmetry_makes_the_intercept_zero():
    half = np.random.default_rng(0).normal(size=(20, 2))
    X, y = np.vstack([half, -half]), np.repeat([1, -1], 20)
    ridge = KernelRidge(alpha=1 / 10, kernel="rbf", gamma=1 / 4).fit(X, y)
    ours = LSSVC(c=5, sigma=2).fit(X, y)
    assert ours.decision_function(X + 0.3) == pytest.approx(ridge.predict(X + 0.3))


@pytest.mark.parametrize("classes", [2, 3])
def test_leave_one_out_equals_refitting(classes):
    X, y, w = problem(1, classes)
    factor = lssvm.factorise(kernel(X, X, 0.7), lssvm.ridge(9, w))
    values = lssvm.leave_one_out(factor, lssvm.signed_targets(y, classes))
    for i in range(40):
        rest = np.arange(40) != i
        refit = LSSVC(c=9, sigma=0.7).fit(X[rest], y[rest], sample_weight=w[rest])
        assert values[i] == pytest.approx(refit.decision_function(X[[i]])[0], abs=1e-8)


def test_leaving_out_a_group_equals_refitting():
    X, y, w = problem(1)
    factor, group = lssvm.factorise(kernel(X, X, 0.7), lssvm.ridge(9, w)), np.arange(5, 15)
    _, values = lssvm.held_out_values(factor, 2.0 * y - 1, [group])
    rest = np.delete(np.arange(40), group)
    refit = LSSVC(c=9, sigma=0.7).fit(X[rest], y[rest], sample_weight=w[rest])
    assert values[group] == pytest.approx(refit.decision_function(X[group]))


def test_the_default_width_is_svcs():
    X, y = load_breast_cancer(return_X_y=True)
    assert LSSVC().fit(X, y).sigma_ ** -2 == pytest.approx(SVC().fit(X, y)._gamma)
    assert cross_val_score(LSSVC(), scale(X), y).mean() > 0.96


def test_class_weights_are_sample_weights():
    X, y, _ = problem(2)
    by_class = LSSVC(sigma=1, class_weight={0: 1, 1: 4}).fit(X, y)
    by_row = LSSVC(sigma=1).fit(X, y, sample_weight=1 + 3 * y)
    assert by_class.dual_coef_ == pytest.approx(by_row.dual_coef_)


def test_more_classes_are_one_against_the_rest():
    X, y, _ = problem(3, classes=4)
    values = LSSVC().fit(X, y).decision_function(X)
    assert values[:, 2] == pytest.approx(LSSVC().fit(X, y == 2).decision_function(X))


def test_a_fit_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match=r"2,000,000 rows needs 32,000.0 GB.*fixed-size"):
        LSSVC().fit(np.zeros((2_000_000, 1)), np.arange(2_000_000) % 2)


@pytest.mark.parametrize("name", ["c", "sigma"])
@pytest.mark.parametrize("value", [0, -1, np.nan, np.inf, "1"])
def test_bad_parameters_are_named(name, value):
    with pytest.raises(ValueError, match=f"{name} must be a positive"):
        LSSVC(**{name: value}).fit([[0], [1]], [0, 1])


def explicit_features(X, sigma):
    """Return rows phi(x_i) whose inner products are the kernel's values."""
    values, vectors = np.linalg.eigh(kernel(X, X, sigma))
    return vectors * np.sqrt(values.clip(min=0))


def test_is_the_plane_that_minimises_the_risk():
    # Wang's Eq. 2, with Eq. 3 put in and divided by c, is ridge regression on phi.
    X, y, _ = problem(0)
    phi = explicit_features(X, 0.5)
    plane = Ridge(alpha=1 / (2 * 3)).fit(phi, 2 * y - 1)
    values = LSSVC(c=3, sigma=0.5).fit(X, y).decision_function(X)
    assert values == pytest.approx(phi @ plane.coef_ + plane.intercept_)


def test_the_lagrangian_is_stationary_at_the_solution():
    X, y, _ = problem(0)
    phi, model = explicit_features(X, 0.5), LSSVC(c=3, sigma=0.5).fit(X, y)

    def lagrangian(point):  # Wang, Eq. 4
        (w, xi, alpha), b = point[:-1].reshape(3, -1), point[-1]
        return w @ w / 2 + 3 * xi @ xi - alpha @ (phi @ w + b + xi - (2 * y - 1))

    errors = (2 * y - 1) - model.decision_function(X)
    solution = np.r_[model.dual_coef_ @ phi, errors, model.dual_coef_, model.intercept_]
    assert approx_fprime(solution, lagrangian) == pytest.approx(0, abs=1e-4)  # Eq. 5
