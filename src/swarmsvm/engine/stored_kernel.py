"""A whole kernel matrix in double precision, to be multiplied by a few vectors many times."""

import numpy as np

from swarmsvm.engine.compiling import aligned, vectorised
from swarmsvm.engine.simd import TILE, exp, load, maximum, store
from swarmsvm.models.kernels import SMALLEST_EXPONENT, distance_blocks

ROWS_AT_ONCE = 32  # a tile of each stays in the first-level cache while the vectors pass by


class StoredKernel:
    """``rbf_kernel(X, X, gamma)``. With so few vectors, BLAS spends its time copying the matrix."""

    def __init__(self, X: np.ndarray, gamma: float) -> None:
        padded = np.pad(X, [(0, -len(X) % TILE), (0, 0)], "edge")
        self.K = aligned((len(padded) // TILE, len(X), TILE))  # in the order that it is read
        for rows, block in distance_blocks(X, padded):
            _exponentiate(block, gamma, self.K, rows.start)

    def times(self, vectors: np.ndarray) -> np.ndarray:
        """Return ``vectors @ K``."""
        lines = np.ascontiguousarray(vectors).reshape(-1, vectors.shape[-1])
        sums = np.zeros((len(lines), len(self.K) * TILE))
        _multiply(lines, self.K, sums)
        return sums[:, : lines.shape[1]].reshape(vectors.shape)


@vectorised
def _exponentiate(distances: np.ndarray, gamma: float, K: np.ndarray, first: int) -> None:
    for tile in range(len(K)):
        for i in range(len(distances)):
            exponents = -gamma * load(distances[i], tile * TILE)
            store(K[tile], (first + i) * TILE, exp(maximum(exponents, SMALLEST_EXPONENT)))


@vectorised
def _multiply(lines: np.ndarray, K: np.ndarray, sums: np.ndarray) -> None:
    for tile in range(len(K)):
        for first in range(0, K.shape[1], ROWS_AT_ONCE):
            block = K[tile][first : first + ROWS_AT_ONCE]
            for k in range(len(lines)):
                terms, line = load(sums[k], tile * TILE), lines[k][first:]
                for i in range(len(block)):
                    terms = terms + line[i] * load(block, i * TILE)
                store(sums[k], tile * TILE, terms)
