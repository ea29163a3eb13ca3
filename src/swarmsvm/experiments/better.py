"""The better detector: its selection on the training file, and its benchmarks."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from swarmsvm.data import CATEGORIES, FEATURES, LIU_TRAIN_COUNTS, Sample
from swarmsvm.detector import fit_detector
from swarmsvm.detector.default_recipe import Recipe, merge_duplicates, row_shares
from swarmsvm.detector.training_set import code_labels
from swarmsvm.metrics import COST_MATRIX, average_cost, confusion, detection_rates, recalls

EVERY_IDEA = Recipe(True, True, True, True, True, True, budget=0.01)
CANDIDATES = {
    "every idea": EVERY_IDEA,
    "no logarithms": replace(EVERY_IDEA, logs=False),
    "min-max scaling": replace(EVERY_IDEA, standardise=False),
    "ordinal symbols": replace(EVERY_IDEA, one_hot=False),
    "linear search box": replace(EVERY_IDEA, log_box=False),
    "no class weights": replace(EVERY_IDEA, class_weights=False),
    "no novelty stage": replace(EVERY_IDEA, novelty=False),
    "no budget": replace(EVERY_IDEA, budget=None),
    "budget 0.5%": replace(EVERY_IDEA, budget=0.005),
    "budget 1.5%": replace(EVERY_IDEA, budget=0.015),
    "none of the ideas": Recipe(False, False, False, False, False, False, budget=None),
}
FALSE_ALARM_LIMIT = 0.02
MODELS = ("better detector", "random forest", "gradient boosting")
FOLDS = 4
NORMAL_ROWS, ROWS_PER_TYPE = 6000, 50


def rehearsal(train: pd.DataFrame, draw: int, large: bool = False) -> Sample:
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
        parts = [normal[~held], seen.groupby("label").sample(frac=0.75, random_state=rng)]
    else:
        parts = [
            pool.sample(min(LIU_TRAIN_COUNTS[name], len(pool) * 3 // 4), random_state=rng)
            for name, pool in pd.concat([normal[~held], seen]).groupby("category")
        ]
    fitting = pd.concat(parts)
    unused = pd.concat([normal[held], attacks.drop(fitting.index, errors="ignore")])
    unused = unused.sample(frac=1, random_state=rng)
    quota = np.where(unused.category == "normal", NORMAL_ROWS, ROWS_PER_TYPE)
    return Sample(fitting, unused[unused.groupby("label").cumcount() < quota])


def rehearse(sample: Sample, candidate: str, draw: int) -> list[dict]:
    """Fit a candidate on a :func:`rehearsal` and score it, every attack type counting the same."""
    train, held = sample
    problem = code_labels(train[list(FEATURES)], train.category, train.label, "normal")
    predicted = CANDIDATES[candidate].fit(problem, draw, say=lambda _: None).detect(held)[0]
    truth = code_labels(held, held.category, held.label, "normal")
    places = pd.Index(CATEGORIES)
    paid = COST_MATRIX[places.get_indexer(held.category), places.get_indexer(predicted)]
    normal, flagged = truth.types == 0, predicted != "normal"
    row = {"candidate": candidate, "draw": draw, "false_alarm_rate": flagged[normal].mean()}
    seen = held.label.isin(train.label).to_numpy()
    for name, rows in (("seen", seen), ("unseen", ~seen | normal)):
        shares, attack = row_shares(truth.types[rows]), ~normal[rows]
        row[f"{name}_flagged"] = np.average(flagged[rows][attack], weights=shares[attack])
        row[f"{name}_cost"] = shares @ paid[rows]
    return [row | {"cost": (row["seen_cost"] + row["unseen_cost"]) / 2}]


def select(rehearsals: pd.DataFrame) -> str:
    """Apply the selection rule to the rows of :func:`rehearse`, and name the winner.

    A candidate is eligible if its false alarm rate is under 2% in every rehearsal. The cheapest
    eligible one wins, unless "every idea" is eligible and within one standard error of it, paired
    on the draws. If none is eligible, the one whose worst rate is lowest wins.

    The rule is applied twice: to eight small rehearsals of every candidate, and then to their
    winner and "every idea", with four large rehearsals added.
    """
    costs = rehearsals.pivot(index="draw", columns="candidate", values="cost")
    alarms = rehearsals.groupby("candidate").false_alarm_rate.max()
    eligible = alarms.index[alarms < FALSE_ALARM_LIMIT]
    if eligible.empty:
        return alarms.idxmin()
    cheapest = costs[eligible].mean().idxmin()
    excess = costs["every idea"] - costs[cheapest]
    return "every idea" if "every idea" in eligible and excess.mean() <= excess.sem() else cheapest


def benchmark(
    train: pd.DataFrame, tests: dict[str, pd.DataFrame], model: str, draw: int = 0
) -> list[dict]:
    """Fit one of ``MODELS`` on ``train``, and score it once on each of the named ``tests``."""
    start = time.process_time()
    if model == MODELS[0]:
        features = train[list(FEATURES)]
        detector = fit_detector(features, train.category, attack_types=train.label, seed=draw)
        predict = lambda records: detector.detect(records)[0]  # noqa: E731
    else:
        predict = _fit_trees(train, model, draw)
    shared = {"model": model, "draw": draw, "fit_seconds": time.process_time() - start}
    return [
        shared | {"test": name} | _scores(test, predict(test), train)
        for name, test in tests.items()
    ]


def _fit_trees(train: pd.DataFrame, model: str, seed: int) -> Callable[[pd.DataFrame], np.ndarray]:
    """Give a tree ensemble what the recipe has: its rows, class weights, encoding and costs."""
    distinct, copies = merge_duplicates(
        code_labels(train[list(FEATURES)], train.category, train.label, "normal")
    )
    encoder = EVERY_IDEA.fit_encoder(distinct.features, copies)
    trees = RandomForestClassifier(random_state=seed)
    if model == "gradient boosting":
        # Without the penalty, boosting diverges on classes of a few rows.
        trees = HistGradientBoostingClassifier(
            l2_regularization=1, early_stopping=False, random_state=seed
        )
    weights = EVERY_IDEA.weigh(distinct.types, copies)
    trees.fit(encoder.encode(distinct.features), distinct.labels, sample_weight=weights)

    def predict(records: pd.DataFrame) -> np.ndarray:
        expected = trees.predict_proba(encoder.encode(records)) @ distinct.costs
        return np.array(distinct.classes)[expected.argmin(axis=1)]

    return predict


def _scores(test: pd.DataFrame, predicted: np.ndarray, train: pd.DataFrame) -> dict:
    attack, flagged = (test.category != "normal").to_numpy(), predicted != "normal"
    counts, unseen = confusion(test.category, predicted), ~test.label.isin(train.label.unique())
    by_type = pd.Series(flagged, test.label.to_numpy(str)).groupby(level=0).agg(["size", "sum"])
    return {
        **detection_rates(attack, flagged),
        "average_cost": average_cost(counts),
        **{
            f"recall_{name}": value for name, value in zip(CATEGORIES, recalls(counts), strict=True)
        },
        "attack_recall": recalls(counts)[1:].mean(),
        "unseen_flagged": pd.Series(flagged[unseen]).mean(),
        "confusion": counts,
        "flagged_by_type": by_type.set_axis(["rows", "flagged"], axis=1).to_dict("index"),
    }
