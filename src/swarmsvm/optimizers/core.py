"""What every optimizer shares: the unit box, the budget, the best so far and the history."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Array = NDArray[np.float64]
type Seed = int | np.random.Generator | None
# A method yields batches of points in the unit box, and is sent each batch's costs in return.
type Steps = Generator[Array, Array]

# Methods are told this in place of NaN or infinity, so that their arithmetic stays finite.
HUGE = 1e300


def check_count(name: str, value: Any, least: int) -> None:
    """Refuse a setting that is not a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}")


def check_number(name: str, value: Any, high: float = np.inf, *, zero: bool = True) -> None:
    """Refuse a setting outside [0, high], or outside (0, high] if `zero` is false."""
    if not (isinstance(value, Real) and 0 <= float(value) <= min(high, HUGE) and (zero or value)):
        interval = f"{'[' if zero else '('}0, {high}{']' if high < np.inf else ')'}"
        raise ValueError(f"{name} must be a number in {interval}, not {value!r}")


def to_box(z: Array, lb: Array, ub: Array) -> Array:
    """Carry points from the unit box to the box [lb, ub] (Liu et al., Eq. 10).

    >>> import numpy as np
    >>> from swarmsvm.optimizers import to_box
    >>> to_box(np.array([0.5, 1.0]), np.array([-2.0, 10.0]), np.array([4.0, 20.0]))
    array([ 1., 20.])
    """
    return np.minimum(lb + z * (ub - lb), ub)  # rounding can overshoot ub


@dataclass(frozen=True)
class History:
    """Every evaluation of a search, in order.

    Attributes
    ----------
    positions : ndarray of shape (nfev, d)
    costs, best, iteration : ndarray of shape (nfev,)
        Each point's cost, the lowest cost so far, and the iteration (from 1) that asked for it.
    disturbances : ndarray
        The iterations at which CMVO disturbed its best universe or IPSO scattered its swarm.
    """

    positions: Array
    costs: Array
    best: Array
    iteration: NDArray[np.int_]
    disturbances: NDArray[np.int_]


@dataclass(frozen=True)
class Optimizer:
    """The settings of a method. They hold no state, so one object serves many searches."""

    population: int = 20

    def __post_init__(self) -> None:
        check_count("population", self.population, 2)

    def steps(self, run: "Run") -> Steps:
        """Yield batches of points in the unit box, receiving the costs of each."""
        raise NotImplementedError


@dataclass(frozen=True)
class RandomSearch(Optimizer):
    """Independent uniform points, `population` at a time: the control for every other method."""

    def steps(self, run: "Run") -> Steps:
        yield run.uniform(self.population)
        for _ in run.iterations():
            yield run.uniform(self.population)


class Run:
    """One search in the unit box: `ask` for points and `tell` their costs until it is `done`.

    Parameters
    ----------
    optimizer : Optimizer
    dimension : int
    max_evals, max_iter : int or inf
        The search ends at whichever comes first. The first population is iteration 1.
    seed : int, Generator or None
    start : ndarray of shape (dimension,), optional
        A point of the unit box, written over the first row of the first batch.

    Examples
    --------
    >>> from swarmsvm.optimizers import RandomSearch, Run
    >>> run = Run(RandomSearch(population=4), dimension=2, max_evals=10)
    >>> while not run.done:
    ...     run.tell(run.ask().sum(axis=1))
    >>> run.nfev, run.iteration
    (10, 3)
    """

    def __init__(
        self,
        optimizer: Optimizer,
        dimension: int,
        max_evals: float = np.inf,
        max_iter: float = np.inf,
        seed: Seed = 0,
        start: Array | None = None,
    ) -> None:
        self.dimension, self.max_evals, self.max_iter = dimension, max_evals, max_iter
        self.rng, self.start = np.random.default_rng(seed), start
        self.nfev, self.iteration, self.done = 0, 1, False
        self.disturbances: list[int] = []
        self._told: list[tuple[Array, Array, int]] = []
        self._steps = optimizer.steps(self)
        self._batch = next(self._steps)
        if start is not None:
            self._batch[0] = start
        self.best, self.best_cost = self._batch[0], np.inf

    def ask(self) -> Array:
        """Return the next batch of points, cut short if the budget cannot pay for it all."""
        if self.done:
            raise ValueError("the search has spent its budget")
        left = self.max_evals - self.nfev
        return self._batch if left >= len(self._batch) else self._batch[: int(left)]

    def tell(self, costs: ArrayLike) -> None:
        """Take one cost for each point asked. NaN counts as the worst cost there is."""
        batch, costs = self.ask(), np.asarray(costs)
        # A plain conversion would read None, a forgotten return value, as NaN.
        if costs.size != len(batch) or costs.dtype.kind not in "fiub":
            raise ValueError(
                f"expected one real cost for each of {len(batch)} points, got an array of shape "
                f"{costs.shape} that starts {costs.ravel()[:1].tolist()}"
            )
        costs = costs.astype(float).ravel()
        self._told.append((batch, costs, self.iteration))
        self.nfev += len(batch)
        finite = np.fmax(np.fmin(costs, HUGE), -HUGE)
        winner = finite.argmin()
        if finite[winner] < self.best_cost:  # on a tie the earliest stays the best
            self.best, self.best_cost = batch[winner], finite[winner]
        self.done = self.nfev >= self.max_evals
        if not self.done:
            try:
                self._batch = self._steps.send(finite)
            except StopIteration:
                self.done = True

    def history(self, lb: Array, ub: Array) -> History:
        """Return all that was told so far, with the positions carried to the box [lb, ub]."""
        batches, told, iterations = zip(*self._told, strict=True)
        costs = np.concatenate(told)
        return History(
            positions=to_box(np.concatenate(batches), lb, ub),
            costs=costs,
            best=np.fmin.accumulate(costs),
            iteration=np.repeat(iterations, [len(batch) for batch in batches]),
            disturbances=np.array(self.disturbances, dtype=int),
        )

    def iterations(self) -> Iterator[float]:
        """Start each iteration after the first, yielding t/T, the share of the budget spent."""
        while self.iteration < self.max_iter:
            progress = max(self.iteration / self.max_iter, self.nfev / self.max_evals)
            self.iteration += 1
            yield progress

    def uniform(self, count: int) -> Array:
        """Draw `count` points uniformly from the unit box."""
        return self.rng.random((count, self.dimension))
