"""The SVM's dual, solved two multipliers at a time: sequential minimal optimization."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_X_y

from swarmsvm.models.kernels import gaussian

LEAST_CURVATURE = 1e-12  # two copies of one row have none


def fit_svm(
    X: ArrayLike, y: ArrayLike, C: float, gamma: float, tol: float = 1e-3, memory: float = 2**30
) -> tuple[np.ndarray, float]:
    """Fit an RBF SVM to ``y`` of -1 and +1; return ``(beta, b)``, where ``beta = y * alpha``.

    The dual is to maximise ``y.beta - beta.K.beta / 2``, with ``sum(beta) = 0`` and each
    ``alpha`` in [0, C]. Pairs are chosen as by Fan, Chen and Lin (2005). Up to ``memory`` bytes
    of the kernel's rows are kept.

    Examples
    --------
    >>> from swarmsvm.models.smo import fit_svm
    >>> fit_svm([[0], [9]], [-1, 1], C=10, gamma=1)
    (array([-1.,  1.]), 0.0)
    """
    rows, signs = check_X_y(X, y, dtype=float, y_numeric=True)
    if set(signs) != {-1, 1} or not (C > 0 and gamma > 0 and tol > 0):
        raise ValueError(
            "y must hold -1 and +1 and nothing else; C, gamma and tol must be positive"
        )

    @lru_cache(int(memory // (8 * len(rows))))
    def K(i: int) -> np.ndarray:
        return gaussian(((rows - rows[i]) ** 2).sum(axis=1), gamma)

    lower, upper = np.minimum(C * signs, 0.0), np.maximum(C * signs, 0.0)
    beta, gradient = np.zeros(len(rows)), signs.astype(float)
    while True:
        i = np.where(beta < upper, gradient, -np.inf).argmax()  # the steepest row that can rise
        gaps = np.where(beta > lower, gradient[i] - gradient, -np.inf)
        if gaps.max() < tol:
            break
        curvatures = np.maximum(2 - 2 * K(i), LEAST_CURVATURE)
        j = (gaps.clip(min=0) ** 2 / curvatures).argmax()  # the partner that gains most
        rise, fall = upper[i] - beta[i], beta[j] - lower[j]
        step = min(gaps[j] / curvatures[j], rise, fall)
        beta[i] = upper[i] if step == rise else beta[i] + step
        beta[j] = lower[j] if step == fall else beta[j] - step
        gradient -= step * (K(i) - K(j))
    free = (lower < beta) & (beta < upper)
    # A free row lies on the margin, which fixes b. With none, b is the middle of its range.
    return beta, float(gradient[free].mean() if free.any() else gradient[i] - gaps.max() / 2)
