"""Every method against the faults that users of swarm libraries report, and against bad input."""

import pickle
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import Bounds

from swarmsvm.optimizers import (
    ACO,
    CMVO,
    GA,
    IPSO,
    METHODS,
    MVO,
    PSO,
    Run,
    choose_optimizer,
    minimize,
)

pytestmark = pytest.mark.filterwarnings("error")
BOX = [(-3.0, 5.0), (10.0, 11.0)]


def bowl(x):
    return ((x[..., 0] - 2) / 8) ** 2 + (x[..., 1] - 10.3) ** 2


@pytest.fixture(params=METHODS)
def method(request):
    return request.param


AWKWARD = {
    "negative": lambda x: bowl(x) - 1000,
    "mixed signs": lambda x: bowl(x) - 0.1,
    "huge": lambda x: 1e250 * bowl(x),
    "tiny": lambda x: 1e-250 * bowl(x),
    "some NaN": lambda x: np.where(x[:, 0] < 0, np.nan, bowl(x)),
    "some infinite": lambda x: np.where(x[:, 0] < 0, np.inf, bowl(x)),
}


@pytest.mark.parametrize("costs", AWKWARD)
def test_awkward_costs_do_not_spoil_the_search(method, costs):
    result = minimize(AWKWARD[costs], BOX, method, vectorized=True)
    assert np.isfinite(result.history.positions).all()
    assert bowl(result.x) < (3e-3 if method == "random" else 1e-4)


@pytest.mark.parametrize("cost", [0.0, 5.0, -5.0, np.inf, -np.inf, np.nan])
def test_on_equal_costs_the_search_goes_on_and_the_earliest_point_wins(method, cost):
    result = minimize(lambda x: cost, BOX, method, max_evals=100)
    assert_array_equal(result.fun, cost)
    assert_array_equal(result.x, result.history.positions[0])
    assert np.isfinite(result.history.positions).all()
    assert len(np.unique(result.history.positions, axis=0)) > 40


def test_nan_and_both_infinities_together(method):
    rng = np.random.default_rng(0)
    result = minimize(
        lambda x: rng.choice([np.nan, np.inf, -np.inf, 1.0]), BOX, method, max_evals=200
    )
    assert result.fun == -np.inf
    assert np.isfinite(result.history.positions).all()


@pytest.mark.parametrize("seed", range(8))
def test_the_box_and_the_budget_hold_and_the_best_seen_is_returned(method, seed):
    rng = np.random.default_rng(seed)
    lb, ub = np.sort(rng.normal(scale=10.0 ** rng.integers(-3, 6), size=(2, 1 + seed % 4)), axis=0)
    budget, slope = int(rng.integers(1, 300)) if seed else 1, rng.normal(size=len(lb))
    points, costs = [], []

    def noisy_slope(x):  # lowest at a corner, and never the same twice
        points.append(x.copy())
        costs.append((x - lb) / (ub - lb) @ slope + rng.normal(scale=0.05))
        return costs[-1]

    result = minimize(noisy_slope, np.c_[lb, ub], method, max_evals=budget, seed=seed)
    assert len(points) == result.nfev == budget
    assert ((lb <= points) & (points <= ub)).all()
    assert result.fun == min(costs)
    assert_array_equal(result.x, points[np.argmin(costs)])
    assert_array_equal(result.history.positions, points)
    assert_array_equal(result.history.costs, costs)
    assert_array_equal(result.history.best, np.minimum.accumulate(costs))
    assert result.history.iteration[-1] == result.nit


def test_a_box_far_from_the_origin_is_searched_as_well_as_any(method):
    near = minimize(lambda x: abs(x[0] - 0.3), [(0, 1)], method, max_evals=100)
    far = minimize(lambda x: abs(x[0] - 1000.3), [(1000, 1001)], method, max_evals=100)
    assert_allclose(far.history.positions - 1000, near.history.positions, atol=1e-9)


def test_a_seed_repeats_the_run_and_global_random_state_is_untouched(method):
    def global_state():
        return pickle.dumps((np.random.get_state(), random.getstate()))  # noqa: NPY002

    before, optimizer = global_state(), METHODS[method](population=5)
    first, again, copied, other = (
        minimize(bowl, BOX, settings, max_evals=60, seed=seed).history.positions
        for settings, seed in [
            (optimizer, 3),
            (optimizer, 3),
            (pickle.loads(pickle.dumps(optimizer)), 3),
            (optimizer, 4),
        ]
    )
    assert_array_equal(first, again)
    assert_array_equal(first, copied)
    assert not np.array_equal(first, other)
    assert global_state() == before


def test_batches_give_the_same_run_even_if_the_function_spoils_its_arrays(method):
    buffer = np.empty(100)

    def careless(points):
        costs = buffer[: len(points)]
        costs[:] = bowl(points)
        points[:] = np.nan
        return costs

    plain = minimize(bowl, BOX, method, max_evals=100).history
    batched = minimize(careless, BOX, method, max_evals=100, vectorized=True).history
    assert_allclose(batched.positions, plain.positions)
    assert_allclose(batched.costs, plain.costs)


@pytest.mark.parametrize("name", sorted(set(METHODS) - {"cmvo"}))
@pytest.mark.parametrize("population", [2, 5])
def test_an_iteration_costs_one_evaluation_a_member(name, population):
    optimizer = METHODS[name](population)
    by_iterations = minimize(bowl, BOX, optimizer, max_iter=8)
    by_evaluations = minimize(bowl, BOX, optimizer, max_evals=8 * population)
    assert_array_equal(by_iterations.history.iteration, np.repeat(range(1, 9), population))
    assert_array_equal(by_iterations.history.positions, by_evaluations.history.positions)


def test_the_budget_that_ends_first_ends_the_search():
    assert minimize(bowl, BOX, MVO(5), max_evals=12, max_iter=9).nfev == 12
    assert minimize(bowl, BOX, MVO(5), max_evals=99, max_iter=3).nfev == 15
    assert minimize(bowl, BOX, "mvo", max_iter=60).nfev == 1200


@pytest.mark.parametrize("name", sorted(set(METHODS) - {"random"}))
def test_a_name_beats_random_search_on_a_small_budget(name):
    def typical(method):
        runs = (
            minimize(bowl, BOX, method, max_evals=100, seed=s, vectorized=True) for s in range(30)
        )
        return np.median([run.fun for run in runs])

    assert typical(name) < typical("random") / 1.5


def test_equal_bounds_fix_a_variable():
    assert (minimize(bowl, [(2, 2), (10, 11)], max_evals=50).history.positions[:, 0] == 2).all()


def test_a_cost_may_be_an_array_of_one():
    assert minimize(lambda x: (x - 1) ** 2, [(0, 3)], "pso", max_evals=200).fun < 1e-4


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("args", [(7.0,), 7.0])
def test_args_follow_the_point(args, vectorized):
    options = {"max_evals": 50, "vectorized": vectorized}
    result = minimize(lambda x, floor: bowl(x) + floor, BOX, args=args, **options)
    assert_allclose(result.history.costs, bowl(result.history.positions) + 7)


@pytest.mark.parametrize(
    ("bounds", "pairs", "x0"),
    [(Bounds([-3, 10], [5, 11]), BOX, None), (Bounds(0, 11), [(0, 11)] * 2, [1, 2])],
)
def test_scipys_bounds_give_the_same_search_as_pairs(bounds, pairs, x0):
    ours, plain = (minimize(bowl, box, max_evals=50, x0=x0) for box in (bounds, pairs))
    assert_array_equal(ours.history.positions, plain.history.positions)


def test_x0_is_scored_exactly_and_only_displaces_the_first_point(method):
    x0, optimizer = [0.1, 10.7], METHODS[method](5)
    needle = minimize(lambda x: x.tolist() != x0, BOX, optimizer, max_evals=30, x0=x0)
    assert (needle.x.tolist(), needle.fun, needle.nfev) == (x0, 0, 30)
    plain = minimize(bowl, BOX, optimizer, max_evals=5)
    assert_array_equal(needle.history.positions[1:5], plain.history.positions[1:])


@pytest.mark.parametrize(
    "optimizer",
    [
        GA(4, crossover=0, mutation=0),
        GA(4, crossover=0, mutation=0, mutate="gene"),
        PSO(4, inertia=(0, 0), c1=0, c2=0),
        MVO(4, wep_min=0, wep_max=0),
        CMVO(4, wep_min=0, wep_max=0, beta=0),
        ACO(4, q=1e-6, xi=1e-9),
    ],
)
def test_x0_joins_the_population(optimizer):
    # These settings make no new points, so the last swarm holds the optimum only if it was given.
    last = minimize(bowl, BOX, optimizer, max_iter=30, x0=[2, 10.3]).history.costs[-4:]
    assert last.min() < 1e-10


def test_x0_may_lie_on_equal_bounds():
    assert minimize(bowl, [(2, 2), (10, 11)], x0=[2, 10.3], max_evals=20).fun == 0


def test_a_callback_sees_each_iterations_best_and_changes_nothing(method):
    def terraces(x):  # makes CMVO disturb, which takes two batches in one iteration
        return np.floor(3 * bowl(x))

    points, reports = [], []
    plain, watched, _ = (
        minimize(terraces, BOX, method, max_evals=103, callback=callback)
        for callback in (
            None,
            points.append,
            lambda intermediate_result: reports.append(intermediate_result),
        )
    )
    history = plain.history
    assert_array_equal(watched.history.positions, history.positions)
    spent = np.bincount(history.iteration)[1:].cumsum()
    assert [(r.nit, r.nfev, r.fun) for r in reports] == [
        (t, n, history.best[n - 1]) for t, n in enumerate(spent, 1)
    ]
    assert_array_equal(points, [history.positions[history.costs[:n].argmin()] for n in spent])


@pytest.mark.parametrize("stop", [lambda: True, lambda: np.True_, lambda: next(iter([]))])
def test_a_callback_ends_the_search(stop):
    def callback(intermediate_result):
        return stop() if intermediate_result.nit == 3 else "not a request to stop"

    result = minimize(bowl, BOX, PSO(5), callback=callback)
    assert (result.nit, result.nfev, result.fun) == (3, 15, result.history.costs.min())


def test_choose_optimizer_gives_what_minimize_runs(method):
    named = minimize(bowl, BOX, method, max_evals=100)
    chosen = minimize(bowl, BOX, choose_optimizer(method, 100), max_evals=100)
    assert_array_equal(named.history.positions, chosen.history.positions)


def test_a_finished_run_takes_no_more():
    run = Run(MVO(3), dimension=1, max_iter=1)
    run.tell([3, 1, 2])
    with pytest.raises(ValueError, match="budget"):
        run.ask()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"bounds": [(1, 0)]}, "reversed"),
        ({"bounds": [(0, np.inf)]}, "finite"),
        ({"bounds": [(np.nan, 1)]}, "finite"),
        ({"bounds": [(-1e308, 1e308)]}, "width"),
        ({"bounds": [(0, None)]}, "pairs"),
        ({"bounds": (0, 1)}, "pairs"),
        ({"bounds": []}, "pairs"),
        ({"bounds": [(0, 1, 2)]}, "pairs"),
        ({"bounds": [(0, 1), (2,)]}, "pairs"),
        ({"method": "annealing"}, "unknown method 'annealing'"),
        ({"method": MVO}, "unknown method"),
        ({"method": PSO(max_speed=(0.1, 0.1, 0.1))}, "3 values for 2 dimensions"),
        ({"max_evals": 0}, "max_evals"),
        ({"max_evals": 10.5}, "max_evals"),
        ({"max_iter": -1}, "max_iter"),
        ({"bounds": Bounds()}, "finite"),
        ({"x0": [0, 12]}, "x0 lies outside"),
        ({"x0": [0, np.nan]}, "x0 lies outside"),
        ({"x0": [0]}, "x0 must hold one number for each of 2"),
        ({"x0": ["0", "10"]}, "x0 must hold"),
        ({"callback": 1}, "callback must be a function"),
        ({"seed": -1}, "seed"),
        ({"seed": 0.5}, "seed"),
        ({"fun": lambda x: None}, "None"),
        ({"fun": lambda x: x}, "one real cost"),
        ({"fun": lambda x: 1j}, "one real cost"),
        ({"fun": lambda x: x.sum(), "vectorized": True}, "one real cost"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        minimize(**{"fun": bowl, "bounds": BOX} | arguments)


@pytest.mark.parametrize(
    ("kind", "setting", "value"),
    [
        (MVO, "population", 1),
        (MVO, "population", 5.0),
        (MVO, "p", 0),
        (MVO, "wep_min", 2),
        (MVO, "wep_max", 1.5),
        (CMVO, "oversampling", -1),
        (CMVO, "beta", np.nan),
        (CMVO, "threshold", -1),
        (PSO, "inertia", 0.7),
        (PSO, "inertia", (9, 4)),
        (PSO, "c1", "2"),
        (PSO, "c2", np.inf),
        (PSO, "max_speed", 5),
        (PSO, "max_speed", (0.1, 0)),
        (IPSO, "swarms", 0),
        (IPSO, "variance_threshold", -1),
        (IPSO, "distance_threshold", 2),
        (GA, "crossover", 80),
        (GA, "mutation", -0.1),
        (GA, "bits", 64),
        (GA, "mutate", "genes"),
        (ACO, "q", 0),
        (ACO, "xi", -1),
    ],
)
def test_a_bad_setting_is_named(kind, setting, value):
    with pytest.raises(ValueError, match=f"^{setting}"):
        kind(**{setting: value})
