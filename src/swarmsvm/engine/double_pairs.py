"""``SVC``'s own decision values: fit a fold's pairs of classes, and add their terms as it does."""

import math
from typing import Any, NamedTuple

import numpy as np

from swarmsvm.engine.compiling import aligned_copy
from swarmsvm.engine.double_smo import State, allocating, solve, unfused
from swarmsvm.engine.duals import tiles_of
from swarmsvm.engine.kernel_rows import KernelRows
from swarmsvm.engine.simd import TILE, exp, in_tiles, load, store

MOST_ROWS_APART = 2000  # their kernel takes 16 MB


class Training(NamedTuple):
    """One fold's training rows, by class and then as they came."""

    places: np.ndarray  # in the tiles
    bounds: np.ndarray  # C times the weight
    starts: np.ndarray  # of each class, and the end


def retrace(
    rows: KernelRows, training: Training, pairs: np.ndarray, tiles: np.ndarray, tol: float
) -> tuple[np.ndarray, np.ndarray]:
    """Fit each pair of classes; return beta by row and other class, and b (or NaN) by pair."""
    n, classes = len(rows.slot), len(training.starts) - 1
    betas, b = np.zeros((len(training.places), classes)), np.empty(len(pairs))
    space = training.places.copy(), np.zeros((2, n // TILE), "u8"), aligned_copy(np.zeros((6, n)))
    _solve_pairs(rows, training, pairs, tiles, space, (tol, MOST_ROWS_APART), betas, b)
    return betas, b


@allocating
def _solve_pairs(
    rows: Any, training: Any, pairs: Any, tiles: Any, space: Any, settings: Any, betas: Any, b: Any
) -> None:
    (places, bounds, starts), (order, can, lines) = training, space
    limits, beta, position = lines[0], lines[1], lines[3]
    for k, pair in enumerate(pairs):
        count, own = 0, tiles_of(tiles, k)
        for side, code in enumerate(pair):  # LIBSVM's positive class is the first
            for r in range(starts[code], starts[code + 1]):
                t = order[count] = places[r]
                limits[t], position[t], count = (1 - 2 * side) * bounds[r], count, count + 1
        state = State(own, order[:count], can, limits, beta, lines[2], position, lines[4], lines[5])
        b[k] = solve(rows, state, settings[0], settings[1])
        for side, code in enumerate(pair):
            for r in range(starts[code], starts[code + 1]):
                betas[r, pair[1 - side]] = beta[places[r]]
        for tile in own:  # leave the space clean for the next pair
            can[0, tile] = can[1, tile] = 0
            for line in range(len(lines)):
                lines[line][tile * TILE : (tile + 1) * TILE] = 0


def predict(
    X: np.ndarray, betas: np.ndarray, pairs: np.ndarray, X_test: Any, gamma: float, distances: Any
) -> np.ndarray:
    """Return the sums of ``beta * K`` by pair and test row. Their order decides where terms cancel.

    ``pairs`` says whose each beta is. The squared ``distances`` from ``X_test`` may be None.
    """
    tiles = in_tiles(X_test if distances is None else distances)
    sums = np.zeros((math.comb(betas.shape[1], 2), len(tiles) * TILE))
    _add_up(X, betas, pairs, aligned_copy(tiles), distances is not None, gamma, sums)
    return sums[:, : len(X_test)]


@unfused
def _add_up(X: Any, betas: Any, pairs: Any, tiles: Any, known: bool, gamma: Any, sums: Any) -> None:
    for tile, columns in enumerate(tiles):
        for i in range(len(X)):
            squares = load(columns, i * TILE) if known else 0 * load(columns, 0)
            for k in range(0 if known else len(columns)):
                difference = load(columns, k * TILE) - X[i, k]
                squares = squares + difference * difference
            K = exp(-gamma * squares)
            for k, beta in enumerate(betas[i]):
                if beta:
                    line = sums[pairs[i, k]]
                    store(line, tile * TILE, load(line, tile * TILE) + beta * K)
