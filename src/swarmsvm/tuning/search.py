"""Hyperparameter search by a swarm, with the interface of ``GridSearchCV``."""

import time
from collections.abc import Mapping
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.metrics import check_scoring
from sklearn.model_selection._search import BaseSearchCV
from tqdm import tqdm

from swarmsvm.optimizers import Optimizer, choose_optimizer, minimize
from swarmsvm.optimizers.core import check_count
from swarmsvm.optimizers.minimizer import DEFAULT_MAX_EVALS
from swarmsvm.tuning.fitness import Fitness
from swarmsvm.tuning.space import SearchSpace
from swarmsvm.tuning.validation import TIMES

PROGRESS_AFTER_SECONDS = 5


def _column(params: list[dict], name: str) -> np.ndarray:
    values = [candidate[name] for candidate in params]
    numbers = all(isinstance(value, Real) for value in values)
    return np.array(values) if numbers else np.fromiter(values, object)


class SwarmSearchCV(BaseSearchCV):
    """Tune an estimator by cross-validation, with a swarm choosing the candidates.

    The optimizer minimises ``100 * (1 - score)``. A search over ``C`` and ``gamma`` of an RBF
    ``SVC``, or ``c`` and ``sigma`` of an ``LSSVC``, alone or ending a ``Pipeline``, is served by a
    fast engine. Any setting that the engine lacks (fit parameters, sparse rows, training scores,
    several scorers, a scorer of probabilities) sends the search through scikit-learn.

    The SVM engine keeps within scikit-learn's ``working_memory`` (1 GiB unless you set it) for
    each thread. A long LSSVM search looks its candidates up in a table. Wherever an approximation
    could show in the winner's scores, they are computed again exactly.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn estimator. A pipeline's transformers are fitted on each fold.
    param_bounds : dict
        For each parameter a tuple ``(low, high)``, a ``range``, a list of choices or a SciPy
        distribution, as in :class:`~swarmsvm.tuning.SearchSpace`.
    method : str or Optimizer
        As in :func:`swarmsvm.minimize`.
    scale : {"log", "linear"}
        How the optimizer sees the bounds. The papers use "linear".
    max_evals, max_iter : int, optional
        The budget, as in :func:`swarmsvm.minimize`: 1000 evaluations if neither is given.
    cv : int, splitter, iterable or "loo"
        As in scikit-learn. "loo" pools the left-out predictions and scores them once, with
        class weights fixed from all rows.
    random_state : int, RandomState or None
        Seeds the optimizer. It does not shuffle the folds.
    progress : bool
        Show a progress bar on standard error once a search has taken five seconds.
    scoring, n_jobs, refit, error_score, return_train_score
        As in ``GridSearchCV``. With several scorers, ``refit`` names the one to follow.

    Attributes
    ----------
    best_params_, best_score_, best_index_, best_estimator_
        As in ``GridSearchCV``. Scores tie if they agree to 13 decimals, and the earliest wins.
    cv_results_ : dict
        As in ``GridSearchCV``, with one row for each evaluation, in order.
    history_ : History
        The optimizer's record. On the log scale its positions are base-10 logarithms.
    n_iter_ : int
        The optimizer's iterations.
    fast_path_ : bool
        Whether the engine scored every candidate.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.svm import SVC
    >>> from swarmsvm import SwarmSearchCV
    >>> search = SwarmSearchCV(SVC(), {"C": (0.1, 100), "gamma": (0.01, 1000)}, max_evals=100)
    >>> search = search.fit(*load_iris(return_X_y=True))
    >>> search.best_score_ > 0.97, search.fast_path_
    (True, True)
    """

    def __init__(
        self,
        estimator: Any,
        param_bounds: Mapping[str, Any],
        *,
        method: str | Optimizer = "cmvo",
        scale: str = "log",
        max_evals: int | None = None,
        max_iter: int | None = None,
        cv: Any = 5,
        scoring: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        refit: Any = True,
        error_score: Any = np.nan,
        return_train_score: bool = False,
        progress: bool = True,
    ) -> None:
        self.estimator = estimator
        self.param_bounds = param_bounds
        self.method = method
        self.scale = scale
        self.max_evals = max_evals
        self.max_iter = max_iter
        self.cv = cv
        self.scoring = scoring
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.refit = refit
        self.error_score = error_score
        self.return_train_score = return_train_score
        self.progress = progress

    def fit(self, X: Any, y: Any = None, *, groups: Any = None, **fit_params: Any) -> Self:
        """Run the search, then refit the best candidate on all rows."""
        space = SearchSpace(self.param_bounds, self.scale)
        metric = self._set_scorer()
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31 - 1)
        budget: dict[str, Any] = {"max_evals": self.max_evals, "max_iter": self.max_iter}
        planned = self._planned_evaluations()
        fitness = Fitness(
            self.estimator,
            X,
            y,
            space,
            cv=self.cv,
            scoring=self.scoring,
            budget=planned,
            groups=groups,
            metric=metric,
            fit_params=fit_params,
            n_jobs=self.n_jobs,
            error_score=self.error_score,
            return_train_score=self.return_train_score,
        )
        quiet = {} if self.progress else {"disable": True}
        with tqdm(total=planned, delay=PROGRESS_AFTER_SECONDS, leave=False, **quiet) as bar:

            def costs(points: np.ndarray) -> list[float]:
                batch = fitness(points)
                bar.update(len(batch))
                return batch

            result = minimize(
                costs, space.bounds, self.method, seed=seed, vectorized=True, **budget
            )
        self.history_, self.n_iter_ = result.history, result.nit
        self.fast_path_, self.n_splits_ = fitness.fast, fitness.n_splits
        self._report(fitness)
        if self.refit:
            start = time.perf_counter()
            best = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
            self.best_estimator_ = best.fit(X, y, **fit_params)
            self.refit_time_ = time.perf_counter() - start
            if hasattr(best, "feature_names_in_"):
                self.feature_names_in_ = best.feature_names_in_
        return self

    def _planned_evaluations(self) -> int:
        """Refuse a bad method or budget before any costly set-up; return about how many it buys."""
        if self.max_iter is None:
            limit = DEFAULT_MAX_EVALS if self.max_evals is None else self.max_evals
            choose_optimizer(self.method, limit)
            return limit
        check_count("max_iter", self.max_iter, 1)
        whole = choose_optimizer(self.method, self.max_evals).population * self.max_iter
        return min(whole, self.max_evals or whole)

    def _set_scorer(self) -> str:
        """Set ``scorer_``; return the name of the score that the optimizer follows."""
        self.multimetric_ = isinstance(self.scoring, list | tuple | set | dict)
        self.scorer_ = check_scoring(self.estimator, self.scoring)
        if callable(self.scoring) and isinstance(self.refit, str):  # it may return a dict of scores
            return self.refit
        if not self.multimetric_:
            return "score"
        self.scorer_ = self.scorer_._scorers
        if self.refit not in self.scorer_:
            raise ValueError(f"with several scorers, refit must name one of {list(self.scorer_)}")
        return self.refit

    def _report(self, fitness: Fitness) -> None:
        """Set ``cv_results_`` and the best candidate from the history."""
        costs, points = self.history_.costs, self.history_.positions
        outcomes = fitness.outcomes(points)
        if np.isnan(costs).all() or all("error" in outcome for outcome in outcomes):
            cause = outcomes[0].get("error")
            unscored = (
                "The scorer gave no single number. If it gives several, refit must name one; "
                'error_score="raise" shows any failure.'
            )
            raise ValueError(f"no candidate could be scored. {cause or unscored}")
        self.multimetric_ |= fitness.key != "test_score"
        params = [fitness.space.params(point) for point in points.tolist()]
        best = int(np.nanargmin(costs))
        if outcomes[best].get("approximate"):
            (outcomes[best],) = fitness.evaluate([params[best]], exact=True)

        results: dict[str, Any] = {t: np.array([o.get(t, np.nan) for o in outcomes]) for t in TIMES}
        results |= {f"param_{name}": _column(params, name) for name in params[0]}
        results["params"] = params
        failed = np.full(self.n_splits_, np.nan)
        for name in (key for key in outcomes[best] if key.startswith(("test_", "train_"))):
            scores = np.array([outcome.get(name, failed) for outcome in outcomes])
            results |= {f"split{k}_{name}": column for k, column in enumerate(scores.T)}
            results[f"mean_{name}"], results[f"std_{name}"] = scores.mean(1), scores.std(1)
            if name.startswith("test_"):
                order = costs if name == fitness.key else -results[f"mean_{name}"]
                ranks = rankdata(np.nan_to_num(order, nan=np.inf), method="min")
                results[f"rank_{name}"] = ranks.astype(np.int32)
        self.cv_results_ = results
        self.best_index_ = self.refit(results) if callable(self.refit) else best
        self.best_params_ = params[self.best_index_]
        self.best_score_ = float(results[f"mean_{fitness.key}"][self.best_index_])
