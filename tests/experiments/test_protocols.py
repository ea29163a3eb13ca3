"""Each protocol against the same steps taken through scikit-learn and the public classes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from swarmsvm.data import LIU_TEST_COUNTS, LIU_TRAIN_COUNTS, Sample, liu_sample, ordinal_codes
from swarmsvm.experiments import claims, gaps, liu, wang
from swarmsvm.experiments.published import published
from swarmsvm.papers.liu import five_folds, liu_search


@pytest.fixture(scope="module")
def sample(study):
    return liu_sample(study.train, study.test, 0)


def test_a_liu_run_is_scikit_learns_pipeline(sample):
    (run,) = liu.run_once(sample, 3, "CMVO", replace(liu.PAPER["CMVO"], stock_sample=1), 3)
    X, X_test = (ordinal_codes(part) for part in sample)
    varies = X.std(axis=0) > 0
    y, y_test = (part["category"] != "normal" for part in sample)
    steps, model = make_pipeline(MinMaxScaler(), PCA(0.95)), SVC(C=run["C"], gamma=run["gamma"])
    X, X_test = steps.fit_transform(X[:, varies]), steps.transform(X_test[:, varies])
    error = 100 - 100 * cross_val_score(model, X, y, cv=five_folds(3)).mean()
    assert run["cv_error"] == pytest.approx(error, abs=0.051)
    assert run["accuracy"] == pytest.approx(model.fit(X, y).score(X_test, y_test), abs=1 / 4000)
    search = liu_search(3).set_params(max_iter=3).fit(X, y)
    assert search.best_params_ == {"C": run["C"], "gamma": run["gamma"]}


@pytest.mark.parametrize("leak", [False, True])
def test_test_rows_steer_the_search_only_in_the_leak(sample, leak):
    variant = replace(liu.PAPER["Random"], leak=leak)
    other = Sample(sample.train, sample.test[:500].assign(src_bytes=1e9))
    first, second = (liu.run_once(s, 0, "", variant, 2)[0]["best_errors"] for s in (sample, other))
    assert np.array_equal(first, second) != leak


@pytest.mark.parametrize("variant", [gaps.IDEAS["both ideas"], liu.Variant(liu.Grid(5))])
def test_controls_spend_the_same_evaluations(sample, variant):
    assert liu.run_once(sample, 0, "", variant, iterations=20)[0]["evaluations"] == 100


def test_the_published_tables_obey_their_own_arithmetic():
    table = published("liu_table3")
    implied = 100 - 0.75 * table["false_alarm_rate"] - 0.25 * table["false_negative_rate"]
    assert abs(implied - table["accuracy"]).max() < 0.025
    assert published("liu_table1").T.to_dict() == {
        "train": LIU_TRAIN_COUNTS,
        "test": LIU_TEST_COUNTS,
    }


def jittered(table, columns, scale):
    """Return made-up runs that match a printed table to within a hair."""
    runs = pd.concat({d: table for d in range(8)}, names=["draw"]).reset_index().assign(seed=0)
    noise = np.random.default_rng(0).normal(0, 1e-3, runs[columns].shape)
    runs[columns] = (runs[columns] + noise) * scale
    return runs


def test_runs_that_match_lius_tables_support_all_that_the_tables_support():
    table = published("liu_table3").combine_first(published("liu_table2"))
    runs = jittered(table, list(claims.RATES), 0.01)
    runs = runs.assign(stock_seconds=runs["seconds"], mean_best_error=1.0)
    judged = claims.liu_comparisons(runs).set_index("claim")
    printed = judged.dropna(subset="printed")
    assert set(printed["verdict"]) == {"supported"}
    assert printed["mean"].to_numpy() == pytest.approx(printed["printed"], abs=0.01)
    assert judged["verdict"]["CMVO has a lower false alarm rate than GA"] == "not supported"
    assert set(
        claims.liu_figures(runs.assign(accuracy=runs["accuracy"] - 0.02))["verdict"][:6]
    ) == {"not reproduced"}


def test_wangs_claims_point_the_right_way():
    skill = {"SVM": 80, "LSSVM": 85, "ACO-LSSVM": 88, "PSO-LSSVM": 90, "IPSO-LSSVM": 95}
    rates = {f"recall_{a}": skill for a in wang.ATTACKS}
    rates |= {f"false_alarm_{a}": 100 - pd.Series(skill) for a in wang.ATTACKS}
    runs = jittered(pd.DataFrame(rates).rename_axis("model"), list(rates), 0.01)
    timings = jittered(published("wang_table1"), ["fit_seconds", "test_seconds"], 1)
    judged = claims.wang_comparisons(runs, timings).set_index("claim")
    against = judged.index[judged["verdict"] != "supported"]
    assert list(against) == ["LSSVM tests faster than SVM on R2L"]
    assert judged["printed"]["IPSO-LSSVM detects more R2L than ACO-LSSVM"] == pytest.approx(5.94)
