import numpy as np
import pytest

from swarmbook import check
from swarmbook.checking import BORROWED, CHECKS, exercise, expect, fault, unpack
from swarmsvm.models.pca import principal_axes


@pytest.fixture(autouse=True)
def two_exercises():
    @exercise("0.1", "shares", wrong=abs, message="", library=[principal_axes])
    def _shares(shares):
        expect(shares(np.array([[1.0, 3], [2, 14]])), [[5, 15], [10, 70]], "percent of the total")
        expect(shares(np.array([[1.0, 4]])), [[20, 80]], "wrong for one row")

    @exercise("0.2", "moments", wrong=abs, message="")
    def _moments(moments):
        mean, variance = unpack(moments(np.array([1.0, 5])), "mean", "variance")
        expect(mean, 3, "the mean of 1 and 5 is 3")
        expect(variance, 8, "their variance is 8", slips={"you divided by n": 4})

    yield
    del CHECKS["0.1"], CHECKS["0.2"]


def shares(X):
    return 100 * X / X.sum()


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda X: X / X.sum(), "that is a fraction, where a percentage is wanted (percent of"),
        (lambda X: 100 * shares(X), "that is a percentage"),
        (lambda X: -shares(X), "the sign is reversed"),
        (lambda X: shares(X).T, "the result is transposed"),
        (lambda X: shares(X)[::-1], "the order is reversed"),
        (lambda X: shares(X) + 1, "the result is too high by 1"),
        (lambda X: shares(X) ** 2, "a square root is missing"),
        (lambda X: shares(X).ravel(), "percent of the total; expected shape (2, 2), not (4,)"),
        # Right for the first input but for a factor of 100: one match is not a diagnosis.
        (lambda X: X / 20, "percent of the total; yours gives [[0.05 0.15] [0.1 0.7]]"),
        (lambda X: [[5, 15], [10, 70]], "wrong for one row"),
        (lambda X: principal_axes(X) and shares(X), BORROWED),
        (lambda X: X[9], "trying your function raised IndexError"),
    ],
)
def test_each_fault_has_its_own_message(answer, message):
    assert fault("0.1", shares) == ""
    assert fault("0.1", answer).startswith(message)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda x: (x.var(ddof=1), x.mean()), "the right values are returned, but swapped"),
        (lambda x: (x.mean(), x.var()), "you divided by n: their variance is 8; yours gives 4"),
        (lambda x: x.mean(), "return 2 values: mean, variance"),
        (lambda x: None, "your function returns None"),
    ],
)
def test_faults_in_several_results(answer, message):
    assert fault("0.2", lambda x: (x.mean(), x.var(ddof=1))) == ""
    assert fault("0.2", answer).startswith(message)


@pytest.mark.parametrize("number", ["2.99", "99.1"])
def test_an_unknown_exercise_is_an_error(number):
    with pytest.raises(ValueError, match=f"exercise {number} has no check"):
        check(number, abs)
