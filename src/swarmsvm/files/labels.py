"""Every rule about labels: where they stand, how they are spelt and which class each names."""

from collections.abc import Collection, Sequence
from itertools import pairwise

import pandas as pd

from swarmsvm.data.schema import ATTACK_CATEGORY, CATEGORIES, FEATURES
from swarmsvm.files.layout import LABEL_NAME
from swarmsvm.files.numbers import MISSING
from swarmsvm.files.table import Table, name_key, respell

ANOMALY = "anomaly"  # The category of an attack whose kind the file does not give.
LABEL_CATEGORY = (
    ATTACK_CATEGORY | {name: name for name in CATEGORIES} | {ANOMALY: ANOMALY, "attack": ANOMALY}
)


def label_key(label: str) -> str:
    """Reduce a label to what identifies it: no case, no final dot, and 1.0 the same as 1."""
    return label.strip().casefold().removesuffix(".0").removesuffix(".")


def in_usual_spelling(column: pd.Series, usual: Sequence[str]) -> pd.Series:
    """Respell each symbol as the first one in ``usual`` that has the same `label_key`."""
    spellings = {label_key(symbol): symbol for symbol in reversed(list(usual))}
    return respell(column, lambda symbol: spellings.get(label_key(symbol), symbol))


def find_kdd_label(table: Table, features: Collection = ()) -> str | None:
    """Return the column that holds KDD's labels: of several, the one that says the most."""
    others = {name: table.cells(name) for name in table.names if name not in (*FEATURES, *features)}
    seen = {name: LABEL_CATEGORY.keys() & map(label_key, cells) for name, cells in others.items()}
    if any(seen.values()):
        return max(seen, key=lambda name: (len(seen[name]), len(seen[name] - set(CATEGORIES))))
    # Labels of an unknown kind are still labels, and must be refused rather than overlooked.
    following = [name for last, name in pairwise(table.names) if last == FEATURES[-1]]
    named = [name for name in others if LABEL_NAME.fullmatch(name_key(name))]
    unnamed = [name for name in following if name in table.unnamed and any(table.cells(name))]
    return next(iter(named + unnamed), None)


def kdd_labels(table: Table, column: pd.Series) -> pd.Series:
    """Return labels in lower case with no dot, refusing any that is not KDD's."""
    labels = respell(column, label_key)
    if len(unknown := column[~labels.isin(list(LABEL_CATEGORY))]):
        problem = (
            f"unknown label {unknown.iloc[0][:40]!r}: expected a KDD attack name, a category, "
            "normal or anomaly. For labels of your own, train with --normal VALUE"
        )
        raise table.error(unknown.index[0], column.name, problem)
    return labels


def categories_of(labels: pd.Series) -> pd.Series:
    """Return the category of each KDD label."""
    categories = respell(labels, LABEL_CATEGORY.__getitem__)
    extra = [ANOMALY] if ANOMALY in categories.cat.categories else []
    return categories.cat.set_categories([*CATEGORIES, *extra])


def are_kdd_classes(classes: Sequence[str]) -> bool:
    """Say whether a detector's classes are KDD's categories, or normal and anomaly."""
    return classes[0] == "normal" and set(classes) <= {*CATEGORIES, ANOMALY, "attack"}


def announces_own_labels(normal: str | None, column: pd.Series) -> bool:
    """Say whether the ``normal`` label that a user named means that the labels are not KDD's."""
    known = LABEL_CATEGORY.keys() & map(label_key, column.cat.categories)
    return normal is not None and (label_key(normal) != "normal" or known <= {"normal"})


def training_classes(
    table: Table, column: pd.Series, normal: str | None, own: bool
) -> tuple[pd.Series, pd.Series | None, str]:
    """Return each row's class, any finer name such as smurf, and the class of normal rows.

    A class is the label itself if the labels are the user's ``own``, and else its KDD category.
    """
    types, normal = None, normal or "normal"
    if own:
        classes = _own_labels(table, column, column.cat.categories)
    else:
        labels = kdd_labels(table, column)
        classes = categories_of(labels)
        if ANOMALY in classes.cat.categories:
            classes = _normal_or_anomaly(labels) if len(labels.cat.categories) > 2 else labels
        elif not set(labels.cat.categories) <= set(CATEGORIES):
            types = labels
    present = classes.unique().tolist()
    found = next((name for name in present if label_key(name) == label_key(normal)), None)
    if found is None:
        raise ValueError(
            f"no row of {table.path} is labelled {normal!r}. Training needs normal rows: name "
            f"their label with --normal (found: {', '.join(map(repr, present[:20]))})"
        )
    if len(present) == 1:
        raise ValueError(f"{table.path} holds one class, {found!r}: training needs attacks too")
    return classes, types, found


def comparable(
    table: Table, column: pd.Series, predicted: pd.Series, classes: list[str], own: bool
) -> tuple[pd.Series, pd.Series, list[str]]:
    """Return a file's labels and a detector's predictions in the same terms, and those terms."""
    if not own:
        true = categories_of(kdd_labels(table, column))
        if {*classes, *true.cat.categories} <= set(CATEGORIES):
            return true, predicted, list(CATEGORIES)
        # The model or the file knows only normal and anomaly, so that is all that can be compared.
        return _normal_or_anomaly(true), _normal_or_anomaly(predicted), ["normal", ANOMALY]

    true = _own_labels(table, column, [*classes, *column.cat.categories])
    unseen = [name for name in true.cat.categories if name not in classes]
    if len(unseen) == len(true.cat.categories):
        problem = f"unknown label {true.iloc[0]!r}, and no row has one of the model's: {classes}"
        raise table.error(true.index[0], column.name, problem)
    if classes[0] not in true.cat.categories:
        for name in (name for name in unseen if label_key(name) in ("normal", "benign")):
            problem = f"normal rows are labelled {name!r} here, but {classes[0]!r} in training"
            raise table.error((true == name).idxmax(), column.name, problem)
    return true, predicted, [*classes, *unseen]


def _own_labels(table: Table, column: pd.Series, usual: Sequence[str]) -> pd.Series:
    """Return labels of any kind, with one spelling for each, refusing a missing one."""
    # A dash or None, where a column names the attack, is how some files say "normal".
    if (missing := column.isin(set(MISSING) - {"-", "None"})).any():
        raise table.error(missing.idxmax(), column.name, "the label is missing")
    return in_usual_spelling(column, usual)


def _normal_or_anomaly(labels: pd.Series) -> pd.Series:
    return respell(labels, lambda name: name if name == "normal" else ANOMALY)
