from functools import partial

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from swarmsvm.data import FEATURES, Sample, liu_sample, stand_in, wang_sample
from swarmsvm.detector import fit_detector, paper_recipes
from swarmsvm.experiments.liu import PAPER, run_once
from swarmsvm.experiments.wang import run_draw
from swarmsvm.metrics import confusion
from swarmsvm.models import LSSVC, CascadeClassifier
from swarmsvm.papers import liu, wang


def test_liu_equals_scikit_learns_pipeline(flows):
    table, labels = flows(150)
    table = table.drop(columns="proto")
    detector = fit_detector(table, labels, normal="ok", recipe="liu")
    X = PCA(0.95).fit_transform(MinMaxScaler().fit_transform(table))
    svm = SVC(C=detector.settings["C"], gamma=detector.settings["gamma"]).fit(X, labels != "ok")
    np.testing.assert_allclose(detector.detect(table)[1], svm.decision_function(X), atol=0.01)


def test_wang_equals_the_cascade(flows):
    table, labels = flows(150)
    table, new = table.drop(columns="proto"), flows(500, seed=1)[0].drop(columns="proto") * 3
    detector = fit_detector(table, labels, normal="ok", recipe="wang")
    scale = MinMaxScaler().fit(table).transform
    stages = [LSSVC(**parameters) for parameters in detector.settings["stages"]]
    cascade = CascadeClassifier(stages, detector.classes).fit(scale(table), labels)
    assert np.array_equal(detector.detect(new)[0], cascade.predict(scale(new)))


def test_a_papers_recipe_samples_a_large_table_and_says_so(flows, capsys, monkeypatch):
    monkeypatch.setattr(paper_recipes, "LIU_TRAIN_COUNTS", {"normal": 150, "dos": 50})
    table, labels = flows(5000)
    labels[:3] = "rare"
    detector = fit_detector(table, labels, normal="ok", recipe="liu", progress=True)
    assert abs(detector.settings["rows_used"] - 200) < 10
    assert "rare" in detector.classes
    assert "of the 5,000 rows" in capsys.readouterr().err


@pytest.fixture(scope="module")
def records():
    return stand_in()


def test_lius_recipe_paper_and_experiment_are_one_system(records, monkeypatch):
    monkeypatch.setattr(liu, "LIU_ITERATIONS", 5)
    train, test = sample = Sample(*(part[:500] for part in liu_sample(*records, seed=3)))
    detector = fit_detector(train[list(FEATURES)], train.category, recipe="liu", seed=3)
    system = liu.fit_system(*liu.encode_records(train), liu.liu_search(3))
    (row,) = run_once(sample, 3, "CMVO", PAPER["CMVO"], iterations=5)

    for name, value in system.search.best_params_.items():
        assert detector.settings[name] == row[name] == value
    codes, is_attack = liu.encode_records(test)
    predictions, scores = detector.detect(test)
    np.testing.assert_array_equal(detector.encoder.codes(test), codes)
    expected = system.svm.decision_function(system.processing.transform(codes))
    np.testing.assert_allclose(scores, expected, atol=1e-6)
    assert np.mean((predictions != "normal") == is_attack) == row["accuracy"]


def test_wangs_recipe_paper_and_experiment_are_one_system(records, monkeypatch):
    monkeypatch.setattr(wang, "fit_wang", partial(wang.fit_wang, iterations=2))
    counts = {"normal": 300, "probe": 40, "dos": 60, "u2r": 30, "r2l": 30}
    train, test = sample = wang_sample(*records, seed=3, counts=counts)
    detector = fit_detector(train[list(FEATURES)], train.category, recipe="wang", seed=3)
    X, y, X_test, y_test = wang.prepare(sample)
    system = wang.fit_wang(X, y, seed=3)
    (row,) = run_draw(sample, 3, [("IPSO", wang.WANG_OPTIMIZERS["ipso"], 0)], {}, 2)

    order = [detector.classes[k] for k in detector.rule.order]
    assert order == system.order == ["normal", "probe", "r2l", "u2r", "dos"]
    chosen = [{"c": row[f"c_{k}"], "sigma": row[f"sigma_{k}"]} for k in range(1, 5)]
    assert detector.settings["stages"] == chosen
    np.testing.assert_allclose(detector.encoder.encode(test), X_test)
    predictions = detector.detect(test)[0]
    np.testing.assert_array_equal(predictions, system.predict(X_test))
    np.testing.assert_array_equal(confusion(y_test, predictions), row["confusion"])


@pytest.mark.parametrize(
    ("recipe", "counts"), [("liu", [1500, 180, 270, 40, 10]), ("wang", [5000, 35, 100, 45, 35])]
)
def test_a_kdd_file_is_cut_to_the_papers_counts(records, recipe, counts, monkeypatch):
    def stop_with_the_counts(sample):
        raise StopIteration(np.bincount(sample.labels).tolist())

    monkeypatch.setattr(paper_recipes, "paper_encoder", stop_with_the_counts)
    with pytest.raises(StopIteration) as stopped:
        fit_detector(records[0][list(FEATURES)], records[0].category, recipe=recipe)
    assert stopped.value.value == counts
