"""Small problems run on one BLAS thread, and the caller's setting comes back."""

import numpy as np
import pytest
from sklearn.metrics import make_scorer
from threadpoolctl import threadpool_info, threadpool_limits

from swarmsvm import LSSVC, SwarmSearchCV
from swarmsvm.engine import FEWEST_THREADED_ROWS, threads_for


def threads():
    return max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


@pytest.fixture(autouse=True)
def two_threads():
    if not any(pool["user_api"] == "blas" for pool in threadpool_info()):
        pytest.skip("this BLAS has no setting for its threads")
    with threadpool_limits(2):
        yield


def test_a_small_search_runs_on_one_thread():
    X, y = np.random.default_rng(0).normal(size=(30, 2)), np.arange(30) % 2
    scoring = make_scorer(lambda truth, said: threads())
    search = SwarmSearchCV(LSSVC(), {"c": (1, 9)}, max_evals=2, scoring=scoring).fit(X, y)
    assert (search.best_score_, threads()) == (1, 2)


def test_a_large_problem_keeps_its_threads():
    with threads_for(FEWEST_THREADED_ROWS):
        assert threads() == 2


def test_limits_that_end_out_of_order_leave_the_setting_as_it_was():
    first, second = threads_for(10), threads_for(10)
    first.__exit__(None, None, None)
    second.__exit__(None, None, None)
    assert threads() == 2
