"""From a table of numbers and symbols to the points that a kernel compares."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from swarmsvm.data.encoding import min_max
from swarmsvm.files.labels import label_key
from swarmsvm.files.table import clean_symbol

# Far enough for any kernel to be zero, and near enough for a square not to overflow.
FARTHEST = 1e6
BLOCK_ROWS = 2048
# Not "none" or "-", which a table may use beside an empty cell to mean something else.
SYNONYMS = {"true": "1", "false": "0"} | dict.fromkeys(
    ["?", "na", "n/a", "#n/a", "nan", "null"], ""
)


@dataclass(frozen=True, eq=False)
class Encoder:
    """The steps that prepare a row, in the order of the attributes.

    Attributes
    ----------
    columns : list
        The names of the features.
    symbols : dict
        The known symbols of each column that does not hold numbers. They are coded from 1, and
        any other symbol is 0.
    logs : bool
        Whether a number ``v`` becomes ``sign(v) log(1 + |v|)``.
    low, high : ndarray
        The values of each column that are scaled to 0 and to 1.
    indicators : int
        If positive, each of a column's first so many symbols has a coordinate of its own, which
        is 0 when it is absent and ``1 / high`` when it is present.
    axes : ndarray or None
        Directions, as columns, to project on.
    ignore_case : bool
        Whether symbols match by :func:`symbol_key`. Models of format 1 match them as written.
    """

    columns: list
    symbols: dict
    logs: bool
    low: np.ndarray
    high: np.ndarray
    indicators: int = 0
    axes: np.ndarray | None = None
    ignore_case: bool = True

    def encode(self, features: pd.DataFrame) -> np.ndarray:
        """Return one point for each row. Columns are matched by name, and others are ignored."""
        codes = self.codes(features)
        X = np.empty((len(codes), self.points(codes[:0]).shape[1]))
        for start in range(0, len(codes), BLOCK_ROWS):  # each step makes a copy of its rows
            X[start : start + BLOCK_ROWS] = self.points(codes[start : start + BLOCK_ROWS])
        return X

    def codes(self, features: pd.DataFrame) -> np.ndarray:
        """Take the first steps: return the columns as finite floats, symbols as their codes."""
        if not isinstance(features, pd.DataFrame):
            raise ValueError(f"features must be a pandas DataFrame, not {type(features).__name__}")
        if missing := [name for name in self.columns if name not in features]:
            raise ValueError(f"the detector needs columns that the table lacks: {missing}")
        codes = np.empty((len(features), len(self.columns)), order="F")
        for j, name in enumerate(self.columns):
            column = features[name]
            if column.ndim > 1:
                raise ValueError(f"more than one column is named {name!r}; rename or drop one")
            read = self.symbol_codes if name in self.symbols else self._numbers
            codes[:, j] = read(column)
        return codes

    def symbol_codes(self, column: pd.Series) -> np.ndarray:
        """Return each row's place among the column's known symbols, from 1, or else 0."""
        key = symbol_key if self.ignore_case else str
        known = {key(symbol): code for code, symbol in enumerate(self.symbols[column.name], 1)}
        found, written = _factorise(column)
        return np.array([known.get(key(symbol), 0) for symbol in written], int)[found]

    def _numbers(self, column: pd.Series) -> np.ndarray:
        name = column.name
        if len(column) and not is_numeric_dtype(column):
            raise ValueError(f"column {name!r} held numbers in training, but is {column.dtype}")
        values = column.to_numpy(float, na_value=np.nan)
        if not np.isfinite(values).all():
            row = column.index[np.isfinite(values).argmin()]
            raise ValueError(f"column {name!r} is missing or infinite at index {row}")
        return np.copysign(np.log1p(np.abs(values)), values) if self.logs else values

    def points(self, codes: np.ndarray) -> np.ndarray:
        """Carry the result of :meth:`codes` through the remaining steps."""
        spread = [j for j, name in enumerate(self.columns) if name in self.symbols]
        spread = spread if self.indicators else []
        plain = np.delete(np.arange(len(self.columns)), spread)
        widths = [min(self.indicators, len(self.symbols[self.columns[j]])) for j in spread]
        X = np.zeros((len(codes), len(plain) + sum(widths)))
        scaled = min_max(codes[:, plain], self.low[plain], self.high[plain])
        X[:, : len(plain)] = scaled.clip(-FARTHEST, FARTHEST, out=scaled)
        start = len(plain)
        for j, width in zip(spread, widths, strict=True):
            rows = np.flatnonzero((codes[:, j] > 0) & (codes[:, j] <= width))
            X[rows, start + codes[rows, j].astype(int) - 1] = 1 / self.high[j]
            start += width
        if self.axes is None:
            return X
        # Not X @ axes: BLAS rounds a row differently according to its place in the batch.
        projected = np.zeros((self.axes.shape[1], len(X)))
        for column, loadings in zip(X.T.copy(), self.axes, strict=True):
            projected += np.outer(loadings, column)
        return projected.T.copy()


def fit_min_max(features: pd.DataFrame, symbols: dict, logs: bool = False) -> Encoder:
    """Return the encoder that scales each column of these rows to [0, 1] (Liu et al., Eq. 17)."""
    columns = features.columns.tolist()
    codes = Encoder(columns, symbols, logs, np.empty(0), np.empty(0)).codes(features)
    return Encoder(columns, symbols, logs, codes.min(axis=0), codes.max(axis=0))


def find_symbols(features: pd.DataFrame) -> dict:
    """Return the symbols of each column that does not hold numbers, the commonest first."""
    symbols = {}
    for name, column in features.items():
        if not is_numeric_dtype(column):
            codes, written = _factorise(column)
            symbols[name] = [written[i] for i in np.argsort(-np.bincount(codes), kind="stable")]
    return symbols


def merge_spellings(features: pd.DataFrame) -> pd.DataFrame:
    """Write each symbol as it is first spelt. True and False are symbols, as they are in a file."""
    features = features.copy(deep=False)
    for name, column in features.items():
        if is_bool_dtype(column) or not is_numeric_dtype(column):
            codes, written = _factorise(column)
            first = {symbol_key(symbol): symbol for symbol in reversed(written)}
            features[name] = pd.Categorical([first[symbol_key(s)] for s in written]).take(codes)
    return features


def symbol_key(symbol: str) -> str:
    """Reduce a symbol to what identifies it: ``TCP`` is ``tcp``; ``TRUE`` and ``1.0`` are ``1``."""
    key = label_key(clean_symbol(symbol))
    return SYNONYMS.get(key, key)


def _factorise(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return codes, ["" if pd.isna(value) else str(value) for value in values]
