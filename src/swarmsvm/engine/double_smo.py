"""SMO in double precision, along the path that LIBSVM takes (Chang and Lin, 2011, Sections 4-6).

Where decision values are all but tied, a score depends on where the solver happens to stop. So
this one makes the same choices as ``SVC``, ties and shrinking included, and rounds as it does.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from swarmsvm.engine.compiling import compiled

exact, inlined = compiled(), njit(inline="always")
f32 = np.float32

LEAST_CURVATURE = 1e-12
STEPS_BETWEEN_SHRINKS = 1000
MAX_STEPS = 10**8
LAST_63_BITS = 2**63 - 1
# The rows of a solve's state. FROM_BOUND is the gradient's share from multipliers at their limit.
LIMIT, BETA, GRADIENT, FROM_BOUND, CANNOT_RISE, CANNOT_FALL, WORK = range(7)


class DoubleRows(NamedTuple):
    """One gamma's kernel rows. Row i is kept in slot i modulo the slots."""

    columns: np.ndarray  # the data, transposed
    distances: np.ndarray  # all squared distances, or empty
    gamma: float
    values: np.ndarray
    owner: np.ndarray  # the row in each slot, or -1


@compiled("contract")
def _fill_row(rows: DoubleRows, i: int, out: np.ndarray) -> None:
    out[:] = 0
    for t in range(len(rows.distances)):
        out[t] = rows.distances[i, t]
    for k in range(0 if len(rows.distances) else len(rows.columns)):
        column, own = rows.columns[k], rows.columns[k, i]
        for t in range(len(out)):
            out[t] += (column[t] - own) ** 2
    for t in range(len(out)):  # exp(x) = 2^k exp(r), in two factors so as to underflow gradually
        x = max(-rows.gamma * out[t], -760.0)
        k = np.rint(x * (1 / np.log(2)))
        r, series = x - k * 0.693145751953125 - k * 1.4286068203094173e-06, 1.0  # ln 2, in two
        for term in range(13, 0, -1):
            series = 1 + series * (r * (1 / term))
        out[t] = (
            series * np.int64((np.int64(np.int32(k)) + 1123) << 52).view(np.float64) * 2.0**-100
        )


@exact
def _gather(rows: DoubleRows, i: int, wanted: np.ndarray, out: np.ndarray) -> None:
    slot = i % len(rows.owner)
    row = rows.values[slot]
    if rows.owner[slot] != i:
        rows.owner[slot] = i
        _fill_row(rows, i, row)
    for t in range(len(wanted)):
        out[t] = row[wanted[t]]


@exact
def _subtract(
    rows: DoubleRows, i: int, times: float, wanted: np.ndarray, line: np.ndarray, out: np.ndarray
) -> None:
    """Take a multiple of row i, rounded to the precision of ``line``, from ``out``."""
    _gather(rows, i, wanted, line)
    for t in range(len(wanted)):
        out[t] -= times * line[t]


@inlined
def _move(state: np.ndarray, t: int, beta: float) -> None:
    state[BETA, t] = beta
    state[CANNOT_RISE, t] = np.inf if beta >= max(state[LIMIT, t], 0) else 0
    state[CANNOT_FALL, t] = np.inf if beta <= min(state[LIMIT, t], 0) else 0


@inlined
def _ordered(value: float) -> np.int64:
    """Return an integer that sorts as the float does. Only an integer maximum is vectorised."""
    bits = np.float64(value).view(np.int64)
    return bits ^ ((bits >> 63) & LAST_63_BITS)


@exact
def _last_largest(values: np.ndarray) -> int:
    best, t = _ordered(values[0]), len(values) - 1
    for k in range(len(values)):
        best = max(best, _ordered(values[k]))
    while _ordered(values[np.uint64(t)]) != best:
        t -= 1
    return t


@exact
def _extremes(state: np.ndarray, active: int) -> tuple[int, float, float]:
    """Return the steepest row that can rise, its gradient, and the lowest that can fall."""
    if not active:  # at the optimum, shrinking can set every row aside
        return 0, -np.inf, np.inf
    gradient, keys, lowest = state[GRADIENT], state[WORK, :active], _ordered(np.inf)
    for t in range(active):
        keys[t] = gradient[t] - state[CANNOT_RISE, t]
        lowest = min(lowest, _ordered(gradient[t] + state[CANNOT_FALL, t]))
    i, bits = _last_largest(keys), lowest ^ ((lowest >> 63) & LAST_63_BITS)
    return i, keys[i], np.int64(bits).view(np.float64)


@exact
def _restore(
    rows: DoubleRows, index: np.ndarray, state: np.ndarray, active: int, line: np.ndarray
) -> int:
    """Bring the gradients of the rows set aside up to date; return the number of rows."""
    for t in range(active, len(index)):
        state[GRADIENT, t] = state[FROM_BOUND, t] + np.sign(state[LIMIT, t])
    for t in range(active if active < len(index) else 0):
        if state[CANNOT_RISE, t] + state[CANNOT_FALL, t] == 0:
            _subtract(
                rows, index[t], state[BETA, t], index[active:], line, state[GRADIENT, active:]
            )
    return len(index)


@inlined
def _is_settled(state: np.ndarray, t: int, top: float, bottom: float) -> bool:
    if state[CANNOT_RISE, t]:
        return state[GRADIENT, t] > top
    return state[CANNOT_FALL, t] > 0 and state[GRADIENT, t] < bottom


@exact
def _shrink(index: np.ndarray, state: np.ndarray, active: int, top: float, bottom: float) -> int:
    """Swap the rows that no step would choose to the end; return how many stay active."""
    t = 0
    while t < active:
        if _is_settled(state, t, top, bottom):
            active -= 1
            while active > t and _is_settled(state, active, top, bottom):
                active -= 1
            index[t], index[active] = index[active], index[t]
            for k in range(len(state)):
                state[k, t], state[k, active] = state[k, active], state[k, t]
        t += 1
    return active


@exact
def _step(
    rows: DoubleRows, index: np.ndarray, state: np.ndarray, active: int, i: int, lines: np.ndarray
) -> None:
    """Move row i and the partner that gains most."""
    K_i, K_j, gradient, cannot_fall = lines[0], lines[1], state[GRADIENT], state[CANNOT_FALL]
    _gather(rows, index[i], index[:active], K_i)
    gains, top = state[WORK, :active], gradient[i]
    for t in range(active):
        gap = top - gradient[t] - cannot_fall[t]
        gains[t] = gap * abs(gap) / max(2 - 2.0 * K_i[t], LEAST_CURVATURE)
    j = _last_largest(gains)
    _gather(rows, index[j], index[:active], K_j)
    step = (top - gradient[j]) / max(2 - 2.0 * K_i[j], LEAST_CURVATURE)
    old_i, old_j = state[BETA, i], state[BETA, j]
    upper, lower = max(state[LIMIT, i], 0), min(state[LIMIT, j], 0)
    new_i, new_j, total = old_i + step, old_j - step, old_i + old_j
    if total > upper + lower:  # row i would meet its bound first
        new_i, new_j = (upper, total - upper) if new_i > upper else (new_i, new_j)
    elif new_j < lower:
        new_i, new_j = total - lower, lower
    for t in range(active):
        gradient[t] -= K_i[t] * (new_i - old_i) + K_j[t] * (new_j - old_j)
    for t, old, new, K in ((i, old_i, new_i, K_i), (j, old_j, new_j, K_j)):
        _move(state, t, new)
        change = int(abs(new) >= abs(state[LIMIT, t])) - int(abs(old) >= abs(state[LIMIT, t]))
        if change:
            _gather(rows, index[t], index[active:], K[active:])
            times, from_bound = change * state[LIMIT, t], state[FROM_BOUND]
            for k in range(len(index)):
                from_bound[k] -= times * K[k]


@compiled(allocates=True)
def decision_values(
    rows: DoubleRows, train: np.ndarray, limits: np.ndarray, test: np.ndarray, tol: float
) -> np.ndarray:
    """Fit the rows ``train``, the positive class first; return the values at ``test``, or NaN."""
    n, index = len(train), train.copy()
    state, lines = np.zeros((7, n)), np.empty((2, n), f32)  # LIBSVM trains on a float32 kernel
    for t in range(n):
        state[LIMIT, t], state[GRADIENT, t] = limits[t], np.sign(limits[t])
        _move(state, t, 0.0)
    active, until_shrink, restored = n, min(n, STEPS_BETWEEN_SHRINKS), False
    for _ in range(MAX_STEPS):
        i, top, bottom = _extremes(state, active)
        if until_shrink == 0:
            if top - bottom <= 10 * tol and not restored:
                active, restored = _restore(rows, index, state, active, lines[0]), True
            active = _shrink(index, state, active, top, bottom)
            until_shrink = min(n, STEPS_BETWEEN_SHRINKS)
            i, top, bottom = _extremes(state, active)
        until_shrink -= 1
        if top - bottom < tol:
            active, until_shrink = _restore(rows, index, state, active, lines[0]), 0
            i, top, bottom = _extremes(state, active)
            if top - bottom < tol:
                break
        _step(rows, index, state, active, i, lines)
    total, free, sums, line = 0.0, 0, np.zeros(len(test)), np.empty(len(test))
    for t in range(n):
        if state[CANNOT_RISE, t] + state[CANNOT_FALL, t] == 0:
            total, free = total + state[GRADIENT, t], free + 1
        if state[BETA, t]:
            _subtract(rows, index[t], -state[BETA, t], test, line, sums)
    b = np.nan if top - bottom >= tol else total / free if free else (top + bottom) / 2
    for t in range(len(test)):
        sums[t] += b
    return sums
