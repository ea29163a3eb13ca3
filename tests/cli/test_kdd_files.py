import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

from swarmsvm.cli import main
from swarmsvm.data import CATEGORIES, FEATURES, stand_in
from swarmsvm.detector import load_model
from swarmsvm.files import text

TRAIN, TEST = (part[:300] for part in stand_in())


def save(records, path, **labels):
    records.drop(columns="category").assign(**labels).to_csv(path, header=False, index=False)
    return path


def binary(records, normal="normal", attack="anomaly"):
    return np.where(records["label"] == "normal", normal, attack)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kdd")
    assert main(["train", str(save(TRAIN, folder / "train.csv")), "-o", str(folder / "m")]) == 0
    return folder / "m"


def test_detect_streams_the_library_s_answers_in_order_without_labels(run, model, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 20_000)
    monkeypatch.setattr(text, "PIECE", 1000)
    monkeypatch.setattr("swarmsvm.files.table.LOOK_AHEAD", 9)
    monkeypatch.setattr("swarmsvm.cli.detect.ROWS_A_WRITE", 25)
    TEST[list(FEATURES[::-1])].to_csv("test.csv", index=False)  # with its repeated lines
    result = run("detect", model, "test.csv")
    table = pd.read_csv(io.StringIO(result.out))
    predictions, scores, alarms = load_model(model)[0].explain(TEST)
    assert table["alarm"].fillna("").tolist() == alarms.tolist()
    assert list(table) == ["row", "prediction", "score", "alarm"]
    assert table["row"].tolist() == list(range(1, 301))
    assert table["prediction"].tolist() == predictions.tolist()
    np.testing.assert_allclose(table["score"], scores, rtol=1e-5)
    unseen = (~TEST["service"].isin(TRAIN["service"].unique())).sum()
    assert f"rows whose 'service' was not seen in training: {unseen}\n" in result.err
    assert run("detect", model, "test.csv", "-o", "out.csv").out == ""
    assert Path("out.csv").read_text(encoding="utf-8") == result.out


def test_evaluate_agrees_with_scikit_learn(run, model):
    report = json.loads(run("evaluate", model, save(TEST, "test.csv"), "--json").out)
    said = load_model(model)[0].detect(TEST)[0]
    counts = confusion_matrix(TEST["category"].astype(str), said, labels=CATEGORIES)
    assert report["confusion_matrix"] == counts.tolist()
    assert report["accuracy"] == pytest.approx((counts[0, 0] + counts[1:, 1:].sum()) / 300)
    assert report["accuracy"] > 0.8
    assert report["category_accuracy"] == pytest.approx(counts.trace() / 300)
    assert report["recall"]["dos"] == pytest.approx(counts[2, 2] / counts[2].sum())
    assert f"{report['average_cost']:.4f}" in run("evaluate", model, "test.csv").out

    save(TEST, "binary.csv", label=binary(TEST))
    coarse = json.loads(run("evaluate", model, "binary.csv", "--json").out)
    assert coarse["classes"] == ["normal", "anomaly"]
    assert coarse["false_alarm_rate"] == report["false_alarm_rate"]
    assert coarse["average_cost"] is None


def test_evaluate_draws_the_matrix(run, model):
    pytest.importorskip("matplotlib")
    run("evaluate", model, save(TEST, "test.csv"), "--figure", "matrix.png")
    assert Path("matrix.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("normal", "attack"), [("normal", "anomaly"), ("0", "1")])
def test_a_model_trained_on_two_labels_predicts_those(run, normal, attack):
    save(TRAIN[:80], "train.csv", label=binary(TRAIN[:80], normal, attack))
    run("train", "train.csv", "-o", "m", "--normal", normal, "--drop", "hot")
    detector = load_model("m")[0]
    assert detector.classes == [normal, attack]
    assert detector.columns == [name for name in FEATURES if name != "hot"]
    assert json.loads(run("evaluate", "m", "train.csv", "--json").out)["accuracy"] > 0.8


def test_a_late_fault_leaves_the_earlier_output_as_it_was(run, model, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 20_000)
    monkeypatch.setattr(text, "PIECE", 1000)
    monkeypatch.setattr("swarmsvm.files.table.LOOK_AHEAD", 9)
    monkeypatch.setattr("swarmsvm.cli.detect.ROWS_A_WRITE", 25)
    with open(save(TEST, "test.csv"), "a", encoding="utf-8") as file:
        file.write("0,tcp\n")
    Path("out.csv").write_bytes(b"earlier")
    assert "line 301" in run("detect", model, "test.csv", "-o", "out.csv", status=1).err
    assert Path("out.csv").read_bytes() == b"earlier"
    assert sorted(path.name for path in Path().iterdir()) == ["out.csv", "test.csv"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train test.csv -o ./test.csv", "is also an input"),
        ("detect MODEL test.csv -o test.csv", "is also an input"),
        ("detect MODEL test.csv -o MODEL", "is also an input"),
        ("train test.csv -o nowhere/m", "there is no folder"),
        ("train test.csv -o .", "a folder or a device"),
        ("train absent.csv -o m", "absent.csv: No such file"),
        ("train test.csv -o m --encoding klingon", "not a known text encoding"),
        ("train test.csv -o m --drop colour", "no column 'colour' to --drop"),
        ("train unlabelled.csv -o m", "no labels"),
        ("train normal.csv -o m", "one class"),
        ("evaluate MODEL unlabelled.csv", "use swarmsvm detect"),
        ("evaluate MODEL test.csv --figure a.docx", "must end in"),
        ("detect test.csv MODEL", "not a swarmsvm model"),
    ],
)
def test_bad_input_gets_one_line_and_harms_nothing(run, model, arguments, message):
    before = Path(save(TEST[:20], "test.csv")).read_bytes()
    save(TEST[:20], "normal.csv", label="normal")
    TEST[list(FEATURES)][:20].to_csv("unlabelled.csv")
    result = run(*(model if word == "MODEL" else word for word in arguments.split()), status=1)
    assert message in result.err
    assert result.err.count("\n") == 1
    assert Path("test.csv").read_bytes() == before
    assert not Path("m").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports a closed pipe differently")
def test_a_closed_pipe_is_quiet(model, tmp_path):
    command = [sys.executable, "-m", "swarmsvm", "detect", model, save(TRAIN, tmp_path / "a.csv")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 0


def test_the_difficulty_is_a_feature_only_on_purpose_whatever_its_name(run):
    TRAIN.drop(columns="category").assign(level=np.arange(300) % 22).to_csv("nsl.csv", index=False)
    train = ("train", "nsl.csv", "-o", "m")
    assert "'level' is not one of KDD's 41" in run(*train, "--label", "label", status=1).err
    assert 'add --label "label"' in run(*train, "--keep", "level", status=1).err
    run(*train, "--label", "label", "--keep", "level")
    assert load_model("m")[0].columns == [*FEATURES, "level"]
