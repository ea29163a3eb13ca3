"""A kernel matrix as a thin factor, and the exact LSSVM solve that the factor speeds up."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack

from swarmsvm.engine.expansion import Expansion
from swarmsvm.models.kernels import rbf_kernel

PIVOTS_AT_ONCE = 96  # enough for a matrix product to run at full speed
NEGLIGIBLE = 1e-100  # products of smaller entries underflow, which is very slow
LARGEST_RANK_SHARE = 0.2  # beyond this, conjugate gradients lose to a Cholesky factorisation
PIVOT_SHARE = 0.04  # of the ridge: a preconditioner need only be that good
RESIDUAL, MAX_ITERATIONS = 1e-9, 20


def pivoted_cholesky(
    X: np.ndarray, gamma: float, tol: np.ndarray, max_rank: int
) -> np.ndarray | None:
    """Return ``G`` such that ``K - G'G`` has no diagonal entry above its row's ``tol``.

    Pivots are drawn a block at a time, each as likely as its error is large, and only their rows
    of ``K`` are ever computed. Gives None beyond ``max_rank``.
    """
    G = np.empty((max_rank + PIVOTS_AT_ONCE, len(X)))
    errors, rank, rng = np.ones(len(X)), 0, np.random.default_rng(0)
    while len(left := np.flatnonzero(errors > tol)):
        if rank > max_rank:
            return None
        drawn = left[np.argsort(rng.exponential(tol[left] / errors[left]))[:PIVOTS_AT_ONCE]]
        rest = rbf_kernel(X[drawn], X, gamma) - G[:rank, drawn].T @ G[:rank]
        # Some of those drawn are nearly copies of others, and are passed over.
        scale = tol[drawn] ** -0.5
        L, order, kept, _ = lapack.dpstrf(rest[:, drawn] * np.outer(scale, scale), 0.5, lower=True)
        order, errors[drawn] = order[:kept] - 1, 0
        if kept:
            inverse = np.tril(lapack.dtrtri(L[:kept, :kept], lower=True)[0]) * scale[order]
            new = np.matmul(inverse, rest[order], out=G[rank : rank + kept])
            new *= abs(new) > NEGLIGIBLE
            errors, rank = errors - np.einsum("ij,ij->j", new, new), rank + kept
    return G[:rank]


def conjugate_gradients(
    X: np.ndarray, gamma: float, ridges: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Solve Wang's Eq. 7 for ``(alpha, b)``; give None if Cholesky's method would be quicker.

    The preconditioner is the same system with the thin factor for its kernel. It keeps
    ``sum(alpha)`` at zero, and ``b`` is the constant that is left in the residual.
    """
    G = pivoted_cholesky(X, gamma, PIVOT_SHARE * ridges, int(LARGEST_RANK_SHARE * len(X)))
    if G is None:
        return None
    roots = ridges[:, None] ** -0.5
    G *= roots.T
    core = cho_factor(G @ G.T + np.eye(len(G)), check_finite=False)

    def nearly_solve(v: np.ndarray) -> np.ndarray:  # Woodbury's identity
        return roots * (roots * v - G.T @ cho_solve(core, G @ (roots * v), check_finite=False))

    from_ones = nearly_solve(np.ones((len(X), 1)))
    residual = targets.reshape(len(X), -1).astype(float)
    alpha, direction, b, size = np.zeros_like(residual), 0.0, 0.0, 1.0
    for _ in range(MAX_ITERATIONS):
        constant = from_ones[:, 0] @ residual / from_ones.sum()
        b, residual = b + constant, residual - constant
        if abs(residual).max() < RESIDUAL:
            return alpha.reshape(targets.shape), b.reshape(targets.shape[1:])[()]
        guess, previous = nearly_solve(residual), size
        size = (guess * residual).sum(axis=0)
        direction = guess + size / previous * direction
        image = Expansion(X, direction, np.zeros(1), gamma).evaluate(X)[0]
        image += ridges[:, None] * direction
        length = size / (direction * image).sum(axis=0)
        alpha, residual = alpha + length * direction, residual - length * image
    return None
