"""Cross-validate an RBF SVM for one (C, gamma) after another, sharing all that can be shared."""

from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from swarmsvm.engine import double_smo, tiled_smo
from swarmsvm.engine.compiling import aligned
from swarmsvm.engine.folds import LARGEST, Folds
from swarmsvm.engine.simd import TILE
from swarmsvm.models.kernels import distinct_rows, squared_distances

SINGLE_ROUNDING = 1e-7  # the error of a float32 kernel value
LARGEST_SINGLE_C = 1e5  # beyond this, that error is as large as the margin's hundredth
FINEST_SINGLE_TOL = 5e-6  # a float32 gradient cannot be trusted below this
# LIBSVM takes a distance from |a|^2 - 2 a.b + |b|^2, and so loses this share of the norms.
DISTANCE_ROUNDING = 2e-16
SAFE_SQUARED_NORM = 1e7
LARGEST_KERNEL_ERROR = 1e-5


class SvmFolds:
    """Held-out decision values of ``SVC``, for each pair of classes; positive means the second.

    Duplicate rows are merged into weights, and all folds share the kernel's rows. Every solve
    starts from zero, so it carries nothing from another fold or candidate.
    """

    def __init__(self, folds: Folds, tol: float, memory: float) -> None:
        self.folds, self.tol, self.memory = folds, tol, memory
        self.pairs = list(combinations(range(len(folds.classes)), 2))
        self.distinct, self.copy_of = distinct_rows(folds.X)
        # Rows with equal features but different labels stay apart.
        first, group = distinct_rows(np.column_stack([self.copy_of, folds.codes]))
        nearby = KDTree(folds.X[first], balanced_tree=False).indices
        order = nearby[np.argsort(folds.codes[first[nearby]], kind="stable")]
        first, group = np.pad(first[order], (0, -len(first) % TILE), "edge"), order.argsort()[group]
        self.points, codes = tiled_smo.tile_points(folds.X[first], memory / 2), folds.codes[first]
        self.signs = np.array([(codes == b).astype(np.int8) - (codes == a) for a, b in self.pairs])
        self.tiles = [np.unique(np.flatnonzero(signs) // TILE) for signs in self.signs]
        self.weights, self.held_out = [], []
        for train, weights, test in map(folds.fold, range(len(folds))):
            self.weights.append(np.bincount(group[train], weights, len(first)))
            # A test row is found by its features alone, so that equal rows get equal values.
            self.held_out.append(group[self.distinct[self.copy_of[test]]])
        self.heaviest = folds.weights().max()

    def estimate(self, C: float, gamma: float, room: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Solve in single precision; return the values, and how far from them SVC's may lie."""
        sizes = [len(rows) for rows in self.held_out]
        values = np.zeros((len(self.pairs), sum(sizes)))
        errors = np.full((len(self.pairs), len(sizes)), np.inf)
        if C * self.heaviest > LARGEST_SINGLE_C or self.tol < FINEST_SINGLE_TOL or gamma > LARGEST:
            return values, errors.repeat(sizes, axis=1)
        rows = tiled_smo.kernel_rows(self.points, gamma, room)
        gradient = aligned(rows.slot.shape, np.float32)
        betas, end = np.empty((len(self.pairs), len(gradient))), 0
        for fold, (weights, held_out) in enumerate(zip(self.weights, self.held_out, strict=True)):
            own, end = values[:, end : end + len(held_out)], end + len(held_out)
            for pair, limits in enumerate(self.signs * (C * weights)):
                # Held-out rows start at 0, not at their label, which rounding would remember.
                start = np.sign(limits, out=gradient)[held_out]
                beta, b, b_range = tiled_smo.solve_dual(
                    rows, limits, self.tiles[pair], self.tol, gradient
                )
                if b == b:
                    # With class weights, LIBSVM's rounding may put b at either end of its range.
                    free = max(b_range, 0) * (self.folds.class_weight is not None)
                    errors[pair, fold] = self.tol + free + SINGLE_ROUNDING * (beta @ beta) ** 0.5
                    own[pair] = b
                betas[pair] = beta
            if len(self.pairs) == 1:  # K beta is what the gradient has lost
                own += np.subtract(start, gradient[held_out], dtype=float)
            else:  # the gradient was kept for a pair's own classes alone
                own += tiled_smo.kernel_product(rows, betas, held_out)
        return values, errors.repeat(sizes, axis=1)

    def refine(
        self, C: float, gamma: float, room: np.ndarray, values: np.ndarray, unsure: np.ndarray
    ) -> None:
        """Overwrite ``values`` with SVC's own, in each pair and fold that has an ``unsure`` one."""
        n, end = len(self.distinct), 0
        slots = min(n, len(room) // n)
        cache = room[: slots * n].reshape(slots, n), np.full(slots, -1)
        rows = double_smo.DoubleRows(*self._in_double, gamma, *cache)
        copy_of = self.copy_of.astype(np.uint32)
        for train, weights, test in map(self.folds.fold, range(len(self.folds))):
            own, end, codes = slice(end, end + len(test)), end + len(test), self.folds.codes[train]
            for pair in np.flatnonzero(unsure[:, own].any(axis=1)):
                first, second = (np.flatnonzero(codes == code) for code in self.pairs[pair])
                limits = C * np.concatenate([weights[first], -weights[second]])
                both = copy_of[train[np.concatenate([first, second])]]
                values[pair, own] = -double_smo.decision_values(
                    rows, both, limits, copy_of[test], self.tol
                )

    def rounding_spoils_svc(self, gamma: float) -> bool:
        """Say whether near rows lie so far from the origin that SVC's own kernel is wrong."""
        errors, distances = self._far_rows
        changes = gamma * errors * np.exp(-gamma * np.maximum(distances - errors, 0))
        return bool((changes > LARGEST_KERNEL_ERROR).any())

    @cached_property
    def _far_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """For each row far from the origin, the error in its distances, and the least of them."""
        X = self.folds.X[self.distinct]
        norms = np.einsum("ij,ij->i", X, X)
        far = norms > SAFE_SQUARED_NORM
        nearest = KDTree(X).query(X[far], k=[2])[0][:, 0] if far.any() else np.empty(0)
        return DISTANCE_ROUNDING * norms[far], nearest**2

    @cached_property
    def _in_double(self) -> tuple[np.ndarray, np.ndarray]:
        X = self.folds.X[self.distinct]
        if X.shape[1] <= tiled_smo.FEW_FEATURES or 8 * len(X) ** 2 > self.memory / 4:
            return X.T.copy(), np.empty((0, 0))
        distances = squared_distances(X, X)
        np.fill_diagonal(distances, 0)
        return X.T.copy(), distances
