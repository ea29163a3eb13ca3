"""SMO in single precision, on a kernel matrix that is cut into tiles.

The unknowns are ``beta = y * alpha``, each between zero and its ``limit = y * C * weight``, and
the dual's gradient is ``y - K beta``. A row whose limit is zero is held out: it cannot move.
"""

from typing import Any, NamedTuple

import numpy as np

from swarmsvm.engine.compiling import aligned, inlined, vectorised
from swarmsvm.engine.kernel_rows import KernelRows, entry, row
from swarmsvm.engine.simd import TILE, at_least, find, largest, load, maximum, store, trailing_zeros

f32 = np.float32
u64: Any = np.uint64  # an unsigned index spares the test for a negative one

AT_BOUND = f32(1e30)  # added to a gradient to keep its row from being chosen
BOUND_SLACK = 1e-10  # a row that only rounding keeps off its bound must not set b
LEAST_CURVATURE = f32(1e-7)  # that a float32 kernel can resolve


class Dual(NamedTuple):
    """One solve's working space."""

    limits: np.ndarray
    beta: np.ndarray
    own: np.ndarray  # a bit for each tile that has any of its rows
    gradient: np.ndarray
    cannot_rise: np.ndarray  # AT_BOUND or zero
    cannot_fall: np.ndarray
    tops: np.ndarray  # each tile's largest gradient that can rise
    depths: np.ndarray  # minus its smallest that can fall


def empty_dual(n: int) -> Dual:
    """Return working space for ``n`` rows."""
    limits, beta = np.zeros((2, n))
    return Dual(limits, beta, np.empty(-(-n // TILE**2), u64), *aligned((5, n), f32))


@inlined
def places(rows: KernelRows, tile: int) -> range:
    """Return a tile's rows. The compiler vectorises no loop whose length it knows in advance."""
    return range(u64(tile * TILE), u64(tile * TILE + len(rows.slot) // rows.tiles.shape[1]))


@inlined
def _next_tile(word: int, bits: np.uint64) -> tuple[int, np.uint64]:
    """Return the tile that the lowest bit stands for, and the other bits."""
    return u64(word * TILE) + trailing_zeros(bits), bits & (bits - u64(1))


@inlined
def _step_tile(
    rows: KernelRows, dual: Dual, tile: int, K_i: int, K_j: int, step: np.float32
) -> None:
    """Apply a step to one tile of the gradient, and note the tile's extremes."""
    start, difference = tile * TILE, load(rows.values, K_i) - load(rows.values, K_j)
    stepped = load(dual.gradient, start) - step * difference
    store(dual.gradient, start, stepped)
    dual.tops[tile] = largest(stepped - load(dual.cannot_rise, start))
    dual.depths[tile] = largest(0 - stepped - load(dual.cannot_fall, start))


@inlined
def _gains(rows: KernelRows, dual: Dual, tile: int, K_i: int, top: np.float32) -> Any:
    """Return what each row of a tile would gain as the partner: gap^2 / curvature."""
    gap = maximum(top - load(dual.gradient, tile * TILE) - load(dual.cannot_fall, tile * TILE), 0)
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
def _mark_bounds(dual: Dual, i: int) -> None:
    beta, limit = dual.beta[i], dual.limits[i]
    slack = BOUND_SLACK * abs(limit)
    dual.cannot_rise[i] = AT_BOUND if beta >= max(limit, 0.0) - slack else f32(0)
    dual.cannot_fall[i] = AT_BOUND if beta <= min(limit, 0.0) + slack else f32(0)


@vectorised
def survey(rows: KernelRows, dual: Dual, tiles: np.ndarray) -> None:
    """Note the bounds and extremes of a new ``beta``, whose rows are all in ``tiles``."""
    for start in range(0, rows.tiles.shape[1], TILE):
        dual.tops[start : start + TILE] = dual.depths[start : start + TILE] = -AT_BOUND
    dual.own[:] = 0
    for tile in tiles:
        dual.own[tile // TILE] |= u64(1) << u64(tile % TILE)
        for t in places(rows, tile):
            _mark_bounds(dual, t)
        _step_tile(rows, dual, tile, 0, 0, f32(0))


@vectorised
def ascend(
    rows: KernelRows, dual: Dual, tiles: np.ndarray, tol: float, steps: int
) -> tuple[int, float, float]:
    """Take steps by the second-order rule of Fan, Chen and Lin (2005).

    Returns the steps left, the largest gradient that can rise and the smallest that can fall.
    """
    limits, beta, gradient = dual.limits, dual.beta, dual.gradient
    while True:
        first, top = _arg_max(dual.tops, rows.tiles.shape[1])
        second, depth = _arg_max(dual.depths, rows.tiles.shape[1])
        if top + depth < tol or not steps:
            return steps, top, -depth
        start, steps = first * TILE, steps - 1
        i = u64(start + find(load(gradient, start) - load(dual.cannot_rise, start), top))
        # Of the rows too far away for the kernel to reach, the lowest would be the best partner.
        K_i = row(rows, i)
        gains = _gains(rows, dual, second, K_i[second], top)
        best = largest(gains)
        j = u64(second * TILE + find(gains, best))
        reach_i = rows.reach[u64(rows.slot[i])]
        for word in range(len(dual.own)):
            bits = reach_i[word] & at_least(load(dual.depths, word * TILE), -top)
            while bits:
                tile, bits = _next_tile(word, bits)
                gains = _gains(rows, dual, tile, K_i[tile], top)
                gain = largest(gains)
                if gain > best:
                    best, j = gain, u64(tile * TILE + find(gains, gain))
        K_j = row(rows, j)
        curvature = f32(2) * max(f32(1) - entry(rows, K_i, j), LEAST_CURVATURE)
        upper, lower = max(limits[i], 0.0), min(limits[j], 0.0)
        room_i, room_j = upper - beta[i], beta[j] - lower
        step = min((top - gradient[j]) / curvature, room_i, room_j)
        beta[i] = upper if step == room_i else beta[i] + step
        beta[j] = lower if step == room_j else beta[j] - step
        _mark_bounds(dual, i)
        _mark_bounds(dual, j)
        for word in range(len(dual.own)):
            bits = (reach_i[word] | rows.reach[u64(rows.slot[j]), word]) & dual.own[word]
            while bits:
                tile, bits = _next_tile(word, bits)
                _step_tile(rows, dual, tile, K_i[tile], K_j[tile], f32(step))


@vectorised
def intercept(
    rows: KernelRows, dual: Dual, tiles: np.ndarray, top: float, bottom: float
) -> tuple[float, float, int]:
    """Return b, how far it is free to move, and the count of free rows, which fix it."""
    added, free = 0.0, 0
    for tile in tiles:
        for t in places(rows, tile):
            is_free = dual.cannot_rise[t] + dual.cannot_fall[t] == 0
            added, free = added + dual.gradient[t] * is_free, free + is_free
    if free:
        return added / free, 0.0, free
    return (top + bottom) / 2, max(bottom - top, 0) / 2, 0
