"""Cross-validate an RBF SVM for one (C, gamma) after another, sharing all that can be shared."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from swarmsvm.models import smo
from swarmsvm.models.kernels import aligned_copy, distinct_rows
from swarmsvm.tuning.close_calls import by_libsvm, in_double, is_close
from swarmsvm.tuning.folds import Folds


class Pair(NamedTuple):
    """Two classes, as SMO sees them."""

    codes: tuple[int, int]
    signs: np.ndarray  # -1 and +1 on their rows, and 0 on other classes'
    spans: np.ndarray  # where their rows start and stop


class SvmFolds:
    """Held-out predictions of ``SVC``, by one-against-one votes as in libsvm.

    Duplicate rows are merged into weights, kernel rows are shared by all folds, and each fold
    starts from the one before. Nothing is carried from one candidate to the next.
    """

    def __init__(self, folds: Folds, tol: float, memory: float, want_values: bool) -> None:
        self.folds, self.tol, self.want_values = folds, tol, want_values
        self.n_classes = len(folds.classes)
        # Rows with equal features but different labels stay apart.
        first, group = distinct_rows(np.column_stack([folds.X, folds.codes]))
        by_class = np.argsort(folds.codes[first], kind="stable")
        first, group = first[by_class], np.argsort(by_class)[group]
        codes = folds.codes[first]
        self.idle_caches = [smo.kernel_rows(folds.X[first], memory)]
        self.template = self.idle_caches[0]

        self.weighted = folds.class_weight is not None
        self.weights, self.held_out = [], []
        self.in_order = len(first) == len(group)
        for train, weights, test in map(folds.fold, range(len(folds))):
            self.weights.append(np.bincount(group[train], weights, len(first)))
            self.held_out.append(group[test])
            self.in_order &= bool((np.diff(train) > 0).all())

        edges = np.searchsorted(codes, np.arange(self.n_classes + 1))
        self.pairs = []
        for a, b in combinations(range(self.n_classes), 2):
            spans = [edges[[a, b + 1]]] if b == a + 1 else [edges[a : a + 2], edges[b : b + 2]]
            signs = (codes == b).astype(np.int8) - (codes == a)
            self.pairs.append(Pair((a, b), signs, np.array(spans, np.uint64)))

    def __call__(self, C: float, gamma: float) -> np.ndarray:
        """Return the held-out class codes, fold after fold, or their decision values if wanted."""
        try:
            rows = self.idle_caches.pop()
        except IndexError:  # other threads hold them all
            columns, distances, slots = self.template[:3]
            rows = smo.with_own_cache(columns, distances, len(slots))
        try:
            smo.forget(rows)
            found = {pair.codes: self._pair_values(rows, C, gamma, pair) for pair in self.pairs}
        finally:
            self.idle_caches.append(rows)
        for fold in range(len(self.held_out)):
            if unsettled := [codes for codes in found if found[codes][fold] is None]:
                involved = sorted(set().union(*unsettled))
                settled = by_libsvm(self.folds, fold, involved, C, gamma, self.tol)
                for codes, own in settled.items():
                    found[codes][fold] = own
        values = [np.concatenate(by_fold) for by_fold in found.values()]
        # SVC.predict gives a value of exactly zero to the second class.
        if self.n_classes == 2:
            return values[0] if self.want_values else (values[0] >= 0).astype(int)
        votes = np.zeros((self.n_classes, len(values[0])), int)
        for (a, b), value in zip(found, values, strict=True):
            votes[a] += value < 0
            votes[b] += value >= 0
        return votes.argmax(axis=0)

    def _pair_values(self, rows: smo.KernelRows, C: float, gamma: float, pair: Pair) -> list:
        """Return each fold's decision values, or None where only libsvm can give them."""
        signs, spans, tol = pair.signs, pair.spans, self.tol
        beta, gradient = np.zeros(len(signs)), aligned_copy(signs, np.float32)
        by_fold: list[np.ndarray | None] = []
        for weights, held_out in zip(self.weights, self.held_out, strict=True):
            limits = C * weights * signs
            b, leeway = smo.solve_dual(rows, gamma, limits, spans, tol, beta, gradient)
            if self.n_classes == 2 and not self.want_values:
                values = signs[held_out] - gradient[held_out].astype(float)
            else:
                # Other classes' gradients were skipped. And a scorer that ranks would see a
                # gradient's rounding error, which remembers the label from earlier folds.
                values = np.zeros(len(held_out))
                smo.expand(rows, gamma, beta, held_out, values)
            values += b
            # With class weights, libsvm's rounding may put b at either end of its leeway.
            doubt = leeway * self.weighted
            if b != np.inf and not is_close(values, beta, doubt):
                by_fold.append(values)
            elif b == np.inf or doubt:
                by_fold.append(None)
            else:
                by_fold.append(in_double(rows, gamma, limits, spans, tol, held_out, self.in_order))
        return by_fold
