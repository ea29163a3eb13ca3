"""Liu et al.'s system against the same steps in scikit-learn."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from swarmsvm.data import liu_sample, stand_in
from swarmsvm.optimizers import ACO, CMVO, GA, MVO
from swarmsvm.papers import liu


def test_the_system_is_scikit_learns_pipeline():
    (codes, y), (test_codes, _) = map(liu.encode_records, liu_sample(*stand_in(), 0))
    system = liu.fit_system(codes, y, liu.liu_search(3, "mvo").set_params(max_iter=2))
    varies = codes.std(axis=0) > 0
    steps = make_pipeline(MinMaxScaler(), PCA(0.95))
    X, X_test = steps.fit_transform(codes[:, varies]), steps.transform(test_codes[:, varies])
    svm = SVC(**system.search.best_params_)
    score = cross_val_score(svm, X, y, cv=liu.five_folds(3)).mean()
    assert system.search.best_score_ == pytest.approx(score, abs=0.00051)
    assert np.sum(system.detect(test_codes) != svm.fit(X, y).predict(X_test)) <= 1


def test_each_option_reaches_its_optimizer_and_no_other():
    reading = liu.Reading(mutation="chromosome", speed_limit="loose", survivor="better")
    assert reading.optimizer("GA") == GA(5, crossover=0.8, mutation=0.01, mutate="chromosome")
    assert reading.optimizer("mvo") == MVO(5, greedy=True)
    assert reading.optimizer("cmvo") == CMVO(5, oversampling=10, beta=0.1, greedy=True)
    assert reading.optimizer("pso").max_speed is None
    assert reading.optimizer("aco") == ACO(5)
    assert {name: liu.Reading().optimizer(name) for name in liu.LIU_OPTIMIZERS} == (
        liu.LIU_OPTIMIZERS
    )


def test_the_speed_limit_is_in_the_units_of_the_box():
    assert liu.Reading().optimizer("pso").max_speed == pytest.approx((5 / 99.9, 5 / 999.99))
    assert liu.Reading().optimizer("pso", {"a": (0, 50), "b": (0, 1)}).max_speed == (0.1, 1)


@pytest.mark.parametrize(
    "mistake, message",
    [
        (lambda: liu.Reading(mutation="byte"), "mutation must be one of"),
        (lambda: liu.Reading().optimizer("wolf"), "unknown optimizer 'wolf'"),
        (lambda: liu.liu_search(reading=liu.Reading(fitness="test rows")), "never sees test rows"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
