"""Checks for the exercises on the least-squares SVM."""

import numpy as np

from swarmbook.checking import Function, exercise, expect, require
from swarmsvm.models.kernels import rbf_kernel
from swarmsvm.models.lssvm import factorise, solve_lssvm


def _problem(seed: int, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a kernel matrix and the labels of two overlapping classes of unequal size."""
    rng = np.random.default_rng(seed)
    y = np.where(np.arange(n) % 3 == 0, 1.0, -1.0)
    X = rng.normal(size=(n, 2)) + y[:, None] / 2
    return rbf_kernel(X, X, 0.8), y


def _fit(K: np.ndarray, y: np.ndarray, ridge: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    return solve_lssvm(factorise(K.copy(), ridge), y)


@exercise(
    "8.3",
    "weighted_fit",
    wrong=lambda K, y, c, v: (np.linalg.solve(K + np.diag(1 / (2 * c * v)), y), 0.0),
    message="should sum to 0",
    library=[solve_lssvm],
)
def _weighted_fit(weighted_fit: Function) -> None:
    def attempt(K: np.ndarray, y: np.ndarray, c: float, v: np.ndarray) -> tuple:
        given = K.copy()
        answer = weighted_fit(given, y.copy(), c, v.copy())
        require(isinstance(answer, tuple | list) and len(answer) == 2, "return the pair (alpha, b)")
        require(np.shape(answer[0]) == y.shape, "return alpha first, with one number for each row")
        require(np.array_equal(given, K), "your function changed the caller's K: work on a copy")
        expect(np.sum(answer[0]), 0, "the alphas should sum to 0, which is what fixes b", atol=1e-7)
        return answer

    K, y = np.eye(2), np.array([1.0, -1.0])
    alpha, _ = attempt(K, y, 0.5, np.ones(2))
    expect(alpha, [0.5, -0.5], "at c = 0.5 the ridge 1/(2c) is 1, so K = I gives alpha = y / 2")
    _, b = attempt(K, y, 0.5, np.array([1.0, 0.5]))
    expect(
        b, 0.2, "a lighter row has a larger ridge: weights (1, 0.5) give H = diag(2, 3), b = 0.2"
    )
    for seed, (n, c) in enumerate([(12, 0.2), (30, 20.0)]):
        (K, y), v = _problem(seed, n), np.linspace(0.3, 4, n)
        alpha, b = attempt(K, y, c, v)
        expect(K @ alpha + alpha / (2 * c * v) + b, y, f"on {n} rows, H alpha + b should equal y")


@exercise(
    "8.4",
    "held_out",
    wrong=lambda inverse, y, fold: (y - inverse[1:, 1:] @ y / np.diag(inverse)[1:])[fold],
    message="left out together",
)
def _held_out(held_out: Function) -> None:
    K, y = _problem(2, 15)
    ones = np.ones((15, 1))
    inverse = np.linalg.inv(np.block([[np.zeros((1, 1)), ones.T], [ones, K + np.eye(15) / 4]]))
    for positions, advice in [
        ([4], "row i of y is row i + 1 of the inverse, and the answer is a value, not an error"),
        ([0, 3, 6], "they are left out together, which needs a whole block of the inverse"),
        ([14, 2, 7, 1, 9], "answer in the order of the fold"),
    ]:
        fold = np.array(positions)
        rest = np.setdiff1d(np.arange(15), fold)
        alpha, b = _fit(K[np.ix_(rest, rest)], y[rest], 1 / 4)
        refitted = K[np.ix_(fold, rest)] @ alpha + b
        expect(
            held_out(inverse.copy(), y.copy(), fold),
            refitted,
            f"refitting without rows {positions} gives {refitted.round(4).tolist()} ({advice})",
        )


@exercise(
    "8.5",
    "survivors",
    wrong=lambda K, y, c, keep: np.sort(np.argsort(-abs(_fit(K, y, 1 / (2 * c))[0]))[:keep]),
    message="fit again after each",
)
def _survivors(survivors: Function) -> None:
    for seed, c in [(3, 5.0), (4, 0.5)]:
        K, y = _problem(seed, 24)
        expect(survivors(K.copy(), y, c, 24), np.arange(24), "with keep = n, every row survives")
        rows = np.arange(24)
        for keep in range(23, 7, -1):
            alpha, _ = _fit(K[np.ix_(rows, rows)], y[rows], 1 / (2 * c))
            weakest = rows[abs(alpha).argmin()]
            rows = rows[rows != weakest]
            advice = (
                "its alpha is the smallest in absolute value; list the rest in increasing order"
                if keep == 23
                else "fit again after each removal, and return positions in the original y"
            )
            message = f"to leave {keep} of 24 rows, the last to go is row {weakest} ({advice})"
            got = survivors(K.copy(), y, c, keep)
            require(weakest not in np.ravel(got), f"{message}; yours keeps it")
            expect(got, rows, message)


def _balanced_error(t: float, values: np.ndarray, y: np.ndarray) -> float:
    return float(50 * (np.mean(values[y < 0] > t) + np.mean(values[y > 0] <= t)))


@exercise(
    "8.7",
    "best_threshold",
    wrong=lambda values, y: min(values, key=lambda t: np.mean((values > t) != (y > 0))),
    message="each class counts equally",
)
def _best_threshold(best_threshold: Function) -> None:
    rng = np.random.default_rng(5)
    for attacks in (10, 70):
        y = np.where(rng.permutation(100) < attacks, 1.0, -1.0)
        values = rng.normal(y / 2 + 3)
        t = best_threshold(values.copy(), y.copy())
        require(t is not None and np.ndim(t) == 0, "return one number, the threshold itself")
        got, least = (
            _balanced_error(t, values, y),
            min(_balanced_error(v, values, y) for v in values),
        )
        require(
            got < least + 1e-9,
            f"with {attacks} attacks in 100 rows, your t = {t:.3g} has a balanced error of "
            f"{got:.1f}% where {least:.1f}% is possible (each class counts equally, and a row is "
            "flagged when its value is above t, not equal to it)",
        )
