"""Find the columns that would make a detector look better than it is."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_numeric_dtype

from swarmsvm.data.schema import FEATURES
from swarmsvm.files.layout import LABEL_NAME
from swarmsvm.files.table import name_key

MAX_LABEL_VALUES = 100  # As many as a detector has classes.
ROWS_PER_VALUE = 5  # With fewer, any column could tell the labels apart by chance.
FEW_ROWS = 20  # Up to so many, honest values may all differ, or count upwards, by chance.
_BOOKKEEPING_NAME = re.compile(
    r"(flow|row|record|pkseq)?(id|index)|ts|timestamp|date(time)?|[sl]time|difficulty\w*"
)
_ADDRESS_OR_TIME = re.compile(
    r"(?i)\d(\.\d{1,3}){3}|\w:\w*:\w|\d:\d\d"  # IPv4, IPv6 or MAC, and a time of day
    r"|\d[-/]\d\d?[-/]\d|\d\.\d\d?\.\d{4}|\d{4}\.\d\d\.\d"
    r"|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}[-/ ]\d\d"
)
# The years 1990 to 2040: since 1970 in s, ms, µs and ns, and as 19900101, with or without a time.
_TIME_RANGES = [
    *((6.3e8 * unit, 2.25e9 * unit) for unit in (1, 1e3, 1e6, 1e9)),
    *((1990e4 * unit, 2041e4 * unit) for unit in (1, 1e6)),
]
# The same years in a spreadsheet's count of days. Ports lie here too, but spread over thousands.
_SPREADSHEET_DAYS, LONGEST_CAPTURE_DAYS = (32_874, 51_502), 366


def screen(features: pd.DataFrame, is_attack: ArrayLike, keep: Collection = ()) -> None:
    """Raise a ValueError that names each column with an objection, unless it is in ``keep``."""
    if found := objections(features, is_attack, keep):
        raise ValueError(
            f"{describe(found)}. Pass features.drop(columns={list(found)}), or name a column in "
            "keep=[...] to use it on purpose"
        )


def describe(found: dict) -> str:
    """Put the result of `objections` into words."""
    return "; ".join(f"column {name!r} {reason}" for name, reason in found.items())


def objections(
    features: pd.DataFrame, is_attack: ArrayLike, keep: Collection = (), beside_kdd: bool = False
) -> dict:
    """Return each column that should not be a feature, with the reason.

    ``beside_kdd`` says that the table has KDD's features, though they are not among these.

    Examples
    --------
    >>> table = pd.DataFrame({"bytes": [40, 52, 40], "seen": [1.70e9, 1.71e9, 1.72e9]})
    >>> objections(table, is_attack=[False, True, True])
    {'seen': 'holds times'}
    """
    is_attack = np.asarray(is_attack, dtype=bool)
    is_kdd = beside_kdd or set(FEATURES) <= set(features)
    # KDD's own features are known to be fair, even where one tells a small file's labels apart.
    trusted = {*keep, *FEATURES} if is_kdd else set(keep)
    # NSL-KDD's difficulty, which was computed from the labels, circulates under many names.
    otherwise = "is not one of KDD's 41 features" if is_kdd else None
    reasons = {
        name: _objection(column, is_attack) or otherwise
        for name, column in features.items()
        if name not in trusted
    }
    return {name: reason for name, reason in reasons.items() if reason}


def _objection(column: pd.Series, is_attack: np.ndarray) -> str | None:
    name, n = name_key(str(column.name)), len(column)
    codes, values = pd.factorize(column, use_na_sentinel=False)
    few_values = len(values) <= min(MAX_LABEL_VALUES, n / ROWS_PER_VALUE)
    if (few_values or LABEL_NAME.fullmatch(name)) and _predicts(codes, len(values), is_attack):
        return "gives the label away"
    if _BOOKKEEPING_NAME.fullmatch(name):
        return "is bookkeeping by its name, not a property of the traffic"
    if is_numeric_dtype(column):
        numbers = column.to_numpy(float, na_value=np.nan)
        if _are_times(numbers[np.isfinite(numbers)]):
            return "holds times"
        if n > FEW_ROWS and (numbers == numbers[0] + np.arange(n)).all():
            return "numbers the rows"
    elif 2 * sum(bool(_ADDRESS_OR_TIME.search(str(value))) for value in values) > len(values):
        return "holds addresses or times"
    elif len(values) > max(FEW_ROWS, n / 2):
        return "holds identifiers: most rows have a value of their own"
    return None


def _predicts(codes: np.ndarray, n_values: int, is_attack: np.ndarray) -> bool:
    """Say whether a column's values, alone, remove 99% of the errors of the best constant guess."""
    counts = np.bincount(2 * codes + is_attack, minlength=2 * n_values).reshape(-1, 2)
    return bool(counts.min(axis=1).sum() < 0.01 * counts.sum(axis=0).min())


def _are_times(numbers: np.ndarray) -> bool:
    """Say whether nine numbers in ten, apart from the zeros that stand for none, read as times."""
    given = numbers[numbers != 0]
    is_short = len(given) and 0 < np.ptp(given) <= LONGEST_CAPTURE_DAYS
    ranges = [*_TIME_RANGES, _SPREADSHEET_DAYS] if is_short else _TIME_RANGES
    inside = max(np.count_nonzero((low <= given) & (given < high)) for low, high in ranges)
    return bool(inside > max(0.9 * len(given), len(numbers) / 2))
