import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

from swarmsvm.detector import default_recipe, fit_detector
from swarmsvm.detector.held_out import budget_thresholds, fit_exact
from swarmsvm.detector.paper_recipes import fit_cascade, paper_encoder
from swarmsvm.detector.training_set import code_labels
from swarmsvm.models import LSSVC
from swarmsvm.models.lssvm import ridge
from swarmsvm.papers import liu


def overlapping(n, seed):
    """Two classes of n rows, one deviation apart in two of five columns."""
    labels = np.repeat(["normal", "attack"], n)
    shift = np.outer(labels == "attack", [1, 1, 0, 0, 0])
    return pd.DataFrame(np.random.default_rng(seed).normal(shift)), labels


def test_leaving_out_one_copy_equals_refitting():
    X = np.random.default_rng(0).normal(size=(20, 2))
    y, copies = np.sign(X[:, 0]), np.arange(20) % 3 + 1
    outputs = fit_exact(X, y[:, None], ridge(5, copies), 1.0, copies)[1]
    for i in range(3):
        refitted = LSSVC(c=5, sigma=1).fit(X, y, copies - (np.arange(20) == i))
        np.testing.assert_allclose(outputs[i], refitted.decision_function(X[[i]]))


@pytest.mark.parametrize(("alarms", "n"), [(1, 19), (1, 150), (2, 39), (2, 150)])
def test_a_new_row_exceeds_the_thresholds_no_more_often_than_the_budget(alarms, n):
    rng = np.random.default_rng(n)
    # Uniform, independent scores pass every threshold with the thresholds' product as probability.
    rates = [1 - np.prod(budget_thresholds(rng.random((alarms, n)), 0.05)) for _ in range(1000)]
    assert 0.035 < np.mean(rates) < 0.053


@pytest.mark.parametrize(
    ("recipe", "n", "budget"),
    [("better", 2000, None), ("better", 600, 0.05), ("liu", 150, 0.1)],
)
def test_overlapping_classes_keep_the_budget_and_the_price_is_told(recipe, n, budget, monkeypatch):
    monkeypatch.setattr(default_recipe, "CENTRES", (200, 100))
    monkeypatch.setattr(liu, "LIU_ITERATIONS", 3)
    detector = fit_detector(*overlapping(n, 0), recipe=recipe, false_alarms=budget)
    table, labels = overlapping(10_000, 1)
    flagged, budget = detector.detect(table)[0] == "attack", budget or 0.01
    assert detector.held_out["false_alarms"] <= budget
    assert flagged[labels == "normal"].mean() == pytest.approx(
        budget, abs=2.5 * (budget / n) ** 0.5
    )
    recall = detector.held_out["recall"]["attack"]
    assert flagged[labels == "attack"].mean() == pytest.approx(recall, abs=1.5 / n**0.5)


@pytest.mark.parametrize("machine", [LSSVC(c=10, sigma=0.5), SVC(C=10, gamma=4)])
def test_a_papers_machine_keeps_a_budget_on_average(machine):
    (table, labels), rates = overlapping(1000, 99), []
    for seed in range(10):
        sample = code_labels(*overlapping(200, seed), None, "normal")
        detector = fit_cascade(sample, paper_encoder(sample), [machine], budget=0.1)
        rates.append(np.mean(detector.detect(table[labels == "normal"])[0] == "attack"))
    assert np.mean(rates) == pytest.approx(0.1, abs=0.02)


def test_a_table_of_few_distinct_rows_is_neither_blind_nor_noisy():
    table = pd.DataFrame({"port": np.repeat([*"abc", *"abc"], [700, 298, 2, 31, 30, 200])})
    detector = fit_detector(table, np.repeat(["normal", "attack"], [1000, 261]))
    assert detector.detect(pd.DataFrame({"port": [*"abc"]}))[0].tolist()[2] == "attack"
    assert detector.held_out["false_alarms"] == 0.002
    assert detector.held_out["recall"]["attack"] == 200 / 261


def test_too_few_normal_rows_get_the_strictest_threshold_and_a_word(capsys):
    detector = fit_detector(*overlapping(49, 0), progress=True)
    assert "only be kept to 1 in 50" in capsys.readouterr().err
    assert detector.held_out["false_alarms"] == 0
