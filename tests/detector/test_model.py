import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from swarmsvm.detector.encoder import Encoder, find_symbols, merge_spellings
from swarmsvm.detector.model import LeastCost
from swarmsvm.engine.expansion import Expansion
from swarmsvm.metrics import COST_MATRIX


@pytest.mark.parametrize(
    ("m", "d", "gamma"), [(1, 1, 1.0), (128, 4, 0.01), (301, 23, 0.4), (50, 2, 900.0)]
)
def test_expansion_equals_the_plain_formula(m, d, gamma):
    rng = np.random.default_rng(m)
    X = rng.normal(size=(40, d)) * (rng.random((40, d)) < 0.6)
    centres, weights = rng.normal(size=(m, d)), rng.normal(size=(m, 3))
    n_normal = m // 2 + 1
    outputs, nearest = Expansion(centres, weights, np.ones(3), gamma).evaluate(X, n_normal)
    distances = cdist(X, centres)
    np.testing.assert_allclose(outputs, np.exp(-gamma * distances**2) @ weights + 1, atol=1e-10)
    np.testing.assert_allclose(nearest, distances[:, :n_normal].min(axis=1), atol=1e-7)


def test_encoder_by_hand():
    table = pd.DataFrame({"s": ["b", "a", "c", "new"], "v": [0, np.e - 1, 1 - np.e, 0]})
    encoder = Encoder(["s", "v"], {"s": ["a", "b", "c"]}, True, np.zeros(2), np.array([2, 4]), 2)
    expected = [[0, 0, 0.5], [0.25, 0.5, 0], [-0.25, 0, 0], [0, 0, 0]]
    np.testing.assert_allclose(encoder.encode(table), expected)


def test_symbols_come_commonest_first_and_a_gap_is_one():
    table = pd.DataFrame({"s": ["x", None, "y", "Y"], "flag": [True] * 4, "n": 1})
    assert find_symbols(merge_spellings(table)) == {"s": ["y", "x", ""], "flag": ["True"]}
    assert table.s[3] == "Y"


def test_least_cost_by_hand():
    rule = LeastCost(COST_MATRIX, threshold=0.3, radius=2, n_normal=1)
    outputs = np.array([[0.9, 0, 0, 0, 0.1], [0.9, 0, 0, 0, 0.1], [0.3, 0.3, 0.4, 0, 0]])
    classes, scores, alarms = rule.judge(outputs, np.array([1.0, 6.0, 0.0]))
    # The last row is likelier DoS, but Probe costs 0.4 and DoS 0.6.
    assert classes.tolist() == [0, 4, 1]
    np.testing.assert_allclose(scores, [-0.2, 0.5, 0.4])
    assert alarms.tolist() == [0, 2, 1]


def test_a_row_gets_the_same_bits_in_any_batch(detector, flows):
    table, _ = flows(3000, seed=1)
    predictions, scores = detector.detect(table)
    assert ((scores > 0) == (predictions != "ok")).all()
    for rows in ([0], [2999], [5, 5, 5, 6, 5], np.random.default_rng(0).permutation(3000)[:2501]):
        again = detector.detect(table.iloc[rows])
        assert np.array_equal(again[0], predictions[rows])
        assert np.array_equal(again[1], scores[rows])


def test_columns_are_matched_by_name_whatever_their_type(detector, flows):
    table, _ = flows(50, seed=1)
    other = table.iloc[:, ::-1].assign(note="x").astype({"proto": "category", "ports": "Int64"})
    assert np.array_equal(detector.detect(other)[1], detector.detect(table)[1])


def test_explain_names_an_alarm_for_exactly_the_flagged_rows(detector, flows):
    table, labels = flows(300, seed=1)
    table.loc[:9, "drift"] = 1e5
    predictions, scores, alarms = detector.explain(table)
    assert np.array_equal(scores, detector.detect(table)[1])
    assert np.array_equal(alarms != "", predictions != "ok")
    assert {"classifier", "both"} >= set(alarms[(labels != "ok") & (scores > 0)][10:])


def test_values_outside_training_are_counted(detector, flows):
    seen, _ = flows(200)
    assert detector.ranges["ports"] == [seen.ports.min(), seen.ports.median(), seen.ports.max()]
    assert set(detector.count_outside(seen).values()) == {0}
    new = seen[:3].assign(ports=[-1, 5, 999], proto=["TCP", "sctp", "udp"])
    assert detector.count_outside(new) == {"bytes": 0, "drift": 0, "ports": 2, "proto": 1}
    assert detector.count_outside(new, np.array([1, 10, 100]))["ports"] == 101


def test_no_rows_new_symbols_and_huge_numbers(detector, flows):
    table, _ = flows(5)
    assert [len(part) for part in detector.detect(table[:0])] == [0, 0]
    assert np.isfinite(detector.detect(table.assign(proto="sctp", bytes=1e300))[1]).all()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.drop(columns="ports"), "lacks.*ports"),
        (lambda t: t.assign(drift=np.inf), "'drift' is missing or infinite"),
        (lambda t: t.assign(drift="high"), "'drift' held numbers"),
        (lambda t: pd.concat([t, t.ports], axis=1), "more than one column is named 'ports'"),
        (lambda t: t.to_numpy(), "DataFrame"),
    ],
)
def test_bad_tables_are_refused_by_name(detector, flows, spoil, message):
    with pytest.raises(ValueError, match=message):
        detector.detect(spoil(flows(5)[0]))
