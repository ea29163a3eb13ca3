"""Chapter 12: choose the default recipe by ablation, on the training file alone."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from swarmbook.runs import stored_or_run
from swarmsvm.data import CATEGORIES, FEATURES, LIU_TRAIN_COUNTS, Sample
from swarmsvm.detector import Detector
from swarmsvm.detector.default_recipe import Recipe, row_shares
from swarmsvm.detector.model import LeastCost
from swarmsvm.detector.training_set import TrainingSet, code_labels
from swarmsvm.experiments import Study
from swarmsvm.metrics import COST_MATRIX

FULL = "full recipe"
CANDIDATES = {
    FULL: Recipe(),
    "no logarithms": Recipe(logs=False),
    "min-max scaling": Recipe(standardise=False),
    "ordinal symbols": Recipe(one_hot=False),
    "linear search box": Recipe(log_box=False),
    "no class weights": Recipe(class_weights=False),
    "no novelty alarm": Recipe(novelty=False),
    "no budget": Recipe(budget=None),
    "budget 0.5%": Recipe(budget=0.005),
    "budget 1.5%": Recipe(budget=0.015),
    "plain LSSVM": Recipe(False, False, False, False, False, False, budget=None),
}
FALSE_ALARM_LIMIT = 0.02
FOLDS = 4
NORMAL_ROWS, ROWS_PER_TYPE = 6000, 50


def training_set(records: pd.DataFrame) -> TrainingSet:
    """Return KDD records as a recipe takes them."""
    return code_labels(records[list(FEATURES)], records.category, records.label, "normal")


def thin(study: Study, records: pd.DataFrame) -> pd.DataFrame:
    """Return the records or, at the quick profile, a few hundred of them."""
    if not study.quick:
        return records
    shuffled = records.sample(frac=1, random_state=0)
    quota = np.where(shuffled.label == "normal", 220, 5)
    return shuffled[shuffled.groupby("label", observed=True).cumcount() < quota]


def validation_split(train: pd.DataFrame, draw: int, large: bool = False) -> Sample:
    """Split the training file so as to imitate a test file, with new attacks and other days.

    Draw ``k`` holds out a quarter of each category's attack types, and the ``k % 4``-th quarter
    of the normal rows in file order. From the rest it takes Liu et al.'s training counts or, if
    ``large``, every normal row and three quarters of each attack type. The second table has normal
    rows of the held-out quarter and unused rows of every attack type.
    """
    fold, rng = draw % FOLDS, np.random.default_rng(draw)
    normal, attacks = train[train.category == "normal"], train[train.category != "normal"]
    held = np.arange(len(normal)) * FOLDS // len(normal) == fold
    kinds = attacks[["category", "label"]].drop_duplicates()
    kinds = kinds.sample(frac=1, random_state=draw // FOLDS).sort_values("category", kind="stable")
    seen = attacks[~attacks.label.isin(kinds.label.iloc[fold::FOLDS])]
    if large:
        parts = [
            normal[~held],
            seen.groupby("label", observed=True).sample(frac=0.75, random_state=rng),
        ]
    else:
        parts = [
            pool.sample(min(LIU_TRAIN_COUNTS[name], len(pool) * 3 // 4), random_state=rng)
            for name, pool in pd.concat([normal[~held], seen]).groupby("category", observed=True)
        ]
    fitting = pd.concat(parts)
    unused = pd.concat([normal[held], attacks.drop(fitting.index, errors="ignore")])
    unused = unused.sample(frac=1, random_state=rng)
    quota = np.where(unused.category == "normal", NORMAL_ROWS, ROWS_PER_TYPE)
    return Sample(fitting, unused[unused.groupby("label", observed=True).cumcount() < quota])


def validate(sample: Sample, recipe: Recipe, draw: int = 0) -> dict:
    """Fit a recipe on a :func:`validation_split` and score it, each attack type counting the same.

    ``unweighted_names_cost`` is the cost if the class weights are divided out before naming.
    """
    training = training_set(sample.train)
    detector = recipe.fit(training, draw, say=lambda _: None)
    rule, labels = detector.rule, training.labels
    assert isinstance(rule, LeastCost)
    lifts = np.bincount(labels, recipe.weigh(training.types)) / np.bincount(labels)
    unweighted = replace(detector, rule=replace(rule, costs=rule.costs / lifts[:, None]))
    return _costs(detector, sample) | {"unweighted_names_cost": _costs(unweighted, sample)["cost"]}


def _costs(detector: Detector, sample: Sample) -> dict:
    train, held = sample
    predicted, types = detector.detect(held)[0], training_set(held).types
    places = pd.Index(CATEGORIES)
    paid = COST_MATRIX[places.get_indexer(held.category), places.get_indexer(predicted)]
    normal, flagged = types == 0, predicted != "normal"
    row = {"false_alarm_rate": flagged[normal].mean()}
    seen = held.label.isin(train.label).to_numpy()
    for name, rows in (("seen", seen), ("unseen", ~seen | normal)):
        shares, attack = row_shares(types[rows]), ~normal[rows]
        row[f"{name}_flagged"] = np.average(flagged[rows][attack], weights=shares[attack])
        row[f"{name}_cost"] = shares @ paid[rows]
    return row | {"cost": (row["seen_cost"] + row["unseen_cost"]) / 2}


def _run(sample: Sample, candidate: str, recipe: Recipe, draw: int) -> list[dict]:
    return [{"candidate": candidate, "draw": draw} | validate(sample, recipe, draw)]


def _round(study: Study, name: str, candidates: Iterable[str], draws: range) -> pd.DataFrame:
    def compute() -> pd.DataFrame:
        jobs = []
        for draw in draws:
            large = name == "better-round-two" and not study.quick
            fitting, held = validation_split(study.train, draw, large)
            split = {"sample": Sample(thin(study, fitting), held), "draw": draw}
            jobs += [split | {"candidate": c, "recipe": CANDIDATES[c]} for c in candidates]
        return study.run(name, _run, jobs)

    return stored_or_run(name, compute)


def round_one(study: Study) -> pd.DataFrame:
    """Return every candidate's runs on eight small validation splits."""
    return _round(study, "better-round-one", CANDIDATES, range(study.pick(8, 2)))


def round_two(study: Study, finalists: Iterable[str]) -> pd.DataFrame:
    """Return the finalists' runs on four splits that use most of the file."""
    return _round(study, "better-round-two", sorted(finalists), range(8, study.pick(12, 9)))


def select(runs: pd.DataFrame) -> str:
    """Apply the selection rule to validation runs, and name the winner.

    A candidate is eligible if its false alarm rate is under 2% on every split. The cheapest
    eligible one wins, unless the full recipe is eligible and within one standard error of it,
    paired on the draws. If none is eligible, the one whose worst rate is lowest wins.
    """
    costs = runs.pivot(index="draw", columns="candidate", values="cost")
    alarms = runs.groupby("candidate").false_alarm_rate.max()
    eligible = alarms.index[alarms < FALSE_ALARM_LIMIT]
    if eligible.empty:
        return alarms.idxmin()
    cheapest = costs[eligible].mean().idxmin()
    excess = costs[FULL] - costs[cheapest]
    return FULL if FULL in eligible and excess.mean() <= excess.sem() else cheapest
