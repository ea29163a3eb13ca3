"""Checks for the exercises on Wang's experiment."""

import numpy as np

from swarmbook.checking import Function, exercise, expect, unpack


@exercise(
    "10.1",
    "cascade_classes",
    wrong=lambda answers: answers.argmax(axis=1),
    message="no stage claims",
)
def _cascade_classes(cascade_classes: Function) -> None:
    expect(cascade_classes(np.eye(4, dtype=bool)), range(4), "stage k's own class is k, from 0")
    twice = np.array([[False, True, False, True]])
    expect(cascade_classes(twice), [1], "of stages 1 and 3, the first to claim a record wins")
    unclaimed = np.zeros((1, 4), bool)
    expect(cascade_classes(unclaimed), [4], "a record that no stage claims has the last class, 4")
    answers = np.random.default_rng(0).random((12, 2)) < 0.4
    want = [[*row, True].index(True) for row in answers.tolist()]
    expect(cascade_classes(answers), want, "with two stages the classes are 0, 1 and 2")


@exercise(
    "10.3",
    "fewest_rows",
    wrong=lambda percent: 10_000 // np.gcd(round(100 * percent), 10_000),
    message="rounded",
)
def _fewest_rows(fewest_rows: Function) -> None:
    expect(fewest_rows(75.0), 4, "75% is 3 of 4 rows")
    expect(fewest_rows(66.67), 3, "the percentage is rounded: 66.67% is 2 of 3 rows")
    expect(fewest_rows(100.0), 1, "100% needs only 1 row")
    expect(fewest_rows(97.14), 35, "97.14% is 34 of 35 rows, and no fewer will do")
    expect(fewest_rows(99.9), 953, "99.9% needs 953 rows: 952 of them is 99.895%")


@exercise(
    "10.4",
    "spreads",
    wrong=lambda results: (results.mean(axis=1).std(), np.sqrt(results.var(axis=1).mean())),
    message="ddof=1",
)
def _spreads(spreads: Function) -> None:
    results = np.array([[0.0, 2.0], [-2.0, 12.0], [8.0, 10.0]])
    draws, seeds = unpack(spreads(results), "the spread of draws", "the spread of seeds")
    slips = {"use ddof=1": np.std([1, 5, 9]), "a draw is a row, not a column": 18**0.5}
    expect(draws, 4, "the draws' means 1, 5 and 9 have a deviation of 4", slips=slips)
    slips = {"use ddof=1": 17**0.5, "average the variances, not their roots": 3 * 2**0.5}
    expect(seeds, 34**0.5, "the rows' variances 2, 98 and 2 average 34", slips=slips)
