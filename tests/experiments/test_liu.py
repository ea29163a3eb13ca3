"""Liu et al.'s protocol against the same steps taken by hand."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.svm import SVC

from swarmsvm.data import LIU_TEST_COUNTS, LIU_TRAIN_COUNTS, Sample, liu_sample
from swarmsvm.experiments import liu
from swarmsvm.experiments.published import published
from swarmsvm.optimizers import RandomSearch
from swarmsvm.papers.liu import Reading, encode_records, fit_system, liu_search

FEW = ({"normal": 60, "dos": 20, "probe": 20}, {"normal": 90, "dos": 30, "r2l": 10})
SMALL = {"counts": FEW, "iterations": 3}


@pytest.fixture(scope="module")
def sample(study):
    return liu_sample(study.train, study.test, 0, *FEW)


@pytest.mark.parametrize("model", ["CMVO", "PSO"])
def test_a_liu_run_is_the_papers_system(sample, model):
    (run,) = liu.run_once(sample, 3, model, liu.PAPER[model], 4)
    search = liu_search(3, model).set_params(max_iter=4)
    system = fit_system(*encode_records(sample.train), search)
    np.testing.assert_array_equal(run["positions"], system.search.history_.positions)
    X, y, X_test, y_test = liu.prepare(sample)
    missed = ~SVC(C=run["C"], gamma=run["gamma"]).fit(X, y).predict(X_test)[y_test]
    unseen = ~sample.test["label"][y_test].isin(set(sample.train["label"])).to_numpy()
    assert run["false_negative_rate"] == missed.mean()
    assert (run["unseen_missed"], run["unseen_share"]) == (missed[unseen].mean(), unseen.mean())
    assert run["seen_missed"] == missed[~unseen].mean()


@pytest.mark.parametrize("leak", [False, True])
def test_test_rows_steer_the_search_only_in_the_leak(sample, leak):
    variant = replace(liu.PAPER["Random"], leak=leak)
    other = Sample(sample.train, sample.test[:50].assign(src_bytes=1e9))
    first, second = (liu.run_once(s, 0, "", variant, 2)[0] for s in (sample, other))
    assert np.array_equal(first["best_errors"], second["best_errors"]) != leak
    assert (first["cv_error"] == pytest.approx(100 - 100 * first["accuracy"])) == leak


@pytest.mark.parametrize(
    "variant", [liu.Variant("cmvo", equal_evaluations=True), liu.Variant(liu.Grid(5))]
)
def test_controls_spend_the_same_evaluations(sample, variant):
    assert liu.run_once(sample, 0, "", variant, iterations=20)[0]["evaluations"] == 100


def test_the_estimator_box_budget_and_sizes_are_settings(study):
    methods, box = {"swarm": "pso", "mine": RandomSearch(4)}, {"alpha": (1, 2)}
    settings = {"estimator": RidgeClassifier(), "box": box, "pca_share": None}
    runs = liu.run_variants(study, "", methods, [7], **SMALL, **settings)
    assert runs[["draw", "model", "evaluations"]].to_numpy().tolist() == [
        [7, "swarm", 15],
        [7, "mine", 12],
    ]
    X, y, X_test, y_test = liu.prepare(liu_sample(study.train, study.test, 7, *FEW), None)
    model = RidgeClassifier(alpha=runs["alpha"][0]).fit(X, y)
    assert runs["accuracy"][0] == model.score(X_test, y_test)


def test_a_run_is_computed_once_whatever_its_name_or_timing(study):
    plain = liu.run_variants(study, "", {"a": "mvo"}, 1, **SMALL)
    timed = liu.run_variants(study, "", {"b": liu.PAPER["MVO"]}, 1, stock_sample=1, **SMALL)
    assert plain["search_seconds"][0] == timed["search_seconds"][0]
    assert np.isnan(plain["stock_seconds"][0]) and timed["stock_seconds"][0] >= 0


def test_a_shared_sample_repeats_the_first_draw_with_new_seeds(study):
    fresh, shared = (
        liu.run_reading(study, Reading(sample=sample), [4, 5], ["MVO"], **SMALL)
        for sample in ("fresh", "shared")
    )
    assert shared[["draw", "seed", "sample"]].to_numpy().tolist() == [
        [4, 0, "shared"],
        [4, 1, "shared"],
    ]
    assert fresh["gamma"][0] == shared["gamma"][0] != shared["gamma"][1]


def test_every_column_is_documented(study):
    runs = liu.run_variants(study, "", {"a": "mvo"}, 1, **SMALL)
    assert [column for column in runs if f"``{column}``" not in liu.__doc__] == []


def test_an_empty_experiment_is_refused(study):
    with pytest.raises(ValueError, match="at least one variant, one draw"):
        liu.run_variants(study, "", {"a": "mvo"}, 0)


def test_the_published_tables_obey_their_own_arithmetic():
    table = published("liu_table3")
    implied = 100 - 0.75 * table["false_alarm_rate"] - 0.25 * table["false_negative_rate"]
    assert abs(implied - table["accuracy"]).max() < 0.025
    assert published("liu_table1").T.to_dict() == {
        "train": LIU_TRAIN_COUNTS,
        "test": LIU_TEST_COUNTS,
    }
