"""Held-out decision values of the LSSVM: exactly for one (c, sigma), or nearly for many c."""

from functools import cached_property

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.linalg import eigh, lapack
from scipy.spatial.distance import squareform

from swarmsvm.models import lssvm
from swarmsvm.models.kernels import gaussian, squared_distances
from swarmsvm.tuning.folds import Folds

# Both are shares of the smallest ridge, because the ridge is what damps an error in the kernel.
NEGLIGIBLE_ENTRY = 2e-5
NEGLIGIBLE_PIVOT = 2e-4


class LssvmFolds:
    """An LSSVM cross-validation problem whose squared distances are computed once."""

    def __init__(self, folds: Folds) -> None:
        lssvm.require_memory(len(folds.X), matrices=5)
        self.distances = squared_distances(folds.X, folds.X)
        self.targets = lssvm.signed_targets(folds.codes, len(folds.classes))
        self.leaves_one_out = folds.splits is None
        everything = np.arange(len(folds.X))
        self.splits = folds.splits or [(everything, everything)]
        self.weights = [folds.weights(train) for train, _ in self.splits]
        self.heaviest = max(weights.max() for weights in self.weights)

    def exact(self, c: float, sigma: float) -> np.ndarray:
        """Return the held-out decision values, fold after fold, by Cholesky."""
        K = gaussian(self.distances, sigma**-2.0)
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

        With ``K ~ G G'``, ridge regression of any right-hand side has fitted values
        ``U diag(1 / (s + ridge)) U' W rhs``, where ``G' W G = V diag(s) V'`` and ``U = G V``.
        Regressing both the targets and a column of ones gives the LSSVM with its intercept.
        """
        n, ridges = len(self.targets), np.asarray(lssvm.ridge(c))
        rhs = np.column_stack([np.ones(n), self.targets])
        weights = np.array(
            [np.bincount(s[0], w, n) for s, w in zip(self.splits, self.weights, strict=True)]
        )
        fitted = np.zeros((len(weights), n, len(c), rhs.shape[1]))
        leverage = np.zeros((n, len(c)))
        for rows, G in self._factors(sigma, ridges.min() / self.heaviest):
            for fold, w in enumerate(weights[:, rows]):
                scaled = G[w > 0] * np.sqrt(w[w > 0, None])
                s, V = eigh(scaled.T @ scaled, driver="evd", overwrite_a=True, check_finite=False)
                damping = 1 / (s[:, None] + ridges)
                spectrum = damping[:, :, None] * (V.T @ (G.T @ (w[:, None] * rhs[rows])))[:, None]
                fitted[fold, rows] = np.tensordot(G, np.tensordot(V, spectrum, 1), 1)
                if self.leaves_one_out:
                    leverage[rows] = w[:, None] * (np.square(G @ V) @ damping)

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
        return linkage(squareform(self.distances, checks=False), "single")

    def _factors(self, sigma: float, ridge: float) -> list[tuple[np.ndarray, np.ndarray]]:
        """Split the kernel into clusters that do not interact; return each one's rows and G."""
        reach = -np.log(NEGLIGIBLE_ENTRY * min(ridge, 1)) * sigma**2
        cluster = fcluster(self._tree, reach, "distance")
        # Tiny clusters are not worth a call each: those under 32 rows share blocks.
        sizes = np.bincount(cluster)
        block = np.where(sizes < 32, -1 - np.cumsum(sizes * (sizes < 32)) // 128, range(len(sizes)))
        factors = []
        for label in np.unique(block[cluster]):
            rows = np.flatnonzero(block[cluster] == label)
            part = None if len(rows) == len(cluster) else self.distances[rows].take(rows, axis=1)
            K = gaussian(self.distances if part is None else part, sigma**-2.0, out=part)
            # What a narrow kernel leaves out is scattered and cancels, so it may leave out more.
            tol = NEGLIGIBLE_PIVOT * min(ridge, 0.01) / max(K.mean() ** 2, 0.02)
            L, order, rank, _ = lapack.dpstrf(K.T, tol=tol, lower=True, overwrite_a=True)
            factors.append((rows[order - 1], np.tril(L[:, :rank])))
        return factors
