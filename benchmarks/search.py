"""SwarmSearchCV beside RandomizedSearchCV, on the same candidates and on varied inputs."""

from collections.abc import Iterator

import numpy as np
from sklearn import datasets
from sklearn.metrics import cohen_kappa_score, fbeta_score, make_scorer
from sklearn.model_selection import RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.common import kdd99, row, timed
from swarmsvm import SwarmSearchCV
from swarmsvm.data import Sample, ordinal_codes
from swarmsvm.experiments.liu import prepare

F2, KAPPA = make_scorer(fbeta_score, beta=2), make_scorer(cohen_kappa_score)


def made_up(rows: int, features: int, noise: float = 0.01, **shape: object) -> tuple:
    return datasets.make_classification(rows, features, flip_y=noise, random_state=7, **shape)


def cases() -> Iterator[tuple]:
    """Yield (name, (X, y), number of candidates, estimator, scoring)."""
    scaled, weighted = make_pipeline(StandardScaler(), SVC()), SVC(class_weight="balanced")
    digits, labels = datasets.load_digits(return_X_y=True)
    records = kdd99()[0].sample(20_000, random_state=7)
    distinct = kdd99()[0].drop_duplicates().sample(20_000, random_state=7)
    moons = datasets.make_moons(200, noise=0.3, random_state=7)
    yield "moons, 200 × 2", moons, 100, SVC(), None
    yield "made up, 500 × 10", made_up(500, 10), 100, SVC(), None
    yield "made up, 500 × 10, equal classes", made_up(500, 10, 0), 100, SVC(), None
    yield "made up, 500 × 10, F1", made_up(500, 10), 100, SVC(), "f1"
    yield "made up, 500 × 10, ROC AUC", made_up(500, 10), 100, SVC(), "roc_auc"
    yield "made up, 500 × 10, F2 by make_scorer", made_up(500, 10), 100, SVC(), F2
    yield "made up, 500 × 10, kappa by make_scorer", made_up(500, 10), 100, SVC(), KAPPA
    yield (
        "breast cancer, 569 × 30, pipeline",
        datasets.load_breast_cancer(return_X_y=True),
        50,
        scaled,
        None,
    )
    yield "digits, 1,797 × 64, 10 classes", (digits / 16, labels), 12, SVC(), None
    yield "digits, 1,797 × 64, 10 classes, pipeline", (digits, labels), 24, scaled, None
    yield "made up, 1,500 × 50, equal classes", made_up(1500, 50, 0), 20, SVC(), None
    yield "made up, 2,000 × 20, 30% noise", made_up(2000, 20, 0.3), 12, SVC(), None
    yield "made up, 2,000 × 20, ROC AUC", made_up(2000, 20), 12, SVC(), "roc_auc"
    yield "made up, 2,000 × 20, class weights", made_up(2000, 20, weights=[0.9]), 12, weighted, None
    yield "made up, 2,000 × 200", made_up(2000, 200), 6, SVC(), None
    sample = distinct[:3000]
    five_classes = prepare(Sample(sample, sample), None)[0], sample["category"].to_numpy(str)
    yield "KDD, 3,000 × 41, categories, class weights", five_classes, 20, weighted, "f1_macro"
    yield "moons, 5,000 × 2", datasets.make_moons(5000, noise=0.3, random_state=7), 8, SVC(), None
    yield "KDD, 20,000 × 41", prepare(Sample(records, records), None)[:2], 6, SVC(), None
    yield (
        "KDD, 20,000 × 41, no duplicates",
        prepare(Sample(distinct, distinct), None)[:2],
        4,
        SVC(),
        None,
    )
    yield "made up, 12,000 × 10", made_up(12_000, 10), 6, SVC(), None
    yield "made up, 20,000 × 10", made_up(20_000, 10), 2, SVC(), None
    small, large = (made_up(n, 5, weights=[0.9], class_sep=0.3) for n in (300, 3000))
    yield "weak signal, 300 × 5, average precision", small, 100, SVC(), "average_precision"
    yield "weak signal, 3,000 × 5, ROC AUC", large, 20, SVC(), "roc_auc"
    noise = made_up(400, 4, 1.0)[0], np.arange(400) % 10 == 0
    yield "pure noise, 400 × 4, ROC AUC", noise, 100, SVC(), "roc_auc"
    yield "wine, 178 × 13, pipeline", datasets.load_wine(return_X_y=True), 100, scaled, None
    many = made_up(1500, 12, n_classes=20, n_informative=8)
    yield "made up, 1,500 × 12, 20 classes", many, 20, SVC(), None
    raw = ordinal_codes(distinct[:2000]), (distinct["category"][:2000] != "normal").to_numpy()
    yield "KDD, 2,000 × 41, unscaled", raw, 20, SVC(), None
    very_many = made_up(1000, 15, n_classes=50, n_informative=10)
    yield "made up, 1,000 × 15, 50 classes", very_many, 8, SVC(), None


def measure(_: str) -> list[dict]:
    """Return one row for each case."""
    rows = []
    for name, data, count, model, scoring in cases():
        prefix = "" if isinstance(model, SVC) else "svc__"
        box = {f"{prefix}C": (0.1, 100), f"{prefix}gamma": (0.001, 10)}
        shared = {"scoring": scoring, "refit": False}
        ours = SwarmSearchCV(model, box, method="random", max_evals=count, **shared)
        our_seconds = timed(ours.fit, *data)[0]
        tried = ours.cv_results_["params"]
        grid = [{key: [value] for key, value in params.items()} for params in tried]
        theirs = RandomizedSearchCV(model, grid, n_iter=count, random_state=0, **shared)
        their_seconds = timed(theirs.fit, *data)[0]
        order = [theirs.cv_results_["params"].index(params) for params in tried]
        gaps = ours.cv_results_["mean_test_score"] - theirs.cv_results_["mean_test_score"][order]
        extra = {"candidates": count, "score_gap": abs(gaps).max()}
        rows.append(row("SVC", name, "RandomizedSearchCV", our_seconds, their_seconds, **extra))
    return rows
