import csv
import io
import json

import numpy as np
import pandas as pd
import pytest

from swarmsvm.detector import load_model

TRAIN = ("train", "flows.csv", "-o", "m", "--label", "label", "--normal", "benign")
N = 90


@pytest.fixture
def flows():
    rng = np.random.default_rng(0)
    attack = np.arange(N) % 3 == 0
    return pd.DataFrame(
        {
            " Rate": rng.normal(10 + 4 * attack).round(2),
            "Packets ": rng.poisson(5 + 10 * attack).astype(float),
            "Proto": rng.choice(["tcp", "udp", "-"], N),
            " Label": np.where(attack, "Flood", "BENIGN"),
        }
    )


def test_columns_are_matched_by_name_and_options_are_remembered(run, flows):
    flows[" Label"] = flows[" Label"].replace("Flood", "Web – XSS")
    flows.to_csv("flows.csv", encoding="cp1252")
    assert "line 2, column 5 (Label): this is not utf-8" in run(*TRAIN, status=1).err
    run(*TRAIN, "--encoding", "cp1252")
    detector = load_model("m")[0]
    assert detector.columns == ["Rate", "Packets", "Proto"]
    assert detector.classes == ["BENIGN", "Web – XSS"]
    other = flows.iloc[:, 2::-1].rename(columns=str.upper).assign(extra="é")
    other.to_csv("other.csv", sep=";", decimal=",", index=False)
    expected = run("detect", "m", "flows.csv").out
    assert run("detect", "m", "other.csv", "--encoding", "utf-8").out == expected
    flows.iloc[:, 1:3].to_csv("other.csv")
    assert "no column 'Rate'" in run("detect", "m", "other.csv", status=1).err


def test_gaps_are_filled_from_the_training_rows_and_counted(run, flows):
    flows.loc[[1, 2, 4, 5], " Rate"] = [np.nan, np.inf, np.inf, -3.0]
    flows.to_csv("flows.csv", index=False)
    notes = run(*TRAIN).err
    assert "missing values in 'Rate' set to the training median: 1" in notes
    assert "infinite values in 'Rate' set to the training extreme: 2" in notes
    assert "negative values in 'Rate' kept as they are: 1" in notes
    finite = flows[" Rate"].drop([1, 2, 4])
    flows[:3].assign(**{" Rate": ["NaN", "Infinity", "-Infinity"]}).to_csv("gaps.csv")
    flows[:3].assign(**{" Rate": [finite.median(), finite.max(), -3]}).to_csv("filled.csv")
    assert run("detect", "m", "gaps.csv").out == run("detect", "m", "filled.csv").out


def test_repeated_names_and_files_with_no_header(run, flows):
    flows.to_csv("flows.csv", index=False, header=["a", " a", "b", "Label"])
    assert "repeated column name 'a' read as 'a.1'" in run(*TRAIN).err
    assert load_model("m")[0].columns == ["a", "a.1", "b"]
    flows.to_csv("flows.csv", index=False, header=False)
    run(*TRAIN, "--label", "4", "--drop", "2")
    assert load_model("m")[0].columns == ["1", "3"]
    assert json.loads(run("evaluate", "m", "flows.csv", "--json").out)["rows"] == N


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("kind", ["dos", "", "", "scan", "", ""] * (N // 6), "gives the label away"),
        ("bad", [1, 0, 0] * (N // 3), "gives the label away"),
        ("Flow ID", [7, 9] * (N // 2), "is bookkeeping"),
        ("ts", [1.5e9, 1.6e9] * (N // 2), "is bookkeeping"),
        ("Source", ["192.0.2.1", "192.0.2.2"] * (N // 2), "holds addresses or times"),
        ("Seen", ["3/7/2017 8:55", "3/7/2017 8:56"] * (N // 2), "holds addresses or times"),
        ("uid", [f"C{i}x" for i in range(N)], "holds identifiers"),
        ("No.", range(N), "numbers the rows"),
    ],
)
def test_a_suspect_column_is_refused_by_name(run, flows, name, values, reason):
    flows.assign(**{name: values}).to_csv("flows.csv", index=False)
    message = run(*TRAIN, status=1).err
    assert f"column {name!r} {reason}" in message
    assert f'Add --drop "{name}", or --keep' in message


@pytest.mark.parametrize("option", ["--drop", "--keep"])
def test_a_suspect_column_can_be_dropped_or_kept(run, flows, option):
    flows.assign(copy=flows[" Label"]).to_csv("flows.csv", index=False)
    run(*TRAIN, option, "copy")
    assert ("copy" in load_model("m")[0].columns) == (option == "--keep")


def test_a_label_that_looks_like_a_formula_stays_text(run, flows):
    flows.replace("Flood", '=SUM(1,"2")').to_csv("flows.csv", index=False)
    run(*TRAIN)
    rows = list(csv.DictReader(io.StringIO(run("detect", "m", "flows.csv").out)))
    assert {row["prediction"] for row in rows} == {"BENIGN", '\'=SUM(1,"2")'}


def test_evaluate_counts_a_new_label_as_an_attack(run, flows):
    flows.to_csv("flows.csv", index=False)
    run(*TRAIN)
    flows.replace({"Flood": "Scan", "BENIGN": "Benign"}).to_csv("new.csv")
    result = run("evaluate", "m", "new.csv", "--json")
    report = json.loads(result.out)
    assert "'Scan', which is new to the model, counted as attacks: 30" in result.err
    assert report["classes"] == ["BENIGN", "Flood", "Scan"]
    assert report["false_negative_rate"] < 0.2
    assert report["recall"]["Flood"] is None
    flows.replace({"Flood": "1", "BENIGN": "0"}).to_csv("new.csv")
    assert "unknown label '1'" in run("evaluate", "m", "new.csv", status=1).err


@pytest.mark.parametrize(
    ("column", "cells", "message"),
    [
        (" Label", ["BENIGN", ""], "line 3, column 4 (Label): the label is missing"),
        (" Label", ["BENIGN", "NA"], "line 3, column 4 (Label): the label is missing"),
        (" Label", ["ok", "bad"], "--normal (found: 'ok', 'bad')"),
        (" Rate", ["1", "2", "fast"], "line 4, column 1 (Rate): 'fast' is not a number"),
        (" Rate", ["5%"], "'5%' is not a number"),
    ],
)
def test_a_fault_is_named(run, flows, column, cells, message):
    flows.assign(**{column: np.resize(cells, N)}).to_csv("flows.csv", index=False)
    assert message in run(*TRAIN, status=1).err


def test_a_first_row_of_words_is_not_taken_for_a_header(run, flows):
    flows.loc[0, [" Rate", "Packets "]] = np.nan
    flows.to_csv("flows.csv", index=False, header=False, na_rep="?")
    run(*TRAIN, "--label", "4")
    assert load_model("m")[0].settings["rows"] == N


def test_columns_with_no_header_cannot_shift(run, flows):
    flows.iloc[:, ::-1].to_csv("flows.csv", index=False, header=False)
    run(*TRAIN, "--label", "1")
    flows.iloc[:, 2::-1].to_csv("unlabelled.csv", index=False, header=False)
    assert run("detect", "m", "unlabelled.csv").out == run("detect", "m", "flows.csv").out
    assert "no column '1' of labels" in run("evaluate", "m", "unlabelled.csv", status=1).err
    flows.iloc[:, ::-1].to_csv("indexed.csv", header=False)
    assert "has 5 columns and no header" in run("detect", "m", "indexed.csv", status=1).err


def test_normal_rows_under_another_name_are_not_scored_as_attacks(run, flows):
    flows.to_csv("flows.csv", index=False)
    run(*TRAIN)
    flows.replace("BENIGN", "Normal").to_csv("new.csv")
    assert (
        "'Normal' here, but 'BENIGN' in training" in run("evaluate", "m", "new.csv", status=1).err
    )
