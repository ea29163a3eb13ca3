"""Cross-validate an RBF SVM for one (C, gamma) after another, sharing all that can be shared."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import squareform

from swarmsvm.engine.double_pairs import Training, predict, retrace
from swarmsvm.engine.duals import Problems, solve_all
from swarmsvm.engine.folds import LARGEST, Folds
from swarmsvm.engine.kernel_rows import kernel_rows, tile_points
from swarmsvm.engine.simd import TILE
from swarmsvm.models.kernels import distinct_rows

SINGLE_ROUNDING = 1e-7  # the error of a float32 kernel value
LARGEST_SINGLE_C = 1e5  # beyond this, that error is as large as the margin's hundredth
LARGEST_EARLY_C = 100  # beyond this, a small gap no longer means that the values have settled
FINEST_SINGLE_TOL = 5e-6  # a float32 gradient cannot be trusted below this
# LIBSVM takes a distance from |a|^2 - 2 a.b + |b|^2, and so loses this share of the norms.
DISTANCE_ROUNDING = 2e-16
SAFE_SQUARED_NORM = 1e7
LARGEST_KERNEL_ERROR = 1e-5

Estimate = tuple[np.ndarray, np.ndarray]  # values by pair and row, and errors by pair and fold


class Layout:
    """Rows put in tiles, by class and with neighbours together. ``first[group]`` stands for all."""

    def __init__(
        self, folds: Folds, first: np.ndarray, group: np.ndarray, memory: float, dtype: type
    ) -> None:
        nearby = KDTree(folds.X[first], balanced_tree=False).indices
        order = nearby[np.argsort(folds.codes[first[nearby]], kind="stable")]
        self.place = order.argsort()[group]  # of each of the data's rows
        first = np.pad(first[order], (0, -len(first) % TILE), "edge")
        self.points, self.codes = tile_points(folds.X[first], memory, dtype), folds.codes[first]
        self.pairs = np.transpose(np.triu_indices(len(folds.classes), 1)).copy()
        self.pair_of = squareform(np.arange(len(self.pairs)))  # by its two classes
        holds = self.codes.reshape(-1, TILE) == np.arange(len(folds.classes))[:, None, None]
        used = holds.any(axis=2)[self.pairs].any(axis=1)
        order = np.argsort(~used, kind="stable")
        self.tiles = np.column_stack([used.sum(axis=1), order]).astype(np.uint32, order="C")


class SvmFolds:
    """Held-out decision values of ``SVC``, for each pair of classes; positive means the second.

    Duplicate rows are merged into weights, and all folds share the kernel's rows. Every solve
    starts from zero, so it carries nothing from another fold or candidate.
    """

    def __init__(self, folds: Folds, tol: float, memory: float, signs_only: bool = False) -> None:
        self.folds, self.tol, self.memory, self.signs_only = folds, tol, memory, signs_only
        self.distinct, self.copy_of = distinct_rows(folds.X)
        # Rows with equal features but different labels stay apart.
        merged = distinct_rows(np.column_stack([self.copy_of, folds.codes]))
        self.single = single = Layout(folds, *merged, memory / 2, np.float32)
        weights, self.tests = np.empty((len(folds), len(single.codes))), []
        for k, (train, own, test) in enumerate(map(folds.fold, range(len(folds)))):
            weights[k] = np.bincount(single.place[train], own, len(single.codes))
            # A test row is found by its features alone, so that equal rows get equal values.
            self.tests.append(self.distinct[self.copy_of[test]])
        self.starts = np.cumsum([0, *map(len, self.tests)])
        # A ranking's first fold goes ahead, since it can show that the others would be in vain.
        cuts = sorted({0, len(folds) if signs_only else 1, len(folds)})
        self.batches = []
        for a, b in pairwise(cuts):
            tests = single.place[np.concatenate(self.tests[a:b])]
            part = weights[a:b], tests, self.starts[a : b + 1] - self.starts[a]
            self.batches.append(Problems(single.codes, single.pairs, single.tiles, *part))
        self.heaviest = folds.weights().max()

    def suits_single_precision(self, C: float, gamma: float) -> bool:
        """Say whether :meth:`estimates` can be trusted."""
        too_fine = C * self.heaviest > LARGEST_SINGLE_C or self.tol < FINEST_SINGLE_TOL
        return not too_fine and gamma <= LARGEST

    def estimates(self, C: float, gamma: float, room: np.ndarray) -> Iterator[Estimate]:
        """Solve in single precision; yield some folds' values, and how far from SVC's they may be.

        With ``signs_only``, a value may be further off if its sign is not in doubt.
        """
        rows = kernel_rows(self.single.points, gamma, room)
        early = self.signs_only and C * self.heaviest <= LARGEST_EARLY_C
        for problems in self.batches:
            found = solve_all(rows, problems, C, self.tol, early)
            # With class weights, LIBSVM's rounding may put b at either end of its range.
            counts = np.isinf(found.b_ranges) | (self.folds.class_weight is not None)
            yield found.values, self.tol + found.b_ranges * counts + SINGLE_ROUNDING * found.norms

    def refine(
        self, C: float, gamma: float, room: np.ndarray, values: np.ndarray, unsure: np.ndarray
    ) -> None:
        """Overwrite the ``unsure`` values, and some others, with SVC's own; or with NaN."""
        if not unsure.any():  # spares laying the rows out in double precision
            return
        layout = self._double
        involved = np.isin(layout.codes, layout.pairs[unsure.any(axis=1)])
        rows = kernel_rows(layout.points, gamma, room, involved)
        X, codes = self.folds.X, self.folds.codes
        for fold, (start, end) in enumerate(pairwise(self.starts)):
            if not len(pairs := np.flatnonzero(unsure[:, start:end].any(axis=1))):
                continue
            train, weights, _ = self.folds.fold(fold)
            # SVC takes a row that a fold repeats for two rows, which have no place here.
            if np.bincount(layout.place[train]).max() > 1:
                values[pairs, start:end] = np.nan
                continue
            order = codes[train].argsort(kind="stable")
            train, places = train[order], layout.place[train[order]]
            starts = codes[train].searchsorted(np.arange(len(self.folds.classes) + 1))
            training = Training(places, C * weights[order], starts)
            betas, b = retrace(rows, training, layout.pairs[pairs], layout.tiles[pairs], self.tol)
            wanted = np.flatnonzero(unsure[pairs, start:end].any(axis=0))
            test, support = self.tests[fold][wanted], betas.any(axis=1)
            stored, block = layout.points.distances, np.ix_(layout.place[test], places[support])
            known, vectors = stored[block] if len(stored) else None, train[support]
            terms = betas[support], layout.pair_of[codes[vectors]]
            sums = predict(X[vectors], *terms, X[test], gamma, known)
            values[pairs[:, None], start + wanted] = -(sums[pairs] + b[:, None])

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
