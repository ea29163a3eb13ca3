"""`minimize`: run any of the optimizers on a function over a box."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from inspect import signature
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from swarmsvm.optimizers.aco import ACO
from swarmsvm.optimizers.cmvo import CMVO
from swarmsvm.optimizers.core import (
    HUGE,
    Array,
    History,
    Optimizer,
    RandomSearch,
    Run,
    Seed,
    check_count,
    to_box,
)
from swarmsvm.optimizers.ga import GA
from swarmsvm.optimizers.mvo import MVO
from swarmsvm.optimizers.pso import IPSO, PSO

METHODS: dict[str, type[Optimizer]] = {
    "mvo": MVO,
    "cmvo": CMVO,
    "pso": PSO,
    "ipso": IPSO,
    "ga": GA,
    "aco": ACO,
    "random": RandomSearch,
}
DEFAULT_MAX_EVALS = 1000


@dataclass(frozen=True)
class OptimizeResult:
    """The outcome of `minimize`.

    Attributes
    ----------
    x : ndarray of shape (d,)
        The best point evaluated; the earliest, if several tie.
    fun : float
        Its cost, which is NaN only if every cost was.
    nfev, nit : int
        The numbers of evaluations and of iterations.
    history : History
    """

    x: Array
    fun: float
    nfev: int
    nit: int
    history: History = field(repr=False)


def minimize(
    fun: Callable[..., Any],
    bounds: Any,
    method: str | Optimizer = "cmvo",
    *,
    max_evals: int | None = None,
    max_iter: int | None = None,
    seed: Seed = 0,
    vectorized: bool = False,
    args: Any = (),
    x0: ArrayLike | None = None,
    callback: Callable[..., Any] | None = None,
) -> OptimizeResult:
    """Search a box for the lowest value of a function.

    Parameters
    ----------
    fun : callable
        Takes a point of shape (d,) and returns its cost. NaN counts as the worst cost.
    bounds : sequence of d pairs (low, high), or scipy.optimize.Bounds
        No point outside them is evaluated.
    method : {"mvo", "cmvo", "pso", "ipso", "ga", "aco", "random"} or Optimizer
        A name gives the method's defaults, with a population that suits `max_evals`.
    max_evals, max_iter : int, optional
        The search ends at whichever comes first; after 1000 evaluations if neither is given.
        An iteration costs one evaluation a member, and CMVO's two ideas cost more.
    seed : int, numpy.random.Generator or None
        The same integer repeats the search; None gives a new one each time.
    vectorized : bool
        If true, `fun` takes a batch of shape (k, d) and returns k costs.
    args : tuple
        Further arguments: the call is ``fun(x, *args)``.
    x0 : array of shape (d,), optional
        A first guess. It takes the place of one member of the first population.
    callback : callable, optional
        Called after each iteration, as in SciPy: ``callback(x)`` gets the best point so far, and
        a callback whose parameter is named ``intermediate_result`` gets an object with `x`, `fun`,
        `nfev` and `nit`. It ends the search by returning True or raising ``StopIteration``.

    Returns
    -------
    OptimizeResult

    Examples
    --------
    >>> from swarmsvm import minimize
    >>> result = minimize(lambda x: (x[0] - 1) ** 2 + (x[1] + 2) ** 2, [(-5, 5), (-5, 5)])
    >>> result.x.round(1), result.nfev
    (array([ 1., -2.]), 1000)
    """
    lb, ub = _read_bounds(bounds, x0)
    if max_evals is None and max_iter is None:
        max_evals = DEFAULT_MAX_EVALS
    if max_iter is not None:
        check_count("max_iter", max_iter, 1)
    if seed is not None and not isinstance(seed, np.random.Generator):
        check_count("seed", seed, 0)
    optimizer = choose_optimizer(method, max_evals)
    start = None if x0 is None else _to_unit_box(x0, lb, ub)
    args = args if isinstance(args, tuple) else (args,)
    cost = (lambda x: fun(x, *args)) if args else fun
    stop = None if callback is None else _stopping_rule(callback, lb, ub)
    run = Run(optimizer, len(lb), max_evals or np.inf, max_iter or np.inf, seed, start)
    while not run.done:
        points, nit = to_box(run.ask(), lb, ub), run.iteration
        if x0 is not None and not run.nfev:
            points[0] = x0  # exactly, without the rounding of the way to the unit box and back
        run.tell(cost(points) if vectorized else list(map(cost, points)))
        if stop and (run.done or run.iteration > nit) and stop(run, nit):
            break
    history = run.history(lb, ub)
    if x0 is not None:
        history.positions[0] = x0
    x = history.positions[(history.costs == history.best[-1]).argmax()].copy()
    return OptimizeResult(x, float(history.best[-1]), run.nfev, nit, history)


def choose_optimizer(method: str | Optimizer, max_evals: int | None) -> Optimizer:
    """Return the optimizer that `minimize` runs for this method and budget.

    >>> from swarmsvm.optimizers import choose_optimizer
    >>> choose_optimizer("pso", max_evals=400).population
    12
    """
    if max_evals is not None:
        check_count("max_evals", max_evals, 1)
    if isinstance(method, Optimizer):
        return method
    if not isinstance(method, str) or method.lower() not in METHODS:
        raise ValueError(
            f"unknown method {method!r}: give one of {', '.join(METHODS)}, "
            "or an optimizer such as CMVO(population=5)"
        )
    if max_evals is None:
        return METHODS[method.lower()]()
    # A small budget buys enough iterations only if the population is small too.
    return METHODS[method.lower()](population=min(max(round(0.6 * max_evals**0.5), 5), 50))


def _read_bounds(bounds: Any, x0: ArrayLike | None) -> tuple[Array, Array]:
    if hasattr(bounds, "lb"):  # SciPy's Bounds, in which one pair may stand for every coordinate
        bounds = np.column_stack([bounds.lb, bounds.ub])
        if len(bounds) == 1 and x0 is not None:
            bounds = bounds.repeat(np.size(x0), axis=0)
    try:
        pairs = [(float(low), float(high)) for low, high in np.asarray(bounds)]
    except (TypeError, ValueError):
        pairs = []
    if not pairs:
        raise ValueError(f"bounds must be a list of (low, high) pairs of numbers, not {bounds!r}")
    for low, high in pairs:
        if not math.isfinite(high - low):
            raise ValueError(f"bounds must be finite, and so must their width: ({low}, {high})")
        if low > high:
            raise ValueError(f"bounds ({low}, {high}) are reversed: give the lower one first")
    lb, ub = np.array(pairs).T.copy()
    return lb, ub


def _to_unit_box(x0: ArrayLike, lb: Array, ub: Array) -> Array:
    point = np.atleast_1d(x0)
    if point.shape != lb.shape or point.dtype.kind not in "fiub":
        raise ValueError(f"x0 must hold one number for each of {len(lb)} bounds, not {x0!r}")
    if not ((lb <= point) & (point <= ub)).all():
        raise ValueError(f"x0 lies outside the bounds: {x0!r}")
    return (point - lb) / np.where(ub > lb, ub - lb, 1.0)


def _stopping_rule(
    callback: Callable[..., Any], lb: Array, ub: Array
) -> Callable[[Run, int], bool]:
    """Wrap a callback of either of SciPy's forms as a function that says whether to stop."""
    if not callable(callback):
        raise ValueError(f"callback must be a function, not {callback!r}")
    try:
        wants_result = "intermediate_result" in signature(callback).parameters
    except ValueError:  # some built-in functions have no signature
        wants_result = False

    def stop(run: Run, nit: int) -> bool:
        x, fun = to_box(run.best, lb, ub), float(run.best_cost)
        fun = fun if abs(fun) < HUGE else fun * math.inf
        result = SimpleNamespace(x=x, fun=fun, nfev=run.nfev, nit=nit)
        try:
            answer = callback(intermediate_result=result) if wants_result else callback(x)
        except StopIteration:
            return True
        return answer is True or answer is np.True_

    return stop
