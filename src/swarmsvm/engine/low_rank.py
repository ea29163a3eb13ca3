"""A kernel matrix as a thin factor, and the exact LSSVM solve that the factor speeds up."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack

from swarmsvm.engine.expansion import Expansion
from swarmsvm.models.kernels import rbf_kernel

PIVOTS_AT_ONCE = 96  # enough for a matrix product to run at full speed
NEGLIGIBLE = 1e-100  # products of smaller entries underflow, which is very slow
LARGEST_RANK_SHARE = 0.3  # beyond this, conjugate gradients lose to a Cholesky factorisation
PIVOT_SHARE = 0.05  # of the ridge: a preconditioner need only be that good
RESIDUAL, MAX_ITERATIONS = 1e-9, 20


def pivoted_cholesky(
    X: np.ndarray, gamma: float, tol: np.ndarray, max_rank: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return an order of the rows, and ``G`` such that ``K - G'G`` has its diagonal below ``tol``.

    Pivots are drawn a block at a time, much the likelier for a large error, and only their rows
    of ``K`` are ever computed. They move to the front, where no later row of ``G`` has an entry.
    Gives None beyond ``max_rank``.
    """
    G, rows = np.zeros((max_rank + PIVOTS_AT_ONCE, len(X))), np.arange(len(X))
    errors, rank, rng = np.ones(len(X)), 0, np.random.default_rng(0)
    while len(left := np.flatnonzero(errors > tol[rows])):
        if rank > max_rank:
            return None
        waits = rng.exponential((tol[rows[left]] / errors[left]) ** 3)
        drawn = left[np.argsort(waits)[:PIVOTS_AT_ONCE]]
        points, known, scale = X[rows[drawn]], G[:rank, drawn], tol[rows[drawn]] ** -0.5
        block = (rbf_kernel(points, points, gamma) - known.T @ known) * np.outer(scale, scale)
        # Some of those drawn are nearly copies of others, and are passed over.
        L, order, kept, _ = lapack.dpstrf(block, 0.9, lower=True)
        order, errors[drawn], front = order[:kept] - 1, 0, np.arange(rank, rank + kept)
        if kept:
            pivots = drawn[order]
            vacated, displaced = np.setdiff1d(pivots, front), np.setdiff1d(front, pivots)
            for array in (rows, errors, G[:rank].T):
                array[np.r_[front, vacated]] = array[np.r_[pivots, displaced]]
            rest = rbf_kernel(points[order], X[rows[rank:]], gamma)
            rest -= known[:, order].T @ G[:rank, rank:]
            inverse = np.tril(lapack.dtrtri(L[:kept, :kept], lower=True)[0]) * scale[order]
            new = np.matmul(inverse, rest, out=G[rank : rank + kept, rank:])
            new *= abs(new) > NEGLIGIBLE
            errors[rank:] -= np.einsum("ij,ij->j", new, new)
            rank += kept
    return rows, G[:rank]


def gram(G: np.ndarray) -> np.ndarray:
    """Return ``G G'`` for such a factor, sparing its zeros. Only the upper triangle is right."""
    product = G[:, len(G) :] @ G[:, len(G) :].T
    product += lapack.dlauum(G[:, : len(G)].T, lower=True)[0].T
    return product


def conjugate_gradients(
    X: np.ndarray, gamma: float, ridges: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Solve Wang's Eq. 7 for ``(alpha, b)``; give None if Cholesky's method would be quicker.

    The preconditioner is the same system with the thin factor for its kernel. It keeps
    ``sum(alpha)`` at zero, and ``b`` is the constant that is left in the residual.
    """
    factor = pivoted_cholesky(X, gamma, PIVOT_SHARE * ridges, int(LARGEST_RANK_SHARE * len(X)))
    if factor is None:
        return None
    rows, G = factor
    X, ridges, roots = X[rows], ridges[rows], ridges[rows, None] ** -0.5
    G *= roots.T
    core = cho_factor(gram(G) + np.eye(len(G)), check_finite=False)

    def nearly_solve(v: np.ndarray) -> np.ndarray:  # Woodbury's identity
        return roots * (roots * v - G.T @ cho_solve(core, G @ (roots * v), check_finite=False))

    from_ones = nearly_solve(np.ones((len(X), 1)))
    residual = targets[rows].reshape(len(X), -1).astype(float)
    alpha, direction, b, size = np.zeros_like(residual), 0.0, 0.0, 1.0
    for _ in range(MAX_ITERATIONS):
        constant = from_ones[:, 0] @ residual / from_ones.sum()
        b, residual = b + constant, residual - constant
        if abs(residual).max() < RESIDUAL:
            return alpha[rows.argsort()].reshape(targets.shape), b.reshape(targets.shape[1:])[()]
        guess, previous = nearly_solve(residual), size
        size = (guess * residual).sum(axis=0)
        direction = guess + size / previous * direction
        image = Expansion(X, direction, np.zeros(1), gamma).evaluate(X)[0]
        image += ridges[:, None] * direction
        length = size / (direction * image).sum(axis=0)
        alpha, residual = alpha + length * direction, residual - length * image
    return None
