"""What each kind of entry in a search space means, and what is refused before any fit."""

import pickle
from collections import Counter

import numpy as np
import pytest
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC

from swarmsvm.tuning import SearchSpace


def sweep(given, scale="log", count=600):
    """The values at both walls, and at evenly spread positions between them."""
    space = SearchSpace({"p": given}, scale)
    low, high = space.bounds[0]
    inside = low + (np.arange(count) + 0.5) / count * (high - low)
    return [space.params([x])["p"] for x in [low, *inside, high]]


@pytest.mark.parametrize(("scale", "middle"), [("log", 10), ("linear", 50.5)])
def test_a_tuple_is_an_interval(scale, middle):
    assert sweep((1, 100), scale, count=1) == pytest.approx([1, middle, 100])


@pytest.mark.parametrize(
    "given",
    [
        [1, 100],
        ["rbf", "poly", None],
        [(50,), (50, 50)],
        [0.5],
        np.array([0.1, 10.0]),
        range(-1, 3),
        range(10, 200, 50),
        range(9, 0, -3),
        range(3, 4),
    ],
)
def test_choices_and_whole_numbers_get_equal_shares(given):
    values = sweep(given, "linear")
    assert Counter(values[1:-1]) == dict.fromkeys(given, 600 // len(given))
    assert {values[0], values[-1]} <= set(given)
    assert not any(isinstance(value, np.generic) for value in values)


@pytest.mark.parametrize("given", [range(1, 11), range(10, 200, 50)])
def test_a_range_on_the_log_scale_reaches_every_value_and_favours_the_small(given):
    counts = Counter(sweep(given))
    assert list(counts) == list(given)
    assert counts[given[0]] > 2 * counts[given[-1]]


def test_a_choice_is_handed_over_itself():
    weights = {0: 1, 1: 5}
    assert sweep([weights, None])[0] is weights


@pytest.mark.parametrize("scale", ["log", "linear"])
def test_a_distribution_has_its_own_scale(scale):
    assert sweep(stats.loguniform(0.1, 1000), scale, 1) == pytest.approx([0.1, 10, 1000])
    assert sweep(stats.uniform(-1, 4), scale, 1) == pytest.approx([-1, 1, 3])


def test_a_discrete_distribution_gives_integers_within_its_support():
    values = sweep(stats.randint(0, 3), count=30)
    assert values == [0] * 11 + [1] * 10 + [2] * 11
    assert {type(value) for value in values} == {int}


def test_an_open_end_is_left_out():
    assert sweep(stats.expon(), count=0) == pytest.approx([-np.log(0.999), -np.log(0.001)])


def test_spans_hold_only_parameters_that_are_all_numbers_and_survive_pickling():
    ranges = {
        "real": (1, 2),
        "stepped": range(2, 9, 3),
        "numbers": [10, 0.5, 3],
        "drawn": stats.randint(1, 4),
        "mixed": ["scale", 0.1],
        "flag": [True, False],
        "endless": [1, np.inf],
    }
    space = pickle.loads(pickle.dumps(SearchSpace(ranges, "linear")))
    assert space.names == list(ranges)
    assert space.bounds[0].tolist() == [1, 2]
    assert space.spans == {"real": (1, 2), "stepped": (2, 8), "numbers": (0.5, 10), "drawn": (1, 3)}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (("rbf", "poly"), "choices must be a list"),
        ((True, False), "choices must be a list"),
        ((1, 10, 100), "choices must be a list"),
        ((1, np.inf), "p must be finite"),
        ((2, 2), "reversed or equal"),
        ((0, 1), "log scale cannot reach zero"),
        (range(0, 9, 2), "log scale cannot reach zero"),
        ([], "not empty"),
        (range(5, 2), "not empty"),
        ("rbf", "p needs a tuple"),
        (3, "p needs a tuple"),
        ({1, 2}, "p needs a tuple"),
        (stats.loguniform(0, 1), "invalid arguments"),
    ],
)
def test_a_bad_entry_is_named(given, message):
    with pytest.raises(ValueError, match=message):
        SearchSpace({"p": given})


class Annotated(BaseEstimator):
    def __init__(self, depth: int = 2, rate: float = 1):
        self.depth, self.rate = depth, rate


@pytest.mark.parametrize(
    ("estimator", "ranges", "message"),
    [
        (SVC(), {"Cee": (1, 2)}, "Cee"),
        (SVC(), {"degree": (2, 5)}, r"give degree range\(2, 6\)"),
        (SVC(), {"degree": stats.uniform(2, 3)}, "needs a range"),
        (make_pipeline(PCA(), SVC()), {"pca__n_components": (2, 9)}, "give pca__n_components"),
        (RandomForestClassifier(), {"max_features": (1, 8)}, "needs a range"),
        (SVC(), {"degree": (2, 5), "max_iter": (10, 99)}, "give degree"),
        (Annotated(), {"depth": (1, 8)}, "needs a range"),
    ],
)
def test_check_refuses(estimator, ranges, message):
    with pytest.raises(ValueError, match=message):
        SearchSpace(ranges).check(estimator)


@pytest.mark.parametrize(
    ("estimator", "ranges"),
    [
        (SVC(C=1), {"C": (1, 100), "degree": range(2, 6), "kernel": ["rbf", "poly"]}),
        (make_pipeline(PCA(), SVC()), {"pca__n_components": (0.5, 1)}),
        (RandomForestClassifier(), {"max_features": (0.1, 1)}),
        (Annotated(), {"rate": (1, 8)}),
        (Pipeline([("last", Annotated())]), {"last": [SVC()], "last__C": (2, 9)}),
    ],
)
def test_check_accepts_and_changes_nothing(estimator, ranges):
    before = repr((estimator, ranges))
    SearchSpace(ranges).check(estimator)
    assert repr((estimator, ranges)) == before
