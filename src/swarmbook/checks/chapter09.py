"""Checks for the exercises on diversity, IPSO and the ant colony."""

import numpy as np

from swarmbook.checking import Function, exercise, expect, require
from swarmsvm.optimizers import PSO, RandomSearch, average_distance, minimize
from swarmsvm.optimizers.aco import archive_spread

_SQUARE = [(0, 1), (0, 1)]


@exercise(
    "9.1",
    "spread",
    wrong=lambda x, lb, ub: np.sqrt(x.var(axis=0).sum()) / np.linalg.norm(ub - lb),
    message="mean after the square root",
    library=[average_distance],
)
def _spread(spread: Function) -> None:
    lb, ub = np.array([1.0, 2.0]), np.array([4.0, 6.0])
    expect(
        spread(np.array([lb, ub]), lb, ub),
        0.5,
        "two particles in opposite corners of a 3 by 4 box are each 2.5 from their centre, and the "
        "diagonal is 5, so D is 0.5",
    )
    expect(spread(np.array([ub, ub, ub]), lb, ub), 0, "particles that share one place have D = 0")
    expect(
        spread(np.array([[0.0], [0.0], [3.0]]), np.zeros(1), np.array([4.0])),
        1 / 3,
        "take the mean after the square root: 0, 0 and 3 are 1, 1 and 2 from their centre, so in "
        "[0, 4] D is 1/3",
    )
    for m, d in [(20, 2), (4, 7)]:
        x = np.random.default_rng(m).random((m, d))
        want = average_distance(x)
        message = f"for {m} particles in a cube of {d} dimensions, D should be {want:.4g}"
        expect(spread(10 * x - 3, np.full(d, -3.0), np.full(d, 7.0)), want, message)


@exercise(
    "9.3",
    "send_ants",
    wrong=lambda archive, guides, noise, xi: (
        archive[guides] + xi * np.abs(archive[guides][:, None] - archive).mean(axis=1) * noise
    ),
    message="m - 1 other",
    library=[archive_spread],
)
def _send_ants(send_ants: Function) -> None:
    archive = np.array([[0.0], [1.0], [5.0]])
    expect(
        send_ants(archive, np.array([2, 0]), np.zeros((2, 1)), 1.0),
        [[5], [0]],
        "with no noise, each ant stands on its guide: here 5 and 0",
    )
    expect(
        send_ants(archive, np.array([0]), np.ones((1, 1)), 1.0),
        [[3]],
        "average over the m - 1 other members: in the archive 0, 1, 5 with xi = 1, the guide at 0 "
        "has h = 3, so a noise of 1 leads to 3",
    )
    rng = np.random.default_rng(0)
    for xi in (0.85, 0.2):
        archive, guides, noise = (
            rng.random((6, 3)),
            rng.integers(6, size=4),
            rng.normal(size=(4, 3)),
        )
        want = archive[guides] + archive_spread(archive[guides], archive, xi) * noise
        message = "each guide and each coordinate has its own h, which is proportional to xi"
        expect(send_ants(archive, guides, noise, xi), want, message)


@exercise(
    "9.4",
    "best_of_restarts",
    wrong=lambda cost, method, restarts, seed: min(
        minimize(cost, _SQUARE, method, max_evals=2000, seed=100 * seed + k, vectorized=True).fun
        for k in range(restarts)
    ),
    message="share 2,000 evaluations",
)
def _best_of_restarts(best_of_restarts: Function) -> None:
    seen: list[float] = []

    def cost(x: np.ndarray) -> np.ndarray:
        costs = np.abs(x - 0.3).sum(axis=-1)
        seen.extend(np.ravel(costs))
        return costs

    for method, restarts, seed in [(RandomSearch(20), 4, 3), (PSO(10), 20, 1)]:
        seen.clear()
        answer = best_of_restarts(cost, method, restarts, seed)
        require(
            len(seen) == 2000, f"the runs must share 2,000 evaluations; yours use {len(seen):,}"
        )
        expect(answer, min(seen), f"return the lowest cost of all the runs, here {min(seen):.4g}")
        want = min(
            minimize(
                cost, _SQUARE, method, max_evals=2000 // restarts, seed=start, vectorized=True
            ).fun
            for start in range(100 * seed, 100 * seed + restarts)
        )
        expect(answer, want, "use the given method, and give run k the seed 100 * seed + k")


@exercise(
    "9.6",
    "hit_chance",
    wrong=lambda costs, margin, N: 1 - (1 - np.mean(costs < margin)) ** N,
    message="above the lowest",
)
def _hit_chance(hit_chance: Function) -> None:
    costs = np.array([5.0, 2.25, 9.0, 2.0, 2.5, 7.0, 3.0, 4.0])
    once = hit_chance(costs.copy(), 0.3, 1)
    case = f"2 of the 8 costs {costs.tolist()} are at most 0.3 above the lowest"
    expect(once, 0.25, f"{case}, so one draw hits with probability 0.25")
    expect(hit_chance(costs.copy(), 0.3, 3), 37 / 64, f"{case}, so 3 draws give 1 - 0.75**3")
    expect(hit_chance(costs.copy(), 0.5, 1), 3 / 8, "a cost exactly `margin` above it is a hit")
