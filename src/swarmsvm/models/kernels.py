"""The Gaussian (RBF) kernel, computed in blocks that stay in the processor's cache."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from swarmsvm import engine

BLOCK_ENTRIES = 2**17
# Below this exponent a kernel value is nothing, and subnormal numbers would slow BLAS down.
SMALLEST_EXPONENT = -200.0
# A matrix product gets a squared distance wrong by about 1e-16 of the rows' squared norms.
LARGEST_SQUARED_NORM = 1e7


def distance_blocks(A: np.ndarray, B: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield ``(rows, block)``: the squared distances from ``A[rows]`` to every row of ``B``."""
    # |a - b|^2 = |a|^2 - 2 a.b + |b|^2 is one matrix product. Centring limits its cancellation.
    centre = B.mean(axis=0, dtype=float)
    centred = B - centre
    norms = np.einsum("ij,ij->i", centred, centred)
    right = np.vstack([-2 * centred.T, np.ones(len(B)), norms])
    unscaled = norms.max() > LARGEST_SQUARED_NORM  # as raw byte counts are
    height = max(64, BLOCK_ENTRIES // len(B))
    for start in range(0, len(A), height):
        rows = slice(start, start + height)
        if unscaled:
            from scipy.spatial.distance import cdist  # slow to load, and `detect` never needs it

            yield rows, cdist(A[rows], B, "sqeuclidean")
            continue
        part = A[rows] - centre
        left = np.column_stack([part, np.einsum("ij,ij->i", part, part), np.ones(len(part))])
        block = left @ right
        yield rows, np.maximum(block, 0, out=block)


def squared_distances(A: np.ndarray, B: np.ndarray, dtype: type = np.float64) -> np.ndarray:
    """Return the squared Euclidean distance from each row of ``A`` to each row of ``B``."""
    distances: np.ndarray = np.empty((len(A), len(B)), dtype)
    for rows, block in distance_blocks(A, B):
        distances[rows] = block
    return distances


def gaussian(distances: np.ndarray, gamma: float, out: np.ndarray | None = None) -> np.ndarray:
    """Turn squared distances into kernel values: Liu et al., Eq. 16, and Wang, Eq. 8.

    ``gamma`` is ``1 / (2 r^2)`` in the first and ``1 / sigma^2`` in the second.
    """
    out = np.multiply(distances, -gamma, out=out)
    return np.exp(np.maximum(out, SMALLEST_EXPONENT, out=out), out=out)


def rbf_kernel(A: np.ndarray, B: np.ndarray, gamma: float) -> np.ndarray:
    """Return the matrix of ``exp(-gamma |a - b|^2)`` over the rows of ``A`` and ``B``.

    Examples
    --------
    >>> import numpy as np
    >>> from swarmsvm.models.kernels import rbf_kernel
    >>> rbf_kernel(np.array([[0.0], [1.0]]), np.array([[1.0]]), gamma=np.log(2))
    array([[0.5],
           [1. ]])
    """
    K = np.empty((len(A), len(B)))
    for rows, block in distance_blocks(A, B):
        gaussian(block, gamma, out=K[rows])
    return K


def kernel_expansion(
    X: np.ndarray, centres: np.ndarray, weights: np.ndarray, gamma: float
) -> np.ndarray:
    """Return ``rbf_kernel(X, centres, gamma) @ weights`` without ever holding the matrix."""
    if (values := engine.kernel_expansion(X, centres, weights, gamma)) is not None:
        return values
    values = np.empty((len(X), *weights.shape[1:]))
    for rows, block in distance_blocks(X, centres):
        values[rows] = gaussian(block, gamma, out=block) @ weights
    return values


def distinct_rows(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find duplicates: return ``(first, group)`` such that ``X[first][group]`` equals ``X``.

    Examples
    --------
    >>> import numpy as np
    >>> from swarmsvm.models.kernels import distinct_rows
    >>> distinct_rows(np.array([[5, 1], [2, 2], [5, 1]]))
    (array([0, 1]), array([0, 1, 0]))
    """
    # Hashing each row's bytes is linear in the rows; np.unique(axis=0) sorts, and is far slower.
    X = np.ascontiguousarray(X)
    group, _ = pd.factorize(X.view(f"V{X.itemsize * X.shape[1]}").ravel().astype(object))
    return np.unique(group, return_index=True)[1], group
