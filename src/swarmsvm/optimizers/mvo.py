"""The Multi-Verse Optimizer (Liu et al., Eq. 1-6)."""

import math
from dataclasses import dataclass, field

import numpy as np

from swarmsvm.optimizers.core import Array, Optimizer, Run, Steps, check_number
from swarmsvm.optimizers.population import roulette_weights, spin


def wep(progress: float, low: float = 0.2, high: float = 1.0) -> float:
    """Wormhole existence probability at `progress` = t/T (Liu et al., Eq. 3).

    >>> from swarmsvm.optimizers import wep
    >>> wep(0.25)
    0.4
    """
    return low + progress * (high - low)


def tdr(progress: float, p: float = 6.0) -> float:
    """Travelling distance rate at `progress` = t/T (Liu et al., Eq. 4).

    >>> from swarmsvm.optimizers import tdr
    >>> tdr(1 / 64)
    0.5
    """
    return 1 - progress ** (1 / p)


def normalised_inflation(costs: Array) -> Array:
    """NI of Liu et al., Eq. 2: the costs, shifted up if any is negative, over their norm.

    >>> import numpy as np
    >>> from swarmsvm.optimizers import normalised_inflation
    >>> normalised_inflation(np.array([3.0, 4.0]))
    array([0.6, 0.8])
    """
    shifted = costs - min(costs[costs.argmin()], 0.0)
    return shifted / (math.hypot(*shifted.tolist()) or 1.0)


def exchange(universes: Array, costs: Array, r1: Array, draws: Array) -> Array:
    """Copy coordinates from white holes into black holes (Liu et al., Eq. 2).

    `r1` and `draws` hold a uniform number for each coordinate of each universe: `r1` decides
    whether it is replaced, and `draws` spins the roulette for the universe that supplies it.
    """
    black_holes, k = (r1 < normalised_inflation(costs)[:, None]).nonzero()
    white_holes = spin(roulette_weights(costs), draws[black_holes, k])
    exchanged = universes.copy()
    exchanged[black_holes, k] = universes[white_holes, k]
    return exchanged


def wormhole(
    universes: Array, best: Array, wep: float, tdr: float, r2: Array, r3: Array, r4: Array
) -> Array:
    """Send coordinates to the neighbourhood of the best universe (Liu et al., Eq. 5-6).

    In the unit box the printed step, TDR ((ub - lb) r4 + lb), is TDR r4.
    """
    step = np.copysign(tdr * r4, r3 - 0.5)  # negative where r3 < 0.5
    return np.where(r2 < wep, best - step, universes)


@dataclass(frozen=True)
class MVO(Optimizer):
    """The Multi-Verse Optimizer.

    Parameters
    ----------
    population : int
        The number of universes, m.
    wep_min, wep_max : float
        The wormhole existence probability at the start and at the end.
    p : float
        The larger it is, the sooner wormhole jumps become short.
    greedy : bool
        If true, a universe moves only when that lowers its cost: the other reading of Step 4.
    """

    wep_min: float = 0.2
    wep_max: float = 1.0
    p: float = 6.0
    greedy: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("wep_max", self.wep_max, 1)
        check_number("wep_min", self.wep_min, self.wep_max)
        check_number("p", self.p, zero=False)

    def steps(self, run: Run) -> Steps:
        universes = run.uniform(self.population)  # Eq. 1
        costs = yield universes
        for progress in run.iterations():
            moved = self.move(universes, costs, progress, run)
            universes, costs = self.accept(universes, costs, moved, (yield moved))

    def move(self, universes: Array, costs: Array, progress: float, run: Run) -> Array:
        """Apply Eq. 2-6 once."""
        r = run.rng.random((5, *universes.shape))
        universes = exchange(universes, costs, r[1], draws=r[0])
        chance, reach = wep(progress, self.wep_min, self.wep_max), tdr(progress, self.p)
        return wormhole(universes, run.best, chance, reach, r[2], r[3], r[4]).clip(0.0, 1.0)

    def accept(
        self, universes: Array, costs: Array, moved: Array, moved_costs: Array
    ) -> tuple[Array, Array]:
        """Step 4: take every move, even a bad one, or if `greedy` only those that gain."""
        if not self.greedy:
            return moved, moved_costs
        gains = moved_costs < costs
        return np.where(gains[:, None], moved, universes), np.minimum(moved_costs, costs)
