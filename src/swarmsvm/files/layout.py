"""Work out from a file's first lines how its table is laid out."""

import csv
import re
from dataclasses import dataclass
from itertools import islice, takewhile
from statistics import mode

from swarmsvm.files import arff
from swarmsvm.files.numbers import MISSING, is_number

BLANK = ' \t,;|"\xa0-'  # A line of nothing but these is an empty row, or a rule.
SAMPLE_LINES = 100  # Enough for the records to outnumber any titles.
LONG_COUNT = 10  # No record counts 0, 1, 2, ... this far by chance.
LABEL_NAME = re.compile(r"(?i)labels?|class|category|target|outcome|y|attack_?(type|cat\w*)?")


@dataclass(frozen=True)
class Layout:
    """How a table is written."""

    delimiter: str
    names: list[str]  # One for each column; empty where the file gives none.
    start: int  # How many lines come before the records.
    titles: int = 0  # How many of those are titles or units.
    headed: bool = False
    indexed: bool = False  # Whether the header begins with the empty cell above a saved index.
    numeric: list[bool] | None = None  # In ARFF, which columns are declared to hold numbers.


def split_line(line: str, delimiter: str, strict: bool = False) -> list[str]:
    """Split one line into its cells."""
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=strict))


def find_layout(lines: list[str], headed: bool | None = None) -> Layout:
    """Find the delimiter, the header and the first record of a delimited or ARFF file.

    ``headed`` says whether to expect a header, should the first line leave that in doubt.

    Examples
    --------
    >>> layout = find_layout(["Flows in May", "", "bytes; Label", "1,5;ok", "2;bad"])
    >>> layout.delimiter, layout.names, layout.start
    (';', ['bytes', 'Label'], 3)
    """
    head = list(islice((i for i, line in enumerate(lines) if line.strip(BLANK)), SAMPLE_LINES))
    if not head:
        raise ValueError("it holds no rows")
    if arff.is_arff(lines):
        names, numeric, start = arff.read_header(lines)
        return Layout(",", names, start, numeric=numeric)

    # Last to first, so that on a tie a record outvotes a title.
    widths = {d: mode(len(split_line(lines[i], d)) for i in reversed(head)) for d in "\t;|,"}
    # Commas count for half, since a file of semicolons may have a decimal comma in every cell.
    delimiter = max(widths, key=lambda d: (widths[d] - 1) / (2 if d == "," else 1))
    width = widths[delimiter]
    if width == 1:
        raise ValueError("no columns were found: separate them by commas, semicolons or tabs")

    rows = {i: [cell.strip() for cell in split_line(lines[i], delimiter)] for i in head}
    header = _header_line(rows, width, headed)
    if header is None:
        start = next((i for i, row in rows.items() if not _is_title(row, rows, width)), head[0])
        return Layout(delimiter, [""] * width, start, head.index(start))

    names, below = rows[header], [i for i in head if i > header]
    units = list(takewhile(lambda i: _is_units(i, rows), below))
    records = [rows[i] for i in below[len(units) :]]
    if records and all(len(row) == len(names) + 1 for row in records):
        # R begins each record with a row name of its own. Otherwise the last column has no name.
        row_names = len({row[0] for row in records}) == len(records)
        names = ["", *names] if row_names and any(row[-1] for row in records) else [*names, ""]
    numbered = _counts_columns(names)
    names = ["" if numbered or name.startswith("Unnamed: ") else name for name in names]
    start, titles = max([header, *units]) + 1, head.index(header) + len(units)
    return Layout(delimiter, names, start, titles, headed=True, indexed=not rows[header][0])


def _header_line(rows: dict[int, list[str]], width: int, headed: bool | None) -> int | None:
    """Return the wordiest of the lines above the first record, if it names most columns."""
    numbers = {i: sum(map(is_number, row)) for i, row in rows.items()}
    few = max(1, max(numbers.values()) / 2)
    above = list(takewhile(lambda i: numbers[i] < few and not _is_record(rows[i], rows), rows))
    best = max(above, key=lambda i: len(_words(rows[i])), default=None)
    if best is not None and sum(map(bool, rows[best])) - numbers[best] > width / 2:
        return best
    first = next(islice(rows, len(above), None), None)
    if first is None or not _counts_columns(rows[first]):
        return None
    return first if _is_numbering(first, rows, headed) else None


def _words(row: list[str]) -> set[tuple[int, str]]:
    return {(j, cell) for j, cell in enumerate(row) if cell not in MISSING and not is_number(cell)}


def _is_record(row: list[str], rows: dict[int, list[str]]) -> bool:
    """Say whether a row's words recur in their columns, or it has gaps where numbers belong."""
    others = {pair for other in rows.values() if other != row for pair in enumerate(other)}
    words = _words(row)
    # The empty cell above a saved index is no gap.
    places = {j for j, cell in others if is_number(cell)} - (set() if row[0] else {0})
    fits = bool(places) and max(places) < len(row) and not places & {j for j, _ in words}
    is_padded_title = len(words) == 1 and row[0] not in MISSING and not any(row[1:])
    return (fits and not is_padded_title) or 2 * len(words & others) > len(words)


def _is_title(row: list[str], rows: dict[int, list[str]], width: int) -> bool:
    # A line with a number, or with no word, may be a damaged record and must not be lost.
    is_full = len(row) == width and all(row)
    return bool(_words(row)) and not (is_full or any(map(is_number, row)) or _is_record(row, rows))


def _is_units(line: int, rows: dict[int, list[str]]) -> bool:
    """Say whether a line under the header gives the columns' units, and is not a record."""
    row, heading = rows[line], [row for i, row in rows.items() if i <= line]
    records = [other for other in rows.values() if other not in heading]
    symbols = {pair for record in records for pair in _words(record)}
    places = {j for record in records for j, cell in enumerate(record) if is_number(cell)}
    places -= {j for j, _ in symbols}
    if not _words(row) or _words(row) & symbols or any(map(is_number, row)):
        return False
    if places and all(cell in ("", "-") for j, cell in enumerate(row) if j in places):
        raise ValueError(
            f"line {line + 1} has no number, and could be a record or a row of units. Delete it "
            "or, if it is a record, write ? for its missing numbers"
        )
    return any(j in places for j, _ in _words(row))


def _counts_columns(row: list[str]) -> bool:
    """Say whether a row reads 0, 1, 2, ..., as pandas heads unnamed columns, or then a word."""
    *cells, last = [cell for cell in row if cell]
    counts = len(cells) > 1 and cells == [str(j) for j in range(len(cells))]
    return counts and (last == str(len(cells)) or bool(_words([last])))


def _is_numbering(line: int, rows: dict[int, list[str]], headed: bool | None) -> bool:
    """Say whether a line that counts 0, 1, 2, ... is a header, and not a record that does so."""
    below = [row for i, row in rows.items() if i > line]
    columns = zip(rows[line], *below, strict=False) if below else []
    pairs = [(cell, set(column)) for cell, *column in columns if cell]
    if len(rows[line]) >= LONG_COUNT or any(c.isdigit() and _words([*v]) for c, v in pairs):
        return True
    if any(not cell.isdigit() and cell in values for cell, values in pairs):
        return False  # It ends in a label.
    if headed is not None:
        return headed
    # A record would not bring a third value to a column of two, nor write 1 where all write 1.0.
    for cell, values in pairs:
        unlike = cell not in values and (len(values) <= 2 or not any(map(str.isdigit, values)))
        if unlike if cell.isdigit() else LABEL_NAME.fullmatch(cell):
            return True
    raise ValueError(
        f"line {line + 1} could be a record or a header that numbers the columns. Give the file "
        "a header of names, in its place or above it"
    )
