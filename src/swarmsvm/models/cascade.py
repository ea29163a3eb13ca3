"""Wang's cascade: one class at a time is split from the rest."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data


def stage_problems(y: np.ndarray, order: Sequence) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each stage's training rows, and targets that are 1 for its class and 0 for the rest."""
    rows = np.arange(len(y))
    for label in order[:-1]:
        claimed = y[rows] == label
        yield rows, claimed.astype(int)
        rows = rows[~claimed]


class CascadeClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Ordered one-against-the-rest stages (Wang, Section 2.3).

    Each stage trains on the classes that earlier stages leave. A row takes the class of the
    first stage that claims it, and the last class if none does.

    Parameters
    ----------
    estimator : binary classifier, or a list with one for each stage
        Cloned for each stage, so a ``SwarmSearchCV`` tunes every stage apart. A stage's own
        class is coded 1 and the rest 0.
    order : sequence of labels, optional
        Every class once. The default is the commonest first.

    Attributes
    ----------
    order_ : list
        The classes in the order tried.
    estimators_ : list
        The fitted stages, one fewer than the classes.

    Examples
    --------
    >>> from swarmsvm import CascadeClassifier
    >>> from swarmsvm import LSSVC
    >>> cascade = CascadeClassifier(LSSVC(c=10), order=["b", "a", "c"])
    >>> cascade.fit([[0], [3], [6]], ["a", "b", "c"]).predict([[0.1], [5.9]])
    array(['a', 'c'], dtype='<U1')
    """

    def __init__(self, estimator: Any, order: Sequence | None = None) -> None:
        self.estimator = estimator
        self.order = order

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the stages in order."""
        X, y = validate_data(self, X, y, skip_check_array=True)
        X, labels = indexable(X, column_or_1d(y, warn=True))
        check_classification_targets(labels)
        self.classes_, counts = np.unique(labels, return_counts=True)
        if len(self.classes_) < 2:
            raise ValueError("a cascade needs two classes or more; y has only one class")
        commonest_first = self.classes_[np.argsort(-counts, kind="stable")].tolist()
        self.order_ = commonest_first if self.order is None else list(self.order)
        if len(self.order_) != len(self.classes_) or set(self.order_) != set(self.classes_):
            raise ValueError(f"order must name each of {commonest_first} once; got {self.order_}")
        n_stages = len(self.order_) - 1
        stages = self.estimator if isinstance(self.estimator, list) else [self.estimator] * n_stages
        if len(stages) != n_stages:
            raise ValueError(f"{n_stages} stages need as many estimators; got {len(stages)}")
        self.estimators_ = [
            clone(stage).fit(_safe_indexing(X, rows), targets)
            for stage, (rows, targets) in zip(
                stages, stage_problems(labels, self.order_), strict=True
            )
        ]
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Pass each row down the cascade until a stage claims it."""
        check_is_fitted(self)
        (X,) = indexable(X)
        claimed = self.estimators_[0].predict(X) == 1
        position = np.where(claimed, 0, len(self.estimators_))
        waiting = np.flatnonzero(~claimed)
        for index, stage in enumerate(self.estimators_[1:], start=1):
            if len(waiting):
                claimed = stage.predict(_safe_indexing(X, waiting)) == 1
                position[waiting[claimed]] = index
                waiting = waiting[~claimed]
        return np.array(self.order_, dtype=self.classes_.dtype)[position]
