import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from swarmsvm.detector import fit_detector, load_model, save_model

HERE = Path(__file__).parent
VERSION_1 = HERE / "version1.model"


def rewritten(path, header=None, arrays=None):
    with np.load(VERSION_1) as archive:
        parts = dict(archive) | (arrays or {})
    text = json.dumps(json.loads(parts["header"].item()) | (header or {}))
    with path.open("wb") as file:
        np.savez(file, **parts | {"header": np.array(text.encode())})
    return path


def test_a_version_1_model_predicts_the_same_for_good():
    """The model and the rows come from the stand-in. Never regenerate either."""
    detector, reading = load_model(VERSION_1)
    rows = pd.read_csv(HERE / "version1.csv", encoding="utf-8")
    predictions, scores = detector.detect(rows)
    assert predictions.tolist() == rows.prediction.tolist()
    np.testing.assert_allclose(scores, rows.score, atol=1e-8)
    assert set(predictions) == {"normal", "probe", "dos", "u2r", "r2l"}
    assert reading == {}


@pytest.mark.parametrize(
    "model", ["version1-better", "version1-liu", "version1-wang", "version2-better"]
)
def test_stored_models_of_made_up_flows_predict_the_same(model):
    """Format 1 tells tcp from TCP and weighs a constant column. Never regenerate these files."""
    detector, _ = load_model(HERE / f"{model}.model")
    rows = pd.read_csv(HERE / "flows.csv", encoding="utf-8")
    predictions, scores, alarms = detector.explain(rows)
    assert predictions.tolist() == rows[f"{model} prediction"].tolist()
    np.testing.assert_allclose(scores, rows[f"{model} score"], atol=1e-8)
    assert np.array_equal(alarms != "", scores > 0)
    assert (detector.held_out is None) == model.startswith("version1")


def test_a_version_1_model_saved_again_still_predicts_the_same(tmp_path):
    old, rows = load_model(HERE / "version1-better.model")[0], pd.read_csv(HERE / "flows.csv")
    save_model(tmp_path / "model", old)
    assert np.array_equal(load_model(tmp_path / "model")[0].detect(rows)[1], old.detect(rows)[1])


def test_names_are_kept_or_else_refused(tmp_path):
    table = pd.DataFrame({7: [0, 1, 8, 9]})
    save_model(tmp_path / "model", fit_detector(table, [False, False, True, True], normal=False))
    loaded, reading = load_model(tmp_path / "model")
    assert (loaded.classes, loaded.ranges, reading) == ([False, True], {7: [0, 4.5, 9]}, {})
    with pytest.raises(ValueError, match="b'ok'"):
        save_model(tmp_path / "model", fit_detector(table, [b"ok"] * 3 + [b"x"], normal=b"ok"))


def test_round_trip(detector, flows, tmp_path):
    table, _ = flows(300, seed=1)
    save_model(tmp_path / "model", detector, {"label": "Étiquette"})
    loaded, reading = load_model(tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert (reading, loaded.settings) == ({"label": "Étiquette"}, detector.settings)
    assert (loaded.ranges, loaded.held_out) == (detector.ranges, detector.held_out)
    for ours, theirs in zip(loaded.detect(table), detector.detect(table), strict=True):
        assert np.array_equal(ours, theirs)


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError("disk full")

    (tmp_path / "model").write_bytes(b"old")
    monkeypatch.setattr(np, "savez_compressed", fill_the_disk)
    with pytest.raises(OSError, match="disk full"):
        save_model(tmp_path / "model", *load_model(VERSION_1))
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-1],
        lambda data: data[:2000] + bytes(50) + data[2050:],
        lambda data: b"duration,protocol_type\n",
        lambda data: pickle.dumps({"a": 1}),
    ],
)
def test_truncated_and_foreign_files(spoil, tmp_path):
    (tmp_path / "model").write_bytes(spoil(VERSION_1.read_bytes()))
    with pytest.raises(ValueError, match="not a swarmsvm model, or is truncated or damaged"):
        load_model(tmp_path / "model")


@pytest.mark.parametrize(
    ("header", "arrays", "message"),
    [
        ({"version": 3}, None, "format version 3.*upgrade"),
        ({"format": "other"}, None, "another format"),
        ({"classes": ["normal", "dos"]}, None, "does not fit the classes"),
        (None, {"0.centres": np.zeros((3, 2))}, "shapes disagree"),
        (None, {"0.bias": np.full(5, np.nan)}, "not finite"),
        (None, {"0.bias": np.array([{}])}, "Object arrays cannot be loaded"),
    ],
)
def test_newer_and_inconsistent_files(header, arrays, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        load_model(rewritten(tmp_path / "model", header, arrays))
