import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_classification
from sklearn.model_selection import KFold

from swarmsvm import LSSVC
from swarmsvm.engine.chebyshev import Table
from swarmsvm.engine.folds import Folds
from swarmsvm.engine.lssvm_folds import LssvmFolds
from swarmsvm.tuning import Fitness, SearchSpace


def clusters(classes=2, n=150):
    X, blob = make_blobs(n, centers=6, cluster_std=0.8, random_state=0)
    X[:20] = X[20:40]
    return X / 4, blob % classes


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("cv", [None, KFold(3)])
@pytest.mark.parametrize("sigma", [0.02, 0.3, 8])
def test_one_factorisation_serves_every_c(classes, cv, sigma):
    X, y = clusters(classes)
    solver = LssvmFolds(Folds(X, y, np.arange(classes), cv and list(cv.split(X)), "balanced"), 1e-3)
    c = np.array([0.01, 1, 100])
    exact = np.array([solver.exact(value, sigma) for value in c])
    assert abs(solver.for_every_c(c, sigma) - exact).max() < 2e-3


def known(c, sigma, rows=slice(None)):
    return np.stack([np.exp(-1 / sigma**2) - c / (1 + c), 9 + sigma + 0 * c], axis=-1)[..., rows]


@pytest.mark.parametrize("sigma_span", [(0.1, 10), (2, 2)])
def test_the_table_recovers_a_known_function(sigma_span):
    table = Table(known, (0.01, 100), sigma_span, 1e-5, signs_only=False)
    rng = np.random.default_rng(0)
    for c, sigma in np.exp(rng.uniform(*np.log([(0.01, 100), sigma_span]).T, (50, 2))):
        assert table([c], [sigma])[0] == pytest.approx(known(c, sigma), abs=1e-4)


def test_only_values_that_may_change_sign_are_interpolated():
    table = Table(known, (0.01, 100), (0.1, 10), 1e-5, signs_only=True)
    assert table.varying.tolist() == [0]


@pytest.mark.parametrize("seed", range(2))
def test_rows_held_constant_keep_their_sign_between_the_nodes(seed):
    # Outliers near wrong labels swing widely at a large c, and sparse nodes can miss the swing.
    X, y = make_classification(
        300, 3 + seed, n_redundant=0, weights=[0.93], flip_y=0.02, random_state=seed
    )
    solver = LssvmFolds(Folds(X, y, np.arange(2), None), 4e-3)
    table = Table(solver.for_every_c, (1, 1e4), (0.1, 10), 4e-3, signs_only=True)
    sigmas = np.geomspace(0.1, 10, 40)
    exact = np.array([solver.exact(1e4, sigma) for sigma in sigmas])
    wrong = table([1e4] * 40, sigmas) * exact < 0
    assert len(table.varying) < 250
    assert abs(exact[wrong]).max(initial=0) < 0.05


@pytest.mark.parametrize("cv", ["loo", 4])
def test_a_table_finds_no_more_in_noise_than_exact_solves_do(cv):
    # The labels decide where the kernel is approximated most finely, which must not show.
    space, gaps = SearchSpace({"c": (0.01, 100), "sigma": (0.1, 10)}, "log"), []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        problem = LSSVC(), rng.normal(size=(120, 2)), np.arange(120) < 15, space
        table, exact = (Fitness(*problem, cv=cv, scoring="roc_auc", budget=b) for b in (9999, 1))
        points = rng.uniform(*space.bounds.T, (20, 2))
        gaps += list(np.subtract(table(points), exact(points)))
        assert table.tabulated
    assert abs(np.mean(gaps)) < 0.05  # in percent


def test_a_candidates_values_owe_nothing_to_its_batch():
    X, y = clusters()
    solver = LssvmFolds(Folds(X, y, np.arange(2), None), 4e-3)
    table = Table(solver.for_every_c, (0.01, 100), (0.1, 10), 4e-3, signs_only=False)
    c, sigma = np.random.default_rng(0).uniform(0.1, 10, (2, 23))
    singly = [table([penalty], [width])[0] for penalty, width in zip(c, sigma, strict=True)]
    assert np.array_equal(table(c, sigma), singly)


def test_a_little_error_at_the_nodes_does_not_prevent_a_table():
    rng = np.random.default_rng(0)

    def noisy(c, sigma, _):
        return np.outer(c**0, np.log(sigma) + rng.normal(0, 5e-3, 200))

    table = Table(noisy, (1, 2), (0.1, 10), 1e-3, signs_only=False)
    assert table([1.5], [3]) == pytest.approx(np.log(3), abs=0.02)


def test_a_rough_function_is_refused():
    with pytest.raises(FloatingPointError, match="too rough"):
        Table(lambda c, sigma, _: np.sign(sigma - 2) * c[:, None], (1, 2), (1, 9), 1e-3, False)


@pytest.mark.parametrize("cv", ["loo", 3])
def test_tabulated_costs_are_the_exact_ones(cv):
    space = SearchSpace({"c": (0.01, 100), "sigma": (0.1, 10)}, "log")
    tabulated, exact = (Fitness(LSSVC(), *clusters(), space, cv=cv, budget=b) for b in (9999, 1))
    points = np.random.default_rng(0).uniform(*space.bounds.T, (40, 2))
    assert (tabulated.tabulated, exact.tabulated) == (True, False)
    assert tabulated(points) == exact(points)
