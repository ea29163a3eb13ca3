"""A labelled table, checked and coded once for every recipe."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from swarmsvm.data.schema import CATEGORIES, FEATURES
from swarmsvm.metrics import COST_MATRIX

MAX_CLASSES = 100


class TrainingSet(NamedTuple):
    """Rows to learn from. In ``labels`` (places in ``classes``) and ``types``, 0 is normal.

    ``types`` numbers the attack types, which are the classes unless finer ones were named.
    """

    features: pd.DataFrame
    classes: list
    labels: np.ndarray
    types: np.ndarray

    @property
    def has_kdd_categories(self) -> bool:
        """Whether every class is one of the contest's five."""
        return set(self.classes) <= set(CATEGORIES)

    @property
    def costs(self) -> np.ndarray:
        """The contest's cost matrix where it applies; otherwise every mistake costs 1."""
        if not self.has_kdd_categories:
            return 1 - np.eye(len(self.classes))
        places = [CATEGORIES.index(name) for name in self.classes]
        return COST_MATRIX[np.ix_(places, places)].astype(float)

    def take(self, rows: np.ndarray) -> "TrainingSet":
        """Return some of the rows."""
        return TrainingSet(
            self.features.iloc[rows], self.classes, self.labels[rows], self.types[rows]
        )


def kdd_features(features: pd.DataFrame) -> set[str]:
    """Return the columns that are KDD's. Another table may share a few names, such as "count"."""
    shared = set(FEATURES) & set(features.columns)
    return shared if 2 * len(shared) > len(FEATURES) else set()


def code_labels(
    features: pd.DataFrame, labels: ArrayLike, attack_types: ArrayLike | None, normal: Any
) -> TrainingSet:
    """Check the arguments of :func:`fit_detector` and code the labels."""
    if not isinstance(features, pd.DataFrame) or features.empty:
        raise ValueError("features must be a pandas DataFrame with at least one row and column")
    if len(twice := features.columns[features.columns.duplicated()]):
        raise ValueError(f"more than one column is named {twice[0]!r}; rename or drop one")
    codes, names = _factorise(labels, "labels", len(features))
    if not 2 <= len(names) <= MAX_CLASSES:
        raise ValueError(
            f"the labels must name between 2 and {MAX_CLASSES} classes; "
            f"they name {len(names):,}, such as {names[0]!r}"
        )
    if normal not in names:
        raise ValueError(f"no row has the normal label {normal!r}; the labels are {names}")
    known = list(CATEGORIES) if set(names) <= set(CATEGORIES) else sorted(names, key=str)
    classes = sorted(names, key=lambda name: (name != normal, known.index(name)))
    coded = np.array([classes.index(name) for name in names])[codes]
    if attack_types is None:
        return TrainingSet(features, classes, coded, coded)
    finer = _factorise(attack_types, "attack_types", len(features))[0] * (coded > 0)
    types = np.unique(coded * len(features) + finer, return_inverse=True)[1]
    return TrainingSet(features, classes, coded, types)


def _factorise(values: ArrayLike, what: str, n_rows: int) -> tuple[np.ndarray, list]:
    column = pd.Series(values)
    if len(column) != n_rows:
        raise ValueError(f"there are {n_rows:,} rows of features but {len(column):,} {what}")
    codes, names = pd.factorize(column)
    if (codes < 0).any():
        raise ValueError(f"{what} has a missing value at position {codes.argmin()}")
    return codes, names.tolist()
