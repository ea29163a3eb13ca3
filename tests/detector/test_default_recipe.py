import numpy as np
import pandas as pd
import pytest

from swarmsvm.detector import default_recipe, fit_detector
from swarmsvm.detector.default_recipe import Recipe, held_out_groups, merge_duplicates
from swarmsvm.detector.training_set import code_labels


def test_groups_are_attack_types_or_else_stratified_folds():
    labels = np.repeat([0, 1], [10, 5])
    by_type = held_out_groups(labels, np.repeat([0, 1, 2], [10, 3, 2]))
    assert [rows.tolist() for rows in by_type] == [[10, 11, 12], [13, 14]]
    assert [labels[rows].tolist() for rows in held_out_groups(labels, labels)] == [[0, 0, 1]] * 5


def test_duplicates_merge_only_within_a_label():
    table = pd.DataFrame({"v": [7, 7, 7, 8, 7], "s": list("aaaab")})
    distinct, copies = merge_duplicates(
        code_labels(table, ["x", "ok", "ok", "ok", "ok"], None, "ok")
    )
    assert distinct.features.index.tolist() == [1, 3, 4, 0]
    assert copies.tolist() == [2, 1, 1, 1]


@pytest.mark.parametrize("novelty", [False, True])
def test_the_stages_share_the_budget(novelty):
    rng = np.random.default_rng(0)
    attack, distances = rng.random(1000) / 3, rng.random(1000)
    outputs = np.column_stack([1 - attack, attack])
    rule = Recipe(novelty=novelty, budget=0.02).calibrate(1 - np.eye(2), outputs, distances, 2)
    assert rule.judge(outputs, distances)[0].sum() in ((17, 18) if novelty else (19,))


@pytest.mark.parametrize(("n", "model"), [(1500, "exact"), (3000, "fixed-size")])
def test_it_keeps_its_budget_and_flags_a_new_attack(flows, n, model, monkeypatch):
    monkeypatch.setattr(default_recipe, "CENTRES", (200, 200))
    detector = fit_detector(*flows(n), normal="ok")
    assert detector.settings["model"] == model
    table, labels = flows(10_000, seed=1)
    predicted = detector.detect(table)[0]
    assert 0.003 < np.mean(predicted[labels == "ok"] != "ok") < 0.02
    assert np.mean((predicted == labels)[labels != "ok"]) > 0.99
    assert (detector.detect(table[labels == "ok"].assign(drift=1e5))[0] != "ok").all()


def test_mislabelled_normal_rows_show_in_the_recall_and_a_larger_budget_cures_it(flows):
    table, labels = flows(600)
    noisy = np.where((labels == "flood") & (np.arange(600) % 8 == 0), "ok", labels)
    strict, loose = (fit_detector(table, noisy, normal="ok", false_alarms=b) for b in (0.01, 0.1))
    assert strict.held_out["recall"]["flood"] < 0.5 < 0.9 < loose.held_out["recall"]["flood"]
    assert np.mean(loose.detect(table)[0][labels == "flood"] == "flood") > 0.9


def test_a_table_joined_to_itself_gives_the_same_detector(flows):
    table, labels = flows(300)
    once = fit_detector(table, labels, normal="ok")
    twice = fit_detector(pd.concat([table, table]), np.tile(labels, 2), normal="ok")
    assert np.array_equal(once.detect(table)[1], twice.detect(table)[1])
