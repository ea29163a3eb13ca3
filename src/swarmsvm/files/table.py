"""Stream the columns of a delimited or ARFF file, with errors that give the line and column."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, count, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from swarmsvm.files.layout import BLANK, MISSING, find_layout
from swarmsvm.files.text import as_text, distinct_lines, line_pieces

MAX_SYMBOLS = 1_000
LOOK_AHEAD = 128  # The pieces, about 8 MB, that show a file's layout and its kinds of column.
CHUNK_ROWS = 50_000
TRUTHS = ("True", "False", "TRUE", "FALSE", "true", "false")
# Meant as a number, though perhaps not readable as one: 1,234,567 or 5% must not become a symbol.
_NUMERIC = re.compile(
    r"(?i)[-+]?(inf(inity)?|(\d+([,\s']\d{3})*([.,]\d*)?|[.,]\d+)(e[-+]?\d+)? ?%?)"
)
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
    """A stretch of records, which are ``distinct.take(copies)``."""

    distinct: pd.DataFrame  # indexed by the line on which each first stands
    copies: np.ndarray
    lines: np.ndarray  # of all the records


def every_row(blocks: Iterable[Block]) -> Iterator[pd.DataFrame]:
    """Yield the blocks' records, copies and all, indexed by line number."""
    for distinct, copies, lines in blocks:
        for start in range(0, len(lines), CHUNK_ROWS):
            rows = slice(start, start + CHUNK_ROWS)
            yield distinct.take(copies[rows]).set_axis(lines[rows])


class Table:
    """A file opened for one pass over its records.

    Attributes
    ----------
    names : list of str
        A distinct name for each column. One that the file does not name is called by its
        number, from 1; a repeated name gets ``.1``, ``.2`` and so on, as in pandas.
    unnamed : list of str
        The columns that the file does not name.
    preview : dict
        For each column's position, a few hundred cells from the start of the file.
    notes : collections.Counter
        What was done to the file, and how many times.
    """

    def __init__(self, path: str | Path, encoding: str = "utf-8") -> None:
        self.path, self.encoding = Path(path), encoding
        self.notes: Counter[str] = Counter()
        pieces = line_pieces(self.path, encoding)
        head = list(chain.from_iterable(islice(pieces, LOOK_AHEAD)))
        lines = as_text(head)
        try:
            self._layout = layout = find_layout(lines)
        except ValueError as error:
            raise ValueError(f"{self.path}: {error}") from None
        self._name_columns()
        self._check_decoded(count(1), lines[: layout.start])
        if not layout.arff:
            above = sum(bool(line.strip(BLANK)) for line in lines[: layout.start])
            self.notes["title lines skipped"] = above - (layout.header is not None)

        body = head[layout.start :]
        self._pieces = chain([body], pieces)
        records = self._records(body[:50] + body[50 :: len(body) // 300 + 1])
        rows = [row for row in map(layout.cells, as_text(records)) if len(row) == len(self.names)]
        self.preview = {j: [clean_symbol(row[j]) for row in rows] for j in range(len(self.names))}

    def _name_columns(self) -> None:
        self.names: list[str] = []
        self.unnamed: list[str] = []
        taken = set()
        for j, written in enumerate(self._layout.names):
            unnamed = not written or written.startswith("Unnamed: ")
            name = stem = str(j + 1) if unnamed else clean_symbol(written)
            copies = 0
            while name_key(name) in taken:
                copies += 1
                name = f"{stem}.{copies}"
            if copies:
                self.notes[f"repeated column name {stem!r} read as {name!r}"] = 1
            taken.add(name_key(name))
            self.names.append(name)
            if unnamed:
                self.unnamed.append(name)

    def find(self, name: str) -> str | None:
        """Return this file's spelling of a column's name, or None if it has no such column."""
        if name in self.names:
            return name
        return next((own for own in self.names if name_key(own) == name_key(name)), None)

    def holds_numbers(self, name: str) -> bool:
        """Say whether most of the values seen at the start of a column are numbers."""
        cells = self.preview[self.names.index(name)]
        given = [cell for cell in cells if cell not in MISSING]
        if not given:
            return "-" not in cells  # Zeek's sign for "no service", in a column of symbols.
        return 2 * sum(bool(_NUMERIC.fullmatch(cell)) for cell in given) >= len(given)

    def error(self, line: int, name: str, problem: str) -> ValueError:
        """Return the error for one cell."""
        column = f"column {self.names.index(name) + 1}" + ("" if name.isdigit() else f" ({name})")
        return ValueError(f"{self.path}, line {line}, {column}: {problem}")

    def chunks(self, numbers: Collection[str], symbols: Collection[str]) -> Iterator[pd.DataFrame]:
        """Yield the chosen columns, as floats and categoricals, indexed by line number."""
        return every_row(self.blocks(numbers, symbols))

    def blocks(self, numbers: Collection[str], symbols: Collection[str]) -> Iterator[Block]:
        """Yield the same records as `chunks`, with each distinct line parsed only once."""
        found, first = False, self._layout.start + 1
        for seen, origins in distinct_lines(self._pieces):
            records = self._records(seen)
            places = seen.values() if len(records) == len(seen) else map(seen.__getitem__, records)
            lines = first + np.fromiter(places, int, len(records))
            rank = np.full(len(origins), -1)
            rank[lines - first] = np.arange(len(lines))
            rows = np.flatnonzero(rank[origins] >= 0)
            skipped = len(origins) - len(rows)
            self.notes["blank, comment or repeated header lines skipped"] += skipped
            if records:
                found, data = True, b"".join(records)
                if not data.isascii():
                    self._check_decoded(lines, as_text(records))
                self._check_widths(lines, records, data)
                distinct = self._parse(lines, data, numbers, symbols)
                yield Block(distinct, rank[origins[rows]], first + rows)
            first += len(origins)
        if not found:
            raise ValueError(f"{self.path}: it holds no rows")

    def _records(self, lines: Iterable[bytes]) -> list[bytes]:
        header, blank = f"{self._layout.header or ''}\n".encode(), f"{BLANK}\n".encode()
        if self._layout.arff:
            lines = (line for line in lines if not line.startswith(b"%"))
        return [line for line in lines if line.lstrip(blank) and line != header]

    def _check_decoded(self, line_numbers: Iterable[int], lines: list[str]) -> None:
        for number, line in zip(line_numbers, lines, strict=False):
            if bad := re.search("[\udc80-\udcff]", line):
                j = min(len(self._layout.cells(line[: bad.end()])), len(self.names)) - 1
                problem = f"this is not {self.encoding} text: pass --encoding (cp1252, say)"
                raise self.error(number, self.names[j], problem)

    def _check_widths(self, line_numbers: np.ndarray, records: list[bytes], data: bytes) -> None:
        # pandas would pad a short row with missing values.
        layout, width = self._layout, len(self.names)
        delimiter, quote = layout.delimiter, layout.quote
        marks = data.translate(None, bytes(set(range(256)) - set(f"{delimiter}{quote}\n".encode())))
        if marks == f"{delimiter * (width - 1)}\n".encode() * len(records):
            return
        for number, line in zip(line_numbers, as_text(records), strict=True):
            if line.count(delimiter) == width - 1 and quote not in line:
                continue
            try:
                cells = len(layout.cells(line, strict=True))
                if cells == width:
                    continue
                problem = f"the row has {cells} cells where the table has {width}"
            except csv.Error:
                cells = len(layout.cells(line)) - 1
                problem = "a quotation mark is misplaced, or a cell runs on to the next line"
            raise self.error(number, self.names[min(cells, width - 1)], problem)

    def _parse(
        self,
        line_numbers: np.ndarray,
        data: bytes,
        numbers: Collection[str],
        symbols: Collection[str],
    ) -> pd.DataFrame:
        def read(number_type: type, missing: tuple[str, ...]) -> pd.DataFrame:
            return pd.read_csv(
                io.BytesIO(data),
                sep=self._layout.delimiter,
                quotechar=self._layout.quote,
                decimal=self._layout.decimal,
                skipinitialspace=b" " in data,  # It slows the parser by a third.
                names=self.names,
                usecols=[*numbers, *symbols],
                dtype=dict.fromkeys(numbers, number_type) | dict.fromkeys(symbols, object),
                na_values=dict.fromkeys(numbers, missing),
                keep_default_na=False,
            ).set_axis(line_numbers)

        chunk = None
        # pandas would take a stretch of True and False for ones and zeros, so they count as missing
        # here, and are then refused below.
        with suppress(ValueError):
            chunk = read(float, MISSING + TRUTHS)
        if chunk is None or (
            any(chunk[name].hasnans for name in numbers)
            and any(word.encode() in data for word in TRUTHS)
        ):
            # It does not say which cell it could not read, so look at them as text.
            chunk = read(str, MISSING)
            for name in numbers:
                chunk[name] = self._as_numbers(chunk[name])
        for name in symbols:
            # Not dtype="category", which would turn the symbol 007 into the number 7.
            codes, written = pd.factorize(chunk[name].to_numpy())
            chunk[name] = pd.Categorical([clean_symbol(cell) for cell in written]).take(codes)
        return chunk

    def _as_numbers(self, column: pd.Series) -> pd.Series:
        cells = column.str.strip()
        if self._layout.decimal == ",":
            cells = cells.str.translate(str.maketrans(",.", ".,"))
        values = pd.to_numeric(cells, errors="coerce").astype(float)
        wrong = values.isna() & cells.notna() & ~cells.isin(MISSING)
        if wrong.any():
            line = wrong.idxmax()
            problem = (
                f"{column[line][:40]!r} is not a number. "
                f"Write it like 1234{self._layout.decimal}5, or train with --drop for this column"
            )
            raise self.error(line, column.name, problem)
        return values


def respell(column: pd.Series, spelling: Callable[[str], str]) -> pd.Series:
    """Rewrite each symbol of a categorical column, merging those that become the same."""
    symbols = column.array.categories.tolist()
    spelt = [spelling(symbol) for symbol in symbols]
    if spelt == symbols:
        return column
    return pd.Series(pd.Categorical(spelt).take(column.array.codes), column.index, name=column.name)


def join(chunks: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Gather chunks into one frame, stopping as soon as a column has too many symbols."""
    parts: dict[str, list] = {}
    symbols: dict[str, set[str]] = {}
    lines = []
    for chunk in chunks:
        lines.append(chunk.index)
        for name, column in chunk.items():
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
    return pd.DataFrame(columns, np.concatenate(lines), copy=False)
