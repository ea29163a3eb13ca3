"""Cross-validation by really fitting: the plain route from candidates to scores."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, LeaveOneOut
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import _safe_split
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import _check_method_params

Split = tuple[np.ndarray, np.ndarray]
TIMES = ("mean_fit_time", "std_fit_time", "mean_score_time", "std_score_time")


@dataclass
class Validation:
    """An estimator, its rows and how to score it. ``splits`` of None pools left-out answers."""

    estimator: Any
    X: Any
    y: Any
    splits: list[Split] | None
    scoring: Any
    fit_params: dict
    options: dict  # for GridSearchCV

    def __call__(self, candidates: list[dict]) -> list[dict[str, Any]]:
        """Return each candidate's times, and its scores fold by fold under names like test_score.

        The outcome of a candidate that could not be fitted at all holds its ``error``.
        """
        if self.splits is None:
            return Parallel(self.options.get("n_jobs"))(map(delayed(self._pooled), candidates))
        grid = [{name: [value] for name, value in params.items()} for params in candidates]
        search = GridSearchCV(
            self.estimator, grid, scoring=self.scoring, cv=self.splits, refit=False, **self.options
        )
        try:
            results = search.fit(self.X, self.y, **self.fit_params).cv_results_
        except ValueError as error:  # this batch had no good candidate, but a later one may
            return [self._failure(error)] * len(candidates)
        columns = {name: results[name] for name in TIMES}
        for name in (key.removeprefix("split0_") for key in results if key.startswith("split0_")):
            columns[name] = np.transpose(
                [results[f"split{k}_{name}"] for k in range(len(self.splits))]
            )
        return [{name: column[i] for name, column in columns.items()} for i in range(len(grid))]

    def held_out(self, params: dict, response: str) -> np.ndarray:
        """Return what the method named ``response`` says of the held-out rows, fold after fold."""
        model, y = clone(self.estimator).set_params(**clone(params, safe=False)), np.asarray(self.y)
        for name, value in model.get_params().items():
            # Weights that changed with the row left out would give its label away.
            if self.splits is None and name.endswith("class_weight") and value == "balanced":
                weights = compute_class_weight(value, classes=np.unique(y), y=y)
                model.set_params(**{name: dict(zip(np.unique(y), weights, strict=True))})
        # Not cross_val_predict: for decision values it recodes the labels that weights refer to.
        parts = []
        for train, test in self.splits or LeaveOneOut().split(y):
            fit_params = _check_method_params(self.X, self.fit_params, train)
            fitted = clone(model).fit(*_safe_split(model, self.X, y, train), **fit_params)
            parts.append(getattr(fitted, response)(_safe_split(model, self.X, y, test, train)[0]))
        return np.concatenate(parts)

    def _pooled(self, params: dict) -> dict[str, Any]:
        response, y = str(response_needed(self.scoring)), np.asarray(self.y)
        try:
            answers, classes = self.held_out(params, response), np.unique(y)
            answers = classes.searchsorted(answers) if response == "predict" else answers
            score = score_answers(get_scorer(self.scoring or "accuracy"), classes, answers, y)
        except Exception as error:
            return self._failure(error)
        return {"test_score": np.array([score])}

    def _failure(self, error: Exception) -> dict[str, Any]:
        score = self.options.get("error_score", np.nan)
        if score == "raise":
            raise error
        warnings.warn(f"a candidate failed, and scores {score}: {error}", FitFailedWarning, 2)
        return {"error": error, "test_score": np.full(len(self.splits or [None]), float(score))}


def response_needed(scoring: Any) -> str | None:
    """Return "predict" or "decision_function" if that is all the scorer asks of a model."""
    if isinstance(scoring, list | tuple | set | dict):
        return None
    methods = getattr(get_scorer(scoring or "accuracy"), "_response_method", None)
    first = methods[0] if isinstance(methods, list | tuple) else methods
    return first if first in ("predict", "decision_function") else None


def score_answers(scorer: Any, classes: np.ndarray, answers: np.ndarray, y: np.ndarray) -> float:
    """Apply a scorer to answers already given: places in ``classes``, or decision values."""
    with config_context(skip_parameter_validation=True):
        return scorer(_Answers(classes), answers, y)


class _Answers(ClassifierMixin, BaseEstimator):
    """Stands in for a fitted classifier: shown its own answers as X, it repeats them."""

    def __init__(self, classes_: np.ndarray) -> None:
        self.classes_ = classes_

    def predict(self, codes: np.ndarray) -> np.ndarray:
        return self.classes_[codes]

    def decision_function(self, values: np.ndarray) -> np.ndarray:
        return values
