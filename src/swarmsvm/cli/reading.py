"""What a model remembers of its training file, and how later files are read to match."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from swarmsvm.cli.output import with_progress
from swarmsvm.detector import Detector, load_model
from swarmsvm.files.records import kdd_blocks, name_kdd_columns
from swarmsvm.files.table import Table, every_row


@dataclass
class Reading:
    """The options that a training file was read with. The defaults are for KDD records.

    Attributes
    ----------
    label : str or None
        The label column of any other table.
    own_labels : bool
        Whether labels are taken as they are written, and not as KDD's attack names.
    fills : dict
        For each number column of another table, the least, median and greatest finite value in
        training. They stand in for -Infinity, a missing value and Infinity.
    width : int or None
        The number of columns of another table, if it had no header to match them by.
    """

    encoding: str = "utf-8"
    label: str | None = None
    own_labels: bool = False
    fills: dict[str, list[float]] = field(default_factory=dict)
    width: int | None = None

    def open(self, path: Path, features: Sequence[str]) -> Table:
        """Open a file, giving KDD's features their usual names if it has them."""
        table = Table(path, self.encoding)
        try:
            name_kdd_columns(table)
        except ValueError:
            if self.label is None and not set(features) <= set(table.names):
                raise
        if self.width and table.unnamed == table.names:
            self._number_columns(table, self.width)
        return table

    def _number_columns(self, table: Table, width: int) -> None:
        """Give nameless columns the numbers that they had in training, with or without labels."""
        if len(table.names) == width - 1:
            table.names = [str(j) for j in range(1, width + 1) if str(j) != self.label]
        elif len(table.names) != width:
            raise ValueError(
                f"{table.path} has {len(table.names)} columns and no header to match them by. It "
                f"needs the training file's {width}, or those without the label"
            )

    def chunks(
        self, table: Table, features: list[str], symbols: list[str], label: str | None
    ) -> Iterator[pd.DataFrame]:
        """Yield the features and, if one is named, the label column."""
        if self.label is None:
            return with_progress(table, every_row(kdd_blocks(table, features, label)))
        numbers = [name for name in features if name not in symbols]
        return with_progress(table, table.chunks(numbers, [*symbols, label] if label else symbols))

    def repair(self, table: Table, rows: pd.DataFrame) -> None:
        """Fill in missing and infinite numbers. Count them, and any negative ones."""
        for name in rows.select_dtypes(float):
            values = rows[name].to_numpy()
            if not (finite := np.isfinite(values)).all():
                low, middle, high = self.fills[name]
                missing = int(np.isnan(values).sum())
                table.notes[f"missing values in {name!r} set to the training median"] += missing
                infinite = int((~finite).sum()) - missing
                table.notes[f"infinite values in {name!r} set to the training extreme"] += infinite
                rows[name] = np.nan_to_num(values, nan=middle, posinf=high, neginf=low)
            negative = int(np.count_nonzero((values < 0) & finite))
            table.notes[f"negative values in {name!r} kept as they are"] += negative


def require_column(table: Table, name: str, purpose: str) -> str:
    """Return the file's spelling of a column's name, or say that it is not there."""
    if (own := table.find(name)) is None:
        listed = ", ".join(table.names[:100])
        raise ValueError(f"{table.path} has no column {name!r} {purpose}. Its columns: {listed}")
    return own


def open_model(path: Path, encoding: str | None) -> tuple[Detector, Reading]:
    """Load a detector with its reading options, of which the encoding may be overridden."""
    detector, options = load_model(path)
    try:
        reading = Reading(**options)
    except TypeError:
        raise ValueError(f"{path} was not written by swarmsvm train") from None
    reading.encoding = encoding or reading.encoding
    return detector, reading


def model_chunks(
    table: Table, detector: Detector, reading: Reading, label: str | None = None
) -> Iterator[pd.DataFrame]:
    """Yield a file's rows with the detector's columns, matched by name and ready for it."""
    names = {require_column(table, name, "for the model"): name for name in detector.columns}
    symbols = [own for own, name in names.items() if name in detector.symbols]
    for chunk in reading.chunks(table, list(names), symbols, label):
        chunk = chunk.rename(columns=names)
        reading.repair(table, chunk)
        for name, known in detector.symbols.items():
            unseen = int((~chunk[name].isin(known)).sum())
            table.notes[f"rows whose {name!r} was not seen in training"] += unseen
        yield chunk
