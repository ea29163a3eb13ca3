"""Wang's system and experiment, against the same steps taken one by one."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, recall_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.svm import SVC

from swarmbook.studies.wang import READINGS, general_qp, rank_readings
from swarmsvm import LSSVC, CascadeClassifier
from swarmsvm.data import Sample
from swarmsvm.experiments import wang
from swarmsvm.models.kernels import rbf_kernel
from swarmsvm.optimizers import MVO
from swarmsvm.papers.wang import (
    WANG_BOX,
    WANG_OPTIMIZERS,
    WANG_ORDER,
    Reading,
    Stage,
    equal_error_threshold,
    fit_wang,
    make_stages,
    prepare,
    wang_optimizer,
)

SMALL = {"normal": 2400, "probe": 16, "dos": 24, "u2r": 16, "r2l": 16}
IPSO_ONCE = [("IPSO-LSSVM", WANG_OPTIMIZERS["ipso"], 0)]


@pytest.fixture(scope="module")
def sample(study):
    return wang.draw_sample(study, 3, counts=SMALL)


def test_rates_by_hand_from_a_confusion_matrix():
    matrix = np.diag([96, 7, 10, 10, 10])
    matrix[0, 1], matrix[0, 4], matrix[1, 0], matrix[1, 2] = 3, 1, 1, 2
    row = wang.per_attack(matrix)
    # Wang, Eq. 15 and 16.
    assert (row["recall_probe"], row["flagged_probe"]) == pytest.approx((0.7, 0.9))
    assert (row["false_alarm_probe"], row["false_alarm_r2l"]) == pytest.approx((0.03, 0.01))
    assert (row["false_alarm_rate"], row["mean_recall"]) == pytest.approx((0.04, 0.925))


def test_a_wang_run_is_the_cascade_with_its_chosen_parameters(sample):
    (run,) = wang.run_draw(sample, 3, IPSO_ONCE, {}, iterations=1)
    stages = [LSSVC(run[f"c_{k}"], run[f"sigma_{k}"]) for k in (1, 2, 3, 4)]
    X, y, X_test, y_test = prepare(sample)
    order = ["normal", "probe", "r2l", "u2r", "dos"]
    predicted = CascadeClassifier(stages, order).fit(X, y).predict(X_test)
    expected = recall_score(y_test, predicted, labels=order[1:], average="macro")
    assert run["mean_recall"] == run["mean_detected"] == pytest.approx(expected)
    left_out = cross_val_predict(stages[0], X, y == "normal", cv=LeaveOneOut())
    error = 100 - 100 * balanced_accuracy_score(y == "normal", left_out)
    assert run["cv_error_1"] == pytest.approx(error)

    system = fit_wang(X, y, iterations=1, seed=3)
    assert [(m.c, m.sigma) for m in system.machines] == [(m.c, m.sigma) for m in stages]
    assert system.predict(X_test).tolist() == predicted.tolist()


def test_machines_side_by_side_are_counted_one_by_one(sample):
    named = Reading(structure="per attack")
    readings = [named, replace(named, detected="flagged")]
    model = LSSVC(c=0.05, sigma=3, class_weight="balanced")
    by_name, by_flag = wang.run_draw(sample, 0, [], {"": model}, 1, readings=readings)
    X, y, X_test, y_test = prepare(sample)
    fired = {}
    for attack in wang.ATTACKS:
        rows = np.isin(y, ["normal", attack])
        fired[attack] = model.fit(X[rows], y[rows] == attack).predict(X_test)
    alarms = sum(fired.values())
    assert alarms.max() > 1
    for attack in wang.ATTACKS:
        assert by_name[f"detected_{attack}"] == fired[attack][y_test == attack].mean()
        assert by_flag[f"detected_{attack}"] == (alarms > 0)[y_test == attack].mean()
        assert by_name[f"false_alarm_{attack}"] == fired[attack][y_test == "normal"].mean()
    assert by_name["false_alarm_rate"] == (alarms > 0)[y_test == "normal"].mean()


@pytest.mark.parametrize("seed", range(5))
def test_no_cut_brings_the_two_errors_closer(seed):
    rng = np.random.default_rng(seed)
    targets = (rng.random(200) < 0.8).astype(int)
    values = (rng.normal(size=200) + targets).round(1)  # with ties

    def gap(cut):
        return abs(np.mean(values[targets == 0] > cut) - np.mean(values[targets == 1] <= cut))

    assert gap(equal_error_threshold(values, targets)) == pytest.approx(min(map(gap, values)))


def test_the_threshold_comes_from_left_out_values(sample):
    X, y, _, _ = prepare(sample)
    targets, params = (y == "normal").astype(int), {"c": 50.0, "sigma": 0.7}
    stage = Stage(LSSVC(sigma=1), X, targets, WANG_BOX, budget=1)
    values = cross_val_predict(
        LSSVC(**params), X, targets, cv=LeaveOneOut(), method="decision_function"
    )
    cut = stage.threshold(params, Reading(threshold="equal error"))
    assert cut == pytest.approx(equal_error_threshold(values, targets), abs=1e-6)
    assert stage.fit(params) is stage.fit(dict(params))


def test_imbalance_is_met_by_weights_or_by_fewer_normal_rows(sample):
    X, y, _, _ = prepare(sample)
    attacks = np.sum(y != "normal")
    first = {
        way: make_stages(X, y, WANG_ORDER, Reading(imbalance=way), 1)[0]
        for way in ("ignored", "weighted", "subsampled")
    }
    assert [len(stage.X) for stage in first.values()] == [len(X), len(X), 2 * attacks]
    assert [stage.estimator.class_weight for stage in first.values()] == [None, "balanced", None]
    assert np.bincount(first["subsampled"].targets).tolist() == [attacks, attacks]


@pytest.mark.parametrize("structure", ["cascade", "per attack"])
def test_test_rows_steer_neither_the_search_nor_the_thresholds(sample, structure):
    reading = Reading(imbalance="subsampled", structure=structure, threshold="equal error")
    other = Sample(sample.train, sample.test.assign(src_bytes=1e9))
    one, two = (
        wang.run_draw(s, 0, IPSO_ONCE, {}, 1, readings=[reading])[0] for s in (sample, other)
    )
    learnt = [key for key in one if key.startswith(("c_", "sigma_", "threshold_"))]
    assert len(learnt) == 12 and all(one[key] == two[key] for key in learnt)
    assert one["false_alarm_rate"] != two["false_alarm_rate"]


def test_the_protocol_takes_another_estimator_box_budget_and_optimizer(study):
    runs = wang.run_models(
        study,
        "mine",
        {"MVO-SVM": "mvo"},
        [7],
        readings=[Reading(), Reading(threshold="equal error"), Reading(source="pooled")],
        estimator=SVC(),
        box={"C": (2, 3), "gamma": (0.5, 1)},
        iterations=1,
        counts=SMALL,
    )
    assert runs["draw"].tolist() == [7] * 3 and runs["C_1"].between(2, 3).all()
    assert runs["C_1"][0] == runs["C_1"][1] and runs["threshold_1"][1] != 0
    assert len(runs["best_errors"][0]) == 20
    assert runs["confusion"][0][1:].sum() == 36
    assert wang_optimizer("mvo") == MVO(20)


def test_bad_settings_are_named(sample):
    X, y, _, _ = prepare(sample)
    with pytest.raises(ValueError, match="threshold must be one of"):
        Reading(threshold="equal")
    with pytest.raises(ValueError, match="unknown optimizer 'wolf'"):
        fit_wang(X, y, optimizer="wolf")
    with pytest.raises(ValueError, match="order must name each"):
        fit_wang(X, y, order=WANG_ORDER[:-1])
    with pytest.raises(ValueError, match="train on different rows"):
        wang.run_draw(sample, 0, [], {}, 1, readings=[Reading(), Reading(imbalance="weighted")])


def test_readings_are_ranked_by_distance_and_barred_by_false_alarms():
    printed = {"probe": 96.43, "r2l": 93.37, "u2r": 95.51, "dos": 97.29}
    runs = pd.DataFrame(map(vars, READINGS[:3])).assign(
        **{f"detected_{a}": (p + np.array([-3, 1, -2])) / 100 for a, p in printed.items()},
        mean_detected=0.9,
        false_alarm_rate=[0.01, 0.045, 0.043],
    )
    ranked = rank_readings(runs)
    assert ranked["distance"].tolist() == pytest.approx([1, 2, 3])
    assert ranked["eligible"].tolist() == [False, True, True]
    assert len(set(READINGS)) == 32


def test_the_general_solver_reaches_libsvms_optimum(sample):
    X, y, _, _ = prepare(sample)
    signs, K = np.where(y == "normal", 1.0, -1.0), rbf_kernel(X, X, 1.0)
    svm = SVC(gamma=1.0).fit(X, signs)
    theirs = np.zeros(len(X))
    theirs[svm.support_] = svm.dual_coef_[0]
    ours, theirs = (a @ K @ a / 2 - abs(a).sum() for a in (general_qp(K, signs) * signs, theirs))
    assert ours == pytest.approx(theirs, rel=1e-3)
