"""Recognise and read KDD connection records, in the forms in which they circulate."""

from pathlib import Path

import numpy as np
import pandas as pd

from swarmsvm.data.schema import CATEGORIES, FEATURES, SYMBOLIC, VOCABULARIES
from swarmsvm.files.labels import categories_of, find_kdd_label, in_usual_spelling, kdd_labels
from swarmsvm.files.table import Block, Table, join, name_key

_FEATURE_BY_KEY = {name_key(name): name for name in FEATURES}


def read_records(
    path: str | Path, encoding: str = "utf-8", decimal: str | None = None
) -> pd.DataFrame:
    """Read a file of KDD Cup 99 or NSL-KDD records.

    Parameters
    ----------
    path : str or pathlib.Path
        A delimited or ARFF file, plain or compressed, with or without a header and labels.
    encoding : str
        The file's text encoding.
    decimal : {".", ","}, optional
        The decimal mark, for a file whose numbers do not show it.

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
    table = Table(path, encoding, decimal)
    name_kdd_columns(table)
    label = find_kdd_label(table)
    numbers = [name for name in FEATURES if name not in SYMBOLIC]
    blocks = table.blocks(numbers, [*SYMBOLIC, label] if label else SYMBOLIC)
    records, rows = join(as_kdd(table, block) for block in blocks)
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
        known |= placed
    table.names = [known[j] or name for j, name in enumerate(table.names)]


def _starts_record(table: Table, j: int) -> bool:
    return len(table.preview) > j + 3 and any(
        protocol.lower() in VOCABULARIES["protocol_type"] and flag.upper() in VOCABULARIES["flag"]
        for protocol, flag in zip(table.preview[j + 1], table.preview[j + 3], strict=True)
    )


def as_kdd(table: Table, block: Block) -> Block:
    """Give KDD's symbols their usual spelling, and refuse a feature that has no value."""
    frame = block.distinct
    for name in (name for name in FEATURES if name in frame):
        if frame[name].dtype == "category":
            frame[name] = in_usual_spelling(frame[name], VOCABULARIES.get(name, ()))
            given = (frame[name] != "").to_numpy()
        else:
            given = np.isfinite(frame[name].to_numpy())
        if not given.all():
            raise table.error(frame.index[given.argmin()], name, "the value is missing or infinite")
    return block
