"""Liu et al.'s system, in the order of their Fig. 2: scale, PCA, tune an SVM by CMVO, detect."""

import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from swarmsvm.data import min_max, ordinal_codes
from swarmsvm.models import pca
from swarmsvm.optimizers import CMVO, GA, METHODS, MVO, PSO, Optimizer, RandomSearch
from swarmsvm.tuning import SearchSpace, SwarmSearchCV

# What Section 4.3 states.
LIU_BOX = {"C": (0.1, 100.0), "gamma": (0.01, 1000.0)}
LIU_POPULATION = 5
LIU_ITERATIONS = 200
LIU_SPEED_LIMIT = 5
# The paper gives no threshold for the cumulative contribution; this one is customary.
LIU_PCA_SHARE = 0.95


def _speed_shares(box: Mapping[str, Any]) -> tuple[float, ...]:
    """Turn the speed limit, which is in the parameters' units, into shares of the box's sides."""
    sides = np.ptp(SearchSpace(box, "linear").bounds, axis=1)
    return tuple(np.minimum(LIU_SPEED_LIMIT / sides, 1).tolist())


# The inertia, the oversampling and beta are ours. Random search is a control that the paper lacks.
LIU_OPTIMIZERS: dict[str, Optimizer] = {
    "pso": PSO(
        LIU_POPULATION, inertia=(0.9, 0.4), c1=1.5, c2=1.7, max_speed=_speed_shares(LIU_BOX)
    ),
    "ga": GA(LIU_POPULATION, crossover=0.8, mutation=0.01),
    "mvo": MVO(LIU_POPULATION),
    "cmvo": CMVO(LIU_POPULATION, oversampling=10, beta=0.1),
    "random": RandomSearch(LIU_POPULATION),
}

# The values that each field of a Reading may take, the first reading's first.
OPTIONS = {
    "mutation": ("bit", "chromosome", "gene"),
    "speed_limit": ("binding", "loose"),
    "survivor": ("new", "better"),
    "scale": ("linear", "log"),
    "fitness": ("folds", "test rows"),
    "sample": ("fresh", "shared"),
}


@dataclass(frozen=True)
class Reading:
    """One answer to each point that the text leaves open. The defaults are the first reading.

    Attributes
    ----------
    mutation : {"bit", "chromosome", "gene"}
        What GA mutates with probability 0.01. A gene is a whole real-coded parameter.
    speed_limit : {"binding", "loose"}
        PSO's limit of 5 is in the units of C and g, or so large that it never binds. On a log
        scale a binding limit stays the same share of each side of the box.
    survivor : {"new", "better"}
        Which of a universe's old and new positions MVO and CMVO keep in Step 4.
    scale : {"linear", "log"}
        How the optimizer sees the box.
    fitness : {"folds", "test rows"}
        Where a candidate's error is measured. "test rows" is a leak, which only
        :mod:`swarmsvm.experiments.liu` commits, to measure it.
    sample : {"fresh", "shared"}
        Whether each of an experiment's runs draws its own sample.

    Examples
    --------
    >>> from swarmsvm.papers.liu import Reading
    >>> Reading(speed_limit="loose").optimizer("pso")
    PSO(population=5, inertia=(0.9, 0.4), c1=1.5, c2=1.7, max_speed=None)
    """

    mutation: str = "bit"
    speed_limit: str = "binding"
    survivor: str = "new"
    scale: str = "linear"
    fitness: str = "folds"
    sample: str = "fresh"

    def __post_init__(self) -> None:
        for option, value in asdict(self).items():
            if value not in OPTIONS[option]:
                raise ValueError(f"{option} must be one of {OPTIONS[option]}, not {value!r}")

    def optimizer(self, name: str, box: Mapping[str, Any] = LIU_BOX) -> Optimizer:
        """Return the paper's optimizer of this name, or another with the paper's population."""
        name = name.lower()
        if name not in METHODS:
            raise ValueError(f"unknown optimizer {name!r}: give one of {', '.join(METHODS)}")
        optimizer: Any = LIU_OPTIMIZERS.get(name) or METHODS[name](LIU_POPULATION)
        if name == "ga":
            return replace(optimizer, mutate=self.mutation)
        if name == "pso":
            limit = _speed_shares(box) if self.speed_limit == "binding" else None
            return replace(optimizer, max_speed=limit)
        if name in ("mvo", "cmvo"):
            return replace(optimizer, greedy=self.survivor == "better")
        return optimizer


FIRST_READING = Reading()
# Of the leak-free readings, Chapter 7 finds this one nearest to Table 3. It was chosen for that.
CLOSEST_READING = Reading(mutation="chromosome", speed_limit="loose")


@dataclass(frozen=True)
class Processing:
    """Stage 1 as fitted: each column's range, and the principal axes (None without PCA)."""

    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    axes: np.ndarray | None

    def transform(self, codes: np.ndarray) -> np.ndarray:
        """Scale rows of numbers (Eq. 17), and project them (Eq. 14)."""
        X = min_max(codes, self.low, self.high)
        return X if self.axes is None else pca.project(X, self.mean, self.axes)


def fit_processing(codes: np.ndarray, pca_share: float | None = LIU_PCA_SHARE) -> Processing:
    """Stage 1: learn the ranges and the axes from the training rows."""
    low, high = codes.min(axis=0), codes.max(axis=0)
    mean, variances, axes = pca.principal_axes(min_max(codes, low, high))
    if pca_share is None:
        return Processing(low, high, mean, None)
    kept = pca.components_needed(variances, pca_share)  # Eq. 15
    return Processing(low, high, mean, axes[:, :kept])


def five_folds(seed: int) -> StratifiedKFold:
    """Return the folds on which an SVM is validated."""
    return StratifiedKFold(5, shuffle=True, random_state=seed)


def liu_search(
    seed: int = 0, method: str = "cmvo", reading: Reading = FIRST_READING
) -> SwarmSearchCV:
    """Stage 2: return the search for C and g, unfitted."""
    if reading.fitness != "folds":
        raise ValueError("the system never sees test rows; experiments.liu can commit that leak")
    return SwarmSearchCV(
        SVC(),
        LIU_BOX,
        method=reading.optimizer(method),
        scale=reading.scale,
        max_iter=LIU_ITERATIONS,
        cv=five_folds(seed),
        random_state=seed,
    )


@dataclass(frozen=True)
class System:
    """The fitted system, with its finished search and the CPU seconds that the search took."""

    processing: Processing
    search: SwarmSearchCV
    svm: Any
    search_seconds: float

    def detect(self, codes: np.ndarray) -> np.ndarray:
        """Stage 3: return whether each row of numbers is flagged as an attack."""
        return self.svm.predict(self.processing.transform(codes))


def fit_system(
    codes: np.ndarray,
    is_attack: np.ndarray,
    search: SwarmSearchCV,
    pca_share: float | None = LIU_PCA_SHARE,
) -> System:
    """Fit Fig. 2 to a table of numbers, tuning by a copy of ``search``."""
    processing = fit_processing(codes, pca_share)
    X = processing.transform(codes)
    start = time.thread_time()
    search = clone(search).set_params(refit=False).fit(X, is_attack)
    seconds = time.thread_time() - start  # what Table 2 compares
    svm = clone(search.estimator).set_params(**search.best_params_)
    return System(processing, search, svm.fit(X, is_attack), seconds)


def encode_records(records: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return KDD records as a table of numbers (Section 4.2), and which are attacks.

    Examples
    --------
    >>> from swarmsvm.data import liu_sample, stand_in
    >>> from swarmsvm.papers.liu import encode_records, fit_system, liu_search
    >>> train, test = map(encode_records, liu_sample(*stand_in(), seed=0))
    >>> system = fit_system(*train, liu_search().set_params(max_iter=1))
    >>> system.detect(test[0]).shape
    (4000,)
    """
    return ordinal_codes(records), (records["category"] != "normal").to_numpy()
