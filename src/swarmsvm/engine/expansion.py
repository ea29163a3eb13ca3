"""A sum of Gaussian kernels, evaluated one row at a time in compiled code."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from swarmsvm.engine.compiling import aligned_copy, compiled

# So many centres stay in the first-level cache while the rows of a block pass by.
TILE, BLOCK_ROWS = 128, 2048
# Sums may be reordered so that they vectorise, but every row is summed in the same order.
FAST = {"reassoc", "contract", "nsz", "nnan"}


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
        line = aligned_copy(np.zeros(TILE))
        sums, nearest = np.empty((len(X), self.weights.shape[1])), np.empty(len(X))
        for start in range(0, len(X), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            found = _expand(X[rows].copy(), *self._tiles, line, self.gamma, n_normal)
            sums[rows], nearest[rows] = found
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


@njit(inline="always", fastmath=FAST)
def _exp(x: float) -> float:
    """exp(x) for x <= 0, to within 1e-13: a short series for exp(x / 64), squared six times."""
    t = max(x, -50.0) * (1 / 64)
    y = 1 / 24 + t * (1 / 120 + t * (1 / 720 + t * (1 / 5040)))
    y = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * y)))
    for _ in range(6):
        y *= y
    return y


@compiled(*FAST, allocates=True)
def _expand(
    X: np.ndarray,
    centres: np.ndarray,
    norms: np.ndarray,
    weights: np.ndarray,
    line: np.ndarray,
    gamma: float,
    n_normal: int,
) -> tuple[np.ndarray, np.ndarray]:
    n, width = X.shape
    sums, nearest = np.zeros((n, weights.shape[1])), np.full(n, np.inf)
    where, value = np.zeros((n, width + 4), np.uint32), np.zeros((n, width + 4))
    count, norm = np.zeros(n, np.int64), np.zeros(n)
    for i in range(n):
        for j in range(width):
            if X[i, j] != 0:
                where[i, count[i]], value[i, count[i]] = j, -2 * X[i, j]
                count[i] += 1
                norm[i] += X[i, j] ** 2
    for tile in range(len(centres)):
        C, W = centres[tile], weights[tile]
        normals = min(TILE, n_normal - tile * TILE)
        for i in range(n):
            for m in range(TILE):
                line[m] = norms[tile, m] + norm[i]
            for j in range(0, count[i], 4):  # four at a time, to load and store less
                a, b, c, d = where[i, j], where[i, j + 1], where[i, j + 2], where[i, j + 3]
                p, q, r, s = value[i, j], value[i, j + 1], value[i, j + 2], value[i, j + 3]
                for m in range(TILE):
                    line[m] += p * C[a, m] + q * C[b, m] + r * C[c, m] + s * C[d, m]
            # Counting vectorises where a minimum does not, and most tiles hold nothing nearer.
            nearer, least = 0, nearest[i]
            for m in range(normals):
                nearer += line[m] < least
            if nearer:
                for m in range(normals):
                    least = min(least, line[m])
                nearest[i] = least
            for m in range(TILE):
                line[m] = _exp(-gamma * line[m])
            for k in range(len(W)):
                total = 0.0
                for m in range(TILE):
                    total += W[k, m] * line[m]
                sums[i, k] += total
    return sums, nearest
