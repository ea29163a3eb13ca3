"""Settle a fold whose decision values single precision cannot tell from zero.

That happens mostly when two classes of equal weight meet a very narrow kernel. Then ``K`` is all
but the identity, ``b`` all but zero, and what ``SVC`` predicts rests on terms as small as 1e-300.
"""

from itertools import combinations

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from swarmsvm.models import smo
from swarmsvm.tuning.folds import Folds

ROUNDING = 1e-7  # the error of a float32 kernel value
UNFELT = 2.0**-55  # adding this to 1 leaves 1
NARROW = 1e-3  # the most that a row's median kernel value may be


def is_close(values: np.ndarray, beta: np.ndarray, doubt: float) -> bool:
    """Say whether rounding, or a ``doubt`` in b, could flip more than a few values' signs."""
    sizes, n = abs(values), len(values)
    # Large multipliers magnify the kernel's rounding, though seldom by as much as this bound.
    magnified = ROUNDING * np.sqrt(beta @ beta)
    return bool(
        np.count_nonzero(sizes < 10 * ROUNDING + doubt) > 1 + n / 500
        or np.count_nonzero(sizes < magnified) > 1 + n / 50
    )


def in_double(
    rows: smo.KernelRows,
    gamma: float,
    limits: np.ndarray,
    spans: np.ndarray,
    tol: float,
    held_out: np.ndarray,
    in_order: bool,
) -> np.ndarray | None:
    """Solve afresh with libsvm's precision; return None if its values could still differ.

    ``in_order`` says that the rows stand as libsvm would get them, so that ties in choosing a
    pair fall the same way. Where no step can feel another, that order sets the sign of b.
    """
    rows = smo.with_own_cache(rows.columns, rows.distances, 2, np.float64)
    signs, beta = np.sign(limits), np.zeros(len(limits))
    gradient = signs.copy()
    b, _ = smo.solve_dual(rows, gamma, limits, spans, tol, beta, gradient)
    if b == np.inf or np.median(rows.values[0, : len(limits)]) > NARROW:
        return None
    # b is a mean of what the rows feel of each other, and counts only if that does not cancel.
    felt = abs(signs - beta - gradient)[limits != 0].max()
    averaged = np.count_nonzero((beta != 0) & (beta != limits)) or 1
    if felt and not (in_order if felt < UNFELT else abs(b) * averaged > 10 * tol * felt + 1e-15):
        return None
    values = np.zeros(len(held_out))
    smo.expand(rows, gamma, beta, held_out, values)
    return values + b


def by_libsvm(
    folds: Folds, fold: int, codes: list[int], C: float, gamma: float, tol: float
) -> dict[tuple[int, int], np.ndarray]:
    """Return ``SVC``'s decision values on one fold, for each pair of these ascending classes."""
    train, weights, test = folds.fold(fold)
    by_class = {code: weights[(folds.codes[train] == code).argmax()] for code in codes}
    train = train[np.isin(folds.codes[train], codes)]
    with config_context(assume_finite=True, skip_parameter_validation=True):
        model = SVC(C=C, gamma=gamma, tol=tol, class_weight=by_class, decision_function_shape="ovo")
        values = model.fit(folds.X[train], folds.codes[train]).decision_function(folds.X[test])
    # With more than two classes, a positive value stands for the first of a pair.
    return dict(zip(combinations(codes, 2), -values.T if len(codes) > 2 else [values], strict=True))
