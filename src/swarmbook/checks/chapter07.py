"""Checks for the exercises on Liu et al.'s experiment."""

import numpy as np
import pandas as pd

from swarmbook.checking import Function, exercise, expect


@exercise(
    "7.2",
    "best_within",
    wrong=lambda batches, budgets: [np.concatenate(batches[:n]).min() for n in budgets],
    message="counts evaluations, not iterations",
)
def _best_within(best_within: Function) -> None:
    batches = [np.array([5.0, 3.0, 4.0]), np.array([6.0, 1.0])]
    expect(
        best_within(batches, [1, 2, 4, 5]),
        [5, 3, 3, 1],
        "a budget counts evaluations, not iterations: after 1, 2, 4 and 5 of the costs 5, 3, 4, "
        "6, 1 the best is 5, 3, 3 and 1",
    )
    expect(best_within(batches, [9]), [1], "a budget longer than the run gives the run's best, 1")
    costs, budgets = np.random.default_rng(0).normal(size=40), [30, 1, 7, 40]
    expect(
        best_within(np.split(costs.copy(), [12, 17, 26]), budgets),
        [costs[:n].min() for n in budgets],
        "costs may be negative, and budgets may come in any order",
    )


def _in_row_order(runs: pd.DataFrame, a: str, b: str) -> float:
    one, other = (runs.loc[runs["model"] == name, "accuracy"].to_numpy() for name in (a, b))
    return (one.var() + other.var()) / (one - other).var()


@exercise("7.4", "pairing_factor", wrong=_in_row_order, message="by their draw")
def _pairing_factor(pairing_factor: Function) -> None:
    runs = pd.DataFrame(
        {
            "draw": [0, 1, 2, 2, 1, 0, 0, 1, 2],
            "model": list("AAABBBCCC"),
            "accuracy": [0.90, 0.92, 0.94, 0.93, 0.92, 0.91, 0.92, 0.91, 0.90],
        }
    )
    slips = {
        "pair the rows by their draw, not by their order": 5 / 9,
        "the ratio is upside down": 1 / 5,
    }
    message = "variances of 4 and 1, and of 1 for the paired difference, give 5"
    expect(pairing_factor(runs.copy(), "A", "B"), 5, message, slips=slips)
    expect(pairing_factor(runs.copy(), "A", "C"), 5 / 9, "opposite luck makes pairing a loss, 5/9")
