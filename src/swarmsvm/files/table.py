"""Stream the columns of a delimited or ARFF file, with errors that give the line and column."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, count, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from swarmsvm.files import arff
from swarmsvm.files.layout import BLANK, find_layout, split_line
from swarmsvm.files.numbers import AMBIGUOUS, MISSING, decimal_mark, is_number, to_float
from swarmsvm.files.text import as_text, distinct_lines, line_pieces

MAX_COLUMNS = 2_000
MAX_SYMBOLS = 1_000
LOOK_AHEAD = 128  # The pieces, about 8 MB, that show a file's layout and its kinds of column.
TRUTHS = ("True", "False", "TRUE", "FALSE", "true", "false")
_QUOTED = re.compile(r"""b?(['"])(.*)\1""")


def name_key(name: str) -> str:
    """Reduce a column's name to what identifies it, whatever its case, spacing and quotes."""
    return re.sub(r"[\s_'\"]", "", clean_symbol(name)).casefold()


@lru_cache(maxsize=4096)
def clean_symbol(cell: str) -> str:
    """Strip spaces, quotes and the ``b'...'`` that scikit-learn's loader leaves around a symbol."""
    quoted = _QUOTED.fullmatch(cell := cell.strip())
    return quoted[2] if quoted else cell


class Block(NamedTuple):
    """Consecutive records, each distinct one held once: in full, ``distinct.take(rows)``."""

    distinct: pd.DataFrame  # Indexed by the line on which each first stands.
    rows: np.ndarray

    @property
    def copies(self) -> np.ndarray:
        """How often each distinct record occurs."""
        return np.bincount(self.rows)


class Table:
    """A file opened for one pass over its records.

    Attributes
    ----------
    names : list of str
        A distinct name for each column. One that the file does not name is called by its
        number, from 1; a repeated name gets ``.1``, ``.2`` and so on, as in pandas.
    unnamed : list of str
        The columns that the file does not name.
    preview : list of list of str
        For each column, a few hundred cells from the start of the file.
    decimal : str or None
        The decimal mark, once it is given or the file has shown it.
    usual_decimal : str or None
        The mark to take where the file leaves it in doubt. With None, that is an error.
    titles, skipped : int
        The lines passed over above the records, and so far among them.
    """

    def __init__(
        self,
        path: str | Path,
        encoding: str = "utf-8",
        decimal: str | None = None,
        headed: bool | None = None,
    ) -> None:
        if decimal not in (None, ".", ","):
            raise ValueError(f"the decimal mark must be '.' or ','; got {decimal!r}")
        self.path, self.encoding, self.decimal = Path(path), encoding, decimal
        self.usual_decimal: str | None = None
        pieces = line_pieces(self.path, encoding)
        head = list(chain.from_iterable(islice(pieces, LOOK_AHEAD)))
        lines = as_text(head)
        try:
            self.layout = layout = find_layout(lines, headed)
            if (width := len(layout.names)) > MAX_COLUMNS:
                raise ValueError(f"it has {width:,} columns; the limit is {MAX_COLUMNS:,}")
        except ValueError as error:
            raise ValueError(f"{self.path}: {error}") from None
        self._name_columns()
        self._check_decoded(count(1), lines[: layout.start])
        above = sum(bool(line.strip(BLANK)) for line in lines[: layout.start])
        self.titles = 0 if layout.numeric else above - (layout.header is not None)
        self.skipped = 0

        body = head[layout.start :]
        self._pieces = chain([body], pieces)
        sample = [*range(len(body))[:50], *range(50, len(body), len(body) // 300 + 1)]
        _, records = self._records({body[i]: i for i in sample}, layout.start + 1)
        rows = [split_line(line, layout.delimiter) for line in as_text(records)]
        rows = [row for row in rows if len(row) == width]
        self.preview = [[clean_symbol(row[j]) for row in rows] for j in range(width)]

    def _name_columns(self) -> None:
        self.names: list[str] = []
        self.unnamed: list[str] = []
        taken = set()
        for j, written in enumerate(self.layout.names):
            unnamed = not written or written.startswith("Unnamed: ")
            stem = str(j + 1) if unnamed else clean_symbol(written)
            choices = chain([stem], (f"{stem}.{k}" for k in count(1)))
            name = next(name for name in choices if name_key(name) not in taken)
            taken.add(name_key(name))
            self.names.append(name)
            if unnamed:
                self.unnamed.append(name)

    def find(self, name: str) -> str | None:
        """Return this file's spelling of a column's name, or None if it has no such column."""
        if name in self.names:
            return name
        return next((own for own in self.names if name_key(own) == name_key(name)), None)

    def require(self, name: str, purpose: str) -> str:
        """Return this file's spelling of a column's name, or say that it is not there."""
        if (own := self.find(name)) is None:
            listed = ", ".join(self.names[:100])
            raise ValueError(f"{self.path} has no column {name!r} {purpose}. Its columns: {listed}")
        return own

    def cells(self, name: str) -> list[str]:
        """Return a column's preview."""
        return self.preview[self.names.index(name)]

    def holds_numbers(self, name: str) -> bool:
        """Say whether a column is declared to hold numbers, or mostly does in the preview."""
        if self.layout.numeric:
            return self.layout.numeric[self.names.index(name)]
        given = [cell for cell in self.cells(name) if cell not in MISSING]
        if not given:
            return "-" not in self.cells(name)  # Zeek's sign for "no service", among symbols.
        return 2 * sum(map(is_number, given)) >= len(given)

    def error(self, line: int, name: str, problem: str) -> ValueError:
        """Return the error for one cell."""
        column = f"column {self.names.index(name) + 1}" + ("" if name.isdigit() else f" ({name})")
        return ValueError(f"{self.path}, line {line}, {column}: {problem}")

    def blocks(self, numbers: Collection[str], symbols: Collection[str]) -> Iterator[Block]:
        """Yield the chosen columns as floats and categoricals, parsing each distinct line once."""
        shown = {cell for name in numbers for cell in self.cells(name)}
        self.decimal = self.decimal or decimal_mark(shown, self.layout.delimiter)
        found, first = False, self.layout.start + 1
        for seen, origins in distinct_lines(self._pieces):
            lines, records = self._records(seen, first)
            rank = np.full(len(origins), -1)
            rank[lines - first] = np.arange(len(lines))
            rows = rank[origins]
            self.skipped += int(np.count_nonzero(rows < 0))
            if records:
                found, data = True, b"".join(records)
                if not data.isascii():
                    self._check_decoded(lines, as_text(records))
                self._check_widths(lines, records, data)
                yield Block(self._parse(lines, data, numbers, symbols), rows[rows >= 0])
            first += len(origins)
        if not found:
            raise ValueError(f"{self.path}: it holds no rows")

    def _records(self, places: dict[bytes, int], first: int) -> tuple[np.ndarray, list[bytes]]:
        """Return the numbers of the lines that are records, and those lines as CSV."""
        header, blank = f"{self.layout.header or ''}\n".encode(), f"{BLANK}\n".encode()
        records = [line for line in places if line.lstrip(blank) and line != header]
        if self.layout.numeric:
            records = [line for line in records if not line.lstrip().startswith(b"%")]
        kept = places.values() if len(records) == len(places) else map(places.get, records)
        lines = first + np.fromiter(kept, int, len(records))
        if self.layout.numeric and arff.differs_from_csv(b"".join(records)):
            for i, record in enumerate(as_text(records)):
                try:
                    records[i] = f"{arff.to_csv(record)}\n".encode(errors="surrogatepass")
                except ValueError as error:
                    raise ValueError(f"{self.path}, line {lines[i]}: {error}") from None
        return lines, records

    def _check_decoded(self, lines: Iterable[int], texts: list[str]) -> None:
        for line, text in zip(lines, texts, strict=False):
            if bad := re.search("[\udc80-\udcff]", text):
                cells = len(split_line(text[: bad.end()], self.layout.delimiter))
                problem = f"this is not {self.encoding} text: pass --encoding (cp1252, say)"
                raise self.error(line, self.names[:cells][-1], problem)

    def _check_widths(self, lines: np.ndarray, records: list[bytes], data: bytes) -> None:
        # pandas would pad a short row with missing values.
        delimiter, width = self.layout.delimiter, len(self.names)
        marks = data.translate(None, bytes(set(range(256)) - set(f'{delimiter}"\n'.encode())))
        if marks.replace(b'""', b"") == f"{delimiter * (width - 1)}\n".encode() * len(records):
            return
        for line, text in zip(lines, as_text(records), strict=True):
            if text.count(delimiter) == width - 1 and '"' not in text:
                continue
            try:
                cells = len(split_line(text, delimiter, strict=True))
                if cells == width:
                    continue
                problem = f"the row has {cells} cells where the table has {width}"
            except csv.Error:
                cells = len(split_line(text, delimiter)) - 1
                problem = "a quotation mark is misplaced, or a cell runs on to the next line"
            raise self.error(line, self.names[min(cells, width - 1)], problem)

    def _parse(
        self, lines: np.ndarray, data: bytes, numbers: Collection[str], symbols: Collection[str]
    ) -> pd.DataFrame:
        def read(number_type: type, missing: tuple[str, ...]) -> pd.DataFrame:
            return pd.read_csv(
                io.BytesIO(data),
                sep=self.layout.delimiter,
                # Until the mark is known, only whole numbers may pass, or points among commas.
                decimal=self.decimal or ("." if self.layout.delimiter == "," else "\x01"),
                skipinitialspace=b" " in data,  # It slows the parser by a third.
                names=self.names,
                usecols=[*numbers, *symbols],
                dtype=dict.fromkeys(numbers, number_type) | dict.fromkeys(symbols, object),
                na_values=dict.fromkeys(numbers, missing),
                keep_default_na=False,
            ).set_axis(lines)

        frame = None
        # pandas would take a stretch of True and False for ones and zeros, so they count as missing
        # here, and are then refused below.
        with suppress(ValueError):
            frame = read(float, MISSING + TRUTHS)
        if frame is None or (
            any(frame[name].hasnans for name in numbers)
            and any(word.encode() in data for word in TRUTHS)
        ):
            # It does not say which cell it could not read, so look at them as text.
            frame = read(object, ())
            self._read_numbers(frame, numbers)
        for name in symbols:
            # Not dtype="category", which would turn the symbol 007 into the number 7.
            codes, written = pd.factorize(frame[name].to_numpy())
            frame[name] = pd.Categorical([clean_symbol(cell) for cell in written]).take(codes)
        return frame

    def _read_numbers(self, frame: pd.DataFrame, numbers: Collection[str]) -> None:
        """Turn columns of text into floats, naming any cell that is ambiguous or no number."""
        columns = {name: respell(frame[name].astype("category"), str.strip) for name in numbers}
        shown = chain.from_iterable(column.cat.categories for column in columns.values())
        self.decimal = self.decimal or decimal_mark(shown, self.layout.delimiter)
        mark = self.decimal or self.usual_decimal
        for name, column in columns.items():
            frame[name] = to_float(column, mark or ".")
            if not mark and (unsure := column.str.fullmatch(AMBIGUOUS)).any():
                cell = column[line := unsure.idxmax()]
                as_thousands = "," if "." in cell else "."
                problem = (
                    f"{cell!r} could be a decimal or thousands, and no other number shows which. "
                    f'Add --decimal "{cell[-4]}" for a decimal, or --decimal "{as_thousands}" '
                    f"for {cell[:-4]}{cell[-3:]}"
                )
                raise self.error(line, name, problem)
            if (wrong := frame[name].isna() & ~column.isin(MISSING)).any():
                cell = column[line := wrong.idxmax()]
                other = decimal_mark([cell], self.layout.delimiter)
                remedy = f'add --decimal "{other}"' if other else "--drop the column in training"
                problem = f"{cell[:40]!r} is not a number. Write it like 1234{mark or '.'}5, or "
                raise self.error(line, name, problem + remedy)


def respell(column: pd.Series, spelling: Callable[[str], str]) -> pd.Series:
    """Rewrite each symbol of a categorical column, merging those that become the same."""
    symbols = column.array.categories.tolist()
    spelt = [spelling(symbol) for symbol in symbols]
    if spelt == symbols:
        return column
    return pd.Series(pd.Categorical(spelt).take(column.array.codes), column.index, name=column.name)


def join(blocks: Iterable[Block]) -> Block:
    """Gather blocks into one, stopping as soon as a column has too many symbols."""
    parts: dict[str, list] = {}
    symbols: dict[str, set[str]] = {}
    lines: list[pd.Index] = []
    rows = []
    for block in blocks:
        rows.append(block.rows + sum(map(len, lines)))
        lines.append(block.distinct.index)
        for name, column in block.distinct.items():
            parts.setdefault(name, []).append(column.values)
            if column.dtype == "category":
                symbols.setdefault(name, set()).update(column.cat.categories.tolist())
        if crowded := [name for name in symbols if len(symbols[name]) > MAX_SYMBOLS]:
            raise ValueError(
                f"the limit is {MAX_SYMBOLS:,} distinct symbols in a column. Leave out "
                "identifiers, addresses and times with "
                + " ".join(f'--drop "{name}"' for name in crowded)
            )
    # A column's parts are let go as it is joined, so the table is never held twice.
    columns = {
        name: union_categoricals(parts.pop(name), sort_categories=True)
        if name in symbols
        else np.concatenate(parts.pop(name))
        for name in list(parts)
    }
    return Block(pd.DataFrame(columns, np.concatenate(lines), copy=False), np.concatenate(rows))
