"""SMO in double precision, along the path that LIBSVM takes (Chang and Lin, 2011, Sections 4-6).

Where decision values are all but tied, a score depends on where the solver happens to stop. So
this one makes the same choices as ``SVC``, ties and shrinking included, and rounds as it does.
"""

from typing import Any, NamedTuple

import numpy as np

from swarmsvm.engine.compiling import compiled, inlined
from swarmsvm.engine.kernel_rows import KernelRows, entry, extract, row, subtract_row
from swarmsvm.engine.simd import (
    TILE,
    at_least,
    double,
    largest,
    load,
    maximum,
    only,
    store,
    trailing_zeros,
)

# Neither may fuse a product with a sum, since LIBSVM rounds both.
unfused, allocating, u64 = compiled("nnan", "nsz"), compiled(allocates=True), np.uint64
small = compiled("nnan", "nsz", inline=True)

LEAST_CURVATURE = 1e-12
STEPS_BETWEEN_SHRINKS = 1000
MAX_STEPS = 10**8
RISE, FALL = range(2)

Best = tuple[float, Any]  # a value, and the row that has it


class State(NamedTuple):
    """One solve. Rows stay in their tiles, and only ``order`` moves them as LIBSVM would."""

    tiles: np.ndarray
    order: np.ndarray  # the training rows, with the active ones first
    can: np.ndarray  # a bit for each active row that can rise, and for each that can fall
    limits: np.ndarray
    beta: np.ndarray
    gradient: np.ndarray
    position: np.ndarray  # in ``order``
    from_bound: np.ndarray  # the gradient's share from the multipliers at their limit
    spare: np.ndarray


@small
def _mark(state: State, t: int, active: bool) -> None:
    tile, bit, limit = u64(t) // u64(TILE), u64(1) << u64(t) % u64(TILE), state.limits[t]
    for way, able in enumerate((state.beta[t] < max(limit, 0), state.beta[t] > min(limit, 0))):
        state.can[way, tile] = state.can[way, tile] & ~bit | bit * u64(able & active)


@small
def _is_free(state: State, t: int) -> bool:
    return 0 < abs(state.beta[t]) < abs(state.limits[t])


@small
def _better(state: State, tile: int, values: Any, best: Best) -> Best:
    """Extend the best so far by one tile. Of equal values, the last in ``order`` wins."""
    value = largest(values)
    if value < best[0]:
        return best
    bits = at_least(values, value)
    if bits & (bits - u64(1)):
        positions = only(bits, load(state.position, tile * TILE))
        bits = at_least(positions, largest(positions))
    t = u64(tile * TILE) + trailing_zeros(bits)
    return best if value == best[0] and state.position[t] < state.position[best[1]] else (value, t)


@small
def _steeper(state: State, tile: int, gradient: Any, best: Best) -> Best:
    """Extend the steepest gradient that can rise by one tile."""
    if not at_least(gradient, best[0]) & state.can[RISE, tile]:
        return best
    return _better(state, tile, only(state.can[RISE, tile], gradient), best)


@unfused
def _extremes(state: State) -> tuple[Best, float]:
    """Return the steepest gradient that can rise, with its row, and the lowest that can fall."""
    steepest, depth = (-np.inf, u64(0)), -np.inf
    for tile in state.tiles:
        gradient = load(state.gradient, tile * TILE)
        steepest = _steeper(state, tile, gradient, steepest)
        depth = max(depth, largest(only(state.can[FALL, tile], 0 - gradient)))
    return steepest, -depth


@unfused
def _restore(rows: KernelRows, state: State, active: int) -> int:
    """Bring back the rows set aside, with gradients worked out afresh; return how many rows."""
    for t in state.order[active:]:
        state.spare[t] = state.from_bound[t] + np.sign(state.limits[t])
    for t in state.order[: active if active < len(state.order) else 0]:
        if _is_free(state, t):
            subtract_row(rows, t, state.beta[t], state.tiles, state.spare)
    for t in state.order[active:]:
        state.gradient[t] = state.spare[t]
        _mark(state, t, True)
    return len(state.order)


@small
def _is_settled(state: State, t: int, top: float, bottom: float) -> bool:
    if state.beta[t] >= max(state.limits[t], 0):
        return state.gradient[t] > top
    return not _is_free(state, t) and state.gradient[t] < bottom


@unfused
def _shrink(state: State, active: int, top: float, bottom: float) -> int:
    """Set aside the rows that no step would choose; return how many stay active."""
    order = state.order
    for k in range(active):
        if k < active and _is_settled(state, order[k], top, bottom):
            active -= 1
            while active > k and _is_settled(state, order[active], top, bottom):
                active -= 1
            order[k], order[active] = order[active], order[k]
    for k, t in enumerate(order):
        state.position[t] = k
        _mark(state, t, k < active)
    return active


@small
def _partner(rows: KernelRows, state: State, K_i: np.ndarray, top: float) -> Best:
    """Return the most that a row gains by moving with row i, and that row."""
    best = 0.0, u64(0)
    for tile in state.tiles:
        if not state.can[FALL, tile]:
            continue
        gap = maximum(top - load(state.gradient, tile * TILE), 0)
        distance = 1 - double(load(rows.values, K_i[tile]))
        # Dividing is slow, and most tiles can be seen to lose without it.
        if at_least(gap * gap, 1.999999 * best[0] * distance) & state.can[FALL, tile]:
            gains = gap * gap / maximum(2 * distance, LEAST_CURVATURE)
            best = _better(state, tile, only(state.can[FALL, tile], gains), best)
    return best


@small
def _step(rows: KernelRows, state: State, i: int, j: int, outer: tuple) -> Best:
    """Move two rows; return the steepest gradient that can then rise, and its row."""
    K_i, beta, limits, top = row(rows, i), state.beta, state.limits, state.gradient[i]
    K_j = row(rows, j)
    step = (top - state.gradient[j]) / max(2 - 2.0 * entry(rows, K_i, j), LEAST_CURVATURE)
    upper, lower, both = max(limits[i], 0.0), min(limits[j], 0.0), beta[i] + beta[j]
    new_i, new_j = beta[i] + step, beta[j] - step
    if both > upper + lower:  # row i would meet its bound first
        new_i, new_j = (upper, both - upper) if new_i > upper else (new_i, new_j)
    elif new_j < lower:
        new_i, new_j = both - lower, lower
    move_i, move_j, found = new_i - beta[i], new_j - beta[j], (-np.inf, u64(0))
    for t, new in ((i, new_i), (j, new_j)):
        change = int(abs(new) >= abs(limits[t])) - int(abs(beta[t]) >= abs(limits[t]))
        beta[t] = new
        _mark(state, t, True)
        if change:
            all_rows, whole, origin = outer
            subtract_row(all_rows, origin[t], change * limits[t], whole.tiles, whole.from_bound)
    for tile in state.tiles:
        if not state.can[RISE, tile] | state.can[FALL, tile]:
            continue
        from_i, from_j = double(load(rows.values, K_i[tile])), double(load(rows.values, K_j[tile]))
        stepped = load(state.gradient, tile * TILE) - (from_i * move_i + from_j * move_j)
        store(state.gradient, tile * TILE, stepped)
        found = _steeper(state, tile, stepped, found)
    return found


@unfused
def _steps(rows: KernelRows, state: State, count: int, tol: float, outer: tuple) -> int:
    """Take steps until the active rows are solved, but ``count`` at most; return how many."""
    top, i = _extremes(state)[0]
    for taken in range(count):
        if top == -np.inf:
            return taken
        gain, j = _partner(rows, state, row(rows, i), top)
        # A partner's gap is usually proof enough that the rows are not solved.
        if not gain or (top - state.gradient[j] < tol and top - _extremes(state)[1] < tol):
            return taken
        top, i = _step(rows, state, i, j, outer)
    return count


@allocating
def _steps_apart(rows: KernelRows, active: int, count: int, tol: float, outer: tuple) -> int:
    """Take the same steps on a copy of the rows ``origin``, which fill fewer tiles."""
    _, whole, origin = outer
    tiles, lines = np.arange(rows.tiles.shape[1]), np.zeros((4, rows.tiles.shape[1] * TILE))
    frame = tiles.astype(np.uint32), whole.order, np.zeros((2, len(tiles)), u64)
    part = State(*frame, lines[0], lines[1], lines[2], lines[3], whole.from_bound, whole.spare)
    for k, t in enumerate(origin):
        part.limits[k], part.position[k] = whole.limits[t], whole.position[t]
        part.beta[k], part.gradient[k] = whole.beta[t], whole.gradient[t]
        _mark(part, k, whole.position[t] < active)
    taken = _steps(rows, part, count, tol, outer)
    for k, t in enumerate(origin):
        whole.beta[t], whole.gradient[t] = part.beta[k], part.gradient[k]
        _mark(whole, t, whole.position[t] < active)
    return taken


@inlined
def solve(rows: KernelRows, state: State, tol: float, most_apart: int) -> float:
    """Fit the rows in ``state.order``, starting from zero; return b, or NaN."""
    active, restored, steps = _restore(rows, state, np.int64(0)), False, 0
    count = interval = min(active, STEPS_BETWEEN_SHRINKS)
    few, origin = rows, np.arange(len(state.beta))
    every, covered = origin, False  # whether ``origin`` holds just a few rows, and all active ones
    while steps < MAX_STEPS:
        width = len(origin) if covered else TILE * len(state.tiles)
        # Copying the kernel must save tiles, and cost less than those tiles have cost so far.
        if active < min(0.6 * width - TILE, most_apart, np.sqrt(steps * (width - active) / 4)):
            origin, covered = state.order[:active].copy(), True
            few = extract(rows, origin)
        if covered:
            taken = _steps_apart(few, active, count, tol, (rows, state, origin))
        else:
            taken = _steps(rows, state, count, tol, (rows, state, every))
        steps, ((top, _), bottom) = steps + taken, _extremes(state)
        if taken < count:  # go on with all the rows for one step, and then shrink again
            active, covered, count = _restore(rows, state, active), False, 1
            (top, _), bottom = _extremes(state)
            if top - bottom < tol:
                break
            continue
        if top - bottom <= 10 * tol and not restored:
            active, covered, restored = _restore(rows, state, active), False, True
        active, count = _shrink(state, active, top, bottom), interval
    total, free = 0.0, 0
    for t in state.order:
        if _is_free(state, t):
            total, free = total + state.gradient[t], free + 1
    return np.nan if top - bottom >= tol else total / free if free else (top + bottom) / 2
