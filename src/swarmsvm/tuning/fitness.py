"""The cost that an optimizer minimises: cross-validation error, in percent."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv
from sklearn.utils import indexable
from sklearn.utils.validation import _num_samples

from swarmsvm import engine
from swarmsvm.tuning.space import SearchSpace
from swarmsvm.tuning.validation import Validation, response_needed


class Fitness:
    """``100 * (1 - score)`` of an estimator over a :class:`SearchSpace`, for ``minimize``.

    A cost depends on the candidate alone, so it is computed once, and many searches may share
    one ``Fitness``. ``budget`` is how many candidates they will try in all. ``metric`` names the
    score to follow where ``scoring`` has several. The other arguments are as in
    ``GridSearchCV``, but ``cv`` may also be "loo".

    Attributes
    ----------
    fast : bool
        Whether the engine has scored every candidate so far.
    tabulated : bool
        Whether it interpolates in a table.
    """

    def __init__(
        self,
        estimator: Any,
        X: Any,
        y: Any,
        space: SearchSpace,
        *,
        cv: Any = 5,
        scoring: Any = None,
        budget: int = 1,
        groups: Any = None,
        metric: str = "score",
        fit_params: dict | None = None,
        **options: Any,
    ) -> None:
        X, y, groups = indexable(X, y, groups)
        space.check(estimator)
        check_scoring(estimator, scoring)
        if is_classifier(estimator) and y is not None and len(np.unique(y)) < 2:
            raise ValueError("y has only one class; tuning a classifier needs at least two")
        splits = None
        if isinstance(cv, str) and cv == "loo":
            if not (is_classifier(estimator) and response_needed(scoring)):
                raise ValueError(
                    'cv="loo" pools a classifier\'s labels or decision values under one scorer; '
                    "for anything else use cv=LeaveOneOut()"
                )
        else:
            splitter = check_cv(cv, y, classifier=is_classifier(estimator))
            rows = np.arange(_num_samples(X))  # turns masks and lists into positions
            splits = [(rows[train], rows[test]) for train, test in splitter.split(X, y, groups)]
            if not splits:
                raise ValueError("cv gave no splits; is it an iterator that was already used?")
        self.space, self.key = space, f"test_{metric}"
        self.n_splits = len(splits) if splits else 1
        self.validation = Validation(estimator, X, y, splits, scoring, fit_params or {}, options)
        self.engine = engine.prepare_search(self.validation, space, budget)
        self.fast = self.engine is not None
        self.tabulated = self.engine is not None and self.engine.tabulated
        self._outcomes: dict[tuple, dict] = {}

    def __call__(self, points: np.ndarray) -> list[float]:
        """Return the cost of each point in a batch."""
        return [self.cost(outcome) for outcome in self.outcomes(points)]

    def cost(self, outcome: dict) -> float:
        """Return an outcome's error in percent, rounded so that equal errors tie exactly."""
        if self.key not in outcome:
            return np.nan
        return round(100 * (1 - float(outcome[self.key].sum()) / self.n_splits), 11)

    def outcomes(self, points: np.ndarray) -> list[dict]:
        """Return each point's times and per-fold scores, computing only those not yet known."""
        candidates = [self.space.params(point) for point in np.asarray(points).tolist()]
        keys = [tuple(map(_key, params.values())) for params in candidates]
        new = {k: p for k, p in zip(keys, candidates, strict=True) if k not in self._outcomes}
        if new:
            self._outcomes.update(zip(new, self.evaluate(list(new.values())), strict=True))
        return [self._outcomes[key] for key in keys]

    def evaluate(self, candidates: list[dict], exact: bool = False) -> list[dict[str, Any]]:
        """Cross-validate parameter dicts. With ``exact``, no approximation may show in a score."""
        outcomes: list = [None] * len(candidates)
        if self.engine is not None:
            outcomes = self.engine.score(candidates, exact)
        declined = [k for k, outcome in enumerate(outcomes) if outcome is None]
        if declined:
            self.fast &= exact
            for k, outcome in zip(
                declined, self.validation([candidates[k] for k in declined]), strict=True
            ):
                outcomes[k] = outcome
                if "test_score" in outcome and "error" not in outcome:
                    self.key = "test_score"  # a callable shows only now that it has just one score
        return outcomes

    def held_out(self, params: dict) -> np.ndarray:
        """Return one candidate's exact held-out decision values, fold after fold."""
        values = self.engine.held_out(params) if self.engine else None
        return self.validation.held_out(params, "decision_function") if values is None else values


def _key(value: Any) -> Any:
    """Tell choices apart that cannot be hashed, or that are equal but of different types."""
    return (
        value if type(value) is float else (type(value), value if np.isscalar(value) else id(value))
    )
