"""Tell the user, on standard error, what was done to a file. Every note is worded here."""

import sys
from collections import Counter

import numpy as np
import pandas as pd

from swarmsvm.detector import Detector
from swarmsvm.files.labels import ANOMALY, label_key
from swarmsvm.files.table import Block, Table, clean_symbol, name_key


class Notes:
    """Counts that grow as one file is read."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.counts: Counter[str] = Counter()
        self.outside: Counter = Counter()  # For each column, the rows unlike any in training.
        self.rows = 0

    def count_numbers(self, block: Block) -> None:
        """Count the missing, infinite and negative numbers, before any is filled in."""
        copies = np.bincount(block.rows)
        for name, column in block.distinct.select_dtypes(float).items():
            values = column.to_numpy()
            if values.min() >= 0 and values.max() < np.inf:
                continue
            kinds = {
                f"missing values in {name!r} set to the training median": np.isnan(values),
                f"infinite values in {name!r} set to the training extreme": np.isinf(values),
                f"negative values in {name!r} kept as they are": (values < 0) & ~np.isinf(values),
            }
            self.counts.update({note: copies[found].sum() for note, found in kinds.items()})

    def count_outside(self, block: Block, detector: Detector) -> None:
        """Count the numbers outside their training range, and the symbols that are new."""
        self.rows += len(block.rows)
        for name, count in detector.count_outside(block.distinct, np.bincount(block.rows)).items():
            self.outside[name] += count
            if name in detector.symbols:
                self.counts[f"rows whose {name!r} was not seen in training"] += count

    def count_columns(self, symbols: pd.DataFrame, unused: list[str]) -> None:
        """Note the columns that training leaves out, and any of a user's that it reads as text."""
        self.counts.update(f"column {name!r} left out, as it is not a feature" for name in unused)
        for name, column in symbols.items():
            note = f"distinct symbols in {name!r}, which is read as text"
            self.counts[note] = len(column.cat.categories)

    def count_relabelled(self, labels: pd.Series, classes: pd.Series) -> None:
        """Count the attacks that lost their names in training."""
        named = labels.isin([name for name in labels.cat.categories if label_key(name) != ANOMALY])
        note = f"attacks relabelled {ANOMALY!r}, as the file does not name them all"
        self.counts[note] = (named & (classes == ANOMALY)).sum()

    def count_new_labels(self, true: pd.Series, classes: list[str]) -> None:
        """Count the rows whose label is none of the detector's classes."""
        for name, count in true.value_counts().drop(classes, errors="ignore").items():
            note = f"rows labelled {name!r}, which is new to the model, counted as attacks"
            self.counts[note] = count

    def show(self) -> None:
        """Print each note with its count, then name the columns that have moved since training."""
        table = self.table
        counts = {
            "lines of titles or units skipped": table.layout.titles,
            "blank, comment or repeated header lines skipped": table.skipped,
        }
        for written, name in zip(table.layout.names, table.names, strict=True):
            if written and name_key(written) != name_key(name):
                written = clean_symbol(written)
                if name.startswith(f"{written}."):
                    counts[f"repeated column name {written!r} read as {name!r}"] = 1
                else:
                    counts[f"column {written!r} read as {name!r}, by its position"] = 1
        for note, count in (counts | self.counts).items():
            if count:
                print(f"note: {note}: {count:,}", file=sys.stderr)
        for name, count in self.outside.items():
            if 2 * count > self.rows:
                print(
                    f"warning: column {name!r} is outside its training range on {count:,} of "
                    f"{self.rows:,} rows. If its units or meaning have changed, train again",
                    file=sys.stderr,
                )
