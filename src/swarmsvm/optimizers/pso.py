"""Particle swarm optimization, and IPSO, which is PSO plus two ideas (Wang, Eq. 9-14)."""

from dataclasses import dataclass

import numpy as np

from swarmsvm.optimizers.core import Array, Optimizer, Run, Steps, check_count, check_number
from swarmsvm.optimizers.population import average_distance, fitness_variance


def velocity_update(
    v: Array,
    x: Array,
    own_best: Array,
    best: Array,
    omega: float,
    c1: float,
    c2: float,
    r1: Array,
    r2: Array,
) -> Array:
    """Inertia, plus a pull to a particle's own best and one to the swarm's (Wang, Eq. 9).

    >>> from swarmsvm.optimizers import velocity_update
    >>> velocity_update(1.0, 0.0, 2.0, 4.0, omega=0.5, c1=2, c2=2, r1=0.25, r2=0.5)
    5.5
    """
    return omega * v + c1 * r1 * (own_best - x) + c2 * r2 * (best - x)


@dataclass(frozen=True)
class PSO(Optimizer):
    """Particle swarm optimization.

    Parameters
    ----------
    population : int
        The number of particles, m.
    inertia : (float, float)
        omega at the start and at the end; it changes linearly.
    c1, c2 : float
        The pull towards a particle's own best position, and towards the swarm's.
    max_speed : float, tuple of float or None
        The longest move, as a share of the box's side: one for all dimensions, or one for each.
    """

    inertia: tuple[float, float] = (0.7, 0.3)
    c1: float = 1.5
    c2: float = 1.5
    max_speed: float | tuple[float, ...] | None = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        if np.shape(self.inertia) != (2,):
            raise ValueError(f"inertia must be a pair (start, end), not {self.inertia!r}")
        for omega in self.inertia:
            check_number("inertia", omega, 1)
        check_number("c1", self.c1)
        check_number("c2", self.c2)
        if self.max_speed is not None:
            for share in np.ravel(self.max_speed).tolist():
                check_number("max_speed, a share of the box,", share, 1, zero=False)

    def steps(self, run: Run) -> Steps:
        limit = np.array(np.inf if self.max_speed is None else self.max_speed, dtype=float)
        if limit.shape not in ((), (run.dimension,)):
            raise ValueError(f"max_speed has {limit.size} values for {run.dimension} dimensions")
        x = self.first_swarm(run)
        v = (2 * run.uniform(self.population) - 1) * np.minimum(limit, 1.0)
        costs = yield x
        own_best, own_cost = x.copy(), costs.copy()
        for progress in run.iterations():
            omega = self.inertia[0] + progress * (self.inertia[1] - self.inertia[0])
            r = run.rng.random((2, *x.shape))
            v = velocity_update(v, x, own_best, run.best, omega, self.c1, self.c2, r[0], r[1])
            v = v.clip(-limit, limit)
            premature = self.is_premature(x, costs)
            x = (x + v).clip(0.0, 1.0)  # Eq. 10
            if premature:  # all but the best particle start afresh, and forget where they were
                run.disturbances.append(run.iteration)
                stalled = np.arange(self.population) != own_cost.argmin()
                x[stalled], own_cost[stalled] = run.uniform(self.population - 1), np.inf
            costs = yield x
            np.copyto(own_best, x, where=(costs < own_cost)[:, None])
            own_cost = np.minimum(own_cost, costs)

    def first_swarm(self, run: Run) -> Array:
        """Return the starting positions."""
        return run.uniform(self.population)

    def is_premature(self, positions: Array, costs: Array) -> bool:
        """Say whether to scatter the swarm. Plain PSO never does."""
        return False


@dataclass(frozen=True)
class IPSO(PSO):
    """PSO that starts well spread, and scatters again when it converges prematurely.

    Neither idea costs an evaluation.

    Parameters
    ----------
    population, inertia, c1, c2, max_speed
        As for `PSO`.
    swarms : int
        Start from the most dispersed of this many random swarms. 1 starts as PSO does.
    variance_threshold, distance_threshold : float
        The swarm is scattered when its fitness variance and its average particle distance are
        both below these. A `variance_threshold` of 0 never scatters.
    """

    swarms: int = 10
    variance_threshold: float = 1e-6
    distance_threshold: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("swarms", self.swarms, 1)
        check_number("variance_threshold", self.variance_threshold)
        check_number("distance_threshold", self.distance_threshold, 1)

    def first_swarm(self, run: Run) -> Array:
        """Idea 1: of several random swarms, take the one with the largest D(t) (Eq. 11)."""
        return max((run.uniform(self.population) for _ in range(self.swarms)), key=average_distance)

    def is_premature(self, positions: Array, costs: Array) -> bool:
        """Idea 2: the costs are alike (Eq. 12) and the particles form one cluster (Eq. 11)."""
        return (
            fitness_variance(costs) < self.variance_threshold
            and average_distance(positions) < self.distance_threshold
        )
