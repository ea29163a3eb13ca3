"""A model meets files that differ from its training file, or was not made by the command."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from swarmsvm.data import FEATURES, stand_in
from swarmsvm.detector import fit_detector, load_model, save_model

TRAIN = ("train", "train.csv", "-o", "m", "--label")


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    attack = np.arange(120) % 4 == 0
    numbers = rng.poisson(np.where(attack[:, None], [9, 9, 9, 1500], [4, 4, 4, 1000]))
    labels = np.where(attack, "flood", "normal")
    return pd.DataFrame(numbers, columns=["a", "b", "c", "size"]).assign(verdict=labels)


def detect(run, *arguments):
    return pd.read_csv(io.StringIO(run("detect", "m", *arguments).out))


def test_no_first_record_of_a_headerless_file_is_lost(run, table):
    table.to_csv("train.csv", index=False, header=False)
    run(*TRAIN, "5")
    for record in ["0,1,2,230", "?,?,?,230", "0,1,2,3", "?,?,?,?"]:
        Path("new.csv").write_text(f"{record}\n4,4,4,1000\n{record}\n")
        scores = detect(run, "new.csv")["score"]
        assert len(scores) == 3
        assert scores[0] == scores[2]


def test_thousands_need_the_option_once_and_then_read_as_the_clean_file(run, table):
    table.to_csv("train.csv", index=False)
    run(*TRAIN, "verdict")
    clean = detect(run, "train.csv")
    grouped = [f"{size:,}".replace(",", ".") for size in table["size"]]
    table.assign(size=grouped).to_csv("train.csv", index=False, sep=";")
    assert '--decimal ","' in run("detect", "m", "train.csv", status=1).err
    assert detect(run, "train.csv", "--decimal", ",").equals(clean)
    run(*TRAIN, "verdict", "--decimal", ",")
    assert detect(run, "train.csv").equals(clean)


def test_a_column_that_has_moved_is_named(run, table):
    table.to_csv("train.csv", index=False)
    run(*TRAIN, "verdict")
    moved = pd.concat([table[:40], *[table[:1].assign(size=10**6)] * 60])
    moved.to_csv("moved.csv", index=False)
    for command in ("detect", "evaluate"):
        assert "warning" not in run(command, "m", "train.csv").err
        said = run(command, "m", "moved.csv").err
        assert "column 'size' is outside its training range on 60 of 100 rows" in said
        assert said.count("warning") == 1


def test_train_keeps_the_budget_and_prints_its_price(run, table):
    rng = np.random.default_rng(0)
    table.assign(size=rng.poisson(50, len(table))).to_csv("train.csv", index=False)
    printed = run(*TRAIN, "verdict", "--false-alarms", "10%").out.splitlines()
    held_out = load_model("m")[0].held_out
    assert 0.02 < held_out["false_alarms"] <= 0.1
    assert printed[1].split() == ["false", "alarms", f"{held_out['false_alarms']:.1%}"]
    assert printed[3].split() == ["recall", "of", "flood", f"{held_out['recall']['flood']:.1%}"]
    with pytest.raises(SystemExit, match="2"):
        run(*TRAIN, "verdict", "--false-alarms", "5")


def test_a_nominal_arff_attribute_holds_symbols(run, table):
    kinds = ["real", "real", "{0,1,2}", "integer", "{flood,normal}"]
    head = "".join(f"@attribute {name} {kind}\n" for name, kind in zip(table, kinds, strict=True))
    body = table.assign(c=table["c"] % 3).to_csv(index=False, header=False, lineterminator=" %\n")
    Path("train.csv").write_text(f"@relation r\n{head}@data\n{body}")
    run(*TRAIN, "verdict")
    detector = load_model("m")[0]
    assert (list(detector.symbols), detector.classes) == (["c"], ["normal", "flood"])


@pytest.mark.parametrize("reading", [{}, {"source": "my notebook"}, {"label": 7}])
def test_the_commands_open_a_model_saved_from_python(run, table, reading):
    table = table.assign(open=table["a"] > 4, verdict=table["verdict"] == "flood")
    detector = fit_detector(table.drop(columns="verdict"), table["verdict"], normal=False)
    save_model("m", detector, reading)
    table.assign(b=[np.nan, *table["b"][1:]]).to_csv("new.csv")
    predictions, scores = detector.detect(table.assign(b=[table["b"].median(), *table["b"][1:]]))
    np.testing.assert_allclose(detect(run, "new.csv")["score"], scores, rtol=1e-5)
    report = json.loads(run("evaluate", "m", "new.csv", "--json").out)
    assert report["accuracy"] == np.mean(predictions == table["verdict"])


def test_names_that_differ_only_in_case_are_never_confused(run, table):
    table = table.rename(columns={"size": "A"})
    detector = fit_detector(table[["a", "A"]], table["verdict"])
    save_model("m", detector)
    table[["A", "a"]].to_csv("new.csv")
    np.testing.assert_allclose(
        detect(run, "new.csv")["score"], detector.detect(table)[1], rtol=1e-5
    )
    table[["a", "b"]].to_csv("new.csv")
    assert "one column for two" in run("detect", "m", "new.csv", status=1).err


def test_python_s_numbered_columns_do_not_shift(run, table):
    features = pd.DataFrame(table.iloc[:, :4].to_numpy(float))
    detector = fit_detector(features, table["verdict"].to_numpy())
    save_model("m", detector)
    for options in ({}, {"index": False}, {"index": False, "header": False}):
        features.to_csv("new.csv", **options)
        scores = detect(run, "new.csv")["score"]
        np.testing.assert_allclose(scores, detector.detect(features)[1], rtol=1e-5)


@pytest.mark.parametrize("features", [FEATURES, FEATURES[:8]])
def test_python_s_kdd_model_scores_a_file_of_attack_names(run, features):
    train, test = (part[:150] for part in stand_in())
    detector = fit_detector(train[list(features)], train["category"])
    save_model("m", detector)
    test.drop(columns="category").to_csv("new.csv", index=False, header=False)
    report = json.loads(run("evaluate", "m", "new.csv", "--json").out)
    assert report["category_accuracy"] == np.mean(detector.detect(test)[0] == test["category"])


def test_a_kdd_flag_that_python_held_as_a_symbol_stays_one(run):
    records = stand_in()[0][:150]
    features = records[list(FEATURES)].astype({"logged_in": bool})
    detector = fit_detector(features, records["category"])
    save_model("m", detector)
    features.astype({"logged_in": int}).to_csv("new.csv", index=False, header=False)
    scores = detect(run, "new.csv")["score"]
    np.testing.assert_allclose(scores, detector.detect(features)[1], rtol=1e-5)


def test_a_format_1_model_predicts_as_it_did(run):
    stored = Path(__file__).parents[1] / "detector"
    rows = pd.read_csv(stored / "version1.csv")
    detector, _ = load_model(stored / "version1.model")
    as_trained = {
        "encoding": "utf-8",
        "label": None,
        "own_labels": False,
        "fills": {},
        "width": None,
    }
    save_model("m", detector, as_trained)
    for model in ("m", stored / "version1.model"):
        said = pd.read_csv(io.StringIO(run("detect", model, stored / "version1.csv").out))
        assert said["prediction"].equals(rows["prediction"])
        np.testing.assert_allclose(said["score"], rows["score"], rtol=1e-5)


def test_an_unwritable_output_is_named_before_any_training(run, table, monkeypatch):
    def refuse(path, **options):
        raise PermissionError(13, "Permission denied", str(path))

    table.to_csv("train.csv", index=False)
    monkeypatch.setattr(Path, "touch", refuse)
    assert run(*TRAIN, "verdict", status=1).err == "swarmsvm: error: m: Permission denied\n"
