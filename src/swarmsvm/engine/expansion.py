"""A sum of Gaussian kernels, evaluated one row at a time in compiled code."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from swarmsvm.engine.compiling import aligned_copy, compiled
from swarmsvm.engine.simd import TILE, exp, largest, load, maximum, only, total
from swarmsvm.models.kernels import SMALLEST_EXPONENT

BLOCK_ROWS = 512  # these pass by while a tile of centres stays in the first-level cache


@dataclass(frozen=True, eq=False)
class Expansion:
    """The outputs ``exp(-gamma |x - centres|^2) @ weights + bias`` of an SVM or an LSSVM."""

    centres: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    gamma: float

    def evaluate(self, X: np.ndarray, n_normal: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Return the outputs, and each row's distance to the first ``n_normal`` centres' nearest.

        Unlike a matrix product, this gives a row the same bits in any batch. It also skips the
        row's zeros, which are most of a connection record.
        """
        sums, nearest = np.empty((len(X), self.weights.shape[1])), np.empty(len(X))
        is_normal = np.arange(self._tiles[1].size) < n_normal
        normal = np.packbits(is_normal, bitorder="little").view(np.uint64)
        for start in range(0, len(X), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            block = np.array(X[rows], float, order="C")
            sums[rows], nearest[rows] = _expand(block, *self._tiles, normal, self.gamma)
        return sums + self.bias, np.sqrt(np.maximum(nearest, 0))

    @cached_property
    def _tiles(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The centres, their squared norms and the weights, with a tile's centres side by side."""
        padding = (0, -len(self.centres) % TILE), (0, 0)
        centres, weights = (
            np.pad(array, padding).reshape(-1, TILE, array.shape[1]).transpose(0, 2, 1)
            for array in (self.centres, self.weights)
        )
        centres = aligned_copy(centres)
        return centres, aligned_copy((centres**2).sum(axis=1)), aligned_copy(weights)


@compiled("contract", "nnan", "nsz", allocates=True)
def _expand(
    X: np.ndarray,
    centres: np.ndarray,
    norms: np.ndarray,
    weights: np.ndarray,
    normal: np.ndarray,
    gamma: float,
) -> tuple[np.ndarray, np.ndarray]:
    n, width = X.shape
    sums, nearest = np.zeros((n, weights.shape[1])), np.full(n, np.inf)
    where, count, norm = np.empty((n, width), np.uint32), np.zeros(n, np.uint32), np.zeros(n)
    for i in range(n):
        for j in range(width):
            if X[i, j] != 0:
                norm[i] += X[i, j] ** 2
                where[i, count[i]], X[i, count[i]] = j * TILE, -2 * X[i, j]
                count[i] += 1
    for tile in range(len(centres)):
        own = centres[tile]
        for i in range(n):
            distances = load(norms, tile * TILE) + norm[i]
            for j in range(count[i]):
                distances = distances + X[i, j] * load(own, where[i, j])
            if normal[tile]:
                nearest[i] = min(nearest[i], -largest(only(normal[tile], 0 - distances)))
            K = exp(maximum(-gamma * distances, SMALLEST_EXPONENT))
            for k in range(weights.shape[1]):
                sums[i, k] += total(K * load(weights, (tile * weights.shape[1] + k) * TILE))
    return sums, nearest
