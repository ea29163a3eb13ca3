"""Numbers as tables write them: with a decimal point or comma, and perhaps in groups of three."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache

MISSING = ("", "?", "-", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None")
# A thousand and more with one decimal mark, and little more than one with the other.
AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_OTHER = {".": ",", ",": "."}
_SPACERS = " '’\xa0\u202f"  # These part the thousands whatever the decimal mark.
_PLAIN = {mark: str.maketrans(mark, ".", other + _SPACERS) for mark, other in _OTHER.items()}
_WRITTEN_WITH = {
    mark: re.compile(
        rf"[-+]?(inf(inity)?|([1-9]\d?\d?([{other}{_SPACERS}]\d{{3}})+|\d+|(?=[{mark}]\d))"
        rf"([{mark}]\d*)?(e[-+]?\d+)?)",
        re.IGNORECASE | re.ASCII,
    )
    for mark, other in _OTHER.items()
}
_ADDRESS = re.compile(r"\d{1,3}(\.\d{1,3}){3}")


@lru_cache(maxsize=4096)
def is_number(cell: str) -> bool:
    """Say whether a cell is meant as a number. 5% is, so it is refused and not made a symbol."""
    cell = cell.removesuffix("%").strip()
    return any(form.fullmatch(cell) for form in _WRITTEN_WITH.values()) and not (
        _ADDRESS.fullmatch(cell)
    )


def decimal_mark(cells: Iterable[str], delimiter: str) -> str | None:
    """Return the decimal mark that these cells show, or None if either would do.

    Examples
    --------
    >>> [decimal_mark(["999", cell], ";") for cell in ("1.116", "0.116", "1.116,5", "1.116.000")]
    [None, '.', ',', ',']
    """
    votes = dict.fromkeys(_OTHER, 0)
    for cell in cells:
        fits = [mark for mark, form in _WRITTEN_WITH.items() if form.fullmatch(cell)]
        if delimiter == "," and "." in cell and "." in fits:
            return "."  # Those who write decimal commas do not put commas between columns.
        if len(fits) == 1:
            votes[fits[0]] += 1
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def to_float(cell: str, mark: str) -> float:
    """Read a cell as a number with this decimal mark, or as NaN if it is none."""
    return float(cell.translate(_PLAIN[mark])) if _WRITTEN_WITH[mark].fullmatch(cell) else math.nan
