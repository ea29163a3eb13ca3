"""SMO in single precision, on a kernel matrix that is cut into tiles.

The unknowns are ``beta = y * alpha``, each between zero and its ``limit = y * C * weight``, and
the dual's gradient is ``y - K beta``. A row whose limit is zero is held out: it cannot move.
Neighbouring rows share a tile, so most tiles of a narrow kernel's row are zero, and are skipped.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from swarmsvm.engine.compiling import aligned, aligned_copy, compiled
from swarmsvm.engine.newton import newton_move
from swarmsvm.engine.simd import TILE, exp_minus, find, largest, load, maximum, store
from swarmsvm.models.kernels import squared_distances

vectorised = compiled("contract", "nnan", "nsz")
inlined = njit(inline="always")
f32, u64 = np.float32, np.uint64

NEGLIGIBLE_EXPONENT = 17.4  # exp(-17.4) is lost when taken from 1 in single precision
# With few features a distance is computed as fast as it is fetched from main memory. So none is
# stored, and little of the kernel is kept: fresh memory costs more than computing a row again.
FEW_FEATURES, CACHE_BYTES = 16, 2**25
LARGEST_SINGLE_FEATURE = 10  # beyond this, one float32 would blur the distance between near rows
AT_BOUND = f32(1e30)  # added to a gradient to keep its row from being chosen
BOUND_SLACK = 1e-10  # a row that only rounding keeps off its bound must not set b
LEAST_CURVATURE = f32(1e-7)  # that a float32 kernel can resolve
STEPS_BEFORE_NEWTON = 500
MAX_STEPS = 5 * 10**6  # far more than a solve needs, unless float32 cannot reach the tolerance
CANNOT_RISE, CANNOT_FALL, TOPS, DEPTHS, LINE = range(5)  # the rows of the working space


class Points(NamedTuple):
    """The rows of the data, as every candidate and thread shares them."""

    columns: np.ndarray  # by tile, then feature, then place in the tile
    remainders: np.ndarray  # what rounding took from large values, or empty
    distances: np.ndarray  # all squared distances, or empty
    nearest: np.ndarray  # the least squared distance from each row to each tile, or 0 until known


class KernelRows(NamedTuple):
    """One gamma's kernel rows, each computed on first use and kept while there is room."""

    points: Points
    gamma: float
    values: np.ndarray  # a tile of zeros, then one kernel row for each slot
    tiles: np.ndarray  # where each tile of each slot starts in ``values``; 0 if it is all zero
    slot: np.ndarray  # where each row is kept, or -1
    usage: np.ndarray  # the row in each slot, and when it was last used
    counters: np.ndarray  # requests made, slots filled, the next slot to consider for reuse
    scratch: np.ndarray  # working space


def tile_points(X: np.ndarray, memory: float) -> Points:
    """Lay out ``X``, a whole number of tiles long, with distances if ``memory`` bytes hold them."""
    n, width = X.shape
    centred = (X - np.median(X, axis=0)).reshape(-1, TILE, width).transpose(0, 2, 1)
    columns = aligned_copy(centred, f32)
    unscaled = abs(centred).max() > LARGEST_SINGLE_FEATURE
    remainders = aligned_copy((centred - columns)[: None if unscaled else 0], f32)
    distances = np.empty((0, 0), f32)
    if width > FEW_FEATURES and 4 * n**2 <= memory:
        distances = squared_distances(X, X, f32)
        np.fill_diagonal(distances, 0)
    return Points(columns, remainders, distances, np.zeros((n, n // TILE), f32))


def kernel_rows(points: Points, gamma: float, room: np.ndarray) -> KernelRows:
    """Start an empty cache in ``room``, an array that must hold two rows and a tile."""
    n, values = len(points.nearest), room.view(f32)
    most = CACHE_BYTES // 4 if points.columns.shape[1] <= FEW_FEATURES else len(values)
    slots = min(n, max(2, (min(most, len(values)) - TILE) // n))
    values[:TILE] = 0
    tiles, usage = np.empty((slots, n // TILE), u64), np.zeros((2, slots), np.int64)
    counters, scratch = np.zeros(3, np.int64), aligned((5, n), f32)
    return KernelRows(points, gamma, values, tiles, np.full(n, -1), usage, counters, scratch)


@inlined
def _distances(points: Points, i: int, tile: int) -> Any:
    if len(points.distances):
        return load(points.distances, i * points.distances.shape[1] + tile * TILE)
    width, total = points.columns.shape[1], 0 * load(points.columns, 0)
    for k in range(width):
        own, start = (u64(i) // u64(TILE), k, u64(i) % u64(TILE)), (tile * width + k) * TILE
        difference = load(points.columns, start) - points.columns[own]
        if len(points.remainders):
            difference = difference + (load(points.remainders, start) - points.remainders[own])
        total = total + difference * difference
    return total


@vectorised
def _fill_row(rows: KernelRows, i: int) -> None:
    slot, slots = rows.counters[1], len(rows.tiles)
    if slot < slots:
        rows.counters[1] += 1
    else:  # go round the slots, passing over any that was used of late
        slot = rows.counters[2]
        while rows.counters[0] - rows.usage[1, slot] < slots // 2:
            slot = (slot + 1) % slots
        rows.counters[2] = (slot + 1) % slots
        rows.slot[rows.usage[0, slot]] = -1
    rows.slot[i], rows.usage[0, slot] = slot, i
    place, nearest = TILE + slot * len(rows.slot), rows.points.nearest[i]
    for tile in range(len(nearest)):
        rows.tiles[slot, tile] = 0
        if rows.gamma * nearest[tile] >= NEGLIGIBLE_EXPONENT:
            continue
        distances = _distances(rows.points, i, tile)
        nearest[tile] = -largest(0 - distances)
        if rows.gamma * nearest[tile] < NEGLIGIBLE_EXPONENT:
            # Cut off inside a tile too, or an entry would depend on the class of its neighbours.
            K = exp_minus(rows.gamma * distances) - np.exp(-NEGLIGIBLE_EXPONENT)
            store(rows.values, place, maximum(K, 0))
            rows.tiles[slot, tile] = place
            place += TILE


@inlined
def _places(rows: KernelRows, tile: int) -> range:
    """Return a tile's rows. The compiler vectorises no loop whose length it knows in advance."""
    return range(u64(tile * TILE), u64(tile * TILE + len(rows.slot) // rows.tiles.shape[1]))


@inlined
def _row(rows: KernelRows, i: int) -> np.ndarray:
    """Return row i's tiles. They stay in place until at least one other row has been asked for."""
    if rows.slot[i] < 0:
        _fill_row(rows, i)
    rows.counters[0] += 1
    rows.usage[1, rows.slot[i]] = rows.counters[0]
    return rows.tiles[rows.slot[i]]


@inlined
def _entry(rows: KernelRows, row: np.ndarray, j: int) -> np.float32:
    return rows.values[row[u64(j) // u64(TILE)] + u64(j) % u64(TILE)]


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
    rows.scratch[TOPS:LINE] = -AT_BOUND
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
        K_i = _row(rows, i)
        gains = _gains(rows, gradient, second, K_i[second], top)
        best = largest(gains)
        j = second * TILE + find(gains, best)
        for tile in tiles:
            if K_i[tile] and top + rows.scratch[DEPTHS, tile] > 0:
                gains = _gains(rows, gradient, tile, K_i[tile], top)
                gain = largest(gains)
                if gain > best:
                    best, j = gain, tile * TILE + find(gains, gain)
        K_j = _row(rows, j)
        curvature = f32(2) * max(f32(1) - _entry(rows, K_i, j), LEAST_CURVATURE)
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
    total, free = 0.0, 0
    for tile in tiles:
        for t in _places(rows, tile):
            is_free = rows.scratch[CANNOT_RISE, t] + rows.scratch[CANNOT_FALL, t] == 0
            total, free = total + gradient[t] * is_free, free + is_free
    return (total / free, 0.0) if free else ((top + bottom) / 2, (bottom - top) / 2)


@vectorised
def _gather(rows: KernelRows, i: int, wanted: np.ndarray, out: np.ndarray) -> None:
    K_i, line = _row(rows, i), rows.scratch[LINE]
    for tile in range(len(K_i)):
        store(line, tile * TILE, load(rows.values, K_i[tile]))
    for t in range(len(wanted)):
        out[t] = line[u64(wanted[t])]


@compiled("contract", allocates=True)
def kernel_product(rows: KernelRows, betas: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return ``betas @ K[:, wanted]``, summed in double precision."""
    sums, line = np.zeros((len(betas), len(wanted))), np.empty(len(wanted), f32)
    for i in range(betas.shape[1]):
        gathered = False
        for k in range(len(betas)):
            if betas[k, i]:
                if not gathered:
                    _gather(rows, i, wanted, line)
                gathered, weight, total = True, betas[k, i], sums[k]
                for t in range(len(line)):
                    total[t] += weight * line[t]
    return sums


@vectorised
def _submatrix(rows: KernelRows, part: np.ndarray, K: np.ndarray) -> None:
    for k in range(len(part)):
        K_i = _row(rows, part[k])
        for t in range(len(part)):
            K[k, t] = _entry(rows, K_i, part[t])


def solve_dual(
    rows: KernelRows,
    limits: np.ndarray,
    tiles: np.ndarray,
    tol: float,
    gradient: np.ndarray,
) -> tuple[np.ndarray, float, float]:
    """Start from zero; return ``beta``, b (NaN on giving up), and how far b is free to move.

    ``gradient`` starts at y, and is kept up to date in the ``tiles`` named. They must cover every
    row whose limit is not zero.
    """
    beta, steps, taken = np.zeros(len(limits)), STEPS_BEFORE_NEWTON, 0
    while True:
        b, b_range = _ascend(rows, limits, tiles, tol, steps, beta, gradient)
        taken += steps
        if b == b or taken > MAX_STEPS:
            return beta, b, b_range
        free = np.flatnonzero((beta != 0) & (beta != limits))
        # Roughly what a Newton move costs, in steps. It is made once SMO has spent as much.
        cost = int((len(free) + 100) ** 3 / (3 * (len(tiles) * TILE + 800)))
        if len(free) > 2 and cost <= steps:
            K, before = np.empty((len(free), len(free))), beta.copy()
            _submatrix(rows, free, K)
            beta[free] = newton_move(K, limits[free], beta[free], gradient[free])
            gradient -= kernel_product(rows, (beta - before)[None], np.arange(len(beta)))[0]
        steps = min(max(cost * 5 // 4, STEPS_BEFORE_NEWTON), 4 * steps, MAX_STEPS // 50)
