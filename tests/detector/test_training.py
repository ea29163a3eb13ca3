import numpy as np
import pandas as pd
import pytest

from swarmsvm.data import FEATURES, liu_sample, stand_in
from swarmsvm.detector import fit_detector


def test_every_recipe_learns_a_table_that_is_not_kdd(detector, flows):
    table, labels = flows(1000, seed=1)
    assert np.mean(detector.detect(table)[0] == labels) > 0.95
    assert (detector.classes, detector.normal) == (["ok", "flood", "scan"], "ok")
    assert sorted(detector.symbols["proto"]) == ["tcp", "udp"]


def test_the_same_seed_gives_the_same_detector(detector, flows, capsys):
    table, labels = flows(200)
    again = fit_detector(table, labels, normal="ok", recipe=detector.settings["recipe"])
    assert np.array_equal(again.detect(table)[1], detector.detect(table)[1])
    assert capsys.readouterr() == ("", "")


def test_the_loaders_label_columns_are_refused_unless_kept():
    train = liu_sample(*stand_in(), seed=0).train[:300]
    with pytest.raises(ValueError, match=r"'label' gives the label away.*'category' gives"):
        fit_detector(train, train.category)
    detector = fit_detector(train.drop(columns="label"), train.category, keep=["category"])
    assert (detector.columns[-1], detector.settings["label"]) == ("category", "category")


def test_epoch_times_are_refused(flows):
    table, labels = flows(100)
    with pytest.raises(ValueError, match="'seen' holds times"):
        fit_detector(table.assign(seen=1.7e9 + 37 * np.arange(100)), labels, normal="ok")


def test_harmless_columns_and_case_change_nothing(detector, flows):
    (table, labels), (new, _) = flows(200), flows(300, seed=1)
    # "urgent" is one of KDD's names, but this is no KDD table.
    messy = table.assign(month=1, urgent=0, empty=np.nan, site=["north", "NORTH"] * 100, up=True)
    messy.loc[100:, "proto"] = messy.proto.str.title()
    again = fit_detector(messy, labels, normal="ok", recipe=detector.settings["recipe"])
    assert again.settings["constant_columns"] == ["month", "urgent", "empty", "site", "up"]
    later = new.assign(month=2, urgent=1, empty=5, site="south", proto=new.proto.str.upper())
    assert np.array_equal(again.detect(later)[1], detector.detect(new)[1])


def test_truth_values_match_however_they_are_written(flows):
    table, labels = flows(100)
    table["proto"] = table.proto == "tcp"
    detector = fit_detector(table, labels, normal="ok")
    for written in (table.proto.astype(int), table.proto.astype(str).str.upper()):
        assert np.array_equal(
            *(detector.detect(t)[1] for t in (table, table.assign(proto=written)))
        )


def test_a_kdd_feature_that_never_varied_still_counts():
    train, test = liu_sample(*stand_in(), seed=0)
    detector = fit_detector(train[list(FEATURES)][:400].assign(land=0), train.category[:400])
    normal = test[test.category == "normal"]
    without, with_it = (detector.detect(normal.assign(land=land))[1] for land in (0, 1))
    assert np.mean(with_it > without) > 0.9


@pytest.mark.parametrize(
    "table",
    [
        {"v": [0, 9]},
        {"s": ["a", "b"] * 200},
        {"v": [0, 9] * 3, "constant": 4, 7: [False, True] * 3},
    ],
)
def test_tiny_and_degenerate_tables(table):
    table = pd.DataFrame(table)
    labels = [1, 0] * (len(table) // 2)
    assert fit_detector(table, labels, normal=1, keep=[*table]).detect(table)[0].tolist() == labels


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ("aaaa", {}, "between 2 and 100"),
        ("aab", {}, "4 rows of features but 3 labels"),
        ("bbcc", {}, "no row has the normal label 'a'"),
        (["a", "b", None, "b"], {}, "missing value at position 2"),
        ("aabb", {"attack_types": ["x"]}, "1 attack_types"),
        ("aabb", {"recipe": "best"}, "recipe must be one of"),
        ("aabb", {"false_alarms": 1}, "such as 0.01 for 1%; got 1"),
        ("aabb", {"false_alarms": 0}, "above 0"),
        ("aabb", {"false_alarms": "1%"}, "a fraction"),
        ("aabb", {"recipe": "liu"}, "five folds"),
        ("aaab", {"recipe": "wang"}, "'b' has only one"),
    ],
)
def test_bad_arguments_are_named(labels, options, message):
    with pytest.raises(ValueError, match=message):
        fit_detector(pd.DataFrame({"v": range(4)}), list(labels), normal="a", **options)
