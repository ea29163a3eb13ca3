"""Principal component analysis, as Liu et al. use it (Eq. 11-15)."""

import numpy as np
from numpy.typing import ArrayLike


def principal_axes(X: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the mean, variances and axes of the rows of X (Liu et al., Eq. 11-13).

    Parameters
    ----------
    X : array of shape (n, d)
        At least two rows of finite numbers.

    Returns
    -------
    mean : array of shape (d,)
    variances : array of shape (d,)
        The covariance's eigenvalues, largest first. The covariance is divided by n - 1,
        which the printed Eq. 12 omits.
    axes : array of shape (d, d)
        Unit eigenvectors as columns, each with its largest entry positive.

    Examples
    --------
    >>> from swarmsvm.models.pca import principal_axes
    >>> mean, variances, axes = principal_axes([[0, 1], [2, 1], [4, 1]])
    >>> variances
    array([4., 0.])
    """
    X = np.asarray(X, dtype=float)
    if X.ndim != 2 or len(X) < 2 or not np.isfinite(X).all():
        raise ValueError("PCA needs a table of finite numbers with at least two rows")
    mean = X.mean(axis=0)  # Eq. 13
    centred = X - mean
    covariance = centred.T @ centred / (len(X) - 1)  # Eq. 12
    variances, axes = np.linalg.eigh(covariance)  # smallest first
    variances, axes = variances[::-1].clip(min=0), axes[:, ::-1]
    # An eigenvector's sign is arbitrary: fix it, so that every machine gives the same axes.
    largest = axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))]
    return mean, variances, axes * np.sign(largest)


def project(X: ArrayLike, mean: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Return each row's coordinates along the columns of `axes` (Liu et al., Eq. 14).

    Examples
    --------
    >>> import numpy as np
    >>> from swarmsvm.models.pca import project
    >>> project([[3, 5]], mean=np.array([1, 1]), axes=np.array([[0], [1]]))
    array([[4.]])
    """
    return (np.asarray(X, dtype=float) - mean) @ axes


def contribution_rates(variances: ArrayLike) -> np.ndarray:
    """Return each component's share of the total variance (Liu et al., Eq. 15).

    Examples
    --------
    >>> from swarmsvm.models.pca import contribution_rates
    >>> contribution_rates([3, 1])
    array([0.75, 0.25])
    """
    variances = np.asarray(variances, dtype=float)
    if not variances.sum() > 0:
        raise ValueError("there is no variance to share out: all rows are the same")
    return variances / variances.sum()


def components_needed(variances: ArrayLike, share: float) -> int:
    """Return the fewest leading components whose contribution rates add up to `share`.

    Examples
    --------
    >>> from swarmsvm.models.pca import components_needed
    >>> components_needed([6, 3, 1], share=0.9)
    2
    """
    if not 0 < share <= 1:
        raise ValueError(f"share must be above 0 and at most 1, not {share}")
    cumulative = np.cumsum(contribution_rates(variances))
    # The allowance is for rounding: in floating point, 0.6 + 0.3 falls short of 0.9.
    return int(np.searchsorted(cumulative, share - 1e-12)) + 1
