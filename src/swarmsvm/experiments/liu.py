"""Liu et al.'s experiment: PCA, then an SVM whose (C, g) an optimizer chooses."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

from swarmsvm.data import Sample, liu_sample
from swarmsvm.experiments.protocol import clock, encode
from swarmsvm.experiments.study import Study
from swarmsvm.metrics import accuracy, detection_rates
from swarmsvm.models import pca
from swarmsvm.optimizers import Optimizer, Run, minimize
from swarmsvm.optimizers.core import Steps
from swarmsvm.papers.liu import LIU_BOX, LIU_ITERATIONS, LIU_OPTIMIZERS, LIU_PCA_SHARE, five_folds
from swarmsvm.tuning import Fitness, SearchSpace

CHECKPOINTS = (5, 20, 50, 200, 500)  # evaluations at which the best so far is tested too


@dataclass(frozen=True)
class Grid(Optimizer):
    """The largest square grid that the budget allows, visited in random order: a control."""

    def steps(self, run: Run) -> Steps:
        side = np.linspace(0, 1, math.isqrt(int(self.population * run.max_iter)))
        yield run.rng.permutation(np.dstack(np.meshgrid(side, side)).reshape(-1, 2))


@dataclass(frozen=True)
class Variant:
    """One way to run the experiment. The defaults are our reading of the paper.

    Attributes
    ----------
    optimizer : Optimizer
    pca_share : float or None
        The cumulative contribution that the components must reach; None skips PCA.
    scale : {"linear", "log"}
    equal_evaluations : bool
        Stop at population times iterations, so that CMVO's ideas earn no extra evaluations.
    leak : bool
        Choose (C, g) on the test rows. Only for showing what that mistake does.
    stock_sample : int
        How many of the run's candidates to time through scikit-learn's own ``SVC``.
    """

    optimizer: Optimizer
    pca_share: float | None = LIU_PCA_SHARE
    scale: str = "linear"
    equal_evaluations: bool = False
    leak: bool = False
    stock_sample: int = 0


PAPER = {
    "PSO": Variant(LIU_OPTIMIZERS["pso"]),
    "GA": Variant(LIU_OPTIMIZERS["ga"]),
    "MVO": Variant(LIU_OPTIMIZERS["mvo"], stock_sample=8),
    "CMVO": Variant(LIU_OPTIMIZERS["cmvo"], stock_sample=8),
    "Random": Variant(LIU_OPTIMIZERS["random"]),
    "MVO without PCA": Variant(LIU_OPTIMIZERS["mvo"], pca_share=None, stock_sample=8),
    "CMVO without PCA": Variant(LIU_OPTIMIZERS["cmvo"], pca_share=None, stock_sample=8),
}


def prepare(sample: Sample, pca_share: float | None = LIU_PCA_SHARE) -> tuple[np.ndarray, ...]:
    """Return ``X, y, X_test, y_test`` after the first stage of Fig. 2. ``y`` is "is an attack"."""
    X, X_test = encode(sample)
    if pca_share is not None:
        mean, variances, axes = pca.principal_axes(X)
        axes = axes[:, : pca.components_needed(variances, pca_share)]
        X, X_test = pca.project(X, mean, axes), pca.project(X_test, mean, axes)
    y, y_test = ((records["category"] != "normal").to_numpy() for records in sample)
    return X, y, X_test, y_test


def run_once(
    sample: Sample, draw: int, model: str, variant: Variant, iterations: int
) -> list[dict]:
    """Tune, fit and test on one sample. ``draw`` seeds the folds and the optimizer."""
    X, y, X_test, y_test = prepare(sample, variant.pca_share)
    space, folds = SearchSpace(LIU_BOX, variant.scale), five_folds(draw)
    start = clock()
    if variant.leak:
        split = np.split(np.arange(len(X) + len(X_test)), [len(X)])
        fitness = Fitness(SVC(), np.vstack([X, X_test]), np.r_[y, y_test], space, cv=[split])
    else:
        fitness = Fitness(SVC(), X, y, space, cv=folds)
    result = minimize(
        fitness,
        space.bounds,
        variant.optimizer,
        max_iter=iterations,
        max_evals=variant.optimizer.population * iterations if variant.equal_evaluations else None,
        seed=draw,
        vectorized=True,
    )
    search_seconds, history = clock() - start, result.history

    stock_seconds = np.nan
    if variant.stock_sample:
        # A fit's time grows with g, so a sample spread evenly over g's ranks varies least.
        shares = np.arange(variant.stock_sample) + np.random.default_rng(draw).random()
        ranks = (shares / variant.stock_sample * result.nfev).astype(int)
        start = clock()
        for point in history.positions[history.positions[:, 1].argsort(kind="stable")[ranks]]:
            cross_val_score(SVC(**space.params(point)), X, y, cv=folds)
        stock_seconds = (clock() - start) / variant.stock_sample * result.nfev

    @cache
    def flagged_by(evaluation: int) -> np.ndarray:
        return SVC(**space.params(history.positions[evaluation])).fit(X, y).predict(X_test)

    flagged = flagged_by(history.costs.argmin())
    seen = sample.test["label"].isin(sample.train["label"].unique()).to_numpy()
    return [
        {
            "draw": draw,
            "model": model,
            **detection_rates(y_test, flagged),
            "seen_missed": np.mean(~flagged[y_test & seen]),
            "unseen_missed": np.mean(~flagged[y_test & ~seen]),
            "unseen_share": np.mean(~seen[y_test]),
            **space.params(result.x),
            "cv_error": result.fun,
            "mean_best_error": history.best[: variant.optimizer.population * iterations].mean(),
            "features": X.shape[1],
            "evaluations": result.nfev,
            "disturbances": len(history.disturbances),
            "search_seconds": search_seconds,
            "stock_seconds": stock_seconds,
            "best_errors": history.best,
            "accuracy_at": {
                spent: accuracy(y_test, flagged_by(history.costs[:spent].argmin()))
                for spent in CHECKPOINTS
            },
        }
    ]


def run_variants(
    study: Study,
    name: str,
    variants: Mapping[str, Variant],
    draws: int,
    sampler: Callable[..., Sample] = liu_sample,
) -> pd.DataFrame:
    """Run every variant on the same draws; return one row a run, with rates as fractions."""
    samples = [sampler(study.train, study.test, draw) for draw in range(draws)]
    iterations = study.pick(LIU_ITERATIONS, 10)
    jobs = (
        {"sample": sample, "draw": draw, "model": model, "variant": v, "iterations": iterations}
        for draw, sample in enumerate(samples)
        for model, v in variants.items()
    )
    return study.run(name, run_once, jobs)


def liu_runs(study: Study) -> pd.DataFrame:
    """Return the runs behind Tables 2 and 3, with random search as a control."""
    briefer = {k: replace(v, stock_sample=min(v.stock_sample, 1)) for k, v in PAPER.items()}
    return run_variants(study, "liu", study.pick(PAPER, briefer), study.pick(30, 2))
