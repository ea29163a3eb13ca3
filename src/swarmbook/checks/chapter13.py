"""Checks for the exercises on using one's own data."""

import numpy as np

from swarmbook.checking import Function, exercise, expect, require


@exercise(
    "13.1",
    "fill_gaps",
    wrong=lambda training, later: np.nan_to_num(later, nan=0, posinf=9, neginf=1),
    message="median of the finite training values",
)
def _fill_gaps(fill_gaps: Function) -> None:
    training = np.array([1.0, 2.0, 9.0, np.inf, np.nan])
    expect(
        fill_gaps(training.copy(), np.array([np.nan, 50.0])),
        [2, 50],
        "after training on 1, 2, 9, inf and NaN, the later values NaN and 50 should become 2 and "
        "50: use the median of the finite training values, and leave finite values alone",
    )
    rng = np.random.default_rng(0)
    for n in (5, 40):
        training = rng.normal(size=n)
        later = np.array([np.inf, 7.0, -np.inf, np.nan, -7.0])
        want = [training.max(), 7, training.min(), np.median(training), -7]
        filled = fill_gaps(np.append(training, -np.inf), later)
        expect(
            filled, want, "inf and -inf should become the greatest and least finite training values"
        )
        require(bool(np.isnan(later[3])), "your function changed the caller's array: fill a copy")


@exercise(
    "13.3",
    "share_outside",
    wrong=lambda training, later: np.mean(later > training.max(axis=0), axis=0),
    message="below the range count too",
)
def _share_outside(share_outside: Function) -> None:
    training = np.array([[0.0, 10.0], [2.0, 30.0], [1.0, 20.0]])
    later = np.array([[-1.0, 10.0], [3.0, 30.0], [2.0, 5.0], [9.0, 20.0]])
    expect(
        share_outside(training.copy(), later.copy()),
        [0.75, 0.25],
        "with ranges 0 to 2 and 10 to 30, the columns (-1, 3, 2, 9) and (10, 30, 5, 20) should "
        "give 0.75 and 0.25",
        slips={
            "values below the range count too": [0.5, 0],
            "the ends of the range are inside it": [1, 0.75],
            "divide by the number of later rows": [3, 1],
            "each column has a range of its own": [0.25, 0],
        },
    )
    rng = np.random.default_rng(0)
    training, later = rng.normal(size=(6, 4)), rng.normal(size=(50, 4))
    inside = np.clip(later, training.min(axis=0), training.max(axis=0)) == later
    expect(share_outside(training, later), 1 - inside.mean(axis=0), "on random columns")
