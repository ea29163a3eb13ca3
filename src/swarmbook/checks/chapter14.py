"""Checks for Chapter 14's exercises."""

import numpy as np

from swarmbook.checking import Function, exercise, expect


def _with_unit_columns_assumed(L: np.ndarray, ridges: np.ndarray) -> np.ndarray:
    eigenvalues, V = np.linalg.eigh(L.T @ L)
    return (L @ V) ** 2 @ (eigenvalues[:, None] / np.add.outer(eigenvalues, ridges))


@exercise("14.1", "my_leverages", wrong=_with_unit_columns_assumed, message="K / (K + ridge)")
def _leverages(my_leverages: Function) -> None:
    single = my_leverages(np.array([[2.0]]), np.array([4.0]))
    expect(single, [[0.5]], "for one row the leverage is K / (K + ridge), here 4 / 8")
    rng, ridges = np.random.default_rng(0), np.array([0.01, 1.0, 30.0])
    for shape in [(6, 2), (9, 9), (20, 5)]:
        L = rng.normal(size=shape)
        K, identity = L @ L.T, np.eye(len(L))
        dense = np.transpose([np.linalg.solve(K + r * identity, K).diagonal() for r in ridges])
        expect(my_leverages(L, ridges), dense, "each column should be diag(K (K + ridge I)^-1)")


def _share_of_entries(K: np.ndarray, size: int) -> float:
    return float(np.mean(K > 3e-8))


@exercise("14.4", "tiles_in_use", wrong=_share_of_entries, message="count tiles")
def _tiles(tiles_in_use: Function) -> None:
    message = "count tiles, not entries: each row of the identity has one in use"
    expect(tiles_in_use(np.eye(6), 2), 1 / 3, message)
    expect(tiles_in_use(np.eye(5), 4), 1 / 2, "a row of 5 has two tiles of 4, the last one short")
    expect(tiles_in_use(np.array([[1, 0, 1e-8, 2e-8]]), 2), 1 / 2, "1e-8 and 2e-8 are negligible")
