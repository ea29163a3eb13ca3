"""What a model remembers of its training file, and how later files are read to match."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from swarmsvm.cli.notes import Notes
from swarmsvm.data.schema import FEATURES
from swarmsvm.detector import Detector, load_model
from swarmsvm.files.labels import are_kdd_classes
from swarmsvm.files.records import as_kdd, name_kdd_columns
from swarmsvm.files.table import Block, Table

_FORMAT_1_KEYS = {"encoding", "label", "own_labels", "fills", "width"}


@dataclass
class Reading:
    """The options that a training file was read with.

    Attributes
    ----------
    kdd_records : bool
        Whether files must hold KDD's features, with no value missing. Otherwise, any table.
    label : str or None
        The label column, if it was named.
    own_labels : bool
        Whether labels are taken as they are written, and not as KDD's attack names.
    fills : dict
        For each number column, the least, median and greatest finite value in training. They
        stand in for -Infinity, a missing value and Infinity.
    width : int or None
        The number of columns, if they had no names to match them by.
    headed, indexed : bool or None
        Whether the file had a header, and a saved index, if that is known.
    decimals : dict
        The decimal mark that the user gave, under the file's delimiter.
    """

    kdd_records: bool
    encoding: str = "utf-8"
    label: str | None = None
    own_labels: bool = False
    fills: dict[str, list[float]] = field(default_factory=dict)
    width: int | None = None
    headed: bool | None = None
    indexed: bool | None = None
    decimals: dict[str, str] = field(default_factory=dict)

    def open(self, path: Path, features: Sequence[str], decimal: str | None) -> Table:
        """Open a file, giving KDD's features their usual names if it has them."""
        table = Table(path, self.encoding, decimal, self.headed)
        table.usual_decimal = self.decimals.get(table.layout.delimiter)
        if self.width and table.unnamed == table.names:
            self._number_columns(table, self.width)
            return table
        try:
            name_kdd_columns(table)
        except ValueError:
            if self.kdd_records and not all(map(table.find, features)):
                raise
        return table

    def _number_columns(self, table: Table, width: int) -> None:
        """Give nameless columns the numbers that they had in training, with or without labels."""
        index = ["index"] if table.layout.indexed and self.indexed is False else []
        numbers = [str(j) for j in range(1, width + 1)]
        if len(table.names) == len(index) + width - 1:
            numbers = [name for name in numbers if name != self.label]
        if len(table.names) != len(index) + len(numbers):
            raise ValueError(
                f"{table.path} has {len(table.names)} columns and no header to match them by. It "
                f"needs the training file's {width}, or those without the label"
            )
        table.names = index + numbers

    def blocks(
        self, table: Table, features: list[str], symbols: list[str], label: str | None
    ) -> Iterator[Block]:
        """Yield the features and any label column, counting rows if there is a terminal."""
        numbers = [name for name in features if name not in symbols]
        with tqdm(
            desc=table.path.name, unit=" rows", unit_scale=True, disable=None, leave=False
        ) as bar:
            for block in table.blocks(numbers, [*symbols, label] if label else symbols):
                yield as_kdd(table, block) if self.kdd_records else block
                bar.update(len(block.rows))

    def fill(self, frame: pd.DataFrame) -> None:
        """Fill in missing and infinite numbers. The detector refuses any that are left."""
        for name, (low, middle, high) in self.fills.items():
            if name in frame and not np.isfinite(frame[name].to_numpy()).all():
                frame[name] = np.nan_to_num(frame[name], nan=middle, posinf=high, neginf=low)


class Scan:
    """A model, and a file opened to match it."""

    def __init__(self, options: Namespace) -> None:
        self.detector, saved = load_model(options.model)
        if _FORMAT_1_KEYS <= saved.keys() <= {option.name for option in fields(Reading)}:
            saved.setdefault("kdd_records", saved["label"] is None)  # Format 1 left it unsaid.
            self.reading = Reading(**saved)
            self.columns = {name: name for name in self.detector.columns}
        else:
            self.reading, self.columns = _python_reading(self.detector)
        self.reading.encoding = options.encoding or self.reading.encoding
        self.classes = [str(name) for name in self.detector.classes]
        self.table = self.reading.open(options.file, list(self.columns), options.decimal)
        self.notes = Notes(self.table)

    def blocks(self, label: str | None = None) -> Iterator[Block]:
        """Yield the file's records with the detector's columns, ready for it."""
        names = {self.table.require(own, "for the model"): to for own, to in self.columns.items()}
        if len(names) < len(self.columns):
            raise ValueError(f"{self.table.path} has one column for two of {list(self.columns)}")
        symbols = [own for own, name in names.items() if name in self.detector.symbols]
        for distinct, rows in self.reading.blocks(self.table, list(names), symbols, label):
            block = Block(distinct.rename(columns=names), rows)
            self.notes.count_numbers(block)
            self.reading.fill(block.distinct)
            self.notes.count_outside(block, self.detector)
            yield block


def _python_reading(detector: Detector) -> tuple[Reading, dict]:
    """Work out how to read files for a model saved from Python, and their names for its columns."""
    columns, label = detector.columns, detector.settings.get("label")
    fitted_on = [*columns, *detector.settings.get("constant_columns", [])]
    is_kdd = set(fitted_on) <= set(FEATURES) or set(fitted_on) >= set(FEATURES)
    reading = Reading(
        kdd_records=set(fitted_on) == set(FEATURES),
        label=None if label is None else str(label),
        own_labels=not (is_kdd and are_kdd_classes(detector.classes)),
        fills=detector.ranges,
        indexed=False,
    )
    if not all(str(name).isdecimal() for name in fitted_on):
        return reading, {str(name): name for name in columns}
    # pandas numbers nameless columns from 0, and the commands from 1.
    last = max(map(int, fitted_on))
    place = int(str(label)) if str(label).isdecimal() else last + 1
    reading.label, reading.width = str(place + 1), max(last, place) + 1
    return reading, {str(int(name) + 1): name for name in columns}
