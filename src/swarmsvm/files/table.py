"""Stream the columns of a delimited or ARFF file, with errors that give the line and column."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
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
    skipped : int
        The lines passed over so far among the records.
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
        self.skipped = 0
        pieces = line_pieces(self.path, encoding)
        head = list(chain.from_iterable(islice(pieces, LOOK_AHEAD)))
        try:
            self.layout = layout = find_layout(as_text(head), headed)
            if (width := len(layout.names)) > MAX_COLUMNS:
                raise ValueError(f"it has {width:,} columns; the limit is {MAX_COLUMNS:,}")
        except ValueError as error:
            raise ValueError(f"{self.path}: {error}") from None
        self.names = _distinct_names(layout.names)
        self.unnamed = [self.names[j] for j in range(width) if not layout.names[j]]
        self._check_decoded(dict(enumerate(head[: layout.start], 1)))
        self._heading = set(head[: layout.start])  # It comes again where files were joined.
        self._pieces = chain([head[layout.start :]], pieces)

        body = range(layout.start, len(head))
        sample = self._records(
            {head[i]: i + 1 for i in [*body[:50], *body[50 :: len(body) // 300 + 1]]}
        )
        rows = [split_line(line, layout.delimiter) for line in as_text(sample.values())]
        rows = [row for row in rows if len(row) == width]
        self.preview = [[clean_symbol(row[j]) for row in rows] for j in range(width)]

    def find(self, name: str) -> str | None:
        """Return this file's spelling of a column's name, or None if it has no such column."""
        if name in self.names:
            return name
        if name in self.layout.names:  # It differs from an earlier one only in case or spacing.
            return self.names[self.layout.names.index(name)]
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
        found = False
        for seen, origins in distinct_lines(self._pieces, self.layout.start + 1):
            records = self._records(seen)
            lines = pd.Index(np.fromiter(records, int, len(records)))
            rows = lines.get_indexer(np.fromiter(origins, int, len(origins)))
            self.skipped += int(np.count_nonzero(rows < 0))
            if records:
                found, frame = True, self._parse(lines, self._checked(records), numbers, symbols)
                yield Block(frame, rows[rows >= 0])
        if not found:
            raise ValueError(f"{self.path}: it holds no rows")

    def _records(self, seen: dict[bytes, int]) -> dict[int, bytes]:
        """Return the lines that are records, as CSV, under their numbers."""
        rows, blank = list(seen), f"{BLANK}\n".encode()
        if self.layout.numeric and arff.differs_from_csv(b"".join(seen)):
            for i, (line, text) in enumerate(zip(seen.values(), as_text(seen), strict=True)):
                try:
                    rows[i] = f"{arff.to_csv(text)}\n".encode(errors="surrogatepass")
                except ValueError as error:
                    raise ValueError(f"{self.path}, line {line}: {error}") from None
        numbered = zip(seen.values(), rows, strict=True)
        return {n: row for n, row in numbered if row.lstrip(blank) and row not in self._heading}

    def _check_decoded(self, lines: dict[int, bytes]) -> None:
        for line, text in zip(lines, as_text(lines.values()), strict=True):
            if bad := re.search("[\udc80-\udcff]", text):
                cells = len(split_line(text[: bad.end()], self.layout.delimiter))
                problem = f"this is not {self.encoding} text: pass --encoding (cp1252, say)"
                raise self.error(line, self.names[:cells][-1], problem)

    def _checked(self, records: dict[int, bytes]) -> bytes:
        """Join records for the parser, which would pad a short one with missing values."""
        delimiter, width = self.layout.delimiter, len(self.names)
        data = b"".join(records.values())
        if not data.isascii():
            self._check_decoded(records)
        marks = data.translate(None, bytes(set(range(256)) - set(f'{delimiter}"\n'.encode())))
        if marks.replace(b'""', b"") == f"{delimiter * (width - 1)}\n".encode() * len(records):
            return data
        for line, text in zip(records, as_text(records.values()), strict=True):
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
        return data

    def _parse(
        self, lines: pd.Index, data: bytes, numbers: Collection[str], symbols: Collection[str]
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
        for name in symbols:  # Not dtype="category", which would turn the symbol 007 into 7.
            frame[name] = respell(frame[name], clean_symbol)
        return frame

    def _read_numbers(self, frame: pd.DataFrame, numbers: Collection[str]) -> None:
        """Turn columns of text into floats, naming any cell that is ambiguous or no number."""
        columns = {name: respell(frame[name], str.strip) for name in numbers}
        shown = chain.from_iterable(column.cat.categories for column in columns.values())
        self.decimal = self.decimal or decimal_mark(shown, self.layout.delimiter)
        mark = self.decimal or self.usual_decimal
        for name, column in columns.items():
            frame[name] = column.map(partial(to_float, mark=mark or ".")).astype(float)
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


def _distinct_names(written: list[str]) -> list[str]:
    names: dict[str, str] = {}
    for j, name in enumerate(written, 1):
        stem = clean_symbol(name) if name else str(j)
        choices = chain([stem], (f"{stem}.{k}" for k in count(1)))
        free = next(choice for choice in choices if name_key(choice) not in names)
        names[name_key(free)] = free
    return list(names.values())


def respell(column: pd.Series, spelling: Callable[[str], str]) -> pd.Series:
    """Return a column as a categorical with each symbol rewritten, merging any that become one."""
    codes, written = pd.factorize(column.values)
    spelt = pd.Categorical([spelling(symbol) for symbol in written.tolist()])
    return pd.Series(spelt.take(codes), column.index, name=column.name)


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
