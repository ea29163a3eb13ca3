"""How a detector is scored. Rates are fractions; one with nothing to count is NaN."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from swarmsvm.data.schema import CATEGORIES

# The KDD Cup 99 contest's costs: rows are true categories, columns predicted, as in CATEGORIES.
COST_MATRIX = np.array(
    [
        [0, 1, 2, 2, 2],
        [1, 0, 2, 2, 2],
        [2, 1, 0, 2, 2],
        [3, 2, 2, 0, 2],
        [4, 2, 2, 2, 0],
    ]
)


def accuracy(truth: ArrayLike, flagged: ArrayLike) -> float:
    """Return the share of rows judged rightly, the "detection rate" of Liu et al., Eq. 18.

    Parameters
    ----------
    truth, flagged : array of bool
        Whether each row is an attack, and whether the detector says so.
    """
    truth, flagged = _as_flags(truth, flagged)
    return _share(truth == flagged)


def false_alarm_rate(truth: ArrayLike, flagged: ArrayLike) -> float:
    """Return the share of normal rows that are flagged (Liu et al., Eq. 19; Wang, Eq. 16)."""
    truth, flagged = _as_flags(truth, flagged)
    return _share(flagged[~truth])


def false_negative_rate(truth: ArrayLike, flagged: ArrayLike) -> float:
    """Return the share of attacks that pass as normal (Liu et al., Eq. 20)."""
    truth, flagged = _as_flags(truth, flagged)
    return _share(~flagged[truth])


def detection_rates(truth: ArrayLike, flagged: ArrayLike) -> dict[str, float]:
    """Return the three rates of Liu et al., Eq. 18-20, by name.

    Examples
    --------
    >>> from swarmsvm.metrics import detection_rates
    >>> detection_rates([False, False, True, True], [False, True, True, True])
    {'accuracy': 0.75, 'false_alarm_rate': 0.5, 'false_negative_rate': 0.0}
    """
    rates = (accuracy, false_alarm_rate, false_negative_rate)
    return {rate.__name__: rate(truth, flagged) for rate in rates}


def confusion(true: ArrayLike, predicted: ArrayLike, classes: Sequence = CATEGORIES) -> np.ndarray:
    """Count the rows of each true class (rows) that were given each prediction (columns).

    Examples
    --------
    >>> from swarmsvm.metrics import confusion
    >>> confusion(["normal", "dos", "dos"], ["normal", "normal", "dos"], ["normal", "dos"])
    array([[1, 0],
           [1, 1]])
    """
    k = len(classes)
    rows, columns = _positions(true, classes), _positions(predicted, classes)
    if len(rows) != len(columns):
        raise ValueError(f"there are {len(rows)} true labels but {len(columns)} predictions")
    return np.bincount(rows * k + columns, minlength=k * k).reshape(k, k)


def recalls(confusion: ArrayLike) -> np.ndarray:
    """Return the share of each class that was given its own label (Wang, Eq. 15).

    Examples
    --------
    >>> from swarmsvm.metrics import recalls
    >>> recalls([[9, 1], [2, 2]])
    array([0.9, 0.5])
    """
    counts = np.asarray(confusion)
    with np.errstate(invalid="ignore"):
        return counts.diagonal() / counts.sum(axis=1)


def average_cost(confusion: ArrayLike) -> float:
    """Return the contest's score, the mean cost of a row, from a five-category confusion matrix.

    Examples
    --------
    >>> from swarmsvm.metrics import average_cost, confusion
    >>> average_cost(confusion(["normal", "r2l"], ["normal", "normal"]))
    2.0
    """
    counts = np.asarray(confusion)
    if counts.shape != COST_MATRIX.shape:
        raise ValueError(f"the contest's costs need a 5 by 5 confusion matrix, not {counts.shape}")
    return float((counts * COST_MATRIX).sum() / counts.sum())


def _as_flags(truth: ArrayLike, flagged: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    truth, flagged = np.asarray(truth), np.asarray(flagged)
    if truth.shape != flagged.shape:
        raise ValueError(f"truth has shape {truth.shape} but flagged has shape {flagged.shape}")
    # Labels of -1 and +1, or names, would all count as true.
    if not all(flags.dtype == bool or np.isin(flags, (0, 1)).all() for flags in (truth, flagged)):
        raise ValueError("truth and flagged must be booleans (true for an attack), such as y > 0")
    return truth.astype(bool), flagged.astype(bool)


def _share(flags: np.ndarray) -> float:
    return float(flags.mean()) if flags.size else float("nan")


def _positions(labels: ArrayLike, classes: Sequence) -> np.ndarray:
    index = pd.Index(labels)
    positions = pd.Index(classes).get_indexer(index)
    if (positions < 0).any():
        raise ValueError(f"the label {index[positions.argmin()]!r} is not among {list(classes)}")
    return positions
