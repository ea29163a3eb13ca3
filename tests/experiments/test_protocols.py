"""Each protocol against the same steps taken through scikit-learn and the public classes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics import recall_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from swarmsvm import LSSVC, CascadeClassifier
from swarmsvm.data import LIU_TEST_COUNTS, LIU_TRAIN_COUNTS, Sample, liu_sample, ordinal_codes
from swarmsvm.experiments import claims, gaps, liu, report, tables, wang
from swarmsvm.experiments.protocol import encode
from swarmsvm.experiments.published import published
from swarmsvm.papers.liu import five_folds, liu_search
from swarmsvm.papers.wang import WANG_ORDER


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


def test_rates_by_hand_from_a_confusion_matrix():
    matrix = np.diag([96, 7, 10, 10, 10])
    matrix[0, 1], matrix[0, 4], matrix[1, 0], matrix[1, 2] = 3, 1, 1, 2
    row = wang.per_attack(matrix)
    # Wang, Eq. 15 and 16.
    assert (row["recall_probe"], row["flagged_probe"]) == pytest.approx((0.7, 0.9))
    assert (row["false_alarm_probe"], row["false_alarm_r2l"]) == pytest.approx((0.03, 0.01))
    assert (row["false_alarm_rate"], row["mean_recall"]) == pytest.approx((0.04, 0.925))


def test_a_wang_run_is_the_cascade_with_its_chosen_parameters(study):
    sample = wang.draw_sample(study, 0)
    searches = [("IPSO-LSSVM", wang.TUNED["IPSO-LSSVM"], 0)]
    (run,) = wang.run_draw(sample, 0, searches, {}, iterations=1)
    stages = [LSSVC(run[f"c_{k}"], run[f"sigma_{k}"]) for k in (1, 2, 3, 4)]
    (X, X_test), (y, y_test) = encode(sample), (part["category"].astype(str) for part in sample)
    predicted = CascadeClassifier(stages, WANG_ORDER).fit(X, y).predict(X_test)
    expected = recall_score(y_test, predicted, labels=wang.ATTACKS, average="macro")
    assert run["mean_recall"] == pytest.approx(expected)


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


def thinned(sample):
    return Sample(sample.train.groupby("category").head(10), sample.test)


def test_reproduce_labels_the_stand_in_and_saves_nothing(study, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(report, "open_study", lambda profile: study)
    monkeypatch.setattr(wang, "SIDE_TUNED", {})
    # The report is under test, not the runs, so they may train on a handful of rows.
    prepare, draw_sample = liu.prepare, wang.draw_sample
    monkeypatch.setattr(liu, "prepare", lambda sample, share: prepare(thinned(sample), share))
    monkeypatch.setattr(wang, "draw_sample", lambda *args: thinned(draw_sample(*args)))
    report.reproduce(out=tmp_path / "out")
    printed = capsys.readouterr().out
    assert printed.count("[synthetic stand-in") == 7
    assert "96.28" in printed and "96.43" in printed and "SWARMSVM_DATA" in printed
    assert not (tmp_path / "out").exists()

    monkeypatch.setattr(report, "open_study", lambda profile: replace(study, synthetic=False))
    report.reproduce(out=tmp_path / "out")
    assert len(pd.read_csv(tmp_path / "out" / "liu-quick.csv")) == 2 * len(liu.PAPER)


def two_draws(**columns):
    """Return the same made-up runs on two draws, so that every interval is zero."""
    return pd.concat(pd.DataFrame(columns).assign(draw=draw) for draw in (0, 1))


def means(cells):
    return [float(cell.partition(" ±")[0]) for cell in cells]


def test_lius_tables_put_each_figure_in_its_place():
    runs = two_draws(
        model=["CMVO", "MVO"],
        accuracy=[0.9, 0.8],
        false_alarm_rate=[0.03, 0.04],
        false_negative_rate=[0.31, 0.68],
        stock_seconds=[200, 100],
        search_seconds=[2, 1],
    )
    assert means(tables.liu_table2(runs).loc["MVO"]) == [96.72, 100, 1, 96.11, 80]
    assert means(tables.liu_table3(runs).loc["CMVO"]) == [96.28, 90, 1.61, 3, 10.05, 31]


def test_wangs_tables_and_bars_put_each_figure_in_its_place():
    attacks = ["probe", "r2l", "u2r", "dos"]
    rates = {f"recall_{a}": [0.9 - 0.1 * k] for k, a in enumerate(attacks)}
    rates |= {f"false_alarm_{a}": [0.01 + 0.01 * k] for k, a in enumerate(attacks)}
    runs, names = two_draws(model=["IPSO-LSSVM"], **rates), ["Probe", "R2L", "U2R", "DoS"]
    assert means(tables.wang_figure(runs, "recall").loc["IPSO-LSSVM", names]) == [90, 80, 70, 60]
    assert means(tables.wang_figure(runs, "false_alarm").loc["IPSO-LSSVM", names]) == [1, 2, 3, 4]
    table = tables.wang_table2(runs).set_index("Model", append=True)
    assert means(table.loc["R2L", "IPSO-LSSVM"]) == [93.37, 80, 6.63, 20, 2]

    times = {"fit_seconds": [1, 2, 3, 4], "test_seconds": [5, 6, 7, 8]}
    timings = two_draws(model="IPSO-SVM", attack=attacks, **times)
    table = tables.wang_table1(timings).set_index("Model", append=True)
    assert means(table.loc["R2L", "IPSO-SVM"]) == [5.81, 2, 1.16, 6]
