"""Count a build's runs, and compare its results with the stored ones."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from swarmsvm.experiments import read_results
from swarmsvm.experiments.results import ARRAYS_SUFFIX
from swarmsvm.experiments.statistics import mean_interval

IDENTICAL, CLOSE = "identical", "within sampling error"


def keep_results(record: Path, stored: Path) -> None:
    """Store each table that a chapter recorded, with its arrays."""
    stored.mkdir(parents=True, exist_ok=True)
    for path in record.glob("*.csv"):
        (stored / path.name).with_suffix(ARRAYS_SUFFIX).unlink(missing_ok=True)
        for file in filter(Path.exists, [path, path.with_suffix(ARRAYS_SUFFIX)]):
            shutil.copy(file, stored)


def tally(records: Path) -> tuple[int, int]:
    """Return how many distinct runs were computed, and how many came from an earlier build."""
    computed, reused = set(), set()
    for path in records.glob("*/tally.jsonl"):
        for entry in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
            computed.update(entry["computed"])
            reused.update(entry["reused"])
    return len(computed), len(reused - computed)


def agreement(new: pd.DataFrame, stored: pd.DataFrame) -> str:
    """Say how two tables of runs agree, timings aside.

    They are within sampling error if, for each setting (the text columns) and each measure, the
    new mean lies in the stored mean's 95% interval over the draws. An array is measured by its
    mean. Only tables whose arrays are equal in every entry are identical.
    """
    new, stored = (table.loc[:, ~table.columns.str.endswith("_seconds")] for table in (new, stored))
    if new.map(_entries).equals(stored.map(_entries)):
        return IDENTICAL
    new, stored = (table.map(_mean_if_array) for table in (new, stored))
    measures = list(stored.select_dtypes(["number", "bool"]))
    settings = [name for name in stored if name not in measures]
    if list(new) != list(stored) or not new[settings].equals(stored[settings]):
        return "DIFFERENT: not the same runs"
    both = pd.concat({"new": new[measures], "stored": stored[measures]}, axis=1).astype(float)
    draws = stored["draw"] if "draw" in stored else stored.index.to_series()
    keys = [stored[name] for name in settings] or np.zeros(len(stored))
    apart = set()
    for _, runs in both.groupby(keys, dropna=False):
        means = runs.groupby(draws).mean()
        apart |= {
            name for name in measures if not _close(means["new"][name], means["stored"][name])
        }
    return f"DIFFERENT in {', '.join(sorted(apart))}" if apart else CLOSE


def _entries(cell: Any) -> Any:
    """Return a scalar as it is, and the entries of anything else as one flat tuple."""
    if pd.api.types.is_scalar(cell):
        return cell
    return tuple(_flatten(cell))


def _flatten(cell: Any) -> Iterator:
    if isinstance(cell, dict | list | tuple):
        for item in cell.values() if isinstance(cell, dict) else cell:
            yield from _flatten(item)
    else:
        yield from (entry for entry in np.ravel(cell).tolist() if entry == entry)  # not NaN


def _mean_if_array(cell: Any) -> Any:
    if pd.api.types.is_scalar(cell):
        return cell
    return pd.to_numeric(pd.Series(_entries(cell)), errors="coerce").mean()


def _close(new: pd.Series, stored: pd.Series) -> bool:
    if np.allclose(new, stored, rtol=1e-6, equal_nan=True):
        return True
    if stored.count() < 2:  # one draw gives no measure of sampling error
        return False
    _, low, high = mean_interval(stored.dropna())
    return low <= new.mean() <= high


def compare_results(records: Path, stored: Path) -> str:
    """Return a report on each table that this build recorded or that is stored."""
    new = {path.name: path for path in sorted(records.glob("*/*.csv"))}
    old = {path.name: path for path in stored.glob("*.csv")}
    verdicts = dict.fromkeys(old, "stored, but not computed") | dict.fromkeys(new, "not stored")
    for name in new.keys() & old.keys():
        verdicts[name] = agreement(read_results(new[name]), read_results(old[name]))
    agree = set(verdicts.values()) <= {IDENTICAL, CLOSE}
    summary = f"The results {'agree' if agree else 'DO NOT all agree'} with data/results/:"
    return "\n".join([summary, *(f"  {name:<32}{verdicts[name]}" for name in sorted(verdicts))])
