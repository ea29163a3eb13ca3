import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from swarmsvm.detector import fit_detector, paper_recipes
from swarmsvm.models import LSSVC, CascadeClassifier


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
