"""The usual scores, computed directly. A scorer's input checks take longer than a fast fit."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import metrics


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Divide, with nothing out of nothing as zero, which is scikit-learn's default."""
    return part / np.where(whole, whole, 1)


def from_counts(
    metric: Callable, options: dict[str, Any], matrices: np.ndarray, labels: list
) -> np.ndarray | None:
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


def from_ranks(name: Any, values: np.ndarray, truth: np.ndarray, labels: list) -> float | None:
    """Return a named score of decision values, or None if it is not known here.

    Examples
    --------
    >>> from_ranks("roc_auc", np.array([0.1, 0.4, 0.35, 0.8]), np.array([0, 0, 1, 1]), [0, 1])
    0.75
    """
    # Average precision takes the label 1 for the positive class, wherever it stands.
    known = name == "roc_auc" or (name == "average_precision" and labels[-1] == 1)
    if not known or len(labels) != 2 or values.ndim != 1 or not 0 < truth.sum() < len(truth):
        return None
    negatives, positives = np.sort(values[truth == 0]), np.sort(values[truth == 1])
    below = negatives.searchsorted(positives)
    if name == "roc_auc":  # the share of pairs in the right order, with a tie as half
        not_above = negatives.searchsorted(positives, side="right")
        return float((below + not_above).sum() / (2 * len(negatives) * len(positives)))
    found = len(positives) - positives.searchsorted(positives)  # with each as the threshold
    return float((found / (found + len(negatives) - below)).mean())
