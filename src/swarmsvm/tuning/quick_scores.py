"""The usual scores, computed directly. A scorer's input checks take longer than a fast fit."""

import numpy as np


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Divide, with nothing out of nothing as zero, which is scikit-learn's default."""
    return part / np.where(whole, whole, 1)


def from_counts(name: str, matrices: np.ndarray, classes: np.ndarray) -> np.ndarray | None:
    """Return the named score of each confusion matrix, or None if it must be left to a scorer.

    Examples
    --------
    >>> from_counts("f1", np.array([[[5, 1], [1, 3]]]), classes=np.array([0, 1]))
    array([0.75])
    """
    right, truly = matrices.diagonal(axis1=1, axis2=2), matrices.sum(axis=2)
    n = truly.sum(axis=1)
    if name in ("accuracy", "precision_micro", "recall_micro", "f1_micro"):
        return right.sum(axis=1) / n
    if name == "balanced_accuracy":
        return _share(right, truly).sum(axis=1) / (truly > 0).sum(axis=1)
    said = matrices.sum(axis=1)
    if name == "matthews_corrcoef":
        spreads = (n**2.0 - (truly**2).sum(axis=1)) * (n**2.0 - (said**2).sum(axis=1))
        return _share(n * right.sum(axis=1) - (truly * said).sum(axis=1), np.sqrt(spreads))
    measure, _, average = name.partition("_")
    either = truly + said
    wholes = {"precision": said, "recall": truly, "f1": either / 2, "jaccard": either - right}
    weights = {"macro": either > 0, "weighted": truly}
    if len(classes) == 2 and 1 in classes.tolist():
        weights[""] = (classes == 1)[None]
    if measure not in wholes or average not in weights:
        return None
    by_class = _share(right, wholes[measure])
    return (by_class * weights[average]).sum(axis=1) / weights[average].sum(axis=1)


def from_ranks(
    name: object, values: np.ndarray, truth: np.ndarray, classes: np.ndarray
) -> float | None:
    """Return the named score of decision values, or None if it must be left to a scorer.

    Examples
    --------
    >>> from_ranks("roc_auc", np.array([0.1, 0.4, 0.35, 0.8]), np.array([0, 0, 1, 1]), np.arange(2))
    0.75
    """
    # Average precision takes the label 1 for the positive class, wherever it stands.
    known = name == "roc_auc" or (name == "average_precision" and classes.tolist()[-1] == 1)
    if not known or len(classes) != 2 or values.ndim != 1 or not 0 < truth.sum() < len(truth):
        return None
    negatives, positives = np.sort(values[truth == 0]), np.sort(values[truth == 1])
    below = negatives.searchsorted(positives)
    if name == "roc_auc":  # the share of pairs in the right order, with a tie as half
        not_above = negatives.searchsorted(positives, side="right")
        return float((below + not_above).sum() / (2 * len(negatives) * len(positives)))
    found = len(positives) - positives.searchsorted(positives)  # with each as the threshold
    return float((found / (found + len(negatives) - below)).mean())
