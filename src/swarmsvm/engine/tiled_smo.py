"""SMO in single precision, on a kernel matrix that is cut into tiles.

The unknowns are ``beta = y * alpha``, each between zero and its ``limit = y * C * weight``, and
the dual's gradient is ``y - K beta``. A row whose limit is zero is held out: it cannot move.
"""

from typing import Any

import numpy as np

from swarmsvm.engine.compiling import aligned, compiled, inlined, vectorised
from swarmsvm.engine.kernel_rows import KernelRows, entry, gather, row, subtract_row
from swarmsvm.engine.newton import newton_move
from swarmsvm.engine.simd import TILE, find, largest, load, maximum, store, total

f32, u64 = np.float32, np.uint64

AT_BOUND = f32(1e30)  # added to a gradient to keep its row from being chosen
BOUND_SLACK = 1e-10  # a row that only rounding keeps off its bound must not set b
LEAST_CURVATURE = f32(1e-7)  # that a float32 kernel can resolve
STEPS_BEFORE_NEWTON = 500
MAX_STEPS = 5 * 10**6  # far more than a solve needs, unless float32 cannot reach the tolerance
CANNOT_RISE, CANNOT_FALL, TOPS, DEPTHS = range(4)  # the rows of the working space


@inlined
def _places(rows: KernelRows, tile: int) -> range:
    """Return a tile's rows. The compiler vectorises no loop whose length it knows in advance."""
    return range(u64(tile * TILE), u64(tile * TILE + len(rows.slot) // rows.tiles.shape[1]))


@inlined
def _step_tile(
    rows: KernelRows, gradient: np.ndarray, tile: int, K_i: int, K_j: int, step: np.float32
) -> None:
    """Apply a step to one tile of the gradient, and note the tile's extremes."""
    start = tile * TILE
    stepped = load(gradient, start) - step * (load(rows.values, K_i) - load(rows.values, K_j))
    store(gradient, start, stepped)
    rows.scratch[TOPS, tile] = largest(stepped - load(rows.scratch[CANNOT_RISE], start))
    rows.scratch[DEPTHS, tile] = largest(0 - stepped - load(rows.scratch[CANNOT_FALL], start))


@inlined
def _gains(rows: KernelRows, gradient: np.ndarray, tile: int, K_i: int, top: np.float32) -> Any:
    """Return what each row of a tile would gain as the partner: gap^2 / curvature."""
    gap = top - load(gradient, tile * TILE) - load(rows.scratch[CANNOT_FALL], tile * TILE)
    gap = maximum(gap, 0)
    return gap * gap / maximum(1 - load(rows.values, K_i), LEAST_CURVATURE)


@vectorised
def _arg_max(values: np.ndarray, count: int) -> tuple[int, np.float32]:
    place, best = 0, f32(-np.inf)
    for start in range(0, count, TILE):
        value = largest(load(values, start))
        if value > best:
            place, best = start + find(load(values, start), value), value
    return place, best


@inlined
def _mark_bounds(rows: KernelRows, i: int, beta: float, limit: float) -> None:
    slack = BOUND_SLACK * abs(limit)
    rows.scratch[CANNOT_RISE, i] = AT_BOUND if beta >= max(limit, 0.0) - slack else f32(0)
    rows.scratch[CANNOT_FALL, i] = AT_BOUND if beta <= min(limit, 0.0) + slack else f32(0)


@vectorised
def _ascend(
    rows: KernelRows,
    limits: np.ndarray,
    tiles: np.ndarray,
    tol: float,
    max_steps: int,
    beta: np.ndarray,
    gradient: np.ndarray,
) -> tuple[float, float]:
    """Take SMO steps by the second-order rule of Fan, Chen and Lin (2005)."""
    rows.scratch[TOPS:] = -AT_BOUND
    for tile in tiles:
        for t in _places(rows, tile):
            _mark_bounds(rows, t, beta[t], limits[t])
        _step_tile(rows, gradient, tile, 0, 0, f32(0))
    for _ in range(max_steps):
        first, top = _arg_max(rows.scratch[TOPS], rows.tiles.shape[1])
        second, depth = _arg_max(rows.scratch[DEPTHS], rows.tiles.shape[1])
        if top + depth < tol:
            return _intercept(rows, gradient, tiles, top, -depth)
        start = first * TILE
        i = start + find(load(gradient, start) - load(rows.scratch[CANNOT_RISE], start), top)
        # Of the rows too far away for the kernel to reach, the lowest would be the best partner.
        K_i = row(rows, i)
        gains = _gains(rows, gradient, second, K_i[second], top)
        best = largest(gains)
        j = second * TILE + find(gains, best)
        for tile in tiles:
            if K_i[tile] and top + rows.scratch[DEPTHS, tile] > 0:
                gains = _gains(rows, gradient, tile, K_i[tile], top)
                gain = largest(gains)
                if gain > best:
                    best, j = gain, tile * TILE + find(gains, gain)
        K_j = row(rows, j)
        curvature = f32(2) * max(f32(1) - entry(rows, K_i, j), LEAST_CURVATURE)
        upper, lower = max(limits[i], 0.0), min(limits[j], 0.0)
        room_i, room_j = upper - beta[i], beta[j] - lower
        step = min((top - gradient[j]) / curvature, room_i, room_j)
        beta[i] = upper if step == room_i else beta[i] + step
        beta[j] = lower if step == room_j else beta[j] - step
        _mark_bounds(rows, i, beta[i], limits[i])
        _mark_bounds(rows, j, beta[j], limits[j])
        for tile in tiles:
            if K_i[tile] | K_j[tile]:
                _step_tile(rows, gradient, tile, K_i[tile], K_j[tile], f32(step))
    return np.nan, 0.0


@vectorised
def _intercept(
    rows: KernelRows, gradient: np.ndarray, tiles: np.ndarray, top: float, bottom: float
) -> tuple[float, float]:
    """Return the free rows' mean gradient; with none, the middle and half-width of b's range."""
    added, free = 0.0, 0
    for tile in tiles:
        for t in _places(rows, tile):
            is_free = rows.scratch[CANNOT_RISE, t] + rows.scratch[CANNOT_FALL, t] == 0
            added, free = added + gradient[t] * is_free, free + is_free
    return (added / free, 0.0) if free else ((top + bottom) / 2, (bottom - top) / 2)


@vectorised
def _ascend_each(
    rows: KernelRows,
    limits: np.ndarray,
    tiles: np.ndarray,
    tol: float,
    max_steps: int,
    betas: np.ndarray,
    gradients: np.ndarray,
    summary: np.ndarray,
) -> None:
    for k in range(len(limits)):
        own, beta, squares = tiles[k][1 : 1 + tiles[k, 0]], betas[k], 0.0
        b, b_range = _ascend(rows, limits[k], own, tol, max_steps, beta, gradients[k])
        for tile in own:
            squares += total(load(beta, tile * TILE) * load(beta, tile * TILE))
        summary[k, 0], summary[k, 1], summary[k, 2] = b, b_range, np.sqrt(squares)


@compiled(allocates=True)
def _follow(rows: KernelRows, move: np.ndarray, tiles: np.ndarray, gradient: np.ndarray) -> None:
    """Bring the gradient up to date after many rows have moved, with one rounding."""
    change = np.zeros(len(move))
    for i in range(len(move)):
        if move[i]:
            subtract_row(rows, i, move[i], tiles, change)
    for t in range(len(move)):
        gradient[t] += change[t]


def solve_duals(
    rows: KernelRows, limits: np.ndarray, tiles: np.ndarray, tol: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Solve a problem for each line of ``limits``, from zero; return the betas and gradients.

    Also returns each one's b (NaN on giving up), how far b is free to move, and beta's norm. A line
    of ``tiles`` counts, then lists, those with a limit that is not zero. No other gradient is kept.
    """
    betas, summary = np.zeros(limits.shape), np.empty((len(limits), 3))
    # Held-out rows start at 0, not at their label, which rounding would remember.
    gradients = np.sign(limits, out=aligned(limits.shape, f32))
    _ascend_each(rows, limits, tiles, tol, STEPS_BEFORE_NEWTON, betas, gradients, summary)
    for k in np.isnan(summary[:, 0]).nonzero()[0]:
        own, beta, gradient = slice(k, k + 1), betas[k], gradients[k]
        steps = taken = STEPS_BEFORE_NEWTON
        while np.isnan(summary[k, 0]) and taken <= MAX_STEPS:
            free = np.flatnonzero((beta != 0) & (beta != limits[k]))
            # Roughly what a Newton move costs, in steps. It is made once SMO has spent as much.
            cost = int((len(free) + 100) ** 3 / (3 * (int(tiles[k, 0]) * TILE + 800)))
            if len(free) > 2 and cost <= steps:
                K, before = np.empty((len(free), len(free))), beta.copy()
                gather(rows, free, free, K)
                beta[free] = newton_move(K, limits[k, free], beta[free], gradient[free])
                _follow(rows, beta - before, tiles[k, 1 : 1 + tiles[k, 0]], gradient)
            steps = min(max(cost * 5 // 4, STEPS_BEFORE_NEWTON), 4 * steps, MAX_STEPS // 50)
            problem = rows, limits[own], tiles[own], tol, steps
            _ascend_each(*problem, betas[own], gradients[own], summary[own])
            taken += steps
    return betas, gradients, summary
