"""The Chaotic Multi-Verse Optimizer: MVO plus two ideas (Liu et al., Eq. 7-10)."""

from dataclasses import dataclass

import numpy as np

from swarmsvm.optimizers.core import Array, Run, Steps, check_count, check_number
from swarmsvm.optimizers.mvo import MVO
from swarmsvm.optimizers.population import fitness_variance


def logistic_map(z: float, mu: float = 4.0) -> float:
    """One step of the logistic map (Liu et al., Eq. 7).

    >>> from swarmsvm.optimizers import logistic_map
    >>> logistic_map(0.25)
    0.75
    """
    return mu * z * (1 - z)


def logistic_orbit(z: float, length: int, rng: np.random.Generator) -> list[float]:
    """Return the `length` values that follow `z` under the logistic map at mu = 4.

    Rounding can drop an orbit onto the fixed point 3/4, or onto 1 and so the fixed point 0.
    Such an orbit starts again from a uniform draw.

    >>> import numpy as np
    >>> from swarmsvm.optimizers import logistic_orbit
    >>> logistic_orbit(0.125, 2, np.random.default_rng(0))
    [0.4375, 0.984375]
    """
    orbit = []
    for _ in range(length):
        z = logistic_map(z)
        while z in (0.0, 0.75, 1.0):
            z = rng.random()
        orbit.append(z)
    return orbit


@dataclass(frozen=True)
class CMVO(MVO):
    """MVO with a chaotic start, and a chaotic disturbance whenever the search stalls.

    Parameters
    ----------
    population, wep_min, wep_max, p, greedy
        As for `MVO`.
    oversampling : int
        Start from the best m of N = `oversampling` * m chaotic points. 0 starts as MVO does.
    beta : float
        The reach of a disturbance, as a share of each side of the box. 0 never disturbs.
    threshold : float
        The search has stalled when the fitness variance changes by less than this.
    chaotic : bool
        If false, uniform numbers take the place of the logistic map.
    """

    oversampling: int = 3
    beta: float = 0.1
    threshold: float = 1e-5
    chaotic: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("oversampling", self.oversampling, 0)
        check_number("beta", self.beta, 1)
        check_number("threshold", self.threshold)

    def steps(self, run: Run) -> Steps:
        m = self.population
        universes = self.chaos(self.oversampling * m, run) if self.oversampling else run.uniform(m)
        costs = yield universes
        kept = np.sort(costs.argsort(kind="stable")[:m])  # idea 1: the best m of N (Step 2)
        universes, costs = universes[kept], costs[kept]
        variance = fitness_variance(costs)
        for progress in run.iterations():
            moved = self.move(universes, costs, progress, run)
            universes, costs = self.accept(universes, costs, moved, (yield moved))
            previous, variance = variance, fitness_variance(costs)
            if self.beta and abs(variance - previous) < self.threshold:  # idea 2 (Step 7)
                run.disturbances.append(run.iteration)
                offsets = -self.beta + 2 * self.beta * self.chaos(m - 1, run)
                yield (run.best + offsets).clip(0.0, 1.0)  # a better one becomes run.best

    def chaos(self, count: int, run: Run) -> Array:
        """Return `count` points of the unit box, each coordinate following its own orbit."""
        if not self.chaotic:
            return run.uniform(count)
        starts = run.rng.random(run.dimension).tolist()
        return np.array([logistic_orbit(z, count, run.rng) for z in starts]).T.copy()
