"""What the solvers are given: numeric rows, and the folds to validate on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from swarmsvm.tuning.validation import Split

LARGEST = 1e15  # no feature or gamma beyond this, so that no float32 product overflows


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
        if self.class_weight is None:
            return np.ones(len(codes))
        labels = self.classes[codes]
        return compute_class_weight(self.class_weight, classes=self.classes, y=labels)[codes]

    def __len__(self) -> int:
        return len(self.splits or self.X)

    def fold(self, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return a fold's training rows, their weights, and its test rows."""
        if self.splits:
            train, test = self.splits[k]
            return train, self.weights(train), test
        train = np.delete(np.arange(len(self.X)), k)
        return train, self._pooled_weights[train], np.array([k])

    @cached_property
    def _pooled_weights(self) -> np.ndarray:
        return self.weights()
