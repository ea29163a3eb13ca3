"""A kernel matrix as a thin factor."""

import numpy as np
from scipy.linalg import lapack

from swarmsvm.models.kernels import rbf_kernel

PIVOTS_AT_ONCE = 96  # enough for a matrix product to run at full speed
NEGLIGIBLE = 1e-100  # products of smaller entries underflow, which is very slow


def pivoted_cholesky(
    X: np.ndarray, gamma: float, tol: np.ndarray, max_rank: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return an order of the rows, and ``G`` such that ``K - G'G`` has its diagonal below ``tol``.

    Pivots are drawn a block at a time, much the likelier for a large error, and only their rows
    of ``K`` are ever computed. They move to the front, where no later row of ``G`` has an entry.
    It stops short once it has ``max_rank`` rows or more.
    """
    G, rows = np.zeros((max_rank + PIVOTS_AT_ONCE, len(X))), np.arange(len(X))
    errors, rank, rng = np.ones(len(X)), 0, np.random.default_rng(0)
    while rank < max_rank and len(left := np.flatnonzero(errors > tol[rows])):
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
