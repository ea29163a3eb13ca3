"""Solve the LSSVM's system (Wang, Eq. 7) by conjugate gradients, for several folds at once."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from scipy.linalg import lapack

from swarmsvm.engine.expansion import Expansion
from swarmsvm.engine.low_rank import PIVOTS_AT_ONCE, gram, pivoted_cholesky
from swarmsvm.engine.stored_kernel import StoredKernel

LARGEST_RANK_SHARE = 0.3  # beyond this, one fit is quicker by Cholesky's method
PIVOT_SHARE = 0.05  # of the ridge: a preconditioner need only be that good
RESIDUAL, MAX_ITERATIONS = 1e-9, 20
# Folds are solved to this residual, and on until every held-out row wins by so many residuals.
FOLD_RESIDUAL, CLEARANCE = 1e-6, 100
CLOSEST_CALL = 1e-12  # rounding decides a closer one, so Cholesky's method must
FEWEST_AFFORDABLE, MOST_FOLDS = 30, 50  # each fold keeps a matrix of the factor's rank
TINY = 1e-300  # keeps a column that is solved exactly from dividing zero by zero


def conjugate_gradients(
    times_K: Callable, factor: tuple, inverse_ridges: np.ndarray, targets: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Yield ever better ``(alpha, b, residual)``, by fold, column of ``targets`` and row.

    A fold's line of ``inverse_ridges`` is zero on the rows that it holds out. There the residual is
    zero too. The preconditioner is the same system with the thin ``factor`` for its kernel, and
    the right diagonal. It keeps ``sum(alpha)`` at zero, and ``b`` is the constant left over.
    """
    rows, G = factor
    trained = inverse_ridges[:, None] > 0
    ridges = trained / np.where(trained, inverse_ridges[:, None], 1)
    back = rows.argsort()
    left_out = np.maximum(1 - np.einsum("ij,ij->j", G, G), 0)[back]
    scales = (inverse_ridges / (1 + inverse_ridges * left_out))[:, None]
    roots = np.sqrt(scales[..., rows]) if len(G) else []
    cores = [lapack.dpotrf(gram(G * own) + np.eye(len(G)))[0] for own in roots]

    def nearly_solve(v: np.ndarray) -> np.ndarray:  # Woodbury's identity
        if not cores:
            return scales * v
        sums = np.tensordot((scales * v).take(rows, axis=2), G.T, 1)
        solved = [lapack.dpotrs(core, own.T)[0].T for core, own in zip(cores, sums, strict=True)]
        return scales * (v - np.tensordot(solved, G, 1).take(back, axis=2))

    def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.einsum("fkn,fkn->fk", a, b)[..., None]

    from_ones, residual = nearly_solve(1.0 * trained), trained * targets.T
    from_ones /= from_ones.sum(axis=2, keepdims=True)
    alpha, direction, b, size = np.zeros_like(residual), 0.0, 0.0, 1.0
    while True:
        constant = dot(from_ones, residual)
        b, residual = b + constant, trained * (residual - constant)
        yield alpha, b, residual
        guess, previous = nearly_solve(residual), size
        size = np.maximum(dot(guess, residual), TINY)
        direction = guess + size / previous * direction
        image = times_K(direction) + ridges * direction
        length = size / np.maximum(dot(direction, image), TINY)
        alpha, residual = alpha + length * direction, residual - length * image


def fit(
    X: np.ndarray, gamma: float, ridges: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return ``(alpha, b)``, or None if Cholesky's method would be quicker."""
    most = int(LARGEST_RANK_SHARE * len(X))
    factor = pivoted_cholesky(X, gamma, PIVOT_SHARE * ridges, most)
    if len(factor[1]) >= most:
        return None

    def times_K(v: np.ndarray) -> np.ndarray:
        return Expansion(X, v[0].T, np.zeros(1), gamma).evaluate(X)[0].T

    steps = conjugate_gradients(times_K, factor, 1 / ridges[None], targets.reshape(len(X), -1))
    for alpha, b, residual in islice(steps, MAX_ITERATIONS):
        if abs(residual).max() < RESIDUAL:
            return alpha[0].T.reshape(targets.shape), b.reshape(targets.shape[1:])[()]
    return None


def solve_folds(
    X: np.ndarray, gamma: float, inverse_ridges: np.ndarray, targets: np.ndarray, tests: list
) -> np.ndarray | None:
    """Return the values of each fold's ``tests``, or None if Cholesky's method would be quicker."""
    n, columns = len(X), targets.reshape(len(X), -1)
    affordable = n / (8 + 4 * columns.shape[1])  # steps that cost about as much as that method
    if affordable < FEWEST_AFFORDABLE or len(tests) > MOST_FOLDS:
        return None
    kernel, heaviest = StoredKernel(X, gamma), inverse_ridges.max(axis=0).clip(TINY)
    # The steps needed grow as the root of the condition number, and a factor's cost as rank^2.
    condition = 1 + (kernel.times(heaviest) - heaviest).mean()
    rank = int(min((n**2 * condition) ** 0.25 / 2, n / 5)) - PIVOTS_AT_ONCE // 2
    factor = pivoted_cholesky(X, gamma, PIVOT_SHARE / heaviest, max(rank, 0))
    steps = conjugate_gradients(kernel.times, factor, inverse_ridges, columns)
    for step, (alpha, b, residual) in enumerate(steps):
        error = abs(residual).max()
        if not error < 100 * (FOLD_RESIDUAL / 100) ** (step / affordable):  # behind schedule
            break
        if error < FOLD_RESIDUAL:
            folds = zip(kernel.times(alpha) + b, tests, strict=True)
            values = np.concatenate([own.T[test] for own, test in folds])
            closest = abs(values if targets.ndim == 1 else np.diff(np.sort(values)[:, -2:])).min()
            if closest < CLOSEST_CALL:
                break
            if closest > CLEARANCE * error:
                return values.reshape(-1, *targets.shape[1:])
    return None
