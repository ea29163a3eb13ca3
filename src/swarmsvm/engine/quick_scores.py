"""The usual scores, computed directly. A scorer's input checks take longer than a fast fit."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise, product
from typing import Any

import numpy as np
from sklearn import metrics

from swarmsvm.tuning.validation import response_needed, score_answers


class FoldScorer:
    """Score answers (class codes, or decision values) that are listed fold after fold."""

    def __init__(self, scoring: Any, classes: np.ndarray, truth: list[np.ndarray]) -> None:
        self.scorer, self.classes = metrics.get_scorer(scoring or "accuracy"), classes
        self.ranks = response_needed(scoring) == "decision_function"
        self.truth, self.labels = np.concatenate(truth), classes.tolist()
        sizes = [len(codes) for codes in truth]
        self.folds = [slice(*ends) for ends in pairwise(np.cumsum([0, *sizes]).tolist())]
        # Where each row falls in a stack of confusion matrices, but for the column.
        self.fold = np.repeat(np.arange(len(truth)), sizes)
        self.cell = (self.fold * len(classes) + self.truth) * len(classes)
        self.cells = len(truth) * len(classes) ** 2
        self.both_classes = all(0 < codes.sum() < len(codes) for codes in truth)

    def __call__(self, answers: np.ndarray) -> np.ndarray:
        """Return a row of scores, fold by fold, for each row of answers."""
        if (scores := self._directly(answers)) is None:
            scores = [
                score_answers(self.scorer, self.classes, own[rows], self.classes[self.truth[rows]])
                for own, rows in product(answers, self.folds)
            ]
        return np.reshape(scores, (len(answers), -1))

    @cached_property
    def first_fold(self) -> "FoldScorer":
        """The same scorer for the first fold alone."""
        return FoldScorer(self.scorer, self.classes, [self.truth[self.folds[0]]])

    def range_of_ranks(self, values: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """Return how far each fold's score could move, if each value were off by its error."""
        if not self.both_classes or np.isinf(errors).any():
            return np.full(len(self.folds), np.inf)
        shift = errors * (2 * self.truth - 1)
        return np.ptp(self._quickly([values + shift, values - shift]), axis=0)

    def range_of_labels(self, could_win: np.ndarray) -> np.ndarray:
        """Return how far each fold's score could move, given the classes that each row may get."""
        is_truth = np.arange(len(could_win))[:, None] == self.truth
        answers = [(could_win * (1 + side)).argmax(axis=0) for side in (is_truth, ~is_truth)]
        return np.ptp(self._quickly(answers), axis=0)

    def _quickly(self, answers: Any) -> np.ndarray:
        """Return the scores if they are quick to compute, and otherwise a score of their kind."""
        if (scores := self._directly(answers)) is None and self.ranks:
            scores = self._ranked(metrics.roc_auc_score, answers)
        elif scores is None:
            scores = from_counts(metrics.balanced_accuracy_score, {}, self._counted(answers), [])
        return scores.reshape(len(answers), -1)

    def _directly(self, answers: np.ndarray) -> Any:
        metric, options, scores = self.scorer._score_func, self.scorer._kwargs, None
        # Average precision takes the label 1 for the positive class, wherever it stands.
        precision = metric is metrics.average_precision_score and self.labels[-1] == 1
        if not self.ranks:
            scores = from_counts(metric, options, self._counted(answers), self.labels)
        elif (precision or metric is metrics.roc_auc_score) and self.both_classes and not options:
            scores = self._ranked(metric, answers)
        return None if scores is None else self.scorer._sign * scores

    def _counted(self, codes: np.ndarray) -> np.ndarray:
        counts = [np.bincount(self.cell + own, minlength=self.cells) for own in codes]
        return np.reshape(counts, (-1, len(self.classes), len(self.classes)))

    def _ranked(self, metric: Callable, values: np.ndarray) -> np.ndarray:
        folds = product(values, self.folds)
        return np.array([from_ranks(metric, own[rows], self.truth[rows]) for own, rows in folds])


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Divide, with nothing out of nothing as zero, which is scikit-learn's default."""
    return part / np.where(whole, whole, 1)


def from_counts(
    metric: Callable, options: dict[str, Any], matrices: np.ndarray, labels: list
) -> Any:
    """Return a scikit-learn metric of each confusion matrix, or None if it is not known here.

    Examples
    --------
    >>> from_counts(metrics.f1_score, {}, np.array([[[5, 1], [1, 3]]]), labels=[0, 1])
    array([0.75])
    """
    right, truly = matrices.diagonal(axis1=1, axis2=2), matrices.sum(axis=2)
    n = truly.sum(axis=1)
    if metric is metrics.accuracy_score and not options:
        return right.sum(axis=1) / n
    if metric is metrics.balanced_accuracy_score and not options:
        return _share(right, truly).sum(axis=1) / (truly > 0).sum(axis=1)
    said = matrices.sum(axis=1)
    if metric is metrics.matthews_corrcoef and not options:
        spreads = (n**2.0 - (truly**2).sum(axis=1)) * (n**2.0 - (said**2).sum(axis=1))
        return _share(n * right.sum(axis=1) - (truly * said).sum(axis=1), np.sqrt(spreads))

    if metric is metrics.cohen_kappa_score and not options:
        by_chance = (truly * said).sum(axis=1)
        if (by_chance < n**2).all():
            return (n * right.sum(axis=1) - by_chance) / (n**2 - by_chance)

    options = dict(options)
    average, positive = options.pop("average", "binary"), options.pop("pos_label", 1)
    wholes = {
        metrics.precision_score: said,
        metrics.recall_score: truly,
        metrics.f1_score: (truly + said) / 2,
        metrics.jaccard_score: truly + said - right,
    }
    if metric is metrics.fbeta_score and 0 <= options.get("beta", -1) < np.inf:
        weight = options.pop("beta") ** 2
        wholes[metric] = (weight * truly + said) / (weight + 1)
    if metric not in [*wholes] or options.pop("zero_division", 0) not in (0, "warn") or options:
        return None
    if average == "micro":
        return _share(right.sum(axis=1), wholes[metric].sum(axis=1))
    weights = {"macro": truly + said > 0, "weighted": truly}
    if len(labels) == 2 and positive in labels:
        weights["binary"] = np.array([[label == positive for label in labels]])
    if average not in weights:
        return None
    by_class = _share(right, wholes[metric])
    return (by_class * weights[average]).sum(axis=1) / weights[average].sum(axis=1)


def from_ranks(metric: Callable, values: np.ndarray, truth: np.ndarray) -> float:
    """Return the ROC AUC or the average precision of decision values, where 1 is positive.

    Examples
    --------
    >>> from_ranks(metrics.roc_auc_score, np.array([0.1, 0.4, 0.35, 0.8]), np.array([0, 0, 1, 1]))
    0.75
    """
    negatives, positives = np.sort(values[truth == 0]), np.sort(values[truth == 1])
    below = negatives.searchsorted(positives)
    if metric is metrics.roc_auc_score:  # the share of pairs in the right order, with a tie as half
        not_above = negatives.searchsorted(positives, side="right")
        return float((below + not_above).sum() / (2 * len(negatives) * len(positives)))
    found = len(positives) - positives.searchsorted(positives)  # with each as the threshold
    return float((found / (found + len(negatives) - below)).mean())
