"""The book's runs of Liu et al.'s experiment: computed by the build, and read back by readers."""

import itertools
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.svm import SVC

from swarmbook.runs import stored_or_run
from swarmsvm.data import Sample, liu_sample
from swarmsvm.experiments import Study, liu
from swarmsvm.experiments.liu import PAPER, TABLE_3, Grid, Variant
from swarmsvm.experiments.published import published
from swarmsvm.papers.liu import CLOSEST_READING, FIRST_READING, OPTIONS, Reading

# The options that are ranked. Sharing one sample is not among them: it moves no expected rate.
RANKED = {
    "mutation": "GA mutates a",
    "speed_limit": "PSO's limit is",
    "survivor": "MVO keeps the",
    "scale": "the box is",
    "fitness": "tuned on",
}
_OWN_OPTION = {"PSO": "speed_limit", "GA": "mutation", "MVO": "survivor", "CMVO": "survivor"}
# Table 1's test rows are three quarters normal, so these turn each rate into points of detection.
_WEIGHTS = pd.Series({"false_alarm_rate": 0.75, "false_negative_rate": 0.25})


def _changed(model: str, equal_evaluations: bool = False, **settings: Any) -> Variant:
    optimizer = replace(PAPER[model].optimizer, **settings)
    return Variant(optimizer, equal_evaluations=equal_evaluations)


ABLATIONS = {
    "chaotic start only": _changed("CMVO", True, beta=0.0),
    "disturbance only": _changed("CMVO", True, oversampling=0),
    "both ideas": _changed("CMVO", True),
    "both, with uniform numbers": _changed("CMVO", True, chaotic=False),
}
CONSTANTS = {
    "CMVO, N = 10": _changed("CMVO", oversampling=2),
    "CMVO, N = 200": _changed("CMVO", oversampling=40),
    "CMVO, beta = 0.02": _changed("CMVO", beta=0.02),
    "CMVO, beta = 0.3": _changed("CMVO", beta=0.3),
    "CMVO, PCA to 90%": Variant("cmvo", pca_share=0.90),
    "CMVO, PCA to 99%": Variant("cmvo", pca_share=0.99),
    "PSO, inertia fixed at 1": _changed("PSO", inertia=(1.0, 1.0)),
    "GA, 10 bits": _changed("GA", bits=10),
}
STOPS = (5, 20, 50, 200, 500, 1000)


def first_runs(study: Study) -> pd.DataFrame:
    """Return Tables 2 and 3's runs under the first reading, on draws 0 to 29."""
    return stored_or_run("liu", lambda: liu.liu_runs(study))


def closest_runs(study: Study) -> pd.DataFrame:
    """Return the same under the closest reading, on draws 500 to 529."""
    return stored_or_run("liu-closest", lambda: liu.closest_runs(study))


def reading_runs(study: Study) -> pd.DataFrame:
    """Return every reading's runs on draws 0 to 9. An option that a method ignores is "any"."""

    def compute() -> pd.DataFrame:
        variants, labels = {}, {}
        for model, own in _OWN_OPTION.items():
            for options in _combinations([own, "scale", "fitness"]):
                name = ", ".join([model, *options.values()])
                variants[name] = liu.variant_of(model, Reading(**options))
                labels[name] = dict.fromkeys(RANKED, "any") | options | {"model": model}
        runs = _scores(study, "liu-readings", variants, study.pick(10, 1))
        named = pd.DataFrame([labels[name] for name in runs["model"]])
        return runs.assign(**named, sample="fresh")

    return stored_or_run("liu-readings", compute)


def rank_readings(runs: pd.DataFrame) -> pd.DataFrame:
    """Return one row a reading, closest first: its four detection rates, and its `distance`.

    That is the root mean square of the eight gaps between its error rates and Table 3's, each in
    points of detection rate.
    """
    printed = published("liu_table3")
    rows = []
    for options in _combinations(list(RANKED)):
        applies = runs[list(RANKED)].eq(pd.Series(options)) | runs[list(RANKED)].eq("any")
        means = 100 * runs[applies.all(axis=1)].groupby("model")[list(printed)].mean()
        gaps = (means - printed)[_WEIGHTS.index] * _WEIGHTS
        distance = np.sqrt(np.mean(gaps.to_numpy() ** 2))
        rows.append(options | means["accuracy"][list(TABLE_3)].to_dict() | {"distance": distance})
    return pd.DataFrame(rows).sort_values("distance", kind="stable", ignore_index=True)


def central_runs(study: Study) -> pd.DataFrame:
    """Return MVO and CMVO on draws 1000 to 1199, under the "first" and "closest" `reading`."""

    def under(name: str, reading: Reading) -> pd.DataFrame:
        variants = {model: liu.variant_of(model, reading) for model in ("MVO", "CMVO")}
        runs = _scores(study, "liu-central", variants, range(1000, 1000 + study.pick(200, 2)))
        return runs.assign(reading=name, **asdict(reading))

    def compute() -> pd.DataFrame:
        both = under("first", FIRST_READING), under("closest", CLOSEST_READING)
        return pd.concat(both, ignore_index=True)

    return stored_or_run("liu-central", compute)


def side_runs(study: Study) -> pd.DataFrame:
    """Return the ablations, the grid and the unstated constants, on draws 0 to 9."""
    variants = ABLATIONS | {"Grid": Variant(Grid(5))} | CONSTANTS
    return stored_or_run(
        "liu-side", lambda: _scores(study, "liu-side", variants, study.pick(10, 1))
    )


def stopped_runs(study: Study) -> pd.DataFrame:
    """Return the test accuracy of the first reading's best candidate so far, at each of STOPS."""

    def compute() -> pd.DataFrame:
        variants = {model: PAPER[model] for model in ("MVO", "CMVO", "Random")}
        runs = liu.run_variants(study, "liu", variants, study.pick(30, 2), positions=True)
        samples = {draw: liu_sample(study.train, study.test, draw) for draw in set(runs["draw"])}
        jobs = [
            {"sample": samples[run["draw"]], "draw": run["draw"], "model": run["model"]}
            | {"leaders": run["positions"][[run["best_errors"][:n].argmin() for n in stops]]}
            for stops in [study.pick(STOPS, STOPS[:1])]
            for run in runs.to_dict("records")
        ]
        return study.run("liu-stopped", _test_leaders, jobs, record=False)

    return stored_or_run("liu-stopped", compute)


def _test_leaders(sample: Sample, draw: int, model: str, leaders: np.ndarray) -> list[dict]:
    X, y, X_test, y_test = liu.prepare(sample)
    points = list(map(tuple, leaders))
    scores = {(C, g): SVC(C=C, gamma=g).fit(X, y).score(X_test, y_test) for C, g in set(points)}
    return [
        {"draw": draw, "model": model, "evaluations": stop, "accuracy": scores[point]}
        for stop, point in zip(STOPS, points, strict=False)
    ]


def _combinations(options: list[str]) -> list[dict[str, str]]:
    values = itertools.product(*(OPTIONS[option] for option in options))
    return [dict(zip(options, chosen, strict=True)) for chosen in values]


def _scores(study: Study, name: str, variants: dict[str, Variant], draws: Any) -> pd.DataFrame:
    """Run the variants, and drop what no chapter draws: their curves and stock times."""
    runs = liu.run_variants(study, name, variants, draws, iterations=study.pick(None, 2))
    return runs.drop(columns=["best_errors", "stock_seconds"])
