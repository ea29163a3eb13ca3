"""Recognise and read KDD connection records, in the forms in which they circulate."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from swarmsvm.data.schema import ATTACK_CATEGORY, CATEGORIES, FEATURES, SYMBOLIC, VOCABULARIES
from swarmsvm.files.table import Block, Table, join, name_key, respell

ANOMALY = "anomaly"  # The category of an attack whose kind the file does not give.
LABEL_CATEGORY = (
    ATTACK_CATEGORY | {name: name for name in CATEGORIES} | {ANOMALY: ANOMALY, "attack": ANOMALY}
)
_FEATURE_BY_KEY = {name_key(name): name for name in FEATURES}
_LABEL_KEYS = ("label", "labels", "class", "attack", "attacktype", "target", "outcome")


def read_records(path: str | Path, encoding: str = "utf-8") -> pd.DataFrame:
    """Read a file of KDD Cup 99 or NSL-KDD records.

    Parameters
    ----------
    path : str or pathlib.Path
        A delimited or ARFF file, plain or compressed, with or without a header and labels.
    encoding : str
        The file's text encoding.

    Returns
    -------
    pandas.DataFrame
        The 41 features, ``label`` (lower case, no dot) and ``category``. Numbers are floats and
        the rest are categoricals. Where a file says only normal or anomaly, so does
        ``category``; where it has no labels, both columns hold missing values.

    Raises
    ------
    ValueError
        For a short row, text in a number column or an unknown label, with its line and column.
    """
    table = Table(path, encoding)
    name_kdd_columns(table)
    label = find_kdd_label(table)
    distinct, copies, _ = zip(*kdd_blocks(table, FEATURES, label), strict=True)
    starts = np.cumsum([0, *map(len, distinct)])
    rows = np.concatenate([start + own for start, own in zip(starts, copies, strict=False)])
    records = join(distinct)
    del distinct
    if label is None:
        records["label"] = pd.Categorical.from_codes(np.full(len(records), -1), [])
        records["category"] = records["label"].cat.set_categories(CATEGORIES)
    else:
        records["label"] = kdd_labels(table, records[label])
        records["category"] = categories_of(records["label"])
    # The copy puts the numbers in one array, whose rows are quicker to repeat.
    return records[[*FEATURES, "label", "category"]].copy().take(rows).reset_index(drop=True)


def name_kdd_columns(table: Table) -> None:
    """Give the 41 features their usual names: by the header, or failing that by position."""
    known = {j: _FEATURE_BY_KEY.get(name_key(name)) for j, name in enumerate(table.names)}
    missing = [name for name in FEATURES if name not in known.values()]
    if missing:
        # The place of the symbols shows whether an index column comes first.
        first = next((j for j in (0, 1) if _starts_record(table, j)), None)
        placed = dict(enumerate(FEATURES, first or 0))
        in_place = all(name in (None, placed.get(j)) for j, name in known.items())
        if first is None or not in_place or not 41 <= len(table.names) - first <= 43:
            has_header = len(missing) < len(FEATURES)
            found = (
                f"it lacks {len(missing)} of the 41 features ({', '.join(missing[:5])})"
                if has_header
                else f"it has {len(table.names)} columns, where KDD records have 41 to 43 with "
                "a protocol, a service and a flag in columns 2 to 4"
            )
            raise ValueError(
                f"{table.path} does not hold KDD records: {found}. For another kind of table, "
                "train with --label COLUMN --normal VALUE"
            )
        for j, name in placed.items():
            if known[j] is None and table.names[j] not in table.unnamed:
                table.notes[f"column {table.names[j]!r} read as {name!r}, by its position"] = 1
        known |= placed
    table.names = [known[j] or name for j, name in enumerate(table.names)]


def _starts_record(table: Table, j: int) -> bool:
    protocols, flags = table.preview.get(j + 1, []), table.preview.get(j + 3, [])
    return any(
        protocol.lower() in VOCABULARIES["protocol_type"] and flag.upper() in VOCABULARIES["flag"]
        for protocol, flag in zip(protocols, flags, strict=False)
    )


def find_kdd_label(table: Table) -> str | None:
    """Return the column that holds the labels: of several, the one that says the most."""
    others = {name: table.preview[j] for j, name in enumerate(table.names) if name not in FEATURES}
    seen = {name: LABEL_CATEGORY.keys() & map(label_key, cells) for name, cells in others.items()}
    if any(seen.values()):
        return max(seen, key=lambda name: (len(seen[name]), len(seen[name] - set(CATEGORIES))))
    # Labels of an unknown kind are still labels, and must be refused rather than overlooked.
    following = [name for last, name in pairwise(table.names) if last == FEATURES[-1]]
    named = [name for name in others if name_key(name) in _LABEL_KEYS]
    unnamed = [name for name in following if name in table.unnamed and any(others[name])]
    return next(iter(named + unnamed), None)


def kdd_blocks(table: Table, features: Sequence[str], label: str | None) -> Iterator[Block]:
    """Yield KDD features, none of them missing, and the label column as it is written."""
    numbers = [name for name in features if name not in SYMBOLIC]
    symbols = [name for name in features if name in SYMBOLIC]
    for block in table.blocks(numbers, [*symbols, label] if label else symbols):
        chunk = block.distinct
        for name in features:
            if name in SYMBOLIC:
                chunk[name] = _in_usual_spelling(chunk[name], VOCABULARIES[name])
                given = (chunk[name] != "").to_numpy()
            else:
                given = np.isfinite(chunk[name].to_numpy())
            if not given.all():
                line = chunk.index[given.argmin()]
                raise table.error(line, name, "the value is missing or infinite")
        yield block


def label_key(label: str) -> str:
    """Reduce a label to what identifies it: no case, no final dot, and 1.0 the same as 1."""
    return label.strip().casefold().removesuffix(".0").removesuffix(".")


def _in_usual_spelling(column: pd.Series, usual: Sequence[str]) -> pd.Series:
    """Respell each symbol as the first one in ``usual`` that has the same `label_key`."""
    spellings = {label_key(symbol): symbol for symbol in reversed(list(usual))}
    return respell(column, lambda symbol: spellings.get(label_key(symbol), symbol))


def kdd_labels(table: Table, column: pd.Series) -> pd.Series:
    """Return labels in lower case with no dot, refusing any that is not KDD's."""
    labels = respell(column, label_key)
    unknown = ~labels.isin(list(LABEL_CATEGORY))
    if unknown.any():
        line = unknown.idxmax()
        problem = (
            f"unknown label {column[line][:40]!r}: expected a KDD attack name, a category, normal "
            "or anomaly. For labels of your own, train with --normal VALUE"
        )
        raise table.error(line, column.name, problem)
    return labels


def own_labels(table: Table, column: pd.Series, usual: Sequence[str]) -> pd.Series:
    """Return labels of any kind, with one spelling for each, refusing a missing one."""
    if (missing := column.isin(["", "?", "NaN", "nan"])).any():
        raise table.error(missing.idxmax(), column.name, "the label is missing")
    return _in_usual_spelling(column, usual)


def categories_of(labels: pd.Series) -> pd.Series:
    """Return the category of each KDD label."""
    categories = respell(labels, LABEL_CATEGORY.__getitem__)
    extra = [ANOMALY] if ANOMALY in categories.cat.categories else []
    return categories.cat.set_categories([*CATEGORIES, *extra])
