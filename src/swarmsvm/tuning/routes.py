"""Choose a fast route for a search, but only when it implements every setting in play."""

from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn import get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC
from sklearn.utils import _safe_indexing, check_array
from sklearn.utils.multiclass import check_classification_targets

from swarmsvm.models.lssvm import LSSVC, winning_class
from swarmsvm.tuning.folds import Folds, Split
from swarmsvm.tuning.lssvm_folds import LssvmFolds
from swarmsvm.tuning.scoring import FoldScorer, response_needed
from swarmsvm.tuning.space import SearchSpace
from swarmsvm.tuning.svm_folds import SvmFolds
from swarmsvm.tuning.table import Table

SEARCHABLE = {SVC: ("C", "gamma"), LSSVC: ("c", "sigma")}
# An SVC's other settings must be at their defaults, unless handled here or unable to matter.
SVC_HANDLED = {"C", "gamma", "class_weight", "tol"}
SVC_IRRELEVANT = {"cache_size", "coef0", "degree", "random_state", "shrinking"}
FINEST_TOL = 5e-6  # float32 gradients can be trusted only above this
LARGEST_C = 1e5  # nor float32 kernel values, once multiplied by more than this
TABLE_TOLERANCE = 4e-3  # a table's error is up to about four times its series' last terms


class _SvmEngine:
    """Held-out answers of ``SVC`` for one candidate."""

    tabulated = False

    def __init__(self, folds: Folds, tol: float, memory: float, want_values: bool) -> None:
        self.solver = SvmFolds(folds, tol, memory, want_values)
        self.heaviest = folds.weights().max()
        self.named = {"auto": 1 / folds.X.shape[1]}
        if folds.splits:  # "scale" only comes here with one split
            variance = folds.X[folds.splits[0][0]].var()
            self.named["scale"] = self.named["auto"] / variance if variance else 1.0

    def __call__(self, C: float, gamma: Any, exact: bool) -> np.ndarray:
        if C * self.heaviest > LARGEST_C:
            raise FloatingPointError("C is too large for single precision")
        return self.solver(float(C), float(self.named.get(gamma, gamma)))


class _LssvmEngine:
    """Held-out answers of ``LSSVC`` for one candidate, from a table where one pays."""

    def __init__(self, folds: Folds, spans: list, budget: int, want_values: bool) -> None:
        self.solver, self.want_values, self.tabulated = LssvmFolds(folds), want_values, False
        # A table costs hundreds of exact solves. On few rows those are quick, so only a whole
        # study's worth of candidates gets a table there, and then a finer one.
        few = len(folds.X) < 500
        pays = budget >= (5000 if few else 600 if folds.splits else 300)
        well_conditioned = len(folds.X) * self.solver.heaviest * spans[0][1] < 1e10
        if pays and well_conditioned:
            signs_only = len(folds.classes) == 2 and not want_values
            tolerance = 1e-4 if few else TABLE_TOLERANCE
            with suppress(FloatingPointError):
                self.table = Table(
                    self.solver.for_every_c, spans[0], spans[1], tolerance, signs_only
                )
                self.tabulated = True

    def __call__(self, c: float, sigma: float, exact: bool) -> np.ndarray:
        values = (self.table if self.tabulated and not exact else self.solver.exact)(c, sigma)
        return values if self.want_values else winning_class(values)


class FastRoute:
    """Per-fold scores of an RBF ``SVC`` or an ``LSSVC``, alone or at the end of a pipeline."""

    def __init__(
        self,
        model: Any,
        prefix: str,
        problems: list[Folds],
        scoring: Any,
        space: SearchSpace,
        budget: int,
    ) -> None:
        self.names = [prefix + name for name in SEARCHABLE[type(model)]]
        self.fixed = [getattr(model, name) for name in SEARCHABLE[type(model)]]
        truth = [p.codes[test] for p in problems for _, test in p.splits or []]
        self.scorer = FoldScorer(scoring, problems[0].classes, truth or [problems[0].codes])
        want_values = response_needed(scoring) == "decision_function"
        self.engines: list[_SvmEngine] | list[_LssvmEngine]
        if type(model) is SVC:
            memory = get_config()["working_memory"] * 2**20 / len(problems)
            self.engines = [_SvmEngine(p, model.tol, memory, want_values) for p in problems]
        else:
            spans = [
                space.spans.get(n, (v, v)) for n, v in zip(self.names, self.fixed, strict=True)
            ]
            self.engines = [_LssvmEngine(p, spans, budget, want_values) for p in problems]
        self.tabulated = any(engine.tabulated for engine in self.engines)

    def __call__(self, params: dict, exact: bool = False) -> np.ndarray:
        """Return each fold's score; raise ``FloatingPointError`` if that cannot be trusted."""
        penalty, width = (params.get(n, v) for n, v in zip(self.names, self.fixed, strict=True))
        return self.scorer(np.concatenate([run(penalty, width, exact) for run in self.engines]))


def _implemented(model: Any, prefix: str, space: SearchSpace) -> bool:
    """Say whether a fast route honours all of the model's settings over the whole space."""
    if type(model) not in SEARCHABLE:
        return False
    searchable = {prefix + name: name for name in SEARCHABLE[type(model)]}
    if not set(space.spans) <= set(searchable):
        return False
    lowest = [space.spans.get(full, [getattr(model, name)])[0] for full, name in searchable.items()]
    if type(model) is SVC:
        defaults = SVC().get_params()
        others = set(defaults) - SVC_HANDLED - SVC_IRRELEVANT
        if any(getattr(model, name) != defaults[name] for name in others):
            return False
        named_gamma = lowest[1] in ("scale", "auto")
        lowest = [lowest[0], 1 if named_gamma else lowest[1], model.tol - FINEST_TOL]
    if isinstance(model.class_weight, dict):
        lowest += model.class_weight.values()
    return all(isinstance(value, Real) and 0 < float(value) < np.inf for value in lowest)


def _transformed(steps: Any, X: Any, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> list:
    """Return the training rows and the test rows, through steps fitted on the first alone."""
    parts = [_safe_indexing(X, train), _safe_indexing(X, test)]
    if steps is not None:
        steps = clone(steps)
        parts = [steps.fit_transform(parts[0], y[train]), steps.transform(parts[1])]
    return parts


def fast_route(
    estimator: Any,
    X: Any,
    y: Any,
    splits: list[Split] | None,
    scoring: Any,
    space: SearchSpace,
    budget: int,
) -> FastRoute | None:
    """Return the fast route for this search, or None if scikit-learn must do the work."""
    model, prefix, steps = estimator, "", None
    if type(estimator) is Pipeline:
        name, model = estimator.steps[-1]
        prefix, steps = f"{name}__", estimator[:-1] if len(estimator) > 1 else None
    response = response_needed(scoring)
    if not (response and np.ndim(y) == 1 and _implemented(model, prefix, space)):
        return None
    y = np.asarray(y)
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if splits is None:
        every_fold_has_every_class = np.bincount(codes).min() > 1
    else:
        every_fold_has_every_class = all(
            len(np.unique(codes[a])) == len(classes) for a, _ in splits
        )
    if not every_fold_has_every_class or (response != "predict" and len(classes) > 2):
        return None

    # Where the rows or the kernel differ from fold to fold, each fold is a problem of its own.
    scaled = type(model) is SVC and model.gamma == "scale" and f"{prefix}gamma" not in space.spans
    parts: list[tuple[list, np.ndarray, list[Split] | None]] = [([X], codes, splits)]
    if steps is not None or scaled:
        if splits is None:
            return None
        parts = []
        for train, test in splits:
            rows = np.concatenate([train, test])
            split = np.arange(len(train)), np.arange(len(train), len(rows))
            parts.append((_transformed(steps, X, y, train, test), codes[rows], [split]))
    if any(issparse(block) for blocks, *_ in parts for block in blocks):
        return None
    problems = []
    for blocks, labels, own_splits in parts:
        numbers = [check_array(block, dtype=np.float64, input_name="X") for block in blocks]
        problems.append(Folds(np.vstack(numbers), labels, classes, own_splits, model.class_weight))
    return FastRoute(model, prefix, problems, scoring, space, budget)
