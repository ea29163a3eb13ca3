"""Work out from a file's first lines how its table is laid out."""

import csv
import re
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from statistics import mode

MAX_COLUMNS = 2_000
BLANK = ' \t,;|"\xa0'  # A line of nothing but these is an empty row.
MISSING = ("", "?", "-", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None")
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\s*@attribute\s+('[^']*'|"[^"]*"|\S+)""", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """How a table is written."""

    delimiter: str = ","
    quote: str = '"'
    decimal: str = "."
    arff: bool = False
    names: tuple[str, ...] = ()  # One for each column; empty where the file gives none.
    header: str | None = None  # The header line as written.
    start: int = 0  # How many lines come before the records.

    def cells(self, line: str, strict: bool = False) -> list[str]:
        """Split one line into its cells."""
        reader = csv.reader(
            [line],
            delimiter=self.delimiter,
            quotechar=self.quote,
            skipinitialspace=True,
            strict=strict,
        )
        return next(reader)


def is_number(cell: str) -> bool:
    """Say whether a cell is written as a finite number."""
    return _NUMBER.fullmatch(cell.strip()) is not None


def find_layout(lines: list[str]) -> Layout:
    """Find the delimiter, the header and the first record of a delimited or ARFF file.

    Examples
    --------
    >>> layout = find_layout(["Flows in May", "", "bytes; Label", "1,5;ok", "2;bad"])
    >>> layout.delimiter, layout.decimal, layout.names, layout.start
    (';', ',', ('bytes', 'Label'), 3)
    """
    filled = list(islice((i for i, line in enumerate(lines) if line.strip(BLANK)), 100))
    if not filled:
        raise ValueError("it holds no rows")
    opening = next((line for line in lines if line.strip(BLANK) and line[0] != "%"), "")
    is_arff = opening.lstrip().lower().startswith("@relation")
    layout = _arff_layout(lines) if is_arff else _delimited_layout(lines, filled)
    if len(layout.names) > MAX_COLUMNS:
        raise ValueError(f"it has {len(layout.names):,} columns; the limit is {MAX_COLUMNS:,}")
    return layout


def _arff_layout(lines: list[str]) -> Layout:
    head = list(takewhile(lambda line: line.strip().lower() != "@data", lines))
    names = tuple(found[1].strip("'\"") for line in head if (found := _ATTRIBUTE.match(line)))
    if len(head) == len(lines) or not names:
        raise ValueError("it starts as ARFF but lacks @attribute or @data lines")
    return Layout(quote="'", arff=True, names=names, start=len(head) + 1)


def _delimited_layout(lines: list[str], head: list[int]) -> Layout:
    def usual_width(layout: Layout) -> int:
        # Last to first, so that on a tie a record outvotes a title.
        return mode(len(layout.cells(lines[i])) for i in reversed(head))

    # Commas count for half, since a file of semicolons may have a decimal comma in every cell.
    layout = max(
        map(Layout, "\t;|,"), key=lambda a: (usual_width(a) - 1) / (2 if a.delimiter == "," else 1)
    )
    width = usual_width(layout)
    if width == 1:
        raise ValueError("no columns were found: separate them by commas, semicolons or tabs")
    if layout.delimiter != "," and _has_decimal_commas(lines[head[0] :], layout.delimiter):
        layout = replace(layout, decimal=",")

    rows = {i: [cell.strip() for cell in layout.cells(lines[i])] for i in head}
    header = _header_line(rows, width)
    if header is None:
        # A line with a number in it may be a damaged record, so it is never taken for a title.
        starts = (i for i, row in rows.items() if any(map(is_number, row)) or _recurs(row, rows))
        return replace(layout, names=("",) * width, start=next(starts, head[0]))

    names = rows[header]
    records = [row for i, row in rows.items() if i > header]
    if records and all(len(row) == len(names) + 1 for row in records):
        # R begins each record with a row name of its own. Otherwise the last column has no name.
        row_names = len({row[0] for row in records}) == len(records)
        names = ["", *names] if row_names and any(row[-1] for row in records) else [*names, ""]
    if _counts_columns(names):
        names = [""] * len(names)
    return replace(layout, names=tuple(names), header=lines[header], start=header + 1)


def _header_line(rows: dict[int, list[str]], width: int) -> int | None:
    """Return the wordiest of the lines above the first record, if it names most columns."""
    numbers = {i: sum(map(is_number, row)) for i, row in rows.items()}
    few = max(1, max(numbers.values()) / 2)
    above = list(takewhile(lambda i: numbers[i] < few and not _recurs(rows[i], rows), rows))
    following = list(rows)[len(above) :]
    if following and _counts_columns(rows[following[0]]):
        return following[0]
    words = {i: sum(map(bool, rows[i])) - numbers[i] for i in above}
    best = max(words, key=words.__getitem__, default=None)
    return best if best is not None and words[best] > width / 2 else None


def _recurs(row: list[str], rows: dict[int, list[str]]) -> bool:
    """Say whether most of a row's words stand in the same columns elsewhere, as a record's do."""
    others = {pair for other in rows.values() if other != row for pair in enumerate(other)}
    words = {(j, cell) for j, cell in enumerate(row) if cell not in MISSING and not is_number(cell)}
    return 2 * len(words & others) > len(words)


def _counts_columns(row: list[str]) -> bool:
    """Say whether this is the header 0, 1, 2, ... that pandas gives to unnamed columns."""
    cells = [cell for cell in row if cell]
    return len(cells) > 3 and cells[:-1] == [str(j) for j in range(len(cells) - 1)]


def _has_decimal_commas(lines: list[str], delimiter: str) -> bool:
    # 1,234 could be a thousand and more, so only cells that cannot be count as evidence.
    edge = re.escape(delimiter)
    cell = rf'{edge}[ "-]*(0,\d+|\d+,(\d\d?|\d{{4,}}))[ "]*{edge}'
    return any(re.search(cell, delimiter + line + delimiter) for line in lines if "," in line)
