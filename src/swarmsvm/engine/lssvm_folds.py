"""Held-out decision values of the LSSVM: exactly for one (c, sigma), or nearly for many c."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from swarmsvm.engine.folds import Folds
from swarmsvm.engine.iterative import solve_folds
from swarmsvm.engine.low_rank import gram, pivoted_cholesky
from swarmsvm.engine.tridiagonal import ShiftedSystems
from swarmsvm.models import lssvm
from swarmsvm.models.kernels import distance_blocks, rbf_kernel

# A share of the smallest ridge, because the ridge is what damps an error in the kernel.
NEGLIGIBLE_ENTRY = 2e-5
LEAST_CONTEST = 0.01  # limits the allowance of a row far from other classes, below
SMALLEST_CLUSTER, BLOCK_ROWS = 32, 128  # smaller clusters are not worth a call each


class LssvmFolds:
    """An LSSVM cross-validation problem. It keeps no matrix from one candidate to the next.

    ``tolerance`` is about the largest error that :meth:`for_every_c` may make.
    """

    def __init__(self, folds: Folds, tolerance: float) -> None:
        self.X, self.codes, self.tolerance = folds.X, folds.codes, tolerance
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

    def iterated(self, c: float, sigma: float) -> np.ndarray | None:
        """Return ``exact(c, sigma)`` to about 1e-6 and with its winners, if that is quicker."""
        if self.leaves_one_out:
            return None
        inverse_ridges, tests = self._row_weights / lssvm.ridge(c), [t for _, t in self.splits]
        return solve_folds(self.X, sigma**-2.0, inverse_ridges, self.targets, tests)

    def for_every_c(self, c: np.ndarray, sigma: float, wanted: Any = slice(None)) -> np.ndarray:
        """Return nearly ``exact(c, sigma)[wanted]``, for each ``c`` along a new first axis.

        With ``K ~ G'G``, ridge regression of any right-hand side has fitted values
        ``G' (G W G' + ridge I)^-1 G W rhs``. Regressing both the targets and a column of ones
        gives the LSSVM with its intercept.
        """
        n, ridges = len(self.targets), np.asarray(lssvm.ridge(c))
        rhs = np.column_stack([np.ones(n), self.targets])
        weights = self._row_weights
        fitted = np.zeros((len(weights), n, len(c), rhs.shape[1]))
        leverage, needed = np.zeros((n, len(c))), np.zeros(n, bool)
        if self.leaves_one_out:
            needed[wanted] = True
        for rows, G in self._factors(sigma, ridges.min() / weights.max(axis=0).clip(1e-300)):
            for fold, w in enumerate(weights[:, rows]):
                system = ShiftedSystems(gram(G if (w == 1).all() else G * np.sqrt(w)), ridges)
                solutions = system.solve(G @ (w[:, None] * rhs[rows]))
                fitted[fold, rows] = np.tensordot(G.T, solutions, 1)
                if (own := needed[rows]).any():
                    forms = system.quadratic_forms(G.compress(own, axis=1))
                    leverage[rows[own]] = w[own, None] * forms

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
        by_c = np.concatenate(values)[wanted].swapaxes(0, 1)
        return by_c.reshape(*by_c.shape[:2], *self.targets.shape[1:])

    @cached_property
    def _row_weights(self) -> np.ndarray:
        """A line for each fold, with zeros for the rows that it does not train on."""
        folds = zip(self.splits, self.weights, strict=True)
        return np.array([np.bincount(train, w, len(self.X)) for (train, _), w in folds])

    @cached_property
    def _tree(self) -> np.ndarray:
        return linkage(self.X, "single")

    @cached_property
    def _to_other_class(self) -> np.ndarray:
        """Each row's squared distance to the nearest row of another class."""
        nearest = [
            block.min(axis=1, initial=np.inf, where=self.codes[rows, None] != self.codes)
            for rows, block in distance_blocks(self.X, self.X)
        ]
        return np.concatenate(nearest)

    def _factors(self, sigma: float, ridges: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Split the kernel into clusters that do not interact; yield each one's rows and G."""
        reach = sigma * np.sqrt(-np.log(NEGLIGIBLE_ENTRY * min(ridges.min(), 1)))
        cluster = fcluster(self._tree, reach, "distance")
        sizes = np.bincount(cluster)
        small = sizes < SMALLEST_CLUSTER
        block = np.where(small, -1 - np.cumsum(sizes * small) // BLOCK_ROWS, range(len(sizes)))
        for label in np.unique(block[cluster]):
            rows = np.flatnonzero(block[cluster] == label)
            # An error counts in proportion to the multipliers about it, and those are large only
            # where classes meet. Elsewhere the factor may leave out more.
            contest = np.exp(-2 * self._to_other_class[rows] / sigma**2).clip(LEAST_CONTEST)
            tol = self.tolerance / 4 * ridges[rows].clip(max=0.01) / contest
            order, G = pivoted_cholesky(self.X[rows], sigma**-2.0, tol, max_rank=len(rows))
            yield rows[order], G
