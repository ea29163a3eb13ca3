"""The engine against scikit-learn, on the same candidates."""

import tracemalloc

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn import config_context
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.metrics import cohen_kappa_score, fbeta_score, make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneOut,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_class_weight

from swarmsvm import LSSVC, SwarmSearchCV, engine

SVM_BOX = {"C": (0.1, 100), "gamma": (0.01, 100)}
LSSVM_BOX = {"c": (0.01, 100), "sigma": (0.3, 10)}


def rows(seed=0, classes=2, n=160):
    X, y = make_classification(
        n, 5, n_informative=4, n_redundant=0, n_classes=classes, flip_y=0.1, random_state=seed,
        weights=[0.65] if classes == 2 else None,
    )  # fmt: skip
    X[: n // 5] = X[n // 5 : 2 * (n // 5)]  # duplicates, many with conflicting labels
    return X, y


def both_routes(estimator, box, X, y, fit_params=None, **settings):
    search = SwarmSearchCV(estimator, box, method="random", max_evals=6, **settings)
    search.fit(X, y, **fit_params or {})
    grid = [{name: [value] for name, value in p.items()} for p in search.cv_results_["params"]]
    reference = GridSearchCV(estimator, grid, **settings).fit(X, y, **fit_params or {})
    gap = search.cv_results_["mean_test_score"] - reference.cv_results_["mean_test_score"]
    return search.fast_path_, abs(gap).max()


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("seed", range(4))
def test_svm_scores_are_scikit_learns_with_conflicting_duplicates(seed, classes):
    # Where tied votes or equal rows leave a decision within the tolerance, one row may differ.
    fast, gap = both_routes(SVC(), SVM_BOX, *rows(seed, classes))
    assert fast and gap <= 1.01 / 160


@pytest.mark.parametrize("model, box", [(SVC(tol=1e-5), SVM_BOX), (LSSVC(), LSSVM_BOX)])
@pytest.mark.parametrize(
    "weight, settings",
    [
        ("balanced", {"scoring": "balanced_accuracy"}),
        ({0: 1, 1: 3}, {"scoring": "f1"}),
        (None, {"scoring": make_scorer(fbeta_score, beta=2, pos_label=0)}),
        (None, {"scoring": make_scorer(cohen_kappa_score)}),
        (None, {"scoring": make_scorer(lambda y, said: np.mean(y * said - 0.3 * said))}),
        (None, {"cv": ShuffleSplit(3, train_size=0.5, test_size=0.3, random_state=0)}),
        (None, {"cv": RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0)}),
    ],
)
def test_weights_scorers_and_splitters_are_honoured(model, box, weight, settings):
    fast, gap = both_routes(model.set_params(class_weight=weight), box, *rows(), **settings)
    assert fast and gap < 1e-12


@pytest.mark.parametrize(
    "model, box", [(SVC(tol=1e-5), {"gamma": (0.01, 1)}), (LSSVC(), LSSVM_BOX)]
)
def test_scorers_of_decision_values(model, box):
    # Held-out copies of rows on the margin would all tie at 1, and rounding would rank them.
    X, y = rows()
    fast, gap = both_routes(model, box, X[32:], y[32:], scoring="roc_auc")
    assert fast and gap < 1e-3


@pytest.mark.parametrize("scoring", ["roc_auc", "average_precision", "balanced_accuracy"])
def test_pure_noise_scores_as_in_scikit_learn(scoring):
    gaps = []
    for seed in range(6):
        X, y = np.random.default_rng(seed).normal(size=(400, 2)), np.arange(400) < 40
        search = SwarmSearchCV(SVC(gamma=0.1), {"C": [1]}, max_evals=1, scoring=scoring)
        ours = 1 - search.fit(X, y).history_.costs[0] / 100  # before the winner is rescored
        gaps.append(ours - cross_val_score(SVC(gamma=0.1), X, y, scoring=scoring).mean())
        assert search.fast_path_
    assert abs(np.mean(gaps)) < 0.005


@pytest.mark.parametrize("seed", range(4))
def test_the_best_score_on_a_weak_signal_is_the_refitted_models(seed):
    X, y = make_classification(
        200, 3, n_redundant=0, weights=[0.9], class_sep=0.2, random_state=seed
    )
    search = SwarmSearchCV(SVC(), SVM_BOX, max_evals=30, scoring="average_precision").fit(X, y)
    expected = cross_val_score(search.best_estimator_, X, y, scoring="average_precision").mean()
    assert search.best_score_ == pytest.approx(expected, abs=0.01)


def test_rows_far_from_the_origin_score_as_the_svc_that_is_handed_back():
    X, y = rows()
    assert both_routes(SVC(), {"gamma": (1e-3, 1e-2)}, X + 1.7e9 * np.eye(5)[0], y) == (False, 0)


@pytest.mark.parametrize("model, name", [(SVC(), "svc__C"), (LSSVC(), "lssvc__c")])
def test_a_pipeline_keeps_no_matrix_for_each_fold(model, name):
    X, y = rows(n=150)
    pipeline = make_pipeline(FunctionTransformer(), model)
    search = SwarmSearchCV(pipeline, {name: (1, 9)}, max_evals=1, cv=2).fit(X, y)  # compiles
    tracemalloc.start()
    search.set_params(cv=LeaveOneOut()).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert search.fast_path_
    assert peak < 4 * 150**3


def test_the_engine_declines_folds_that_would_not_fit_in_memory():
    with config_context(working_memory=0.01):
        assert both_routes(SVC(), SVM_BOX, *rows()) == (False, 0)


def test_a_ranking_scorer_sees_no_trace_of_held_out_labels():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 5)), rng.integers(2, size=200)
    fast, gap = both_routes(SVC(), {"gamma": (1e4, 1e5)}, X, y, scoring="roc_auc")
    assert fast and gap == 0


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc"])
def test_equal_classes_and_a_narrow_kernel_score_as_in_scikit_learn(scoring):
    # Every row sits at its bound, and every decision value is all but zero.
    X, y = make_classification(200, 10, flip_y=0, random_state=1)
    box = {"C": (0.1, 2), "gamma": (0.5, 1000)}
    fast, gap = both_routes(SVC(), box, X, y, scoring=scoring)
    assert fast and gap <= 1.01 / 200


@pytest.mark.parametrize("classes", [3, 12])
def test_votes_among_equal_classes_under_a_narrow_kernel_fall_as_in_scikit_learn(classes):
    X, y = np.random.default_rng(classes).normal(size=(120, 10)), np.arange(120) % classes
    assert both_routes(SVC(), {"C": (0.1, 20), "gamma": (2, 100)}, X, y) == (True, 0)


@pytest.mark.parametrize("classes, scoring", [(2, "accuracy"), (2, "roc_auc"), (3, "accuracy")])
@pytest.mark.parametrize("tol", [1e-3, 1e-8])  # tied values; beyond single precision
def test_pooled_left_out_values_that_are_in_doubt(classes, scoring, tol):
    # Leaving out a row of the larger class makes the classes equal.
    X, y = np.random.default_rng(0).normal(size=(31, 10)), np.arange(31) % classes
    box, settings = {"C": (0.1, 20), "gamma": (1, 10)}, {"cv": "loo", "scoring": scoring}
    search = SwarmSearchCV(SVC(tol=tol), box, method="random", max_evals=4, **settings)
    with engine.switched_off():
        expected = search.fit(X, y).cv_results_["mean_test_score"]
    assert search.fit(X, y).cv_results_["mean_test_score"] == pytest.approx(expected)
    assert search.fast_path_


@pytest.mark.parametrize("features", [10, 70])  # distances computed, and stored
def test_tied_values_in_folds_that_repeat_rows_are_left_to_scikit_learn(features):
    X, y = make_classification(60, features, flip_y=0, random_state=1)
    twice = [(np.r_[0:40, 0:10], np.arange(40, 60))]
    assert both_routes(SVC(tol=1e-8), SVM_BOX, X, y, cv=twice) == (False, 0)


def test_a_tolerance_so_loose_that_no_row_becomes_a_support_vector():
    X, y = make_classification(120, 70, flip_y=0, random_state=1)
    assert both_routes(SVC(tol=3), SVM_BOX, X, y)[1] == 0


@pytest.mark.parametrize("gamma", ["scale", "auto", 0.3])
def test_a_fixed_gamma_keeps_its_meaning(gamma):
    X, y = rows()
    fast, gap = both_routes(SVC(gamma=gamma, tol=1e-5), {"C": (0.1, 100)}, 3 * X, y)
    assert fast and gap < 1e-12


def test_the_default_lssvm_width_is_found_on_each_fold():
    assert both_routes(LSSVC(), {"c": (0.1, 100)}, *rows(), scoring="roc_auc") == (
        True,
        pytest.approx(0),
    )


@pytest.mark.parametrize("model, box", [(SVC(tol=1e-5), SVM_BOX), (LSSVC(), LSSVM_BOX)])
def test_a_pipelines_transformers_are_fitted_on_each_fold(model, box):
    pipeline = make_pipeline(StandardScaler(), PCA(3), model)
    box = {f"{pipeline.steps[-1][0]}__{name}": span for name, span in box.items()}
    X, y = rows()
    fast, gap = both_routes(pipeline, box, X, np.array(["no", "yes"])[y])
    assert fast and gap < 1e-12


def test_a_small_memory_budget_changes_no_score():
    with config_context(working_memory=0.02):
        fast, gap = both_routes(SVC(tol=1e-5), SVM_BOX, *rows())
    assert fast and gap < 1e-12


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "model, box",
    [
        (SVC(kernel="sigmoid"), SVM_BOX),
        (SVC(max_iter=5), SVM_BOX),
        (SVC(break_ties=True), SVM_BOX),
        (SVC(), {"tol": (1e-3, 1)}),
    ],
)
def test_other_settings_go_through_scikit_learn(model, box):
    assert both_routes(model, box, *rows(classes=3, n=60)) == (False, 0)


def test_sample_weights_and_sparse_rows_go_through_scikit_learn():
    X, y = rows(n=60)
    weights = {"sample_weight": np.linspace(0.1, 5, 60)}
    assert both_routes(SVC(), SVM_BOX, X, y, weights) == (False, 0)
    assert both_routes(SVC(), SVM_BOX, csr_matrix(X), y) == (False, 0)


def test_settings_beyond_single_precision_are_solved_in_double():
    assert both_routes(SVC(tol=1e-8), SVM_BOX, *rows(n=60)) == (True, 0)
    assert both_routes(SVC(gamma=1), {"C": (1e6, 1e8)}, *rows(n=60)) == (True, 0)


@pytest.mark.parametrize(
    "model, box",
    [(SVC(gamma=0.3), {"C": (1, 9)}), (LSSVC(), LSSVM_BOX), (SVC(kernel="poly"), {"C": (1, 9)})],
)
def test_loo_pools_predictions_with_weights_fixed_from_all_rows(model, box):
    X, y = rows(n=40)
    search = SwarmSearchCV(
        model.set_params(class_weight="balanced"), box, max_evals=2, cv="loo", scoring="f1"
    ).fit(X, y)
    weights = dict(enumerate(compute_class_weight("balanced", classes=np.arange(2), y=y)))
    model.set_params(class_weight=weights, **search.best_params_)
    predicted = cross_val_predict(model, X, y, cv=LeaveOneOut())
    assert search.best_score_ == pytest.approx(fbeta_score(y, predicted, beta=1))


@pytest.mark.parametrize(
    ("model", "box", "memory"),
    [(SVC(), SVM_BOX, 1024), (SVC(), SVM_BOX, 0.05), (LSSVC(), LSSVM_BOX, 1024)],
)
def test_unscaled_rows_score_as_in_scikit_learn(model, box, memory):
    X, y = rows()
    X = np.column_stack([X, np.zeros(len(X))])
    X[::10] = 0
    X[::10, -1] = 2.0**30 * np.arange(1, 17)  # libsvm's own distances are exact for these
    with config_context(working_memory=memory):
        fast, gap = both_routes(model, box, X, y)
    assert fast
    assert gap < 0.01


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning")
def test_a_singular_candidate_fails_alone():
    search = SwarmSearchCV(LSSVC(sigma=1e3), {"c": (1, 1e30)}, method="random", max_evals=8)
    scores = search.fit(*rows()).cv_results_["mean_test_score"]
    assert np.isnan(scores).any()
    assert search.best_score_ == pytest.approx(np.nanmax(scores))
