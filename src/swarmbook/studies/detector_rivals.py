"""Chapter 12: the default recipe and its rivals on test rows, all under one false-alarm budget.

A result row is one ``model`` on one ``draw`` and ``test`` set. A rival's plain name means its own
threshold, and "+ budget" the recipe's rule. Rates are fractions.

``accuracy``, ``false_alarm_rate``, ``false_negative_rate``, ``unseen_flagged``
    Normal against attack; the last counts only attack types that the training rows lack.
``confusion``, ``recall_<category>``, ``attack_recall``, ``average_cost``
    Five classes: the counts, the recalls, their mean over the attacks, and the contest's score.
``roc``, ``flagged_at_1_percent``, ``flagged_at_2_percent``
    The share of attacks flagged at each of ``ROC_GRID``'s false alarm rates on the test rows.
``flagged_by_type``, ``block_costs``
    On whole files: each type's rows and alarms, and the cost of ``BLOCKS`` consecutive stretches.
``fit_seconds``
    CPU time, with the setting of thresholds but without the papers' searches.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import roc_curve
from sklearn.svm import SVC

from swarmbook.runs import stored_or_run
from swarmbook.studies.detector_selection import thin, training_set
from swarmbook.studies.wang import first_runs
from swarmsvm.data import CATEGORIES, liu_sample, load_nsl_kdd
from swarmsvm.detector import default_recipe, paper_recipes
from swarmsvm.detector.default_recipe import Recipe
from swarmsvm.detector.training_set import TrainingSet
from swarmsvm.engine.expansion import Expansion
from swarmsvm.experiments import Study, liu, wang
from swarmsvm.metrics import COST_MATRIX, average_cost, confusion, detection_rates, recalls
from swarmsvm.models import LSSVC
from swarmsvm.papers.liu import fit_processing

OURS = "better detector"
MODELS = {
    OURS: Recipe(),
    "random forest": RandomForestClassifier(),
    # Without the penalty, boosting diverges on classes of a few rows.
    "gradient boosting": HistGradientBoostingClassifier(l2_regularization=1, early_stopping=False),
}
# The steps from the papers' machines to the recipe. Both keep the budget.
STEPS = {
    "LSSVM, papers' features": Recipe(logs=False, standardise=False, one_hot=False, novelty=False),
    "LSSVM, our features": Recipe(novelty=False),
}
ROC_GRID = np.geomspace(0.001, 0.2, 47)
FOLDS = 3  # a forest leaves about as many rows out of each of its own trees
BLOCKS = 120
# Elkan (2000): the winning entry's confusion matrix, in the order of CATEGORIES.
CONTEST_WINNER = np.array(
    [
        [60262, 243, 78, 4, 6],
        [511, 3471, 184, 0, 0],
        [5299, 1328, 223226, 0, 0],
        [168, 20, 0, 30, 10],
        [14527, 294, 0, 8, 1360],
    ]
)
# From records to predictions and scores, under each threshold rule by its suffix to the name.
Answers = Callable[[pd.DataFrame], dict[str, tuple[np.ndarray, np.ndarray]]]


def benchmark(
    train: pd.DataFrame, tests: dict[str, pd.DataFrame], name: str, model: Any, draw: int = 0
) -> list[dict]:
    """Fit a model, and score it on each of the named ``tests`` under each threshold rule.

    ``model`` is a Recipe, a paper's four tuned machines, or a classifier with ``predict_proba``.
    """
    start, training = time.process_time(), training_set(train)
    fit = {Recipe: _fit_recipe, list: _fit_machines}.get(type(model), _fit_classifier)
    answers = fit(training, model, draw)
    shared = {"draw": draw, "fit_seconds": time.process_time() - start}
    return [
        {"model": name + rule} | shared | {"test": title} | _rates(test, *answer, train)
        for title, test in tests.items()
        for rule, answer in answers(test).items()
    ]


def _fit_recipe(training: TrainingSet, recipe: Any, seed: int) -> Answers:
    detector = recipe.fit(training, seed, say=lambda _: None)
    return lambda records: {"": detector.detect(records)}


def _fit_machines(training: TrainingSet, machines: Any, seed: int) -> Answers:
    """Fit a paper's system, as its recipe does once the search is over."""
    encoder = paper_recipes.paper_encoder(training)
    if isinstance(machines[0], SVC):
        encoder = replace(encoder, axes=fit_processing(encoder.codes(training.features)).axes)
    machines = machines[: len(training.classes) - 1]
    budgeted = paper_recipes.fit_cascade(training, encoder, machines, Recipe.budget)
    first, *later = budgeted.expansions
    first = replace(first, bias=first.bias - budgeted.settings["threshold"])
    own = replace(budgeted, expansions=[first, *later])
    return lambda records: {"": own.detect(records), " + budget": budgeted.detect(records)}


def _fit_classifier(training: TrainingSet, classifier: Any, seed: int) -> Answers:
    """Give a classifier the recipe's rows, features, class weights, costs and alarms."""
    recipe, rng = Recipe(), np.random.default_rng(seed)
    distinct, copies = default_recipe.merge_duplicates(training)
    encoder = recipe.fit_encoder(distinct.features, recipe.weigh(distinct.types))
    X, labels = encoder.encode(distinct.features), distinct.labels
    classifier, encode = clone(classifier).set_params(random_state=seed), encoder.encode
    if isinstance(classifier, HistGradientBoostingClassifier):  # it splits on symbols directly
        classifier.set_params(categorical_features=np.isin(encoder.columns, [*encoder.symbols]))
        encode = encoder.codes
    inputs = encode(distinct.features)

    def fit(without: np.ndarray) -> Any:
        left = copies - np.bincount(without, minlength=len(X))
        weights = recipe.weigh(distinct.types[left > 0], left[left > 0])
        return clone(classifier).fit(inputs[left > 0], labels[left > 0], sample_weight=weights)

    # Trees have no formula for leaving a row out, so normal rows are held out a fold at a time.
    held = default_recipe.draw_held_out(labels, copies, rng)
    held = rng.permutation(held[labels[held] == 0])
    if FOLDS * len(held) <= copies[labels == 0].sum():  # a whole file can spare them for good
        fitted = fit(without=held)
        outputs = fitted.predict_proba(inputs[held])
    else:
        fitted, folds = fit(without=held[:0]), np.array_split(held, FOLDS)
        outputs = np.vstack([fit(without=rows).predict_proba(inputs[rows]) for rows in folds])
    centres = np.arange(len(X))
    if len(X) > default_recipe.MAX_EXACT_ROWS:
        centres = default_recipe.spread_centres(X, distinct.types, rng)
    centres = centres[labels[centres] == 0]
    evidence = training.costs, outputs, default_recipe.nearest_other(X, held, centres), len(centres)
    rules = {
        " + budget": Recipe(novelty=False).calibrate(*evidence),
        " + budget + novelty": recipe.calibrate(*evidence),
    }
    normal = Expansion(X[centres], np.zeros((len(centres), 1)), np.zeros(1), 1.0)

    def answers(records: pd.DataFrame) -> dict:
        outputs = fitted.predict_proba(encode(records))
        distances = normal.evaluate(encoder.encode(records), len(centres))[1]
        judged = {"": ((outputs @ training.costs).argmin(axis=1), 1 - outputs[:, 0])}
        judged |= {name: rule.judge(outputs, distances)[:2] for name, rule in rules.items()}
        return {name: (np.array(training.classes)[k], s) for name, (k, s) in judged.items()}

    return answers


def _rates(
    test: pd.DataFrame, predicted: np.ndarray, scores: np.ndarray, train: pd.DataFrame
) -> dict:
    attack, flagged = (test.category != "normal").to_numpy(), predicted != "normal"
    counts, unseen = confusion(test.category, predicted), ~test.label.isin(train.label.unique())
    false_alarms, found, _ = roc_curve(attack, scores)
    found_at = partial(np.interp, xp=false_alarms, fp=found)
    row = {
        **detection_rates(attack, flagged),
        "average_cost": average_cost(counts),
        **{f"recall_{name}": r for name, r in zip(CATEGORIES, recalls(counts), strict=True)},
        "attack_recall": recalls(counts)[1:].mean(),
        "unseen_flagged": pd.Series(flagged[unseen]).mean(),
        "flagged_at_1_percent": found_at(0.01),
        "flagged_at_2_percent": found_at(0.02),
        "confusion": counts,
        "roc": found_at(ROC_GRID).round(4),
    }
    places = pd.Index(CATEGORIES).get_indexer
    paid = COST_MATRIX[places(test.category), places(predicted)]
    by_type = pd.Series(flagged, test.label.to_numpy(str)).groupby(level=0).agg(["size", "sum"])
    return row | {
        "block_costs": np.array([block.mean() for block in np.array_split(paid, BLOCKS)]),
        "flagged_by_type": by_type.set_axis(["rows", "flagged"], axis=1).to_dict("index"),
    }


_WHOLE_FILES_ONLY = ["block_costs", "flagged_by_type"]


def _jobs(study: Study, train: pd.DataFrame, tests: dict, models: dict, draw: int) -> list[dict]:
    shared = {"train": thin(study, train), "tests": tests, "draw": draw}
    return [shared | {"name": name, "model": model} for name, model in models.items()]


def _models(study: Study) -> dict:
    """Return ``MODELS``, with few trees at the quick profile."""
    if not study.quick:
        return MODELS
    ours, forest, boosting = MODELS.values()
    fewer = ours, clone(forest).set_params(n_estimators=5), clone(boosting).set_params(max_iter=3)
    return dict(zip(MODELS, fewer, strict=True))


def _liu_machines(study: Study, draws: int) -> list[dict]:
    """Return the SVM that CMVO chose on each draw of Chapter 7."""
    runs = liu.run_variants(study, "liu", {"CMVO": liu.PAPER["CMVO"]}, draws)
    return [{"CMVO-SVM": [SVC(C=run.C, gamma=run.gamma)] * 4} for run in runs.itertuples()]


def on_liu_samples(study: Study) -> pd.DataFrame:
    """Return every model's runs, and the recipe's partial forms', on Liu et al.'s draws."""

    def compute() -> pd.DataFrame:
        jobs = []
        for draw, machines in enumerate(_liu_machines(study, study.pick(30, 2))):
            train, test = liu_sample(study.train, study.test, draw)
            jobs += _jobs(study, train, {"liu": test}, _models(study) | machines | STEPS, draw)
        return study.run("better-liu", benchmark, jobs).drop(columns=_WHOLE_FILES_ONLY)

    return stored_or_run("better-liu", compute)


def on_wang_samples(study: Study) -> pd.DataFrame:
    """Return every model's runs on Wang's draws, with a row for each of IPSO's seeds."""

    def compute() -> pd.DataFrame:
        jobs = []
        for draw, runs in first_runs(study).query("model == 'IPSO-LSSVM'").groupby("draw"):
            train, test = wang.draw_sample(study, draw)
            jobs += _jobs(study, train, {"wang": test}, _models(study), draw)
            for _, run in runs.iterrows():
                stages = [LSSVC(run[f"c_{k}"], run[f"sigma_{k}"]) for k in range(1, 5)]
                jobs += _jobs(study, train, {"wang": test}, {"IPSO-LSSVM": stages}, draw)
        return study.run("better-wang", benchmark, jobs).drop(columns=_WHOLE_FILES_ONLY)

    return stored_or_run("better-wang", compute)


def on_the_contest(study: Study) -> pd.DataFrame:
    """Return the runs on the whole test file: three seeds, but one for boosting, which is slow.

    Liu et al.'s SVM trains on a sample of its own size.
    """

    def compute() -> pd.DataFrame:
        tests = {"corrected": study.pick(study.test, study.test[::20])}
        jobs, models = [], _models(study)
        for draw, machines in enumerate(_liu_machines(study, study.pick(3, 1))):
            sample = liu_sample(study.train, study.test, draw)
            jobs += _jobs(study, study.train, tests, models, draw)
            jobs += _jobs(study, sample.train, tests, machines, draw)
            models = {name: models[name] for name in (OURS, "random forest")}
        return study.run("better-contest", benchmark, jobs)

    return stored_or_run("better-contest", compute)


def on_nsl_kdd(study: Study) -> pd.DataFrame:
    """Return the runs on NSL-KDD's two test files; raise DataUnavailableError without them."""

    def compute() -> pd.DataFrame:
        train, test, hard = load_nsl_kdd()
        jobs = _jobs(study, train, {"KDDTest+": test, "KDDTest-21": hard}, _models(study), 0)
        return study.run("better-nsl-kdd", benchmark, jobs).drop(columns=_WHOLE_FILES_ONLY)

    return stored_or_run("better-nsl-kdd", compute)
