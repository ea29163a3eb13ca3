"""Cross-validate an RBF SVM for one (C, gamma) after another, sharing all that can be shared."""

from functools import cached_property
from itertools import combinations, pairwise

import numpy as np
from scipy.spatial import KDTree

from swarmsvm.engine.double_smo import predict, retrace
from swarmsvm.engine.folds import LARGEST, Folds
from swarmsvm.engine.kernel_rows import kernel_product, kernel_rows, tile_points
from swarmsvm.engine.simd import TILE
from swarmsvm.engine.tiled_smo import solve_duals
from swarmsvm.models.kernels import distinct_rows

SINGLE_ROUNDING = 1e-7  # the error of a float32 kernel value
LARGEST_SINGLE_C = 1e5  # beyond this, that error is as large as the margin's hundredth
FINEST_SINGLE_TOL = 5e-6  # a float32 gradient cannot be trusted below this
# LIBSVM takes a distance from |a|^2 - 2 a.b + |b|^2, and so loses this share of the norms.
DISTANCE_ROUNDING = 2e-16
SAFE_SQUARED_NORM = 1e7
LARGEST_KERNEL_ERROR = 1e-5


class Layout:
    """Rows put in tiles, by class and with neighbours together. ``first[group]`` stands for all."""

    def __init__(
        self, folds: Folds, first: np.ndarray, group: np.ndarray, memory: float, dtype: type
    ) -> None:
        nearby = KDTree(folds.X[first], balanced_tree=False).indices
        order = nearby[np.argsort(folds.codes[first[nearby]], kind="stable")]
        self.place = order.argsort()[group]  # of each of the data's rows
        first = np.pad(first[order], (0, -len(first) % TILE), "edge")
        self.points, codes = tile_points(folds.X[first], memory, dtype), folds.codes[first]
        pairs = combinations(range(len(folds.classes)), 2)
        self.signs = np.array([(codes == b).astype(np.int8) - (codes == a) for a, b in pairs])
        used = self.signs.reshape(len(self.signs), -1, TILE).any(axis=2)
        listed = np.argsort(~used, kind="stable")
        self.tiles = np.column_stack([used.sum(axis=1), listed]).astype(np.uint32, order="C")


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
        merged = distinct_rows(np.column_stack([self.copy_of, folds.codes]))
        self.single = single = Layout(folds, *merged, memory / 2, np.float32)
        self.weights, self.tests = [], []
        for train, weights, test in map(folds.fold, range(len(folds))):
            self.weights.append(np.bincount(single.place[train], weights, single.signs.shape[1]))
            # A test row is found by its features alone, so that equal rows get equal values.
            self.tests.append(self.distinct[self.copy_of[test]])
        self.columns = [slice(*ends) for ends in pairwise(np.cumsum([0, *map(len, self.tests)]))]
        self.heaviest = folds.weights().max()

    def estimate(self, C: float, gamma: float, room: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Solve in single precision; return the values, and how far from them SVC's may lie."""
        sizes, layout = [len(test) for test in self.tests], self.single
        sums = np.zeros((len(self.pairs), sum(sizes)))
        if C * self.heaviest > LARGEST_SINGLE_C or self.tol < FINEST_SINGLE_TOL or gamma > LARGEST:
            return sums, sums + np.inf
        rows, found = kernel_rows(layout.points, gamma, room), []
        for weights, test, own in zip(self.weights, self.tests, self.columns, strict=True):
            limits, held_out = layout.signs * (C * weights), layout.place[test]
            betas, gradients, summary = solve_duals(rows, limits, layout.tiles, self.tol)
            found.append(summary)
            if len(self.pairs) == 1:  # K beta is what the gradient has lost
                sums[0, own] = np.sign(limits[0][held_out]) - gradients[0][held_out]
            else:  # the gradient was kept for a pair's own classes alone
                sums[:, own] = kernel_product(rows, betas, held_out)
        b, b_range, norm = np.transpose(found)
        # With class weights, LIBSVM's rounding may put b at either end of its range.
        free = np.maximum(b_range, 0) * (self.folds.class_weight is not None)
        errors = np.where(b == b, self.tol + free + SINGLE_ROUNDING * norm, np.inf)
        return sums + np.where(b == b, b, 0).repeat(sizes, 1), errors.repeat(sizes, 1)

    def refine(
        self, C: float, gamma: float, room: np.ndarray, values: np.ndarray, unsure: np.ndarray
    ) -> None:
        """Overwrite ``values`` with SVC's own, in each pair and fold that has an ``unsure`` one."""
        if not unsure.any():  # spares laying the rows out in double precision
            return
        layout = self._double
        rows = kernel_rows(layout.points, gamma, room)
        for fold, own in enumerate(self.columns):
            if not len(pairs := np.flatnonzero(unsure[:, own].any(axis=1))):
                continue
            train, weights, _ = self.folds.fold(fold)
            bounds = np.bincount(layout.place[train], C * weights, len(rows.slot))
            limits = -layout.signs[pairs] * bounds  # LIBSVM's positive class is the first
            places = layout.place[train[self.folds.codes[train].argsort(kind="stable")]]
            betas, b = np.zeros(limits.shape), np.full((len(pairs), 1), np.nan)
            # SVC takes a row that a fold repeats for two rows, which have no place here.
            for k, pair in enumerate(pairs if np.bincount(places).max() == 1 else []):
                tiles = layout.tiles[pair, 1 : 1 + layout.tiles[pair, 0]]
                order = places[limits[k][places] != 0]
                betas[k], b[k] = retrace(rows, limits[k], tiles, order, self.tol)
            values[pairs, own] = -(predict(rows, betas, places, layout.place[self.tests[fold]]) + b)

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
    def _double(self) -> Layout:
        every = np.arange(len(self.folds.X))  # LIBSVM keeps duplicates apart
        return Layout(self.folds, every, every, self.memory / 4, np.float64)
