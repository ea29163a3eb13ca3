"""The least-squares SVM (Wang, Eq. 1-8)."""

from collections.abc import Iterable
from numbers import Real
from typing import Any, Self

import numpy as np
import psutil
from numpy.typing import ArrayLike
from scipy.linalg import LinAlgError, cho_solve, lapack
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from swarmsvm import engine
from swarmsvm.models.kernels import kernel_expansion, rbf_kernel


def ridge(c: np.ndarray | float, weights: np.ndarray | float = 1.0) -> np.ndarray | float:
    """Return what Wang's Eq. 2 adds to the kernel's diagonal, by Eq. 6: ``1 / (2 c weight)``."""
    return 1 / (2 * c * weights)


def factorise(K: np.ndarray, diagonal: np.ndarray | float) -> np.ndarray:
    """Overwrite ``K`` with the lower Cholesky factor of ``H = K + diag(diagonal)``."""
    K.flat[:: len(K) + 1] += diagonal
    # K is symmetric, so its transpose is the same matrix in the order that LAPACK wants.
    factor, failed = lapack.dpotrf(K.T, lower=True, overwrite_a=True)
    if failed:
        raise LinAlgError("c is so large that the system is singular in floating point; lower it")
    return factor


def solve_lssvm(factor: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Solve Wang's Eq. 7 for ``(alpha, b)``, given the Cholesky factor of its block ``H``.

    The lower rows say ``alpha = H^-1 (y - b 1)``, and the top row, ``sum(alpha) = 0``, fixes
    ``b``. ``targets`` is a vector, or a matrix with one column for each problem.
    """
    from_ones = cho_solve((factor, True), np.ones(len(factor)), check_finite=False)
    from_targets = cho_solve((factor, True), targets, check_finite=False)
    b = from_targets.sum(axis=0) / from_ones.sum()
    return from_targets - np.multiply.outer(from_ones, b), b


def leave_one_out(factor: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return each row's decision value under the model fitted without it. Overwrites ``factor``."""
    return held_out_values(factor, targets)[0]


def held_out_values(
    factor: np.ndarray, targets: np.ndarray, groups: Iterable[np.ndarray] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """Return the decision values with each row left out, and with each group of rows left out.

    With ``A`` the bordered matrix of Wang's Eq. 7, a row's residual under the model fitted
    without it is ``alpha_i / (A^-1)_ii``. A group's residuals solve ``(A^-1)_GG r = alpha_G``.
    Rows in no group are left out singly. Overwrites ``factor``.
    """
    alpha, _ = solve_lssvm(factor, targets)
    root, _ = lapack.dtrtri(factor, lower=True, overwrite_c=True)  # H^-1 = root' root
    from_ones = root.T @ root.sum(axis=1)
    border = from_ones / np.sqrt(from_ones.sum())  # A^-1 holds H^-1 - border border'
    singly = targets - (alpha.T / (np.einsum("ij,ij->j", root, root) - border**2)).T
    grouped = singly.copy()
    for rows in groups:
        part = root[:, rows]
        block = part.T @ part - np.outer(border[rows], border[rows])
        grouped[rows] = targets[rows] - np.linalg.solve(block, alpha[rows])
    return singly, grouped


def signed_targets(codes: np.ndarray, n_classes: int) -> np.ndarray:
    """Code classes as -1 and +1: a vector for two, one column against the rest for each of more."""
    if n_classes == 2:
        return 2.0 * codes - 1
    return 2.0 * (codes[:, None] == np.arange(n_classes)) - 1


def winning_class(values: np.ndarray) -> np.ndarray:
    """Return the class codes that decision values stand for; undoes :func:`signed_targets`."""
    return (values > 0).astype(int) if values.ndim == 1 else values.argmax(axis=1)


def scale_gamma(X: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Return ``SVC``'s default gamma: one over the features times the variance of all entries."""
    mean = np.average(X.mean(axis=1), weights=weights)
    variance = np.average(((X - mean) ** 2).mean(axis=1), weights=weights)
    return 1 / (X.shape[1] * variance) if variance else 1.0


def require_memory(n_rows: int, matrices: int = 1) -> None:
    """Refuse at once a solve whose ``n_rows`` by ``n_rows`` matrices would not fit in memory."""
    needed, free = 8 * matrices * n_rows**2, psutil.virtual_memory().available
    if needed > free:
        raise MemoryError(
            f"an exact LSSVM on {n_rows:,} rows needs {needed / 1e9:,.1f} GB and {free / 1e9:.1f} "
            "GB is free. Fit on a sample, merge duplicate rows into sample_weight, or use the "
            "fixed-size LSSVM in swarmsvm.models.fixed_size"
        )


class LSSVC(ClassifierMixin, BaseEstimator):
    """Least-squares support vector classifier with a Gaussian kernel (Wang, Eq. 1-8).

    More than two classes are fitted one against the rest, from one factorisation.

    Parameters
    ----------
    c : float
        Weight of the squared errors in Eq. 2. The ridge is ``1 / (2 c)``.
    sigma : float or "scale"
        Width of the kernel ``exp(-d^2 / sigma^2)``. "scale" is the width of ``SVC``'s default,
        ``sqrt(n_features * X.var())``.
    class_weight : dict, "balanced" or None
        Multiplies ``c`` for the rows of each class.

    Attributes
    ----------
    classes_ : ndarray
        The labels. With two, a positive decision value means ``classes_[1]``.
    sigma_ : float
        The width that was used.
    support_vectors_ : ndarray
        Every training row of positive weight.
    dual_coef_, intercept_ : ndarray
        ``alpha`` and ``b``, with a last axis over the classes when there are more than two.

    Examples
    --------
    >>> from swarmsvm import LSSVC
    >>> LSSVC(c=10).fit([[0], [1], [3], [4]], ["no", "no", "yes", "yes"]).predict([[3.5]])
    array(['yes'], dtype='<U3')
    """

    def __init__(
        self, c: float = 1.0, sigma: float | str = "scale", class_weight: Any = None
    ) -> None:
        self.c = c
        self.sigma = sigma
        self.class_weight = class_weight

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Solve Eq. 7 exactly. A row of weight 2 counts as two copies of that row."""
        scaled = isinstance(self.sigma, str) and self.sigma == "scale"
        for name, value in (("c", self.c), ("sigma", 1 if scaled else self.sigma)):
            if not (isinstance(value, Real) and 0 < value < np.inf):
                raise ValueError(f"{name} must be a positive, finite number; got {value!r}")
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        weights = _check_sample_weight(sample_weight, rows, ensure_non_negative=True)
        counts, weights = weights, self._with_class_weights(weights, labels, codes)
        kept = weights > 0
        if len(np.unique(codes[kept])) < 2:
            raise ValueError("LSSVC needs two classes of non-zero weight; y has only one class")
        require_memory(int(kept.sum()))
        self.sigma_ = scale_gamma(rows, counts) ** -0.5 if scaled else float(self.sigma)
        self.support_vectors_ = rows = rows[kept]
        gamma, diagonal = self.sigma_**-2, ridge(self.c, weights[kept])
        targets = signed_targets(codes[kept], len(self.classes_))
        solution = engine.solve_lssvm(rows, gamma, diagonal, targets)
        if solution is None:
            with engine.threads_for(len(rows)):
                solution = solve_lssvm(factorise(rbf_kernel(rows, rows, gamma), diagonal), targets)
        self.dual_coef_, self.intercept_ = solution
        return self

    def _with_class_weights(
        self, weights: np.ndarray, labels: np.ndarray, codes: np.ndarray
    ) -> np.ndarray:
        if self.class_weight == "balanced":  # gives each class the same total weight
            totals = np.bincount(codes, weights)
            by_class = totals.mean() / np.where(totals > 0, totals, np.inf)
        else:
            by_class = compute_class_weight(self.class_weight, classes=self.classes_, y=labels)
        if (by_class < 0).any():
            raise ValueError(f"class_weight must not be negative; got {self.class_weight!r}")
        return weights * by_class[codes]

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return ``sum_i alpha_i K(x_i, x) + b`` for each row: Wang's Eq. 1, with Eq. 6."""
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        sums = kernel_expansion(rows, self.support_vectors_, self.dual_coef_, self.sigma_**-2)
        return sums + self.intercept_

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the class of each row."""
        winners = winning_class(self.decision_function(X))
        return self.classes_[winners]
