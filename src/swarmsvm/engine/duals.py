"""Solve the dual of every fold and pair of classes in turn, each from zero."""

from typing import Any, NamedTuple

import numpy as np

from swarmsvm.engine.compiling import inlined, vectorised
from swarmsvm.engine.kernel_rows import KernelRows, gather
from swarmsvm.engine.newton import move_free_rows
from swarmsvm.engine.simd import TILE, double, load, store
from swarmsvm.engine.tiled_smo import Dual, ascend, empty_dual, intercept, places, survey

STEPS_BEFORE_NEWTON = 500
MAX_STEPS = 5 * 10**6  # far more than a solve needs, unless float32 cannot reach the tolerance
# Where only signs count, a solve may end once the held-out values are so many gaps from zero.
CLEARANCE, WIDEST_GAP = 5, 0.05


class Problems(NamedTuple):
    """What every candidate shares. Rows go by their places in the tiles."""

    codes: np.ndarray
    pairs: np.ndarray  # of classes
    tiles: np.ndarray  # a line for each pair counts, then lists, the tiles of its rows
    weights: np.ndarray  # a line for each fold
    tests: np.ndarray  # the held-out rows, fold after fold
    starts: np.ndarray  # of each fold among them, and the end


class Solutions(NamedTuple):
    """One candidate's results."""

    values: np.ndarray  # by pair and held-out row
    b_ranges: np.ndarray  # by pair and fold; infinite where the solver gave up
    norms: np.ndarray  # of beta
    betas: np.ndarray  # by fold, other class and row, if there are more than two classes


@inlined
def tiles_of(tiles: np.ndarray, pair: Any) -> np.ndarray:
    """Return the tiles that hold a pair's rows."""
    return tiles[pair][1 : 1 + tiles[pair, 0]]


def solve_all(rows: KernelRows, problems: Problems, C: float, tol: float, early: bool) -> Solutions:
    """Return the held-out decision values; if ``early``, only their signs need be right."""
    (folds, n), pairs = problems.weights.shape, len(problems.pairs)
    others = problems.pairs[-1, 1] * (pairs > 1)
    values, betas = np.empty((pairs, len(problems.tests))), np.zeros((folds, others, n))
    found = Solutions(values, np.empty((pairs, folds)), np.empty((pairs, folds)), betas)
    widest = max(tol, WIDEST_GAP) if early and pairs == 1 else tol
    dual, settings = empty_dual(n), (C, tol, widest, STEPS_BEFORE_NEWTON, MAX_STEPS)
    progress = 0, 0, 0
    while (progress := _solve_from(rows, problems, found, dual, settings, progress))[0] >= 0:
        move_free_rows(rows, dual, tiles_of.py_func(problems.tiles, progress[0] // folds))
    if pairs > 1:  # a gradient was kept for its pair's own classes alone
        _add_kernel_sums(rows, problems, found)
    return found


@vectorised
def _solve_from(
    rows: KernelRows, problems: Problems, found: Solutions, dual: Dual, settings: Any, progress: Any
) -> tuple[int, int, int]:
    """Go on until a Newton move is due; return the problem (or -1), its steps and its next lot."""
    C, tol, widest, fewest_steps, most_steps = settings
    (first, taken, steps), folds = progress, len(problems.weights)
    for k in range(first, len(problems.pairs) * folds):
        pair, fold = divmod(k, folds)
        tiles = tiles_of(problems.tiles, pair)
        if not taken:
            _start(rows, problems, dual, pair, C, problems.weights[fold])
            steps = fewest_steps
        survey(rows, dual, tiles)
        left, goal = steps, widest
        while True:
            left, top, bottom = ascend(rows, dual, tiles, goal, left)
            b, b_range, free = intercept(rows, dual, tiles, top, bottom)
            if top - bottom < goal:
                clear = (_hold_out(problems, found, dual, pair, fold, b) - b_range) / CLEARANCE
                if top - bottom < max(tol, clear):
                    break
                goal = max(tol, clear, min(goal, top - bottom) / 4)
            elif (taken := taken + steps) > most_steps:
                _hold_out(problems, found, dual, pair, fold, b)
                b_range = np.inf
                break
            else:
                # Roughly what a Newton move costs, in steps. One is made once SMO has spent that.
                cost = int((free + 100.0) ** 3 / (3 * (len(tiles) * TILE + 800)))
                due = free > 2 and cost <= steps
                left = steps = min(max(cost * 5 // 4, fewest_steps), 4 * steps, most_steps // 50)
                if due:
                    return k, taken, steps
        found.b_ranges[pair, fold], taken = b_range, 0
        found.norms[pair, fold] = _finish(rows, problems, dual, pair, found.betas[fold])
    return -1, 0, 0


@vectorised
def _start(
    rows: KernelRows, problems: Problems, dual: Dual, pair: int, C: float, weights: np.ndarray
) -> None:
    first, second = problems.pairs[pair, 0], problems.pairs[pair, 1]
    for tile in tiles_of(problems.tiles, pair):
        for t in places(rows, tile):
            sign = int(problems.codes[t] == second) - int(problems.codes[t] == first)
            # Held-out rows start at 0, not at their label, which rounding would remember.
            dual.limits[t], dual.gradient[t] = sign * C * weights[t], sign * (weights[t] > 0)


@vectorised
def _hold_out(
    problems: Problems, found: Solutions, dual: Dual, pair: int, fold: int, b: float
) -> float:
    """Write a fold's values, or with many classes just b; return the least size among them."""
    own = slice(problems.starts[fold], problems.starts[fold + 1])
    values, nearest = found.values[pair][own], np.inf
    if len(problems.pairs) > 1:
        values[:] = b
        return 0.0
    for k, t in enumerate(problems.tests[own]):
        values[k] = np.sign(dual.limits[t]) - dual.gradient[t] + b  # the gradient has lost K beta
        nearest = min(nearest, abs(values[k]))
    return nearest


@vectorised
def _finish(rows: KernelRows, problems: Problems, dual: Dual, pair: int, betas: Any) -> float:
    """Move beta from the working space to a fold's ``betas``, and return its norm."""
    first, second, squares = problems.pairs[pair, 0], problems.pairs[pair, 1], 0.0
    for tile in tiles_of(problems.tiles, pair):
        for t in places(rows, tile):
            beta = dual.beta[t]
            if beta and len(betas):
                betas[first if beta > 0 else second - 1, t] = beta
            squares, dual.beta[t] = squares + beta * beta, 0
    return np.sqrt(squares)


def _add_kernel_sums(rows: KernelRows, problems: Problems, found: Solutions) -> None:
    """Add ``K beta`` to the values, in double precision, reading each row of ``K`` once."""
    used, block = found.betas.any(axis=(0, 1)), np.zeros((TILE, len(problems.tests) + TILE), "f4")
    for code in range(found.betas.shape[1] + 1):
        support = np.flatnonzero(used & (problems.codes == code))
        pairs = (problems.pairs == code).nonzero()[0].copy()
        _add_class(rows, problems, found, support, pairs, block, np.zeros(TILE))


@vectorised
def _add_class(
    rows: Any, problems: Any, found: Any, support: Any, pairs: Any, block: Any, sums: Any
) -> None:
    for start in range(0, len(support), TILE):
        which = support[start : start + TILE]
        gather(rows, which, problems.tests, block)
        for fold in range(len(found.betas)):
            end = problems.starts[fold + 1]
            for column in range(problems.starts[fold], end, TILE):
                for other, pair in enumerate(pairs):
                    terms, betas = 0 * load(sums, 0), found.betas[fold, other]
                    for place, i in enumerate(which):
                        if betas[i]:
                            terms = terms + betas[i] * double(load(block[place], column))
                    store(sums, 0, terms)
                    values = found.values[pair][column:end]
                    for t in range(min(TILE, len(values))):
                        values[t] += sums[t]
