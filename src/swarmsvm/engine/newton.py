"""Move all of an SVM's free multipliers at once, where SMO would zigzag.

With the other rows held at their bounds, the best ``move`` solves ``K move + b = G`` with
``sum(move) = 0``. That is the LSSVM's system (Wang, Eq. 7), with the gradient for its targets.
"""

import numpy as np
from scipy.linalg import LinAlgError

from swarmsvm.engine.compiling import compiled
from swarmsvm.engine.kernel_rows import KernelRows, gather, subtract_row
from swarmsvm.engine.tiled_smo import Dual
from swarmsvm.models.lssvm import factorise, solve_lssvm


def move_free_rows(rows: KernelRows, dual: Dual, tiles: np.ndarray) -> None:
    """Make a Newton move, and bring the gradient up to date."""
    free = np.flatnonzero((dual.beta != 0) & (dual.beta != dual.limits))
    K, before = np.empty((len(free), len(free))), dual.beta[free]
    gather(rows, free, free, K)
    dual.beta[free] = moved = newton_move(K, dual.limits[free], before, dual.gradient[free])
    _follow(rows, free, moved - before, tiles, dual.gradient)


@compiled(allocates=True)
def _follow(
    rows: KernelRows, free: np.ndarray, move: np.ndarray, tiles: np.ndarray, gradient: np.ndarray
) -> None:
    change = np.zeros(len(gradient))  # so that the gradient is rounded only once
    for k in range(len(free)):
        subtract_row(rows, free[k], move[k], tiles, change)
    for t in range(len(gradient)):
        gradient[t] += change[t]


def newton_move(
    K: np.ndarray, limits: np.ndarray, beta: np.ndarray, gradient: np.ndarray
) -> np.ndarray:
    """Return a better ``beta`` with the same sum, within its bounds. Overwrites ``K``."""
    try:  # the ridge outweighs the rounding of float32 kernel values
        factor = factorise(K, 3e-7 * np.sqrt(len(K)))
    except LinAlgError:
        return beta
    inverse, _ = solve_lssvm(factor, np.eye(len(K)))
    moved, lower, upper = beta.copy(), np.minimum(limits, 0), np.maximum(limits, 0)
    _walk(np.ascontiguousarray(inverse), inverse @ gradient, moved, lower, upper)
    return moved


@compiled(allocates=True)
def _walk(
    inverse: np.ndarray, move: np.ndarray, beta: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> None:
    """Follow the move until a row meets its bound, drop that row from the system, and go on."""
    m, free = len(beta), np.ones(len(beta))
    for left in range(m, 1, -1):
        drift = 0.0  # rounding must not change the sum
        for i in range(m):
            drift += move[i] * free[i] / left
        share, k = 1.0, -1
        for i in range(m):
            move[i] = (move[i] - drift) * free[i]
            room = (upper[i] if move[i] > 0 else lower[i]) - beta[i]
            if move[i] and room / move[i] < share:
                share, k = room / move[i], i
        for i in range(m):
            beta[i] = min(max(beta[i] + share * move[i], lower[i]), upper[i])
        if k < 0 or inverse[k, k] <= 0:
            return
        beta[k], free[k] = upper[k] if move[k] > 0 else lower[k], 0
        # Eliminating row k from the inverse leaves the inverse of the system without it.
        pivot, stopped = inverse[k], move[k]
        for i in range(m):
            if free[i]:
                ratio, row = pivot[i] / pivot[k], inverse[i]
                move[i] = (1 - share) * (move[i] - ratio * stopped)
                for j in range(m):
                    row[j] -= ratio * pivot[j]
