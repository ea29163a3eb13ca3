"""Wang's experiment: draw a sample, tune and fit each model on one half, and test on the other.

A result row is one model on one draw, under one reading. Rates are fractions.

=============================  ==============================================================
``draw``, ``model``, ``seed``  The sample's seed, the model's name, and the optimizer's seed
``detected`` to ``source``     The fields of the reading
``recall_<attack>``            The share of that attack's rows that were given its name
``flagged_<attack>``           The share that were given any attack's name
``detected_<attack>``          P (Eq. 15): whichever of those two the reading means
``mean_recall``                The mean of ``recall`` over the four attacks
``mean_detected``              The mean of P over the four attacks
``false_alarm_<attack>``       Q (Eq. 16): the share of normal rows given that attack's name
``false_alarm_rate``           The share of normal rows given any attack's name
``confusion``                  The counts behind these, in the order of ``CATEGORIES``
``threshold_<stage>``          Where each stage, from 1, cuts its decision values
``c_<stage>``, and so on       Each parameter that the search chose
``cv_error_<stage>``           Its fitness: the balanced validation error, in percent
``best_errors``                Stage 1's best fitness after each evaluation
``disturbances``               How often stage 1's swarm was scattered
``table_seconds``              CPU time to set up the fitnesses, which a draw's searches share
``search_seconds``             CPU time of this model's searches
=============================  ==============================================================
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.svm import SVC

from swarmsvm.data import CATEGORIES, WANG_COUNTS, Sample, wang_sample
from swarmsvm.engine import switched_off
from swarmsvm.experiments.study import Study, clock
from swarmsvm.models import LSSVC
from swarmsvm.optimizers import Optimizer, minimize
from swarmsvm.papers.liu import five_folds
from swarmsvm.papers.wang import (
    CLOSEST_READING,
    FIRST_READING,
    WANG_BOX,
    WANG_ITERATIONS,
    WANG_OPTIMIZERS,
    WANG_ORDER,
    Reading,
    System,
    make_stages,
    prepare,
    tune,
    wang_optimizer,
)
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


def per_attack(matrix: np.ndarray, sizes: np.ndarray | None = None) -> dict[str, Any]:
    """Read each attack's rates, as fractions, from a confusion matrix in ``CATEGORIES`` order.

    ``sizes`` counts each class's rows. It is needed only if a row can be given several names.
    """
    sizes = matrix.sum(axis=1) if sizes is None else sizes
    named = matrix / sizes[:, None]
    flagged = (sizes - matrix[:, 0]) / sizes
    row = {"confusion": matrix, "false_alarm_rate": flagged[0]}
    for attack in ATTACKS:
        k = CATEGORIES.index(attack)
        row[f"recall_{attack}"] = named[k, k]  # Eq. 15
        row[f"false_alarm_{attack}"] = named[0, k]  # Eq. 16
        row[f"flagged_{attack}"] = flagged[k]
    return row | {"mean_recall": named.diagonal()[1:].mean()}


def score(system: System, X_test: np.ndarray, y_test: np.ndarray) -> dict[str, Any]:
    """Test a fitted system; return its reading, its rates and its thresholds."""
    names = system.names(X_test)[:, [system.order.index(name) for name in CATEGORIES]]
    truth = y_test == np.array(CATEGORIES)[:, None]
    row = asdict(system.reading) | per_attack(truth.astype(int) @ names, truth.sum(axis=1))
    rate = "recall" if system.reading.detected == "named" else "flagged"
    detected = {f"detected_{attack}": row[f"{rate}_{attack}"] for attack in ATTACKS}
    row |= detected | {"mean_detected": np.mean(list(detected.values()))}
    return row | {f"threshold_{k}": cut for k, cut in enumerate(system.thresholds, start=1)}


def run_draw(
    sample: Sample,
    draw: int,
    searches: list[tuple[str, Optimizer, int]],
    untuned: Mapping[str, Any],
    iterations: int | Mapping[str, int],
    *,
    readings: Sequence[Reading] = (FIRST_READING,),
    estimator: Any = None,
    box: Mapping = WANG_BOX,
) -> list[dict]:
    """Test the untuned models, and one tuned model for each (name, optimizer, seed).

    The readings may differ only in ``detected`` and ``threshold``, since they share every fit.
    """
    if len({_training(reading) for reading in readings}) != 1:
        raise ValueError("these readings train on different rows; give them to run_models")
    X, y, X_test, y_test = prepare(sample)

    def tested(stages: list, chosen: list[dict], name: str, seed: int) -> Iterator[dict]:
        for reading in readings:
            system = System(stages, chosen, WANG_ORDER, reading)
            yield {"draw": draw, "model": name, "seed": seed} | score(system, X_test, y_test)

    rows: list[dict] = []
    for name, model in untuned.items():
        stages = make_stages(X, y, WANG_ORDER, readings[0], 1, draw, model)
        rows += tested(stages, [{}] * len(stages), name, 0)
    if not searches:
        return rows
    if not isinstance(iterations, Mapping):
        iterations = {name: iterations for name, _, _ in searches}
    start = clock()
    budget = sum(optimizer.population * iterations[name] for name, optimizer, _ in searches)
    stages = make_stages(X, y, WANG_ORDER, readings[0], budget, draw, estimator, box)
    spaces = [stage.fitness.space for stage in stages]
    table_seconds = clock() - start
    for name, optimizer, seed in searches:
        start = clock()
        results = tune(stages, optimizer, iterations[name], [draw, seed])
        search: dict[str, Any] = {"search_seconds": clock() - start, "table_seconds": table_seconds}
        chosen = [space.params(result.x) for space, result in zip(spaces, results, strict=True)]
        for k, (params, result) in enumerate(zip(chosen, results, strict=True), start=1):
            search |= {f"{key}_{k}": v for key, v in (params | {"cv_error": result.fun}).items()}
        history = results[0].history
        search |= {"disturbances": len(history.disturbances), "best_errors": history.best}
        rows += (row | search for row in tested(stages, chosen, name, seed))
    return rows


def _training(reading: Reading) -> tuple[str, ...]:
    """Return the options that decide what is fitted."""
    return reading.source, reading.imbalance, reading.structure


def draw_sample(
    study: Study, draw: int, pooled: bool = False, counts: Mapping[str, int] = WANG_COUNTS
) -> Sample:
    """Draw Wang's sample. The quick profile keeps a twentieth of its normal rows."""
    sample = wang_sample(study.train, study.test, draw, pooled, counts=dict(counts))
    if not study.quick:
        return sample
    return Sample(
        *(part[(part["category"] != "normal") | (part.index % 20 == 0)] for part in sample)
    )


def run_models(
    study: Study,
    name: str,
    optimizers: Mapping[str, str | Optimizer],
    draws: int | Iterable[int],
    *,
    seeds: int = 1,
    untuned: Mapping[str, Any] | None = None,
    readings: Sequence[Reading] = (FIRST_READING,),
    estimator: Any = None,
    box: Mapping = WANG_BOX,
    iterations: int | Mapping[str, int] | None = None,
    counts: Mapping[str, int] = WANG_COUNTS,
) -> pd.DataFrame:
    """Run Wang's protocol on models of your choice, all on the same draws.

    Parameters
    ----------
    study : Study
    name : str
        What the experiment is called.
    optimizers : dict
        Each tuned model's name, and its optimizer: an instance, or a name such as "ipso".
    draws : int or iterable of int
        How many samples to draw, or their seeds.
    seeds : int
        How many times each optimizer is run on a draw.
    untuned : dict, optional
        Further models' names, and classifiers that are fitted as they stand.
    readings : sequence of Reading
        Every model is tested under each.
    estimator, box
        The classifier that is tuned, and its parameters' ranges: an ``LSSVC`` and Wang's box.
    iterations : int or dict, optional
        For all optimizers, or for each by its name. The default is 100, or 2 if the study is quick.
    counts : dict
        The rows of each category, before the sample is halved.

    Examples
    --------
    >>> from swarmsvm.data import stand_in
    >>> from swarmsvm.experiments import Study
    >>> from swarmsvm.experiments.wang import run_models
    >>> study = Study(*stand_in(), quick=True, synthetic=True, n_jobs=1)
    >>> runs = run_models(study, "mine", {"MVO-LSSVM": "mvo"}, draws=2)  # doctest: +SKIP
    """
    tuned = {model: wang_optimizer(method) for model, method in optimizers.items()}
    settings = {
        "searches": [(model, tuned[model], seed) for model, seed in product(tuned, range(seeds))],
        "untuned": untuned or {},
        "iterations": study.pick(WANG_ITERATIONS, 2) if iterations is None else iterations,
        "estimator": estimator,
        "box": box,
    }
    groups: dict[tuple, list[Reading]] = {}
    for reading in readings:
        groups.setdefault(_training(reading), []).append(reading)
    jobs = []
    for draw in range(draws) if isinstance(draws, int) else draws:
        sources = {reading.source for reading in readings}
        samples = {s: draw_sample(study, draw, s == "pooled", counts) for s in sources}
        jobs += [
            settings | {"sample": samples[group[0].source], "draw": draw, "readings": group}
            for group in groups.values()
        ]
    return study.run(name, run_draw, jobs)


def repeats(study: Study) -> tuple[int, int]:
    """Return the numbers of draws and of optimizer seeds. Draws differ far more than seeds do."""
    return study.pick((12, 2), (2, 1))


def wang_runs(study: Study) -> pd.DataFrame:
    """Return the runs behind Figs. 1 and 2 and Table 2, under the first reading."""
    draws, seeds = repeats(study)
    return run_models(study, "wang", TUNED, draws, seeds=seeds, untuned=UNTUNED)


def closest_runs(study: Study) -> pd.DataFrame:
    """Return the same under the closest reading, on draws that had no part in choosing it."""
    draws, seeds = repeats(study)
    settings: dict = {"seeds": seeds, "untuned": UNTUNED, "readings": [CLOSEST_READING]}
    return run_models(study, "wang-closest", TUNED, range(500, 500 + draws), **settings)


def time_models(sample: Sample, draw: int, c: float, sigma: float, iterations: int) -> list[dict]:
    """Time normal against each attack (Table 1): a dense LSSVM, and a stock SVM tuned by IPSO.

    A row has the ``draw``, ``attack`` and ``model``; the CPU times ``fit_seconds``,
    ``test_seconds`` and ``svm_search_seconds``; the attack's ``recall``; and the number of
    ``support_vectors``.
    """
    X, y, X_test, y_test = prepare(sample)
    start = clock()
    space = SearchSpace(
        {"C": WANG_BOX["c"], "gamma": tuple(np.power(WANG_BOX["sigma"], -2)[::-1])}, "linear"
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
    shared, rows = {"draw": draw, "svm_search_seconds": clock() - start}, []
    for model in models.values():  # so that the first attack does not pay for warming up
        with switched_off():
            model.fit(X, y == "normal")
        model.predict(X_test)
    for attack, (name, model) in product(ATTACKS, models.items()):
        train, test = np.isin(y, ["normal", attack]), np.isin(y_test, ["normal", attack])
        start = clock()
        with switched_off():  # the claim is about a plain linear solve
            model.fit(X[train], y[train])
        fitted = clock()
        predicted = model.predict(X_test[test])
        times = {"fit_seconds": fitted - start, "test_seconds": clock() - fitted}
        recall = np.mean(predicted[y_test[test] == attack] == attack)
        found = {"recall": recall, "support_vectors": len(model.support_vectors_)}
        rows.append(shared | {"attack": attack, "model": name} | times | found)
    return rows


def wang_timings(study: Study, runs: pd.DataFrame) -> pd.DataFrame:
    """Return the timings behind Table 1, with the first stage that IPSO chose in ``runs``."""
    chosen = runs[(runs["model"] == "IPSO-LSSVM") & (runs["seed"] == 0)]
    iterations = study.pick(WANG_ITERATIONS, 2)
    jobs = (
        dict(sample=draw_sample(study, draw), draw=draw, c=c, sigma=sigma, iterations=iterations)
        for draw, c, sigma in chosen[["draw", "c_1", "sigma_1"]].itertuples(index=False)
    )
    return study.run("wang-timings", time_models, jobs)
