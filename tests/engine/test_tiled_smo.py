import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict
from sklearn.svm import SVC

from swarmsvm.engine import duals, newton
from swarmsvm.engine.compiling import compiled
from swarmsvm.engine.double_pairs import predict
from swarmsvm.engine.folds import Folds
from swarmsvm.engine.kernel_rows import gather, kernel_rows, tile_points
from swarmsvm.engine.newton import newton_move
from swarmsvm.engine.svm_folds import SvmFolds


def problem(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(150, 3))
    return X, np.where(X[:, 0] * X[:, 1] + rng.normal(0, 0.3, 150) > 0, 1.0, -1.0)


def all_folds(solver, C, gamma, room=10**5):
    return [
        np.hstack(parts) for parts in zip(*solver.estimates(C, gamma, np.empty(room)), strict=True)
    ]


def estimate(X, y, C, gamma, tol, room=10**5, signs_only=False):
    folds = Folds(X, (y > 0).astype(int), np.array([-1, 1]), list(KFold(4).split(X)))
    return all_folds(SvmFolds(folds, tol, 1e8, signs_only), C, gamma, room)[0][0]


def by_libsvm(X, y, C, gamma, tol):
    model = SVC(C=C, gamma=gamma, tol=tol)
    return cross_val_predict(model, X, y, cv=KFold(4), method="decision_function")


@pytest.mark.parametrize("room", [10**5, 600])  # all rows kept; five
@pytest.mark.parametrize("padding", [0, 20])  # distances computed; stored
@pytest.mark.parametrize("C, gamma", [(1.0, 0.01), (5.0, 0.7), (30.0, 20.0)])
def test_held_out_values_are_libsvms_with_conflicting_duplicates(C, gamma, padding, room):
    X, y = problem(0)
    X[:30] = X[30:60]
    X[::3] += 40  # too far for the kernel to reach, and for one float32 to place
    X = np.pad(X, [(0, 0), (0, padding)])
    assert estimate(X, y, C, gamma, 1e-5, room) == pytest.approx(
        by_libsvm(X, y, C, gamma, 1e-6), abs=1e-3
    )


def test_held_out_labels_leave_no_trace_even_in_the_rounding():
    X, y = problem(0)
    values = estimate(X, y, 0.3, 1e5, 1e-3)
    assert [len(set(values[test])) for _, test in KFold(4).split(X)] == [1] * 4


@pytest.mark.parametrize("seed", range(10))
def test_a_solve_that_ends_early_has_the_signs_of_a_whole_one(seed):
    rng = np.random.default_rng(seed)
    settings = *problem(seed), 10 ** rng.uniform(0, 2), 10 ** rng.uniform(-1, 0.5), 1e-3
    early, whole = estimate(*settings, signs_only=True), estimate(*settings)
    assert not np.array_equal(early, whole)
    assert np.array_equal(early >= 0, whole >= 0)


def test_a_solve_that_gives_up_says_that_its_error_is_unknown(monkeypatch):
    monkeypatch.setattr(duals, "MAX_STEPS", 400)
    X, y = problem(0)
    folds = Folds(X, (y > 0).astype(int), np.array([-1, 1]), list(KFold(4).split(X)))
    solver = SvmFolds(folds, 1e-4, 1e8)
    assert np.isinf(all_folds(solver, 1000.0, 0.05)[1]).all()
    assert all_folds(solver, 0.1, 0.05)[1].max() < 1e-3


@pytest.mark.parametrize("classes, n", [(3, 400), (7, 150), (30, 300)])
def test_every_pair_of_many_classes_has_libsvms_values(classes, n):
    rng = np.random.default_rng(classes)
    y = rng.permutation(np.arange(n) % classes)
    X = rng.normal(size=(n, 4)) + rng.normal(size=(classes, 4))[y]
    splits = list(StratifiedKFold(3).split(X, y))
    solver = SvmFolds(Folds(X, y, np.arange(classes), splits), 1e-5, 1e8)
    model = SVC(C=20, gamma=0.3, tol=1e-6, decision_function_shape="ovo")
    expected = [model.fit(X[train], y[train]).decision_function(X[test]) for train, test in splits]
    values = all_folds(solver, 20.0, 0.3)[0]
    np.testing.assert_allclose(-values.T, np.concatenate(expected), atol=1e-3)


def test_a_long_solve_with_newton_moves_still_reaches_the_optimum(monkeypatch):
    moves, settings = [], (*problem(0), 1000.0, 0.05)
    monkeypatch.setattr(newton, "newton_move", lambda *a: moves.append(1) or newton_move(*a))
    assert estimate(*settings, 1e-4) == pytest.approx(by_libsvm(*settings, 1e-5), abs=2e-2)
    assert moves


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


@pytest.mark.parametrize("gamma", [0.01, 1.0, 300.0])
def test_the_kernels_rows_are_accurate_to_single_precision(gamma):
    X = np.linspace(-4, 4, 64 * 70)[:, None].astype(np.float32).astype(float)
    rows = kernel_rows(tile_points(X, 0, np.float32), gamma, np.empty(10**4))
    gather(rows, np.array([2000]), np.arange(len(X)), (row := np.empty(len(X)))[None])
    assert row == pytest.approx(np.exp(-gamma * (X - X[2000])[:, 0] ** 2), abs=5e-7)
    assert row[2000] == 1


def test_the_exact_kernel_is_accurate_until_it_underflows():
    X = np.linspace(0, 28, 640)[:, None]
    row = predict(X[:1], np.array([[0.0, 1.0]]), np.zeros((1, 2), int), X, 1.0, None)[0]
    assert row == pytest.approx(np.exp(-(X[:, 0] ** 2)), rel=1e-12, abs=1e-323)


def test_code_is_compiled_even_where_no_cache_can_be_kept():
    namespace = {}
    exec(
        "def double(x): return 2 * x", namespace
    )  # numba finds no folder for a function with no file
    assert compiled()(namespace["double"])(21) == 42
