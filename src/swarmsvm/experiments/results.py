"""Tables of runs on disk: a CSV file, and beside it the columns that hold arrays."""

import gzip
import io
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from swarmsvm.files.writing import replacing

ARRAYS_SUFFIX = ".arrays.json.gz"


def write_results(table: pd.DataFrame, path: str | Path) -> None:
    """Write a table of runs to ``NAME.csv``, one row a run, with numbers to eight digits.

    Columns that hold arrays, tables, lists or dicts go to ``NAME.arrays.json.gz``. Equal tables
    give equal files, and a failure leaves the old files as they were.
    """
    path, arrays_path = Path(path), Path(path).with_suffix(ARRAYS_SUFFIX)
    nested = [name for name in table if not all(map(pd.api.types.is_scalar, table[name]))]
    text = table.drop(columns=nested).to_csv(index=False, float_format="%.8g", lineterminator="\n")
    with replacing(path) as scratch:
        scratch.write_bytes(text.encode())
        if nested:
            columns = [[table.columns.get_loc(n), n, _to_json(list(table[n]))] for n in nested]
            arrays = json.dumps({"csv_crc32": zlib.crc32(text.encode()), "columns": columns})
            with replacing(arrays_path) as arrays_scratch:
                arrays_scratch.write_bytes(gzip.compress(arrays.encode(), mtime=0))
    if not nested:
        arrays_path.unlink(missing_ok=True)


def read_results(path: str | Path) -> pd.DataFrame:
    """Read a table that :func:`write_results` wrote, with its arrays if they lie beside it."""
    text, arrays_path = Path(path).read_text("utf-8"), Path(path).with_suffix(ARRAYS_SUFFIX)
    # Only an empty cell is missing: "None" may be the name of a setting.
    table = pd.read_csv(io.StringIO(text), keep_default_na=False, na_values=[""])
    if arrays_path.exists():
        arrays = json.loads(gzip.decompress(arrays_path.read_bytes()), object_hook=_from_json)
        if arrays["csv_crc32"] != zlib.crc32(text.encode()):
            raise ValueError(
                f"{path} has changed since {arrays_path.name} was written, so their rows may "
                "not match; write the results again, or remove the second file"
            )
        for position, name, cells in arrays["columns"]:
            table.insert(position, name, pd.Series(cells, dtype=object))
    return table


def _to_json(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return {"frame": _to_json([value.to_numpy(), list(value.index), list(value.columns)])}
    if isinstance(value, pd.Series):
        return {"series": _to_json([value.to_numpy(), list(value.index)])}
    if isinstance(value, np.ndarray):
        return {"array": [value.ravel().tolist(), value.dtype.str, value.shape]}
    if isinstance(value, dict):
        return {"dict": _to_json([list(item) for item in value.items()])}
    if isinstance(value, tuple):
        return {"tuple": _to_json(list(value))}
    if isinstance(value, list):
        return [_to_json(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _from_json(tagged: dict) -> Any:
    match tagged:
        case {"frame": parts}:
            return pd.DataFrame(*parts)
        case {"series": parts}:
            return pd.Series(*parts)
        case {"array": [values, dtype, shape]}:
            return np.array(values, dtype).reshape(shape)
        case {"dict": items}:
            return dict(items)
        case {"tuple": items}:
            return tuple(items)
    return tagged
