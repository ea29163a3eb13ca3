import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_moons
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from swarmsvm import LSSVC, SwarmSearchCV, engine
from swarmsvm.engine import fast_search
from swarmsvm.optimizers import MVO
from swarmsvm.tuning import Fitness, SearchSpace

X, y = make_moons(120, noise=0.3, random_state=0)
BOX = {"C": (0.1, 100), "gamma": (0.01, 100)}


def test_results_have_grid_searchs_columns_and_the_earliest_best():
    search = SwarmSearchCV(SVC(), BOX, max_evals=60).fit(X, y)
    grid = GridSearchCV(SVC(), {"C": [1], "gamma": [1]}).fit(X, y)
    results = pd.DataFrame(search.cv_results_)
    assert list(results) == list(grid.cv_results_)
    assert len(results) == 60
    assert search.best_index_ == results.mean_test_score.round(12).idxmax()
    assert search.history_.costs == pytest.approx(100 * (1 - results.mean_test_score))
    best = SVC(**search.best_params_)
    assert search.best_score_ == pytest.approx(cross_val_score(best, X, y).mean())
    assert np.array_equal(search.predict(X), best.fit(X, y).predict(X))
    assert search.score(X, y) == best.score(X, y)


def test_clones_pickles_prints_and_nests():
    search = SwarmSearchCV(SVC(), BOX, method=MVO(5), max_iter=4)
    assert is_classifier(search)
    assert cross_val_score(search, X, y, cv=2).min() > 0.7
    restored = pickle.loads(pickle.dumps(clone(search).fit(X, y)))
    assert len(restored.cv_results_["params"]) == 20
    assert "SwarmSearchCV" in restored._repr_html_()


def test_a_cost_depends_on_the_candidate_alone():
    space = SearchSpace(BOX, "log")
    points = np.random.default_rng(0).uniform(*space.bounds.T, (30, 2))
    forwards, backwards = (Fitness(SVC(), X, y, space, scoring="roc_auc") for _ in range(2))
    assert forwards(points) == backwards(points[::-1])[::-1]


@pytest.mark.parametrize("model", [SVC(), SVC(kernel="sigmoid")])
def test_workers_change_no_result(model, monkeypatch):
    monkeypatch.setattr(fast_search, "DISPATCH_SECONDS", 0)
    one, two = (SwarmSearchCV(model, BOX, max_evals=20, n_jobs=n).fit(X, y) for n in (None, 2))
    assert np.array_equal(one.history_.costs, two.history_.costs)


def test_groups_reach_the_splitter():
    groups, cv = np.arange(120) // 10, GroupKFold(3)
    search = SwarmSearchCV(SVC(), BOX, max_evals=10, cv=cv).fit(X, y, groups=groups)
    scores = cross_val_score(SVC(**search.best_params_), X, y, groups=groups, cv=cv)
    assert search.best_score_ == pytest.approx(scores.mean())


def test_any_estimator_with_integer_parameters_or_several_scorers():
    search = SwarmSearchCV(
        KNeighborsClassifier(), {"n_neighbors": range(1, 4)}, method="random", max_evals=30,
        scoring=["accuracy", "f1"], refit="f1", return_train_score=True,
    ).fit(X, y)  # fmt: skip
    assert set(search.cv_results_["param_n_neighbors"]) == {1, 2, 3}
    assert search.best_score_ == search.cv_results_["mean_test_f1"].max()
    assert search.cv_results_["mean_train_accuracy"].max() == 1
    line = SwarmSearchCV(Ridge(), {"alpha": (1e-3, 1e3)}, max_evals=15).fit(X, X @ [1, 2])
    assert line.best_score_ > 0.99


@pytest.mark.parametrize("several", [True, False])
def test_a_callable_scorer_may_give_one_score_or_a_dict(several):
    def scorer(model, X, y):
        right = model.score(X, y)
        return {"wrong": 1 - right, "right": right} if several else right

    search = SwarmSearchCV(SVC(), BOX, max_evals=6, scoring=scorer, refit="right").fit(X, y)
    best = search.best_estimator_
    assert search.best_score_ == pytest.approx(cross_val_score(best, X, y).mean())
    assert search.score(X, y) == best.score(X, y)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_estimator_checks_pass():
    check_estimator(SwarmSearchCV(SVC(), {"C": (0.1, 10)}, max_evals=2, cv=2))


def test_a_tabulated_winner_is_rescored_exactly():
    rows, labels = make_moons(500, noise=0.3, random_state=0)
    box = {"c": (0.1, 100), "sigma": (0.5, 5)}
    search = SwarmSearchCV(LSSVC(), box, max_evals=600, cv=2, scoring="roc_auc").fit(rows, labels)
    exact = cross_val_score(search.best_estimator_, rows, labels, cv=2, scoring="roc_auc")
    assert search.best_score_ == pytest.approx(exact.mean(), abs=1e-12)


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"param_bounds": {"C": (10, 1)}}, "C are reversed"),
        ({"param_bounds": {"C": (1, np.inf)}}, "C must be finite"),
        ({"param_bounds": {"C": (0, 1)}}, "log scale cannot reach zero"),
        ({"param_bounds": {"C": (1, 10, 100)}}, "choices must be a list"),
        ({"param_bounds": {"Cee": (1, 2)}}, "Invalid parameter 'Cee'"),
        ({"param_bounds": {"degree": (1, 5)}}, "integer parameter needs a range"),
        ({"method": "bees"}, "unknown method 'bees'"),
        ({"scale": "ln"}, "scale must be"),
        ({"scoring": "nonsense"}, "nonsense"),
        ({"scoring": ["f1", "accuracy"]}, "refit must name"),
        ({"cv": "loo", "scoring": "neg_log_loss"}, "LeaveOneOut"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        SwarmSearchCV(SVC(), BOX, max_evals=5).set_params(**settings).fit(X, y)


@pytest.mark.parametrize("model", [SVC(), SVC(kernel="poly")])
def test_bad_data_is_named(model):
    search = SwarmSearchCV(model, BOX, max_evals=5)
    with pytest.raises(ValueError, match="one class"):
        search.fit(X, 0 * y)
    with pytest.raises(ValueError, match="NaN"):
        search.fit(np.where(X > 1, np.nan, X), y)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_failing_scorer_is_not_blamed_on_integers():
    with pytest.raises(ValueError, match=r"scored\. The scorer gave no single number"):
        SwarmSearchCV(SVC(), BOX, max_evals=2, scoring="neg_log_loss").fit(X, y)


def test_choices_may_be_words_dicts_or_estimators():
    choices = {"kernel": ["linear", "rbf"], "class_weight": [None, {0: 1, 1: 50}], "C": [1, 9]}
    search = SwarmSearchCV(SVC(), choices, method="random", max_evals=40).fit(X, y)
    assert search.best_score_ == pytest.approx(GridSearchCV(SVC(), choices).fit(X, y).best_score_)
    assert not search.fast_path_
    steps = [SVC(), KNeighborsClassifier()]
    SwarmSearchCV(make_pipeline(SVC()), {"svc": steps}, max_evals=5).fit(X, y)
    assert not any(hasattr(step, "classes_") for step in steps)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning")
@pytest.mark.parametrize("cv", ["loo", 3])
def test_a_failed_candidate_gets_the_error_score(cv):
    search = SwarmSearchCV(
        KNeighborsClassifier(), {"p": [-1, 2]}, method=MVO(2), max_evals=12, cv=cv, error_score=-7
    )
    results = search.fit(X[:15], y[:15]).cv_results_
    assert set(results["mean_test_score"][results["param_p"] == -1]) == {-7}
    assert search.best_params_ == {"p": 2}
    with pytest.raises(ValueError, match="'p' parameter"):
        search.set_params(error_score="raise").fit(X[:15], y[:15])


def test_loo_cuts_a_precomputed_kernel_both_ways():
    rows, labels = X[:30], y[:30]
    search = SwarmSearchCV(SVC(kernel="precomputed"), {"C": (1, 9)}, max_evals=2, cv="loo")
    search.fit(rows @ rows.T, labels)
    linear = SVC(kernel="linear", **search.best_params_)
    expected = cross_val_score(linear, rows, labels, cv=LeaveOneOut()).mean()
    assert search.best_score_ == pytest.approx(expected)


@pytest.mark.parametrize("cv", ["loo", 3])
def test_the_engine_changes_no_held_out_value(cv):
    def values():
        model, space = LSSVC(class_weight="balanced"), SearchSpace({"c": (1, 9), "sigma": (1, 2)})
        fitness = Fitness(model, X[:25], y[:25], space, cv=cv)
        return fitness.fast, fitness.held_out({"c": 3.0, "sigma": 1.5})

    with engine.switched_off():
        was_fast, plain = values()
    is_fast, quick = values()
    assert (was_fast, is_fast) == (False, True)
    assert quick == pytest.approx(plain)
