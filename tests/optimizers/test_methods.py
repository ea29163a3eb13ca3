"""What sets each method apart, seen in the points that it asks for."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from swarmsvm.optimizers import (
    ACO,
    CMVO,
    GA,
    IPSO,
    MVO,
    PSO,
    Run,
    average_distance,
    fitness_variance,
    minimize,
)


def terraces(x):
    """A percent error with plateaus."""
    return np.floor(100 * ((x - 0.4) ** 2).sum(axis=-1))


def search(optimizer, max_iter=60, seed=0, fun=terraces):
    return minimize(
        fun, [(0, 1)] * 2, optimizer, max_iter=max_iter, seed=seed, vectorized=True
    ).history


def swarms_of(history):
    return history.positions.reshape(history.iteration[-1], -1, 2)


@pytest.mark.parametrize(
    ("improved", "plain"),
    [(CMVO(5, oversampling=0, beta=0), MVO(5)), (IPSO(5, swarms=1, variance_threshold=0), PSO(5))],
)
def test_with_both_ideas_off_the_plain_method_is_repeated(improved, plain):
    assert_array_equal(search(improved).positions, search(plain).positions)


def test_mvo_jumps_reach_as_far_as_tdr_from_the_best_so_far():
    history = search(MVO(200, wep_min=1, p=2), max_iter=16)
    for t in (9, 15):
        best = history.positions[history.costs[: 200 * t].argmin()]
        reach = np.abs(swarms_of(history)[t] - best).max()
        assert reach == pytest.approx(1 - np.sqrt(t / 16), rel=0.02)


def test_mvo_makes_new_coordinates_as_often_as_wep_says():
    swarms = swarms_of(search(MVO(1000), max_iter=4))
    fresh = [
        np.isin(swarms[t], swarms[t - 1][swarms[t - 1] % 1 > 0], invert=True).mean() for t in (1, 3)
    ]
    assert_allclose(fresh, [0.4, 0.8], atol=0.04)


def test_cmvo_starts_from_the_best_m_of_a_chaotic_orbit():
    history = search(CMVO(5, wep_min=0, wep_max=0, oversampling=10, beta=0), fun=lambda x: x.sum(1))
    start = history.positions[history.iteration == 1]
    assert len(start) == 50
    assert_allclose(start[1:], 4 * start[:-1] * (1 - start[:-1]))
    # Without wormholes, universes can only trade the coordinates that they began with.
    assert np.isin(history.positions[50:], start[start.sum(1).argsort()[:5]]).all()


def test_cmvo_can_take_uniform_numbers():
    start = search(CMVO(5, oversampling=10, chaotic=False), max_iter=1).positions
    assert_array_equal(start, np.random.default_rng(0).random((50, 2)))


def test_cmvo_disturbs_the_best_exactly_when_the_variance_stops_changing():
    history = search(CMVO(5, oversampling=1, beta=0.05))
    variances = [fitness_variance(history.costs[history.iteration == t][:5]) for t in range(1, 61)]
    stalls = 2 + np.flatnonzero(np.abs(np.diff(variances)) < 1e-5)
    assert 0 < len(stalls) < 59
    assert_array_equal(history.disturbances, stalls)
    assert len(history.costs) == 5 * 60 + 4 * len(stalls)
    for t in stalls:
        trials = np.flatnonzero(history.iteration == t)[5:]
        best = history.positions[history.costs[: trials[0]].argmin()]
        z = (history.positions[trials] - best + 0.05) / 0.1
        assert_allclose(z[1:], 4 * z[:-1] * (1 - z[:-1]), atol=1e-9)


@pytest.mark.parametrize(("trial_cost", "kept"), [(0.5, True), (1.0, False), (2.0, False)])
def test_cmvo_keeps_a_disturbance_only_if_it_is_better(trial_cost, kept):
    run = Run(CMVO(3, oversampling=1), dimension=2, max_iter=9)
    first = run.ask()[0]
    run.tell([1, 1, 1])
    run.tell([1, 1, 1])
    trials = run.ask()
    run.tell([5, trial_cost])
    assert_array_equal(run.best, trials[1] if kept else first)


@pytest.mark.parametrize("limit", [0.05, (0.1, 0.01)])
def test_pso_obeys_its_speed_limit(limit):
    moves = np.abs(np.diff(swarms_of(search(PSO(max_speed=limit))), axis=0))
    assert_allclose(moves.max(axis=(0, 1)), limit)


def test_pso_without_a_limit_moves_further():
    assert np.abs(np.diff(swarms_of(search(PSO(max_speed=None))), axis=0)).max() > 0.5


def test_pso_follows_a_particle_by_particle_transcription_of_its_equations():
    m, iterations, rng = 4, 12, np.random.default_rng(0)
    x, v = rng.random((m, 2)), rng.uniform(-0.3, 0.3, (m, 2))
    own_best, seen = x.copy(), list(x.copy())
    for t in range(1, iterations):
        best, (r1, r2) = min(seen, key=terraces), rng.random((2, m, 2))
        for i in range(m):
            pull = 1.5 * r1[i] * (own_best[i] - x[i]) + 1.7 * r2[i] * (best - x[i])
            v[i] = np.clip((0.9 - 0.5 * t / iterations) * v[i] + pull, -0.3, 0.3)
            x[i] = np.clip(x[i] + v[i], 0, 1)
            own_best[i] = min(own_best[i], x[i], key=terraces)
        seen.extend(x.copy())
    assert_allclose(search(PSO(m, (0.9, 0.4), 1.5, 1.7, 0.3), iterations).positions, seen)


def test_ipso_starts_from_the_most_dispersed_swarm():
    candidates = np.random.default_rng(0).random((10, 20, 2))
    spreads = np.linalg.norm(candidates - candidates.mean(1, keepdims=True), axis=2).sum(1)
    assert_array_equal(search(IPSO(20, swarms=10), 1).positions, candidates[spreads.argmax()])


def test_ipso_scatters_exactly_when_both_measures_are_small():
    history = search(IPSO(20, variance_threshold=1, distance_threshold=0.03))
    swarms, costs = swarms_of(history), history.costs.reshape(60, 20)
    alike = np.array([fitness_variance(row) < 1 for row in costs[:-1]])
    close = np.array([average_distance(swarm) < 0.03 for swarm in swarms[:-1]])
    assert (alike & close).any() and (alike & ~close).any()
    assert_array_equal(history.disturbances, 2 + np.flatnonzero(alike & close))
    assert all(average_distance(swarms[t - 1]) > 0.18 for t in history.disturbances)


def test_ipso_does_not_scatter_a_cluster_whose_costs_still_differ():
    assert not IPSO(variance_threshold=1).is_premature(np.zeros((3, 2)), np.array([1.0, 2.0, 6.0]))


def test_ipso_leaves_the_best_particle_where_it_is():
    still = IPSO(5, (0, 0), 0, 0, variance_threshold=9, distance_threshold=1)
    history = search(still, max_iter=2)
    moved = np.diff(swarms_of(history), axis=0)[0].any(axis=1)
    assert_array_equal(np.flatnonzero(~moved), [history.costs[:5].argmin()])


def test_ga_without_variation_only_copies_and_with_full_mutation_mirrors():
    parents, children = swarms_of(search(GA(9, crossover=0, mutation=0), 2))
    assert np.isin(children, parents).all()
    parents, children = swarms_of(search(GA(9, crossover=0, mutation=1), 2))
    assert np.isin((1 - children).round(9), parents.round(9)).all()


def test_ga_mutating_per_chromosome_flips_one_bit_of_the_stated_share():
    def codes(swarm):
        return (swarm * (2**20 - 1)).round().astype(np.int64) @ [2**20, 1]

    ga = GA(1000, crossover=0, mutation=0.3, mutate="chromosome")
    parents, children = map(codes, swarms_of(search(ga, 2)))
    differences = children[:, None] ^ parents
    flips = differences[np.arange(1000), np.bitwise_count(differences).argmin(axis=1)]
    assert set(flips) == {0, *2 ** np.arange(40)}
    assert (flips > 0).mean() == pytest.approx(0.3, abs=0.04)


def test_real_coded_ga_redraws_the_stated_share_of_genes():
    parents, children = swarms_of(search(GA(2000, crossover=0, mutation=0.3, mutate="gene"), 2))
    fresh = np.isin(children, parents, invert=True)
    assert fresh.mean() == pytest.approx(0.3, abs=0.03)
    assert fresh.all(axis=1).mean() == pytest.approx(0.3**2, abs=0.03)
    assert children[fresh].std() == pytest.approx(12**-0.5, abs=0.02)


def test_real_coded_ga_blends_parents_and_records_the_points_that_it_scored():
    history = search(GA(4, crossover=1, mutation=0, mutate="gene"), 9, fun=lambda x: x.sum(1))
    assert_array_equal(history.costs, history.positions.sum(1))
    parents, children = swarms_of(history)[:2]
    pair_sums = (parents[:, None] + parents).reshape(-1, 2)
    for twins in children[:2] + children[2:]:
        assert np.isclose(pair_sums, twins).all(axis=1).any()
    assert not np.isin(children, parents).all()


@pytest.mark.parametrize("kind", [MVO, CMVO])
@pytest.mark.parametrize("greedy", [False, True])
def test_a_greedy_universe_returns_from_a_move_that_gains_nothing(kind, greedy):
    starts = []

    class Watched(kind):
        def move(self, universes, costs, progress, run):
            starts.append((universes, costs))
            return super().move(universes, costs, progress, run)

    run = Run(Watched(3, wep_min=1, greedy=greedy), dimension=2, max_iter=9)
    run.tell(np.arange(len(run.ask())) + 2)
    old, new = starts[0][0], run.ask()
    run.tell([1, 3, 9])  # better than 2, as good as 3, worse than 4
    assert_array_equal(starts[1][0], [new[0], old[1], old[2]] if greedy else new)
    assert_array_equal(starts[1][1], [1, 3, 4] if greedy else [1, 3, 9])


def test_greedy_takes_no_positional_place():
    assert CMVO(5, 0.2, 1.0, 6.0, 7) == CMVO(5, oversampling=7)


def test_ga_crosses_the_stated_share_of_pairs():
    parents, children = swarms_of(search(GA(1000, crossover=0.3, mutation=0), 2))
    copies = set(map(tuple, parents))
    assert np.mean([tuple(child) not in copies for child in children]) == pytest.approx(
        0.3, abs=0.06
    )


@pytest.mark.parametrize("seed", range(5))
def test_ga_keeps_its_elite_so_selection_alone_ends_on_the_best(seed):
    history = search(GA(4, crossover=0, mutation=0), seed=seed, fun=lambda x: x.sum(1))
    assert (history.costs[-4:] == history.costs[:4].min()).all()


def test_aco_ants_sample_a_gaussian_around_the_best_when_q_is_small():
    history = search(ACO(1000, q=1e-6, xi=0.1), 2, fun=lambda x: ((x - 0.4) ** 2).sum(1))
    archive, ants = swarms_of(history)
    best = archive[history.costs[:1000].argmin()]
    assert_allclose(ants.mean(axis=0), best, atol=0.003)
    assert_allclose(ants.std(axis=0), 0.1 * np.abs(archive - best).mean(axis=0), rtol=0.08)


def test_mvo_follows_a_transcription_of_its_equations():
    def cost(x):
        return ((x - 0.4) ** 2).sum(axis=-1)

    m, iterations, rng = 5, 12, np.random.default_rng(0)
    universes = rng.random((m, 2))  # Liu et al., Eq. 1
    seen = list(universes)
    for t in range(1, iterations):
        old, costs, best = universes, cost(universes), min(seen, key=cost)
        wheel = [k for k in range(m) for other in costs if other >= costs[k]]
        wep, tdr = 0.2 + t * 0.8 / iterations, 1 - t ** (1 / 6) / iterations ** (1 / 6)
        spins, r1, r2, r3, r4 = rng.random((5, m, 2))
        universes = old.copy()  # Eq. 6
        for i, j in np.ndindex(m, 2):
            if r1[i, j] < costs[i] / np.linalg.norm(costs):  # Eq. 2
                universes[i, j] = old[wheel[int(spins[i, j] * len(wheel))], j]
            if r2[i, j] < wep:  # Eq. 5
                sign = 1 if r3[i, j] < 0.5 else -1
                universes[i, j] = np.clip(best[j] + sign * tdr * r4[i, j], 0, 1)
        seen.extend(universes)
    assert_allclose(search(MVO(m), iterations, fun=cost).positions, seen)


@pytest.mark.parametrize(("change", "disturbances"), [(0.99e-5, [2]), (1.01e-5, [])])
def test_cmvo_stalls_at_the_papers_threshold(change, disturbances):
    run = Run(CMVO(2, oversampling=1), dimension=2, max_iter=9)
    run.tell([0, 0])
    run.tell([0, np.sqrt(2 * change)])
    assert run.disturbances == disturbances
