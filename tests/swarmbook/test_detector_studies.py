import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.svm import SVC

from swarmbook.studies.detector_rivals import MODELS, ROC_GRID, benchmark
from swarmbook.studies.detector_selection import (
    CANDIDATES,
    FULL,
    select,
    validate,
    validation_split,
)
from swarmsvm.data import Sample, liu_sample, stand_in, wang_sample
from swarmsvm.metrics import confusion
from swarmsvm.models import LSSVC, CascadeClassifier
from swarmsvm.papers.wang import WANG_ORDER, prepare


@pytest.fixture(scope="module")
def records():
    return stand_in()


def test_four_splits_hold_out_every_type_and_share_no_row(records):
    train, held_out = records[0], set()
    for draw in range(4):
        fitting, checking = validation_split(train, draw)
        assert fitting.index.intersection(checking.index).empty
        days = checking.index[checking.category == "normal"]
        assert (
            not fitting.index[fitting.category == "normal"]
            .to_series()
            .between(days.min(), days.max())
            .any()
        )
        held_out |= set(checking.label) - set(fitting.label)
    assert held_out == set(train.label) - {"normal"}


def test_validation_finds_unseen_attacks_dearer(records):
    fitting, checking = validation_split(records[0], 0)
    row = validate(Sample(fitting[::3], checking), CANDIDATES["plain LSSVM"])
    assert row["seen_cost"] < row["cost"] < row["unseen_cost"]


@pytest.mark.parametrize(
    ("rival_costs", "rival_alarms", "winner"),
    [
        ([0.1, 0.2, 0.3], [0.01] * 3, "rival"),
        ([0.1, 0.2, 0.3], [0, 0, 0.021], FULL),
        ([0.1, 0.4, 0.39], [0.01] * 3, FULL),
    ],
)
def test_selection_rule(rival_costs, rival_alarms, winner):
    table = {
        "candidate": [FULL] * 3 + ["rival"] * 3,
        "draw": [0, 1, 2] * 2,
        "cost": [0.2, 0.3, 0.4, *rival_costs],
        "false_alarm_rate": [0.01] * 3 + rival_alarms,
    }
    assert select(pd.DataFrame(table)) == winner


@pytest.mark.parametrize(
    "model",
    [
        MODELS["better detector"],
        clone(MODELS["random forest"]).set_params(n_estimators=20),
        clone(MODELS["gradient boosting"]).set_params(max_iter=10),
        [SVC(C=10, gamma=1)] * 4,
    ],
)
def test_every_rival_keeps_the_budget_on_rows_like_its_own(records, model):
    train, test = wang_sample(*records, seed=0)
    train = train[(train.category != "normal") | (train.index < 600)]
    *_, row = benchmark(train, {"sample": test}, "model", model)
    counts = row["confusion"]
    assert counts.sum(axis=1).tolist() == [5000, 35, 100, 45, 35]
    assert row["accuracy"] == pytest.approx((counts[0, 0] + counts[1:, 1:].sum()) / 5215)
    assert 0.001 < row["false_alarm_rate"] < 0.025
    assert sum(kind["flagged"] for kind in row["flagged_by_type"].values()) == np.sum(counts[:, 1:])
    assert row["block_costs"].mean() == pytest.approx(row["average_cost"], abs=0.002)
    k = ROC_GRID.searchsorted(row["false_alarm_rate"])
    assert row["roc"][k - 1] - 1e-4 <= 1 - row["false_negative_rate"] <= row["roc"][k] + 1e-4


def test_a_papers_machines_without_the_budget_are_the_papers_cascade(records):
    sample = Sample(*(part[:600] for part in liu_sample(*records, seed=0)))
    machines, (X, y, X_test, y_test) = [LSSVC(c=10, sigma=1)] * 4, prepare(sample)
    own, budgeted = benchmark(sample.train, {"sample": sample.test}, "LSSVM", machines)
    predicted = CascadeClassifier(machines, WANG_ORDER).fit(X, y).predict(X_test)
    assert (own["model"], budgeted["model"]) == ("LSSVM", "LSSVM + budget")
    assert np.array_equal(own["confusion"], confusion(y_test, predicted))
