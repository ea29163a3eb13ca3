"""The cost that an optimizer minimises: cross-validation error, in percent."""

import time
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv
from sklearn.utils import indexable
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import _num_samples

from swarmsvm.tuning.routes import fast_route
from swarmsvm.tuning.scoring import response_needed
from swarmsvm.tuning.space import SearchSpace
from swarmsvm.tuning.validation import TIMES, Validation

# Handing a batch to joblib takes about this long, so quicker batches are not handed over.
DISPATCH_SECONDS = 0.03


class Fitness:
    """``100 * (1 - score)`` of an estimator over a :class:`SearchSpace`, for ``minimize``.

    A cost depends on the candidate alone, so it is computed once, and many searches may share
    one ``Fitness``. ``budget`` is how many candidates they will try in all. ``metric`` names the
    score to follow where ``scoring`` has several. The other arguments are as in
    ``GridSearchCV``, but ``cv`` may also be "loo".

    Attributes
    ----------
    fast, tabulated : bool
        Whether a fast route serves this search, and whether it interpolates in a table.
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
        clone(estimator).set_params(**space.params(space.bounds[:, 0]))  # names a wrong parameter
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
        self.space, self.key, self.n_jobs = space, f"test_{metric}", options.get("n_jobs")
        self.n_splits = len(splits) if splits else 1
        self._validation = Validation(estimator, X, y, splits, scoring, fit_params or {}, options)
        self._route = None
        if not (fit_params or options.get("return_train_score")):
            self._route = fast_route(estimator, X, y, splits, scoring, space, budget)
        self.fast = self._route is not None
        self.tabulated = self._route is not None and self._route.tabulated
        self._outcomes: dict[tuple, dict] = {}
        self._seconds_each = 0.0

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
        keys = [tuple(params.values()) for params in candidates]
        new = {k: p for k, p in zip(keys, candidates, strict=True) if k not in self._outcomes}
        if new:
            self._outcomes.update(zip(new, self.evaluate(list(new.values())), strict=True))
        return [self._outcomes[key] for key in keys]

    def evaluate(self, candidates: list[dict], exact: bool = False) -> list[dict[str, Any]]:
        """Cross-validate parameter dicts. With ``exact``, nothing is looked up in a table."""
        if not self.fast:
            outcomes = self._validation(candidates)
            if "test_score" in outcomes[0] and self.key not in outcomes[0]:
                self.key = "test_score"  # a callable shows only now that it has just one score
            return outcomes
        if self.n_jobs is None or len(candidates) * self._seconds_each < DISPATCH_SECONDS:
            return [self._by_fast_route(params, exact) for params in candidates]
        # The fast routes release the GIL, and their distances are too large to send about.
        threads = Parallel(self.n_jobs, require="sharedmem")
        return threads(delayed(self._by_fast_route)(params, exact) for params in candidates)

    def _by_fast_route(self, params: dict, exact: bool) -> dict[str, Any]:
        assert self._route is not None
        start = time.perf_counter()
        try:
            scores = self._route(params, exact)
        except (FloatingPointError, np.linalg.LinAlgError):
            return self._validation([params])[0]
        self._seconds_each = seconds = time.perf_counter() - start
        times = dict.fromkeys(TIMES, 0.0) | {"mean_fit_time": seconds / self.n_splits}
        return {"test_score": scores, **times}
