"""What the fast routes are given: numeric rows, and the folds to validate on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

Split = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Folds:
    """A cross-validation problem. ``splits`` of None leaves out one row at a time."""

    X: np.ndarray
    codes: np.ndarray  # each row's position in ``classes``
    classes: np.ndarray
    splits: list[Split] | None
    class_weight: Any = None

    def weights(self, train: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return the weight of each of the rows ``train``, when they are the training set."""
        codes = self.codes[train]
        labels = self.classes[codes]
        return compute_class_weight(self.class_weight, classes=self.classes, y=labels)[codes]

    def split(self, fold: int) -> Split:
        """Return one fold's training rows and test rows."""
        if self.splits:
            return self.splits[fold]
        return np.delete(np.arange(len(self.X)), fold), np.array([fold])
