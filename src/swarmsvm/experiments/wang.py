"""Wang's experiment: a cascade of four kernel machines, each with its own (c, sigma)."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.svm import SVC

from swarmsvm.data import CATEGORIES, Sample, wang_sample
from swarmsvm.experiments.protocol import clock, encode
from swarmsvm.experiments.study import Study
from swarmsvm.metrics import confusion, recalls
from swarmsvm.models import LSSVC, CascadeClassifier
from swarmsvm.models.cascade import stage_problems
from swarmsvm.optimizers import Optimizer, minimize
from swarmsvm.papers.liu import five_folds
from swarmsvm.papers.wang import WANG_BOX, WANG_ITERATIONS, WANG_OPTIMIZERS, WANG_ORDER
from swarmsvm.tuning import Fitness, SearchSpace

ATTACKS = WANG_ORDER[1:]
SPACE = SearchSpace(WANG_BOX, "linear")
# Default penalties and one width (gamma = 1 / sigma^2), so that only the loss differs.
UNTUNED = {"SVM": SVC(gamma=1.0), "LSSVM": LSSVC(sigma=1.0)}
TUNED = {
    "PSO-LSSVM": WANG_OPTIMIZERS["pso"],
    "IPSO-LSSVM": WANG_OPTIMIZERS["ipso"],
    "ACO-LSSVM": WANG_OPTIMIZERS["aco"],
    "Random-LSSVM": WANG_OPTIMIZERS["random"],
}
# The side experiments run with the paper's own, so that they share each draw's tables.
_IPSO: Any = TUNED["IPSO-LSSVM"]
_ACO: Any = TUNED["ACO-LSSVM"]
SIDE_TUNED = {
    "IPSO, dispersed start only": replace(_IPSO, variance_threshold=0.0),
    "IPSO, scattering only": replace(_IPSO, swarms=1),
    "IPSO, 100 initial swarms": replace(_IPSO, swarms=100),
    "IPSO, variance threshold 0.1": replace(_IPSO, variance_threshold=0.1),
    "IPSO, variance threshold 5": replace(_IPSO, variance_threshold=5.0),
    "IPSO, distance threshold 0.02": replace(_IPSO, distance_threshold=0.02),
    "IPSO, distance threshold 0.2": replace(_IPSO, distance_threshold=0.2),
    "IPSO, speed limit 0.05": replace(_IPSO, max_speed=0.05),
    "IPSO, no speed limit": replace(_IPSO, max_speed=None),
    "ACO, q = 0.05": replace(_ACO, q=0.05),
}
SIDE_UNTUNED = {
    f"{name}, sigma = {sigma}": model
    for sigma in (0.5, 2)
    for name, model in {"SVM": SVC(gamma=sigma**-2), "LSSVM": LSSVC(sigma=sigma)}.items()
}


def per_attack(matrix: np.ndarray) -> dict[str, Any]:
    """Read each attack's rates, as fractions, from a confusion matrix in ``CATEGORIES`` order.

    ``recall`` is Wang's P (Eq. 15), ``false_alarm`` is Q (Eq. 16) counting the normal rows given
    that attack's name, and ``flagged`` is the share of its rows called any attack.
    """
    shares = matrix / matrix.sum(axis=1, keepdims=True)
    row: dict[str, Any] = {"confusion": matrix, "false_alarm_rate": shares[0, 1:].sum()}
    for attack in ATTACKS:
        k = CATEGORIES.index(attack)
        row[f"recall_{attack}"] = recalls(matrix)[k]
        row[f"false_alarm_{attack}"] = shares[0, k]
        row[f"flagged_{attack}"] = shares[k, 1:].sum()
    return row | {"mean_recall": recalls(matrix)[1:].mean()}


def run_draw(
    sample: Sample,
    draw: int,
    searches: list[tuple[str, Optimizer, int]],
    untuned: Mapping[str, Any],
    iterations: int,
    class_weight: str | None = None,
) -> list[dict]:
    """Test the untuned cascades, and one tuned cascade for each (name, optimizer, seed)."""
    X, X_test = encode(sample)
    y, y_test = (records["category"].to_numpy(str) for records in sample)

    def tested(stages: Any) -> dict[str, Any]:
        cascade = CascadeClassifier(stages, WANG_ORDER).fit(X, y)
        return per_attack(confusion(y_test, cascade.predict(X_test)))

    rows = [{"draw": draw, "model": name, "seed": 0, **tested(m)} for name, m in untuned.items()]
    start = clock()
    budget = sum(optimizer.population * iterations for _, optimizer, _ in searches)
    estimator = LSSVC(class_weight=class_weight)
    settings: dict = {"cv": "loo", "scoring": "balanced_accuracy", "budget": budget}
    fitnesses = [
        Fitness(estimator, X[kept], targets, SPACE, **settings)
        for kept, targets in stage_problems(y, WANG_ORDER)
    ]
    table_seconds = clock() - start
    for name, optimizer, seed in searches:
        start, rng = clock(), np.random.default_rng([draw, seed])
        results = [
            minimize(f, SPACE.bounds, optimizer, max_iter=iterations, seed=stream, vectorized=True)
            for f, stream in zip(fitnesses, rng.spawn(len(fitnesses)), strict=True)
        ]
        row = {"draw": draw, "model": name, "seed": seed, "search_seconds": clock() - start}
        chosen = [SPACE.params(result.x) for result in results]
        row |= tested([LSSVC(**params, class_weight=class_weight) for params in chosen])
        for stage, (params, result) in enumerate(zip(chosen, results, strict=True), start=1):
            row |= {f"{key}_{stage}": v for key, v in (params | {"cv_error": result.fun}).items()}
        if (name, seed) == ("IPSO-LSSVM", 0):  # an audit of the table, at the cost of a solve
            row["exact_cv_error_1"] = fitnesses[0].cost(fitnesses[0].evaluate(chosen[:1], True)[0])
        row["disturbances"] = len(results[0].history.disturbances)
        rows.append(row | {"table_seconds": table_seconds, "best_errors": results[0].history.best})
    return rows


def time_models(sample: Sample, draw: int, c: float, sigma: float, iterations: int) -> list[dict]:
    """Time normal against each attack (Table 1): a dense LSSVM, and a stock SVM tuned by IPSO."""
    X, X_test = encode(sample)
    y, y_test = (records["category"].to_numpy(str) for records in sample)
    start = clock()
    space = SearchSpace(
        {"C": WANG_BOX["c"], "gamma": np.power(WANG_BOX["sigma"], -2)[::-1]}, "linear"
    )
    fitness = Fitness(
        SVC(), X, y == "normal", space, cv=five_folds(draw), scoring="balanced_accuracy"
    )
    to_gamma = [1, -2]  # the swarm moves in Wang's (c, sigma), whatever the model
    best = minimize(
        lambda points: fitness(points**to_gamma),
        SPACE.bounds,
        TUNED["IPSO-LSSVM"],
        max_iter=iterations,
        seed=draw,
        vectorized=True,
    )
    models = {"IPSO-LSSVM": LSSVC(c, sigma), "IPSO-SVM": SVC(**space.params(best.x**to_gamma))}
    svm_search_seconds, rows = clock() - start, []
    for model in models.values():  # so that the first attack does not pay for warming up
        model.fit(X, y == "normal").predict(X_test)
    for attack in ATTACKS:
        train, test = np.isin(y, ["normal", attack]), np.isin(y_test, ["normal", attack])
        for name, model in models.items():
            start = clock()
            model.fit(X[train], y[train])
            fitted = clock()
            predicted = model.predict(X_test[test])
            rows.append(
                {
                    "draw": draw,
                    "attack": attack,
                    "model": name,
                    "fit_seconds": fitted - start,
                    "test_seconds": clock() - fitted,
                    "svm_search_seconds": svm_search_seconds,
                    "recall": np.mean(predicted[y_test[test] == attack] == attack),
                    "support_vectors": len(model.support_vectors_),
                }
            )
    return rows


def draw_sample(study: Study, draw: int, pooled: bool = False) -> Sample:
    """Draw Wang's sample. The quick profile keeps a tenth of its normal rows."""
    sample = wang_sample(study.train, study.test, draw, pooled)
    if not study.quick:
        return sample
    return Sample(
        *(part[(part["category"] != "normal") | (part.index % 10 == 0)] for part in sample)
    )


def _job(study: Study, draw: int, pooled: bool = False) -> dict:
    sample = draw_sample(study, draw, pooled)
    return {"sample": sample, "draw": draw, "iterations": study.pick(WANG_ITERATIONS, 2)}


def wang_runs(study: Study) -> pd.DataFrame:
    """Return the runs behind Figs. 1 and 2 and Table 2, and the side experiments' runs."""
    seeds, side_seeds = study.pick((5, 2), (1, 1))
    searches = [(name, o, seed) for name, o in TUNED.items() for seed in range(seeds)]
    searches += [(name, o, seed) for name, o in SIDE_TUNED.items() for seed in range(side_seeds)]
    shared = {"searches": searches, "untuned": UNTUNED | SIDE_UNTUNED}
    return study.run("wang", run_draw, (_job(study, d) | shared for d in range(study.pick(6, 2))))


def wang_timings(study: Study, runs: pd.DataFrame) -> pd.DataFrame:
    """Return the timings behind Table 1, with the first stage that IPSO chose in ``runs``."""
    chosen = runs[(runs["model"] == "IPSO-LSSVM") & (runs["seed"] == 0)]
    jobs = (
        _job(study, draw) | {"c": c, "sigma": sigma}
        for draw, c, sigma in chosen[["draw", "c_1", "sigma_1"]].itertuples(index=False)
    )
    return study.run("wang-timings", time_models, jobs)


def wang_sensitivity(study: Study) -> pd.DataFrame:
    """Return IPSO-LSSVM's runs with rows from both files pooled, and with class weights."""
    seeds = range(study.pick(3, 1))
    jobs: Iterator[dict] = (
        _job(study, draw, pooled)
        | {"searches": [(name, _IPSO, seed) for seed in seeds], "untuned": {}, "class_weight": w}
        for draw in range(study.pick(5, 2))
        for name, pooled, w in (
            ("both files pooled", True, None),
            ("class weights", False, "balanced"),
        )
    )
    return study.run("wang-sensitivity", run_draw, jobs)
