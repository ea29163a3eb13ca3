"""Checks for the exercises on the better detector."""

import numpy as np

from swarmbook.checking import Function, exercise, expect


@exercise(
    "12.1",
    "ridge_in_blocks",
    wrong=lambda blocks, penalty: sum(
        np.linalg.solve(F.T @ F + penalty * np.eye(F.shape[1]), F.T @ y) for F, y, _ in blocks
    ),
    message="counts as three rows",
)
def _ridge_in_blocks(ridge_in_blocks: Function) -> None:
    one_row = [(np.ones((1, 1)), np.array([2.0]), np.array([3.0]))]
    expect(
        ridge_in_blocks(iter(one_row), 1.0),
        [1.5],
        "a row of weight 3 counts as three rows: feature 1, target 2 and penalty 1 give 6 / 4",
        slips={"the weights are not used": [1.0], "the weights are squared": [1.8]},
    )
    rng = np.random.default_rng(0)
    F, y, weights = rng.normal(size=(30, 4)), rng.normal(size=30), rng.integers(1, 4, 30)
    stacked = np.vstack([F.repeat(weights, axis=0), np.sqrt(0.5) * np.eye(4)])
    want = np.linalg.lstsq(stacked, np.r_[y.repeat(weights), np.zeros(4)])[0]
    for cuts in ([], [3, 20]):
        blocks = zip(*(np.split(part.copy(), cuts) for part in (F, y, weights)), strict=True)
        expect(
            ridge_in_blocks(blocks, 0.5),
            want,
            f"w is wrong for {len(cuts) + 1} block(s): read each once, and add the penalty once",
        )


@exercise(
    "12.2",
    "false_alarms",
    wrong=lambda calibration, fresh, k: np.full(len(fresh), k / calibration.shape[1]),
    message="fresh scores",
)
def _false_alarms(false_alarms: Function) -> None:
    calibration, fresh = np.array([[4.0, 1, 3, 2]]), np.array([[0.0, 3, 3.5, 5, 6]])
    expect(
        false_alarms(calibration.copy(), fresh.copy(), 1),
        [0.6],
        "with scores 4, 1, 3, 2 and k = 1 the threshold is 3, and three of the five fresh scores "
        "0, 3, 3.5, 5, 6 are above it",
        slips={"a score equal to the threshold is not above it": [0.8]},
    )
    rng = np.random.default_rng(0)
    calibration, fresh = rng.normal(size=(6, 50)), rng.normal(size=(6, 200))
    for k in (0, 7):
        want = (fresh > np.sort(calibration)[:, [-k - 1]]).mean(axis=1)
        got = false_alarms(calibration.copy(), fresh.copy(), k)
        expect(got, want, f"each trial needs its own threshold; the rates are wrong for k = {k}")


@exercise(
    "12.4",
    "paired_error",
    wrong=lambda ours, theirs, merge: np.hypot(np.std(ours), np.std(theirs)) / len(ours) ** 0.5,
    message="differences",
)
def _paired_error(paired_error: Function) -> None:
    ours, theirs = np.array([1.0, 3, 6, 8, 2, 4]), np.array([0.0, 2, 2, 4, 1, 1])
    differences = ours - theirs
    expect(
        paired_error(ours.copy(), theirs.copy(), 1),
        differences.std(ddof=1) / np.sqrt(6),
        "with merge = 1, the differences 1, 1, 4, 4, 1, 3 have a standard error of 0.615",
        slips={
            "the deviation needs ddof=1": differences.std() / np.sqrt(6),
            "that is their deviation, not their mean's": differences.std(ddof=1),
        },
    )
    expect(
        paired_error(ours.copy(), theirs.copy(), 2),
        np.std([1, 4, 2], ddof=1) / np.sqrt(3),
        "with merge = 2, those differences become 1, 4, 2, whose standard error is 0.882",
        slips={"merge neighbours, not every third": np.std([2.5, 1, 3.5], ddof=1) / np.sqrt(3)},
    )
