"""Checks for the exercises on principal components."""

import numpy as np

from swarmbook.checking import Function, exercise, expect, require
from swarmsvm.models.pca import principal_axes


def _table(seed: int, n: int, d: int) -> np.ndarray:
    """Correlated rows whose mean is far from 0."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, d)) @ rng.normal(size=(d, d)) + rng.uniform(5, 10, d)


@exercise(
    "2.2",
    "covariance",
    wrong=lambda X: np.cov(X.T, bias=True),
    message="divide by n - 1",
    library=[principal_axes],
)
def _covariance(covariance: Function) -> None:
    line = np.array([[-1.0, -2.0], [0.0, 0.0], [1.0, 2.0]])
    want = [[1, 2], [2, 4]]
    rows = "the rows (-1, -2), (0, 0) and (1, 2)"
    expect(covariance(line.copy()), want, f"{rows} have S = {want} if you divide by n - 1")
    expect(covariance(line + 10), want, f"subtract the mean: adding 10 should leave S = {want}")
    for seed, (n, d) in enumerate([(30, 3), (4, 6)]):
        X = _table(seed, n, d)
        given = X.copy()
        expect(covariance(given), np.cov(X.T), f"S is wrong for {n} rows of {d} features")
        require(np.array_equal(given, X), "your function changed the caller's X: centre a copy")


@exercise(
    "2.3",
    "leading_axis",
    wrong=lambda S, start, steps: np.linalg.matrix_power(S, steps) @ start,
    message="length 1",
)
def _leading_axis(leading_axis: Function) -> None:
    S, start = np.diag([4.0, 3.0]), np.ones(2)
    one_step = leading_axis(S, start.copy(), 1)
    expect(one_step, [0.8, 0.6], "one step takes (1, 1) to (4, 3), which at length 1 is (0.8, 0.6)")
    expect(leading_axis(S, start.copy(), 2), [16, 9] / np.hypot(16, 9), "two steps lead to (16, 9)")
    with np.errstate(over="ignore", invalid="ignore"):
        far = leading_axis(1000 * S, start.copy(), 500)
    expect(far, [1, 0], "rescale at every step, or 500 steps overflow before they reach (1, 0)")
    S = np.cov(_table(2, 40, 4).T)
    axis = leading_axis(S, np.ones(4), 500)
    expect(S @ axis, np.linalg.eigvalsh(S)[-1] * axis, "S e should equal lambda_1 e")


def _residuals(X: np.ndarray, rows: np.ndarray, k: int) -> np.ndarray:
    dropped = np.linalg.svd(X - X.mean(axis=0))[2][k:]
    return (((rows - X.mean(axis=0)) @ dropped.T) ** 2).sum(axis=1)


@exercise(
    "2.4",
    "residuals",
    wrong=lambda X, rows, k: _residuals(rows, rows, k),
    message="fitted on X alone",
)
def _off_the_plane(residuals: Function) -> None:
    line = np.array([[0.0, 1.0], [2.0, 1.0], [4.0, 1.0]])
    expect(
        residuals(line, np.array([[9.0, 1.0], [2.0, 4.0]]), 1),
        [0, 9],
        "with mean and axes fitted on X alone, here the line y = 1, the rows (9, 1) and (2, 4) "
        "are at squared distances 0 and 9",
    )
    X, rows = _table(3, 50, 5), _table(4, 6, 5)
    expect(residuals(X, rows, 5), np.zeros(6), "with all d axes kept, every residual is 0")
    for k in (1, 3):
        expect(residuals(X, rows, k), _residuals(X, rows, k), f"wrong with {k} of 5 axes kept")


def _alarms(
    fit: np.ndarray, usual: np.ndarray, rows: np.ndarray, k: int, rate: float
) -> np.ndarray:
    return _residuals(fit, rows, k) > np.quantile(_residuals(fit, usual, k), 1 - rate)


@exercise(
    "2.7",
    "alarms",
    wrong=lambda fit, validation, rows, k, rate: _alarms(fit, rows, rows, k, rate),
    message="threshold comes from validation",
)
def _residual_alarms(alarms: Function) -> None:
    line = np.array([[0.0, 0.0], [2.0, 0.0], [4.0, 0.0]])
    validation = np.column_stack([np.ones(5), np.arange(5.0)])
    rows = np.array([[9.0, 0.5], [2.0, 2.0], [2.0, -3.5], [0.0, 5.0]])
    got = alarms(line, validation, rows, 1, 0.25)
    swapped = np.array_equal(got, [False, True, True, True])
    require(not swapped, "the threshold is the 1 - rate quantile, not the rate quantile")
    expect(
        got,
        [False, False, True, True],
        "the threshold comes from validation: residuals of 0, 1, 4, 9 and 16 and a rate of 0.25 "
        "put it at 9, so of 0.25, 4, 12.25 and 25 the last two are flagged",
    )
    parts = np.split(_table(5, 120, 5), 3)
    for k, rate in [(1, 0.1), (3, 0.4)]:
        want = _alarms(parts[0], parts[1], parts[2], k, rate)
        expect(
            alarms(*parts, k, rate),
            want,
            f"with {k} axes fitted on `fit`, {want.sum()} are flagged",
        )
