"""Held-out decision values of the LSSVM: exactly for one (c, sigma), or nearly for many c."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.linalg import eigh

from swarmsvm.engine.folds import Folds
from swarmsvm.engine.low_rank import pivoted_cholesky
from swarmsvm.models import lssvm
from swarmsvm.models.kernels import rbf_kernel

# A share of the smallest ridge, because the ridge is what damps an error in the kernel.
NEGLIGIBLE_ENTRY = 2e-5
SPARSEST = 0.01  # limits the allowance that a narrow kernel gets, below
SMALLEST_CLUSTER, BLOCK_ROWS = 32, 128  # smaller clusters are not worth a call each


class LssvmFolds:
    """An LSSVM cross-validation problem. It keeps no matrix from one candidate to the next.

    ``tolerance`` is about the largest error that :meth:`for_every_c` may make.
    """

    def __init__(self, folds: Folds, tolerance: float) -> None:
        self.X, self.tolerance = folds.X, tolerance
        self.targets = lssvm.signed_targets(folds.codes, len(folds.classes))
        self.leaves_one_out = folds.splits is None
        everything = np.arange(len(folds.X))
        self.splits = folds.splits or [(everything, everything)]
        self.weights = [folds.weights(train) for train, _ in self.splits]

    def exact(self, c: float, sigma: float) -> np.ndarray:
        """Return the held-out decision values, fold after fold, by Cholesky."""
        K = rbf_kernel(self.X, self.X, sigma**-2.0)
        if self.leaves_one_out:
            factor = lssvm.factorise(K, lssvm.ridge(c, self.weights[0]))
            return lssvm.leave_one_out(factor, self.targets)
        values = []
        for (train, test), weights in zip(self.splits, self.weights, strict=True):
            factor = lssvm.factorise(K[train].take(train, axis=1), lssvm.ridge(c, weights))
            alpha, b = lssvm.solve_lssvm(factor, self.targets[train])
            values.append(K[test].take(train, axis=1) @ alpha + b)
        return np.concatenate(values)

    def for_every_c(self, c: np.ndarray, sigma: float) -> np.ndarray:
        """Return nearly what :meth:`exact` does, for each ``c`` along a new first axis.

        With ``K ~ G'G``, ridge regression of any right-hand side has fitted values
        ``U diag(1 / (s + ridge)) U' W rhs``, where ``G W G' = V diag(s) V'`` and ``U = G'V``.
        Regressing both the targets and a column of ones gives the LSSVM with its intercept.
        """
        n, ridges = len(self.targets), np.asarray(lssvm.ridge(c))
        rhs = np.column_stack([np.ones(n), self.targets])
        weights = np.array(
            [np.bincount(s[0], w, n) for s, w in zip(self.splits, self.weights, strict=True)]
        )
        fitted = np.zeros((len(weights), n, len(c), rhs.shape[1]))
        leverage = np.zeros((n, len(c)))
        for rows, G in self._factors(sigma, ridges.min() / weights.max(axis=0).clip(1e-300)):
            for fold, w in enumerate(weights[:, rows]):
                scaled = G.compress(w > 0, axis=1) * np.sqrt(w[w > 0])
                s, V = eigh(scaled @ scaled.T, driver="evd", overwrite_a=True, check_finite=False)
                damping = 1 / (s[:, None] + ridges)
                along = V.T @ (G @ (w[:, None] * rhs[rows]))
                spectrum = np.tensordot(V, damping[:, :, None] * along[:, None], 1)
                fitted[fold, rows] = np.tensordot(G.T, spectrum, 1)
                if self.leaves_one_out:
                    leverage[rows] = w[:, None] * (np.square(G.T @ V) @ damping)

        values = []
        for (_, test), w, fit in zip(self.splits, weights, fitted, strict=True):
            residual = rhs[:, None] - fit
            totals = np.tensordot(w, residual, 1)
            b = totals[:, 1:] / totals[:, :1]  # makes sum(alpha) zero
            error = residual[..., 1:] - b * residual[..., :1]
            if self.leaves_one_out:
                intercept_leverage = w[:, None] * residual[..., 0] ** 2 / totals[:, 0]
                error /= (1 - leverage - intercept_leverage)[..., None]
            values.append((rhs[:, None, 1:] - error)[test])
        return np.concatenate(values).swapaxes(0, 1).reshape(len(c), -1, *self.targets.shape[1:])

    @cached_property
    def _tree(self) -> np.ndarray:
        return linkage(self.X, "single")

    def _factors(self, sigma: float, ridges: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Split the kernel into clusters that do not interact; yield each one's rows and G."""
        reach = sigma * np.sqrt(-np.log(NEGLIGIBLE_ENTRY * min(ridges.min(), 1)))
        cluster = fcluster(self._tree, reach, "distance")
        sizes = np.bincount(cluster)
        small = sizes < SMALLEST_CLUSTER
        block = np.where(small, -1 - np.cumsum(sizes * small) // BLOCK_ROWS, range(len(sizes)))
        for label in np.unique(block[cluster]):
            rows = np.flatnonzero(block[cluster] == label)
            X, gamma = self.X[rows], sigma**-2.0
            # What a narrow kernel leaves out is scattered and cancels, so it may leave out more.
            density = rbf_kernel(X[:: 1 + len(X) // BLOCK_ROWS], X, gamma).mean()
            tol = self.tolerance / 4 * ridges[rows].clip(max=0.01) / max(density**2, SPARSEST)
            G = pivoted_cholesky(X, gamma, tol, max_rank=len(X))
            assert G is not None
            yield rows, G
