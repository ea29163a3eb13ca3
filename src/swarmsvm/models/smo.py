"""Sequential minimal optimization for the SVM dual, compiled with numba.

The unknowns are ``beta = y * alpha``. The dual is then: maximise ``y.beta - beta.K.beta / 2``
with ``sum(beta) = 0`` and ``lower <= beta <= upper``, and its gradient is ``y - K beta``. A row
whose bounds are both zero is held out: it cannot move, but its gradient is kept up to date.
The pair to move is chosen by the second-order rule of Fan, Chen and Lin (2005).

The inner loops are float32 and free of branches, so that the compiler can vectorise them.
Given float64 kernel rows and gradients, the same code runs in double precision.
The kernel rows are here too, because numba's cache does not notice a change in another file.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from sklearn.utils import check_X_y

from swarmsvm.models.kernels import aligned, squared_distances
from swarmsvm.models.newton import newton_move

# These functions allocate nothing, so they can do without numba's reference counting (_nrt),
# which otherwise costs as much as a step's arithmetic.
compiled = njit(  # type: ignore[call-overload]
    cache=True, nogil=True, error_model="numpy", fastmath={"contract", "nnan", "nsz"}, _nrt=False
)
f32, i32, i64 = np.float32, np.int32, np.int64
NO_DISTANCES = np.empty((0, 0), f32)
# With few features a kernel row is computed as fast as it is fetched from main memory, so only
# about as much is kept as the processor's cache holds.
FEW_FEATURES, NEAR_MEMORY = 16, 2**25
BARRED = f32(1e30)  # added to a gradient to keep its row from being chosen
FLATTEST = f32(1e-7)  # the least curvature that a float32 kernel can resolve
STEPS_BEFORE_NEWTON = 500
MOST_STEPS = 5 * 10**6  # far more than a solve needs, unless float32 cannot reach the tolerance


class KernelRows(NamedTuple):
    """Rows of the kernel matrix, computed on first use and kept while there is room."""

    columns: np.ndarray  # the data, transposed, with rows of zeros to make a multiple of four
    distances: np.ndarray  # all squared distances, or empty if they would not fit
    values: np.ndarray  # one kernel row for each slot
    slot: np.ndarray  # where each row is kept, or -1
    owner: np.ndarray  # the row in each slot
    last_use: np.ndarray  # of each slot
    counters: np.ndarray  # requests made, slots filled, the next slot to consider for reuse
    scratch: np.ndarray  # three vectors of working space
    total: np.ndarray  # and one in double precision


def kernel_rows(X: np.ndarray, memory: float) -> KernelRows:
    """Prepare the kernel rows of ``X`` within ``memory`` bytes."""
    n = len(X)
    if X.shape[1] <= FEW_FEATURES:
        memory = min(memory, NEAR_MEMORY)
    distances = NO_DISTANCES
    if 8 * n**2 <= memory:
        distances = squared_distances(X, X, f32)
        np.fill_diagonal(distances, 0)
    centred = np.pad(X - X.mean(axis=0), [(0, 0), (0, -X.shape[1] % 4)])
    # Where the distances will come from these columns, float32 would blur unscaled ones.
    unscaled = not len(distances) and abs(centred).max() > 100
    columns = np.ascontiguousarray(centred.T, float if unscaled else f32)
    return with_own_cache(columns, distances, int(np.clip(memory // (4 * n), 2, n)))


def with_own_cache(
    columns: np.ndarray, distances: np.ndarray, slots: int, dtype: type = f32
) -> KernelRows:
    """Give shared data an empty cache. Each thread needs its own."""
    n = columns.shape[1]
    padded = n + -n % 16  # so that every row is aligned
    owner, last_use = np.zeros((2, slots), np.int64)
    values, counters = aligned((slots, padded), dtype), np.zeros(3, np.int64)
    slot, scratch = np.full(n, -1), aligned((3, padded), f32)
    return KernelRows(
        columns, distances, values, slot, owner, last_use, counters, scratch, np.empty(n)
    )


def forget(rows: KernelRows) -> None:
    """Empty the cache, as a new gamma requires."""
    rows.slot[:] = -1
    rows.counters[:] = 0


@compiled
def _gaussian(distances: np.ndarray, gamma: float, out: np.ndarray) -> None:
    """Compute ``exp(-gamma d) = 2^k exp(r)``, with k whole and a Taylor series in the small r."""
    rate, single = f32(-gamma / np.log(2)), out.itemsize == 4
    for t in range(len(distances)):
        power = max(distances[t] * rate, f32(-100 if single else -1100))
        whole = np.rint(power)
        r = (power - whole) * f32(np.log(2))
        series = f32(1 / 24) + r * (f32(1 / 120) + r * (f32(1 / 720) + r * f32(1 / 5040)))
        series = f32(1) + r * (f32(1) + r * (f32(1 / 2) + r * (f32(1 / 6) + r * series)))
        if single:
            out[t] = series * i32((i32(whole) + 127) << 23).view(f32)
        else:  # in two factors, to underflow gradually
            out[t] = series * i64((i64(i32(whole)) + 1123) << 52).view(np.float64) * 2.0**-100


@compiled
def _distances(columns: np.ndarray, i: int, others: np.ndarray, out: np.ndarray) -> None:
    """Compute the squared distances from point i of ``columns`` to the points of ``others``."""
    out[:] = 0
    for k in range(0, len(columns), 4):  # four features at a time, to load and store less
        a, b, c, d = columns[k, i], columns[k + 1, i], columns[k + 2, i], columns[k + 3, i]
        A, B, C, D = others[k], others[k + 1], others[k + 2], others[k + 3]
        for t in range(len(out)):
            out[t] += (A[t] - a) ** 2 + (B[t] - b) ** 2 + (C[t] - c) ** 2 + (D[t] - d) ** 2


@compiled
def _fill_row(rows: KernelRows, i: int, gamma: float) -> None:
    slot = rows.counters[1]
    if slot < len(rows.values):
        rows.counters[1] += 1
    else:  # go round the slots, passing over any that was used of late
        slot = rows.counters[2]
        while rows.counters[0] - rows.last_use[slot] < len(rows.values) // 2:
            slot = (slot + 1) % len(rows.values)
        rows.counters[2] = (slot + 1) % len(rows.values)
        rows.slot[rows.owner[slot]] = -1
    rows.slot[i], rows.owner[slot] = slot, i
    if len(rows.distances):
        _gaussian(rows.distances[i], gamma, rows.values[slot])
    else:
        distances = rows.scratch[0, : len(rows.slot)]
        _distances(rows.columns, i, rows.columns, distances)
        _gaussian(distances, gamma, rows.values[slot])


@njit(inline="always")
def _row(rows: KernelRows, i: int, gamma: float) -> np.ndarray:
    """Return row i. It stays in place until at least one other row has been asked for."""
    if rows.slot[i] < 0:
        _fill_row(rows, i, gamma)
    rows.counters[0] += 1
    rows.last_use[rows.slot[i]] = rows.counters[0]
    return rows.values[rows.slot[i]]


@njit(inline="always")
def _keyed(bits: np.int32, index: int, mask: np.int32) -> np.int32:
    """Put an index in a float's last bits, so that an integer max, which vectorises, is an arg-max.

    Non-negative floats are ordered as their bits are. Negative ones stay negative.
    """
    # Adding, where an or would do, keeps the compiler from widening this to 64 bits.
    return i32(i32(bits & ~mask) + i32(index))


@njit(inline="always")
def _difference(K_i: np.ndarray, K_j: np.ndarray, t: int) -> np.floating:
    """Subtract in the rows' own precision. libsvm trains on float32 kernel values, so we do too."""
    return K_i.dtype.type(f32(K_i[t])) - f32(K_j[t])


@compiled
def _step_and_choose_first(
    gradient: np.ndarray,
    cannot_rise: np.ndarray,
    K_i: np.ndarray,
    K_j: np.ndarray,
    j: int,
    step: np.float32,
    spans: np.ndarray,
    mask: np.int32,
) -> int:
    """Apply a step to the gradient; return the steepest row that is free to rise."""
    # Row j has just fallen, so it is free to rise, and the steepest row is at or over its level.
    best, level = i32(j), gradient[j] - step * _difference(K_i, K_j, j)
    for span in range(len(spans)):
        for t in range(spans[span, 0], spans[span, 1]):
            stepped = gradient[t] - step * _difference(K_i, K_j, t)
            gradient[t] = stepped
            best = max(best, _keyed(f32(stepped - level - cannot_rise[t]).view(i32), t, mask))
    return int(best & mask)


@compiled
def _choose_second(
    gradient: np.ndarray,
    cannot_fall: np.ndarray,
    K_i: np.ndarray,
    top: np.float32,
    spans: np.ndarray,
    mask: np.int32,
) -> tuple[int, np.float32]:
    """Return the partner that gains most, and the widest gap, which is zero at the optimum."""
    best, widest = i32(0), i32(0)
    for span in range(len(spans)):
        for t in range(spans[span, 0], spans[span, 1]):
            gap = max(top - gradient[t] - cannot_fall[t], f32(0))
            # A float's bits are nearly its logarithm, so this ranks gap^2 / curvature.
            curvature = f32(max(f32(1) - K_i[t], FLATTEST))
            gain = i32(f32(gap).view(i32) - (curvature.view(i32) >> 1))
            best = max(best, _keyed(gain, t, mask))
            widest = max(widest, f32(gap).view(i32))
    return int(best & mask), i32(widest).view(f32)


@njit(inline="always")
def _bounds(limit: float) -> tuple[float, float]:
    return min(limit, 0.0), max(limit, 0.0)


@njit(inline="always")
def _bars(beta: float, limit: float) -> tuple[np.float32, np.float32]:
    """Return what keeps a row at its upper bound from rising, and one at its lower from falling."""
    lower, upper = _bounds(limit)
    slack = 1e-10 * abs(limit)  # a row that only rounding keeps off its bound must not set b
    return BARRED if beta >= upper - slack else f32(0), BARRED if beta <= lower + slack else f32(0)


@compiled
def _adopt(
    rows: KernelRows, gamma: float, new: np.ndarray, beta: np.ndarray, gradient: np.ndarray
) -> None:
    """Set ``beta`` to ``new``, and bring the gradient up to date."""
    # One class's changes add up to far more than is left when the other's have cancelled them.
    total = rows.total
    total[:] = 0
    for i in range(len(beta)):
        if new[i] != beta[i]:
            change, K_i = new[i] - beta[i], _row(rows, i, gamma)
            for t in range(len(total)):
                total[t] += change * K_i[t]
            beta[i] = new[i]
    for t in range(len(total)):
        gradient[t] -= total[t]


@compiled
def _make_feasible(limits: np.ndarray, beta: np.ndarray) -> bool:
    """Move another fold's solution into this fold's bounds, keeping its sum; say if it moved."""
    excess, moved = 0.0, False
    for i in range(len(beta)):
        if abs(beta[i]) > abs(limits[i]):
            excess += limits[i] - beta[i]
            beta[i], moved = limits[i], True
    for i in range(len(beta)):
        if beta[i] * excess > 0:
            cut = beta[i] if abs(beta[i]) < abs(excess) else excess
            excess -= cut
            beta[i] -= cut
    return moved


@compiled
def _steepest(gradient: np.ndarray, cannot_rise: np.ndarray) -> int:
    best, top = 0, -BARRED
    for t in range(len(gradient)):
        if gradient[t] - cannot_rise[t] >= top:
            best, top = t, gradient[t] - cannot_rise[t]
    return best


@compiled
def _intercept(
    gradient: np.ndarray, cannot_rise: np.ndarray, cannot_fall: np.ndarray
) -> tuple[float, float]:
    """Return b and its leeway. b is the free rows' mean gradient, or else a range's middle."""
    total, free, low, high = 0.0, 0, -np.inf, np.inf
    for t in range(len(gradient)):
        low = max(low, gradient[t] - cannot_rise[t])
        high = min(high, gradient[t] + cannot_fall[t])
        if cannot_rise[t] + cannot_fall[t] == 0:
            total += gradient[t]
            free += 1
    return (total / free, 0.0) if free else ((low + high) / 2, (high - low) / 2)


@compiled
def _ascend(
    rows: KernelRows,
    gamma: float,
    limits: np.ndarray,
    spans: np.ndarray,
    tol: float,
    max_steps: int,
    beta: np.ndarray,
    gradient: np.ndarray,
) -> tuple[float, float]:
    """Take SMO steps; return b and its leeway, with b infinite if the steps run out."""
    cannot_rise, cannot_fall = rows.scratch[1], rows.scratch[2]
    for t in range(len(beta)):
        cannot_rise[t], cannot_fall[t] = _bars(beta[t], limits[t])
    mask = i32((1 << int(np.ceil(np.log2(len(beta))))) - 1)
    i = _steepest(gradient, cannot_rise)
    for _ in range(max_steps):
        K_i = _row(rows, i, gamma)
        j, gap = _choose_second(gradient, cannot_fall, K_i, gradient[i], spans, mask)
        if gap < tol:
            # The keyed arg-max is only nearly exact, so confirm that i was the steepest.
            steepest = _steepest(gradient, cannot_rise)
            if gap + (gradient[steepest] - gradient[i]) < tol:
                return _intercept(gradient, cannot_rise, cannot_fall)
            i = steepest
            continue
        K_j = _row(rows, j, gamma)
        curvature = f32(2) * max(f32(1) - K_i[j], FLATTEST)
        upper, lower = _bounds(limits[i])[1], _bounds(limits[j])[0]
        room_i, room_j = upper - beta[i], beta[j] - lower
        step = min((gradient[i] - gradient[j]) / curvature, room_i, room_j)
        beta[i] = upper if step == room_i else beta[i] + step
        beta[j] = lower if step == room_j else beta[j] - step
        cannot_rise[i], cannot_fall[i] = _bars(beta[i], limits[i])
        cannot_rise[j], cannot_fall[j] = _bars(beta[j], limits[j])
        rounded = gradient.dtype.type(step)
        i = _step_and_choose_first(gradient, cannot_rise, K_i, K_j, j, rounded, spans, mask)
    return np.inf, 0.0


@compiled
def _submatrix(rows: KernelRows, gamma: float, part: np.ndarray, K: np.ndarray) -> None:
    for k in range(len(part)):
        _gather(_row(rows, part[k], gamma), part, K[k])


def solve_dual(
    rows: KernelRows,
    gamma: float,
    limits: np.ndarray,
    spans: np.ndarray,
    tol: float,
    beta: np.ndarray,
    gradient: np.ndarray,
) -> tuple[float, float]:
    """Take ``beta`` and its ``gradient`` to the optimum, in place.

    Returns b (infinite on giving up), and how far to either side b would be just as optimal.
    ``limits`` is ``y * C * weight`` for each row: its bound that is not zero. Only the rows in
    ``spans``, unsigned (start, stop) pairs, are visited, and all others must have a limit of zero.
    """
    if _make_feasible(limits, new := beta.copy()):
        _adopt(rows, gamma, new, beta, gradient)
    # Double precision is for following libsvm's rounding, which a Newton move would change.
    steps, taken = STEPS_BEFORE_NEWTON if gradient.dtype == f32 else MOST_STEPS, 0
    while taken < MOST_STEPS:
        b, leeway = _ascend(rows, gamma, limits, spans, tol, steps, beta, gradient)
        if b != np.inf:
            return b, leeway
        taken += steps
        free = np.flatnonzero((beta != 0) & (beta != limits))
        # Roughly what a Newton move costs, in steps. It is made once SMO has spent as much.
        price = int((len(free) + 100) ** 3 / (3 * (len(beta) + 800)))
        if len(free) > 2 and price <= steps:
            K, new = np.empty((len(free), len(free))), beta.copy()
            _submatrix(rows, gamma, free, K)
            new[free] = newton_move(K, limits[free], beta[free], gradient[free])
            _adopt(rows, gamma, new, beta, gradient)
        steps = min(max(price * 5 // 4, STEPS_BEFORE_NEWTON), 4 * steps, MOST_STEPS // 50)
    return np.inf, 0.0


def expand(
    rows: KernelRows, gamma: float, beta: np.ndarray, wanted: np.ndarray, sums: np.ndarray
) -> None:
    """Add ``(K beta)[wanted]``, summed afresh in double precision, to ``sums``."""
    others = rows.columns.take(wanted[:0] if len(rows.distances) else wanted, axis=1)
    distances, line = np.empty(len(wanted), f32), np.empty(len(wanted), rows.values.dtype)
    _expand(rows, gamma, beta, wanted.astype(np.uint32), others, distances, line, sums)


@compiled
def _expand(
    rows: KernelRows,
    gamma: float,
    beta: np.ndarray,
    wanted: np.ndarray,
    others: np.ndarray,
    distances: np.ndarray,
    line: np.ndarray,
    sums: np.ndarray,
) -> None:
    for i in range(len(beta)):
        if not beta[i]:
            continue
        if rows.slot[i] >= 0:
            _gather(rows.values[rows.slot[i]], wanted, line)
        else:  # only the wanted part of a row that is no longer kept
            if len(rows.distances):
                _gather(rows.distances[i], wanted, distances)
            else:
                _distances(rows.columns, i, others, distances)
            _gaussian(distances, gamma, line)
        weight = beta[i]
        for t in range(len(sums)):
            sums[t] += weight * line[t]


@njit(inline="always")
def _gather(values: np.ndarray, wanted: np.ndarray, out: np.ndarray) -> None:
    for t in range(len(wanted)):
        out[t] = values[wanted[t]]


def fit_svm(
    X: np.ndarray, y: np.ndarray, C: float, gamma: float, tol: float = 1e-3, memory: float = 2**30
) -> tuple[np.ndarray, float]:
    """Solve one SVM from a cold start, for ``y`` of -1 and +1; return ``(y * alpha, b)``."""
    X, y = check_X_y(X, y, dtype=float, y_numeric=True)
    if set(y) != {-1, 1} or not (C > 0 and gamma > 0):
        raise ValueError("y must hold -1 and +1 and nothing else, and C and gamma must be positive")
    beta, gradient, spans = np.zeros(len(y)), y.astype(f32), np.array([[0, len(y)]], np.uint64)
    b, _ = solve_dual(
        kernel_rows(X, memory), float(gamma), float(C) * y, spans, tol, beta, gradient
    )
    if b == np.inf:
        raise FloatingPointError("SMO did not converge in single precision; raise tol or lower C")
    return beta, b
