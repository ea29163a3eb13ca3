"""Liu et al.'s experiment: fit their system on many draws of the data, and test it.

Each run gives one row:

``draw``, ``seed``, ``model``
    The seed of the sample and its folds; the optimizer's repeat on it, from 0; the variant's name.
``accuracy``, ``false_alarm_rate``, ``false_negative_rate``
    Eq. 18-20 on the test rows, as fractions.
``seen_missed``, ``unseen_missed``, ``unseen_share``
    Eq. 20 for attack types that the training sample has and lacks, and the latter's share.
``C``, ``gamma``
    The chosen parameters: one column for each name in the box.
``cv_error``, ``best_errors``, ``mean_best_error``
    The winner's fitness in percent; the best fitness after each evaluation; and the mean of that
    curve over the first population times iterations.
``features``, ``evaluations``, ``disturbances``
    The columns that the SVM saw, the candidates scored, and how often CMVO disturbed its best.
``search_seconds``, ``stock_seconds``
    The search's CPU time, and an estimate of what scikit-learn alone would take (NaN if untimed).
"""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

from swarmsvm.data import Sample, liu_sample
from swarmsvm.experiments.study import Study, clock
from swarmsvm.metrics import detection_rates, false_negative_rate
from swarmsvm.optimizers import Optimizer, Run
from swarmsvm.optimizers.core import Steps
from swarmsvm.papers import liu
from swarmsvm.tuning import SearchSpace, SwarmSearchCV

TABLE_3 = ("PSO", "GA", "MVO", "CMVO")
TABLE_2 = ("MVO", "CMVO", "MVO without PCA", "CMVO without PCA")
SEED_STRIDE = 1_000_000  # above any draw's number, so that no two runs share an optimizer's seed


@dataclass(frozen=True)
class Grid(Optimizer):
    """The largest square grid that the budget allows, visited in random order: a control."""

    def steps(self, run: Run) -> Steps:
        side = np.linspace(0, 1, math.isqrt(int(self.population * run.max_iter)))
        yield run.rng.permutation(np.dstack(np.meshgrid(side, side)).reshape(-1, 2))


@dataclass(frozen=True)
class Variant:
    """One way to run the experiment. The defaults are the first reading of the paper.

    Attributes
    ----------
    optimizer : Optimizer or str
        A name, such as "cmvo", stands for that optimizer with the paper's settings.
    pca_share : float or None
        The cumulative contribution that the components must reach; None skips PCA.
    scale : {"linear", "log"}
    equal_evaluations : bool
        Stop at population times iterations, so that CMVO's ideas earn no extra evaluations.
    leak : bool
        Choose (C, g) on the test rows. Only for showing what that mistake does.
    stock_sample : int
        How many of the run's candidates :func:`run_variants` times through scikit-learn alone.
    estimator, box
        What is tuned, and over which ranges, as in :class:`swarmsvm.SwarmSearchCV`.
    """

    optimizer: Any
    pca_share: float | None = liu.LIU_PCA_SHARE
    scale: str = "linear"
    equal_evaluations: bool = False
    leak: bool = False
    stock_sample: int = 0
    estimator: Any = field(default_factory=SVC)
    box: Mapping[str, Any] = field(default_factory=liu.LIU_BOX.copy)

    def __post_init__(self) -> None:
        if isinstance(self.optimizer, str):
            named = liu.FIRST_READING.optimizer(self.optimizer, self.box)
            object.__setattr__(self, "optimizer", named)


def variant_of(model: str, reading: liu.Reading = liu.FIRST_READING) -> Variant:
    """Return a row of the paper's tables, such as "GA" or "MVO without PCA", under a reading."""
    method = model.removesuffix(" without PCA")
    share = liu.LIU_PCA_SHARE if method == model else None
    leak = reading.fitness == "test rows"
    return Variant(reading.optimizer(method), share, reading.scale, leak=leak)


PAPER = {model: variant_of(model) for model in (*TABLE_3, "Random", *TABLE_2)}


def prepare(sample: Sample, pca_share: float | None = liu.LIU_PCA_SHARE) -> tuple[np.ndarray, ...]:
    """Return ``X, y, X_test, y_test`` after the first stage of Fig. 2. ``y`` is "is an attack"."""
    (codes, y), (test_codes, y_test) = map(liu.encode_records, sample)
    processing = liu.fit_processing(codes, pca_share)
    return processing.transform(codes), y, processing.transform(test_codes), y_test


def run_once(
    sample: Sample, draw: int, model: str, variant: Variant, iterations: int, seed: int = 0
) -> list[dict]:
    """Fit and test the system on one sample. The row also lists the search's ``positions``."""
    evaluations = variant.optimizer.population * iterations
    search = liu.liu_search(draw).set_params(
        estimator=variant.estimator,
        param_bounds=variant.box,
        method=variant.optimizer,
        scale=variant.scale,
        max_iter=iterations,
        max_evals=evaluations if variant.equal_evaluations else None,
        random_state=draw + SEED_STRIDE * seed,
        progress=False,
    )
    if variant.leak:
        system = _fit_with_leak(sample, search, variant.pca_share)
    else:
        system = liu.fit_system(*liu.encode_records(sample.train), search, variant.pca_share)
    codes, y = liu.encode_records(sample.test)
    flagged, history = system.detect(codes), system.search.history_
    seen = sample.test["label"].isin(sample.train["label"].unique()).to_numpy()
    return [
        {
            "draw": draw,
            "model": model,
            **detection_rates(y, flagged),
            "seen_missed": false_negative_rate(y[seen], flagged[seen]),
            "unseen_missed": false_negative_rate(y[~seen], flagged[~seen]),
            "unseen_share": np.mean(~seen[y]),
            **system.search.best_params_,
            "cv_error": history.best[-1],
            "mean_best_error": history.best[:evaluations].mean(),
            "features": system.processing.transform(codes[:1]).shape[1],
            "evaluations": len(history.costs),
            "disturbances": len(history.disturbances),
            "search_seconds": system.search_seconds,
            "stock_seconds": np.nan,
            "seed": seed,
            "best_errors": history.best,
            "positions": history.positions,
        }
    ]


def _fit_with_leak(sample: Sample, search: SwarmSearchCV, pca_share: float | None) -> liu.System:
    """Fit the system wrongly: score every candidate on the test rows."""
    X, y, X_test, y_test = prepare(sample, pca_share)
    split = np.split(np.arange(len(X) + len(X_test)), [len(X)])
    start = clock()
    search.set_params(cv=[split], refit=False).fit(np.vstack([X, X_test]), np.r_[y, y_test])
    seconds = clock() - start
    svm = clone(search.estimator).set_params(**search.best_params_).fit(X, y)
    processing = liu.fit_processing(liu.encode_records(sample.train)[0], pca_share)
    return liu.System(processing, search, svm, seconds)


def _time_stock(sample: Sample, draw: int, variant: Variant, positions: np.ndarray) -> list[dict]:
    """Estimate a search's time in scikit-learn alone, from a sample of its candidates."""
    X, y, _, _ = prepare(sample, variant.pca_share)
    space, count = SearchSpace(variant.box, variant.scale), variant.stock_sample
    # A fit's time grows with g, the last parameter, so a sample spread over its ranks varies least.
    shares = (np.arange(count) + np.random.default_rng(draw).random()) / count
    ranked = positions[positions[:, -1].argsort(kind="stable")]
    start = clock()
    for point in ranked[(shares * len(ranked)).astype(int)]:
        candidate = clone(variant.estimator).set_params(**space.params(point))
        cross_val_score(candidate, X, y, cv=liu.five_folds(draw))
    return [{"stock_seconds": (clock() - start) / count * len(ranked)}]


def run_variants(
    study: Study,
    name: str,
    variants: Mapping[str, Variant | Optimizer | str],
    draws: int | Iterable[int],
    sampler: Callable[..., Sample] = liu_sample,
    *,
    seeds: int | Iterable[int] = 1,
    iterations: int | None = None,
    counts: tuple[dict[str, int], ...] = (),
    positions: bool = False,
    **settings: Any,
) -> pd.DataFrame:
    """Run every variant on the same draws; return one row a run, as described above.

    Parameters
    ----------
    study : Study
        Any records with KDD's columns, such as ``Study(*load_nsl_kdd())``.
    name : str
        The title of the progress bar.
    variants : dict
        A name for each Variant, optimizer or optimizer's name.
    draws, seeds : int or iterable of int
        How many, or which. Each seed repeats the search on the same sample and folds.
    sampler : callable
        ``sampler(train, test, draw, *counts)`` returns a draw's sample.
    iterations : int, optional
        The budget: the paper's 200 by default, and 10 at the quick profile.
    counts : (dict, dict), optional
        The training and the test rows of each category, in place of Table 1's.
    positions : bool
        Keep a column with every point that each search tried.
    **settings
        Fields of :class:`Variant` for all the variants, such as ``estimator`` and ``box``.

    Examples
    --------
    >>> from swarmsvm.experiments import liu, open_study
    >>> methods = {"CMVO": "cmvo", "ACO": "aco"}
    >>> liu.run_variants(open_study(), "mine", methods, draws=5, scale="log")  # doctest: +SKIP
    """
    draws, seeds = (list(n) if isinstance(n, Iterable) else list(range(n)) for n in (draws, seeds))
    if not (variants and draws and seeds):
        raise ValueError("an experiment needs at least one variant, one draw and one seed")
    resolved = {
        model: replace(v, **settings) if isinstance(v, Variant) else Variant(v, **settings)
        for model, v in variants.items()
    }
    samples = {draw: sampler(study.train, study.test, draw, *counts) for draw in draws}
    iterations = study.pick(liu.LIU_ITERATIONS, 10) if iterations is None else iterations
    planned = list(itertools.product(draws, resolved, seeds))
    # A run is cached without its name or its timing, so that experiments which share it pay once.
    jobs = [
        {"sample": samples[draw], "draw": draw, "model": "", "seed": seed}
        | {"variant": replace(resolved[model], stock_sample=0), "iterations": iterations}
        for draw, model, seed in planned
    ]
    runs = study.run(name, run_once, jobs, record=False)
    runs["model"] = [model for _, model, _ in planned]
    timed = runs[[resolved[model].stock_sample > 0 for model in runs["model"]]]
    if len(timed):
        jobs = [
            {"sample": samples[draw], "draw": draw, "variant": resolved[model], "positions": tried}
            for draw, model, tried in timed[["draw", "model", "positions"]].to_numpy()
        ]
        times = study.run(f"{name}, timing", _time_stock, jobs, record=False)
        runs.loc[timed.index, "stock_seconds"] = times["stock_seconds"].to_numpy()
    return runs if positions else runs.drop(columns="positions")


def run_reading(
    study: Study,
    reading: liu.Reading,
    draws: Iterable[int],
    models: Iterable[str] = TABLE_3,
    **settings: Any,
) -> pd.DataFrame:
    """Run rows of the paper's tables under a reading, adding a column for each of its options.

    If the reading's sample is shared, every run uses the first draw, with a seed of its own.
    ``settings`` are as in :func:`run_variants`.
    """
    draws = list(draws)
    if reading.sample == "shared":
        draws, settings = draws[:1], settings | {"seeds": len(draws)}
    variants = {model: variant_of(model, reading) for model in models}
    return run_variants(study, "liu", variants, draws, **settings).assign(**asdict(reading))


def liu_runs(study: Study) -> pd.DataFrame:
    """Return the runs behind Tables 2 and 3 under the first reading, and random search's."""
    timed = {model: replace(PAPER[model], stock_sample=study.pick(8, 1)) for model in TABLE_2}
    runs = run_variants(study, "liu", PAPER | timed, study.pick(30, 2))
    return runs.assign(**asdict(liu.FIRST_READING))


def closest_runs(study: Study) -> pd.DataFrame:
    """Return the same tables' runs under the closest reading, on draws that did not choose it."""
    draws = range(500, 500 + study.pick(30, 2))
    runs = [run_reading(study, liu.CLOSEST_READING, draws, TABLE_3 + TABLE_2)]
    if not study.quick:  # two more seeds tell the optimizer's luck from the sample's
        runs.append(run_reading(study, liu.CLOSEST_READING, draws[:10], seeds=[1, 2]))
    return pd.concat(runs, ignore_index=True)
