"""Score held-out predictions with a scikit-learn scorer, fold by fold."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer

from swarmsvm.tuning.quick_scores import from_counts, from_ranks


class _Answers(ClassifierMixin, BaseEstimator):
    """Stands in for a fitted classifier: shown its own answers as X, it repeats them."""

    def __init__(self, classes_: np.ndarray) -> None:
        self.classes_ = classes_

    def predict(self, codes: np.ndarray) -> np.ndarray:
        return self.classes_[codes]

    def decision_function(self, values: np.ndarray) -> np.ndarray:
        return values


def response_needed(scoring: Any) -> str | None:
    """Return "predict" or "decision_function" if that is all the scorer asks of a model."""
    if isinstance(scoring, list | tuple | set | dict):
        return None
    methods = getattr(get_scorer(scoring or "accuracy"), "_response_method", None)
    first = methods[0] if isinstance(methods, list | tuple) else methods
    return first if first in ("predict", "decision_function") else None


class FoldScorer:
    """Score answers (class codes, or decision values) that are listed fold after fold."""

    def __init__(self, scoring: Any, classes: np.ndarray, truth: list[np.ndarray]) -> None:
        self.scoring = scoring or "accuracy"
        self.model, self.truth = _Answers(classes), np.concatenate(truth)
        sizes = [len(codes) for codes in truth]
        self.folds = [slice(*ends) for ends in pairwise(np.cumsum([0, *sizes]))]
        # Where each row falls in a stack of confusion matrices, but for the column.
        self.shape = len(truth), len(classes), len(classes)
        fold = np.repeat(np.arange(len(truth)), sizes)
        self.cell = np.ravel_multi_index((fold, self.truth, 0), self.shape)
        self.scorer, self.labels = get_scorer(self.scoring), classes.tolist()
        self.counts_suffice = response_needed(scoring) == "predict"

    def __call__(self, answers: np.ndarray) -> np.ndarray:
        if self.counts_suffice:
            counts = np.bincount(self.cell + answers, minlength=math.prod(self.shape))
            metric, options = self.scorer._score_func, self.scorer._kwargs
            scores = from_counts(metric, options, counts.reshape(self.shape), self.labels)
            if scores is not None:
                return self.scorer._sign * scores
        return np.array([self._by_rows(answers[fold], self.truth[fold]) for fold in self.folds])

    def _by_rows(self, answers: np.ndarray, truth: np.ndarray) -> float:
        if (score := from_ranks(self.scoring, answers, truth, self.labels)) is not None:
            return score
        with config_context(skip_parameter_validation=True):
            return self.scorer(self.model, answers, self.model.classes_[truth])
