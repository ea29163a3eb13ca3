"""Checks for the exercises on an experiment of one's own."""

import numpy as np
import pandas as pd
from scipy import stats

from swarmbook.checking import Function, exercise, expect


def _in_row_order(runs: pd.DataFrame, new: str, old: str) -> np.ndarray:
    ours, theirs = (runs["accuracy"][runs["model"] == name].to_numpy() for name in (new, old))
    return 100 * (ours - theirs)


@exercise("15.2", "paired_gains", wrong=_in_row_order, message="pair the runs by draw")
def _paired_gains(paired_gains: Function) -> None:
    def gains(*rows: tuple[int, str, float]) -> np.ndarray:
        return paired_gains(pd.DataFrame(rows, columns=["draw", "model", "accuracy"]), "A", "B")

    rows = [(0, "A", 0.95), (0, "B", 0.94), (1, "A", 0.90), (1, "B", 0.93)]
    expect(gains(*rows), [1, -3], "95% against 94%, then 90% against 93%, are gains of 1 and -3")
    expect(
        gains(rows[2], rows[0], rows[1], rows[3]),
        [1, -3],
        "pair the runs by draw, whatever the order of the rows, and list draw 0 first",
    )
    expect(gains(*rows, (0, "A", 0.97)), [2, -3], "average a model's runs on the same draw")
    expect(gains(*rows, (2, "A", 0.5)), [1, -3], "leave out a draw that only one of the two has")
    expect(gains(*rows, (0, "C", 0.5)), [1, -3], "a third model's draws must make no difference")


def _from_ranks(ranks: np.ndarray) -> float:
    n, k = ranks.shape
    return float(12 / (n * k * (k + 1)) * (ranks.sum(axis=0) ** 2).sum() - 3 * n * (k + 1))


@exercise(
    "15.3",
    "friedman_statistic",
    wrong=lambda scores: _from_ranks(scores.argsort(axis=1).argsort(axis=1) + 1),
    message="share the mean of their ranks",
    library=[stats.friedmanchisquare],
)
def _friedman_statistic(friedman_statistic: Function) -> None:
    expect(
        friedman_statistic(np.array([[90.0, 91, 92], [95, 96, 99]])),
        4,
        "rank within each draw, from 1: two draws that agree on three methods give mean ranks of "
        "1, 2 and 3, and a statistic of 4",
    )
    expect(
        friedman_statistic(np.array([[90.0, 90, 92], [95, 95, 99]])),
        3,
        "tied scores share the mean of their ranks: 1.5, 1.5 and 3 on two draws give 3",
    )
    scores = np.random.default_rng(0).normal([0, 0.3, 0.5, 1], size=(9, 4))
    want = stats.friedmanchisquare(*scores.T).statistic
    expect(friedman_statistic(scores), want, f"on 9 draws of 4 methods SciPy gets {want:.4g}")
