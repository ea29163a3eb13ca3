"""Wang's system, by the steps of its Section 2.3: a cascade of LSSVMs, each tuned by IPSO.

:func:`fit_wang` is the whole of it. What the text leaves open is a field of :class:`Reading`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from swarmsvm.data import Sample, encode
from swarmsvm.models import LSSVC
from swarmsvm.models.cascade import stage_problems
from swarmsvm.optimizers import ACO, IPSO, PSO, Optimizer, OptimizeResult, RandomSearch, minimize
from swarmsvm.optimizers.minimizer import METHODS
from swarmsvm.tuning import Fitness, SearchSpace

WANG_BOX = {"c": (0.01, 100.0), "sigma": (0.1, 10.0)}
WANG_ITERATIONS = 100
WANG_ORDER = ("normal", "probe", "r2l", "u2r", "dos")
_WANG_SWARM: dict = {"population": 20, "inertia": (0.9, 0.4), "c1": 2, "c2": 2, "max_speed": 0.2}
WANG_OPTIMIZERS: dict[str, Optimizer] = {
    "pso": PSO(**_WANG_SWARM),
    "ipso": IPSO(**_WANG_SWARM, swarms=10, variance_threshold=1.0, distance_threshold=0.1),
    "aco": ACO(20, q=0.2, xi=0.85),
    "random": RandomSearch(20),
}
OPTIONS = {
    "detected": ("named", "flagged"),
    "imbalance": ("ignored", "weighted", "subsampled"),
    "structure": ("cascade", "per attack"),
    "threshold": ("zero", "equal error"),
    "source": ("10% file", "pooled"),
}


@dataclass(frozen=True)
class Reading:
    """One way to read the paper. The defaults are the first reading.

    Attributes
    ----------
    detected : {"named", "flagged"}
        Whether Eq. 15 counts an attack that is given its own category, or any alarm.
    imbalance : {"ignored", "weighted", "subsampled"}
        Give both classes of a stage the same total weight, or train on only as many normal rows
        as there are attack rows.
    structure : {"cascade", "per attack"}
        The chain of Section 2.3, or one machine for each attack against the normal rows, as
        Table 1's rows suggest.
    threshold : {"zero", "equal error"}
        Where each machine cuts its decision values; see :func:`equal_error_threshold`.
    source : {"10% file", "pooled"}
        Draw the sample from the 10% file, or from it and ``corrected`` together.
    """

    detected: str = "named"
    imbalance: str = "ignored"
    structure: str = "cascade"
    threshold: str = "zero"
    source: str = "10% file"

    def __post_init__(self) -> None:
        for name, allowed in OPTIONS.items():
            if (given := getattr(self, name)) not in allowed:
                raise ValueError(f"{name} must be one of {allowed}; got {given!r}")


FIRST_READING = Reading()
# Chosen for its closeness to the paper's Table 2; Chapter 10 ranks all the readings.
CLOSEST_READING = Reading(detected="flagged", threshold="equal error")


def prepare(sample: Sample) -> tuple[np.ndarray, ...]:
    """Step 1: return ``X, y, X_test, y_test``, as numbers and categories."""
    X, X_test = encode(sample)
    y, y_test = (records["category"].to_numpy(str) for records in sample)
    return X, y, X_test, y_test


def equal_error_threshold(values: np.ndarray, targets: np.ndarray) -> float:
    """Return the cut at which classes 0 and 1 are misjudged equally often.

    Examples
    --------
    >>> import numpy as np
    >>> from swarmsvm.papers.wang import equal_error_threshold
    >>> equal_error_threshold(np.array([0, 1, 3, 2, 4, 5]), np.array([0, 0, 0, 1, 1, 1]))
    2.5
    """
    levels = np.unique(values)
    cuts = np.append((levels[:-1] + levels[1:]) / 2, levels[-1])
    # The share of each class that lies at or below each cut.
    rejected, missed = (
        np.sort(part).searchsorted(cuts, "right") / len(part)
        for part in (values[targets == 0], values[targets == 1])
    )
    return float(cuts[abs(1 - rejected - missed).argmin()])


class Stage:
    """One machine's training rows, with targets of 1 for the class it claims.

    Its fitness and its fits are kept, so that searches which share a stage pay for them once.
    ``budget`` is the number of candidates that they will try in all.
    """

    def __init__(
        self, estimator: Any, X: np.ndarray, targets: np.ndarray, box: Mapping, budget: int
    ) -> None:
        self.estimator, self.X, self.targets, self.budget = estimator, X, targets, budget
        self.space = SearchSpace(box, "linear")
        # Only the LSSVM has a closed form for leaving one row out.
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        self.cv = "loo" if isinstance(estimator, LSSVC) else folds
        self._machines: dict[tuple, Any] = {}
        self._thresholds: dict[Any, float] = {}

    @cached_property
    def fitness(self) -> Fitness:
        """Step 3: the balanced error on held-out training rows, in percent."""
        how: dict = {"cv": self.cv, "scoring": "balanced_accuracy", "budget": self.budget}
        return Fitness(self.estimator, self.X, self.targets, self.space, **how)

    def fit(self, params: dict) -> Any:
        """Step 7: return the machine with these parameters, fitted."""
        if (key := tuple(params.items())) not in self._machines:
            machine = clone(self.estimator).set_params(**params)
            self._machines[key] = machine.fit(self.X, self.targets)
        return self._machines[key]

    def threshold(self, params: dict, reading: Reading) -> float:
        """Return the decision value above which that machine claims a row."""
        if reading.threshold == "zero":
            return 0.0
        machine = self.fit(params)
        if machine in self._thresholds:
            return self._thresholds[machine]
        if self.cv == "loo":
            values = self.fitness.held_out({"c": machine.c, "sigma": machine.sigma_})
        else:
            how: dict = {"cv": self.cv, "method": "decision_function"}
            values = cross_val_predict(machine, self.X, self.targets, **how)
        self._thresholds[machine] = equal_error_threshold(values, self.targets)
        return self._thresholds[machine]


def make_stages(
    X: np.ndarray,
    y: np.ndarray,
    order: Sequence,
    reading: Reading,
    budget: int,
    seed: int = 0,
    estimator: Any = None,
    box: Mapping = WANG_BOX,
) -> list[Stage]:
    """Split the training rows into two-class problems, one a machine."""
    if sorted(order) != np.unique(y).tolist() or len(order) < 2:
        raise ValueError(f"order must name each of y's two or more classes once; got {order}")
    estimator = LSSVC(sigma=1.0) if estimator is None else clone(estimator)
    if reading.imbalance == "weighted":
        estimator.set_params(class_weight="balanced")
    if reading.imbalance == "subsampled":
        normal = np.flatnonzero(y == order[0])
        shuffled = np.random.default_rng(seed).permutation(normal)
        dropped = shuffled[len(y) - len(normal) :]
        X, y = np.delete(X, dropped, axis=0), np.delete(y, dropped)
    if reading.structure == "cascade":
        problems = list(stage_problems(y, order))
    else:
        pairs = [np.isin(y, [order[0], attack]) for attack in order[1:]]
        problems = [(rows, 1 * (y[rows] != order[0])) for rows in pairs]
    return [Stage(estimator, X[rows], t, box, budget) for rows, t in problems]


def wang_optimizer(method: str | Optimizer) -> Optimizer:
    """Look a name up: the paper's settings if it has any, and else its 20 particles."""
    if not isinstance(method, str):
        return method
    if (name := method.lower()) not in METHODS:
        raise ValueError(f"unknown optimizer {method!r}; choose from {', '.join(METHODS)}")
    return WANG_OPTIMIZERS.get(name) or METHODS[name](_WANG_SWARM["population"])


def tune(
    stages: list[Stage],
    optimizer: Optimizer,
    iterations: int,
    seed: int | Sequence[int],
) -> list[OptimizeResult]:
    """Steps 2 to 6: search each stage's box, with a swarm of its own."""
    streams = np.random.default_rng(seed).spawn(len(stages))
    how: dict = {"max_iter": iterations, "vectorized": True}
    return [
        minimize(stage.fitness, stage.space.bounds, optimizer, seed=rng, **how)
        for stage, rng in zip(stages, streams, strict=True)
    ]


class System:
    """The fitted detector: one machine and one threshold for each stage."""

    def __init__(
        self,
        stages: list[Stage],
        chosen: list[dict],
        order: Sequence,
        reading: Reading,
    ) -> None:
        self.order, self.reading = list(order), reading
        pairs = list(zip(stages, chosen, strict=True))
        self.machines = [stage.fit(params) for stage, params in pairs]
        self.thresholds = [stage.threshold(p, reading) for stage, p in pairs]

    def names(self, X: np.ndarray) -> np.ndarray:
        """Say which names each row gets: a column for each class, in order."""
        claims = np.column_stack(
            [
                m.decision_function(X) > cut if cut else m.predict(X) == 1
                for m, cut in zip(self.machines, self.thresholds, strict=True)
            ]
        )
        if self.reading.structure == "cascade":
            claims &= claims.cumsum(axis=1) == 1  # the first claim wins
            return np.column_stack([claims, ~claims.any(axis=1)])
        # Machines that work side by side may give one row several names.
        return np.column_stack([~claims.any(axis=1), claims])

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return each row's class: the first in order, if it has several."""
        return np.array(self.order)[self.names(X).argmax(axis=1)]


def fit_wang(
    X: np.ndarray,
    y: np.ndarray,
    order: Sequence = WANG_ORDER,
    reading: Reading = FIRST_READING,
    optimizer: str | Optimizer = "ipso",
    iterations: int = WANG_ITERATIONS,
    seed: int = 0,
) -> System:
    """Tune and fit Wang's detector, on rows scaled to [0, 1].

    ``order`` names each class of ``y`` once, the normal one first. :func:`prepare` gives ``X``
    and ``y`` for KDD records.

    Examples
    --------
    >>> import numpy as np
    >>> from swarmsvm.papers.wang import fit_wang
    >>> X, y = np.array([[0], [0.1], [0.5], [0.6], [0.9], [1]]), np.repeat(["a", "b", "c"], 2)
    >>> fit_wang(X, y, order=["a", "b", "c"], iterations=5).predict([[0.05], [0.95]])
    array(['a', 'c'], dtype='<U1')
    """
    optimizer = wang_optimizer(optimizer)
    budget = optimizer.population * iterations
    stages = make_stages(X, y, order, reading, budget, seed)
    results = tune(stages, optimizer, iterations, seed)
    chosen = [stages[0].space.params(result.x) for result in results]
    return System(stages, chosen, order, reading)
