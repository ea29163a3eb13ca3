"""The full protocols' runs: computed by the book's build, and read back by its readers."""

import os
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from swarmbook.page import fact
from swarmsvm.experiments import read_results, write_results

_IN_THE_WHEEL = Path(__file__).parent / "results"
RESULTS = _IN_THE_WHEEL if _IN_THE_WHEEL.is_dir() else Path(__file__).parents[2] / "data/results"


def stored(name: str) -> pd.DataFrame:
    """Return the runs that are stored with the book as `name`: real data, full protocol."""
    # A chapter's exercises see the runs that this build has just computed.
    for folder in filter(None, [os.environ.get("SWARMSVM_RECORD"), RESULTS]):
        if (path := Path(folder, f"{name}.csv")).exists():
            return read_results(path)
    names = ", ".join(sorted(path.stem for path in RESULTS.glob("*.csv"))) or "none"
    raise FileNotFoundError(f"no runs are stored as {name!r}; {RESULTS} has {names}")


def stored_or_run(name: str, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """Return ``compute()`` in the book's build, and its stored result in a reader's notebook."""
    record = os.environ.get("SWARMSVM_RECORD")
    if not record and (RESULTS / f"{name}.csv").exists():
        runs = stored(name)
        fact(
            f"*These {len(runs):,} rows were read from the book's stored runs (`{name}.csv`: real "
            "data, full protocol). They were not computed here.*"
        )
        return runs
    runs = compute()
    if not record or os.environ.get("SWARMSVM_PROFILE") == "quick":
        return runs
    # The page is drawn from the file, and so from exactly what a reader will get.
    Path(record).mkdir(parents=True, exist_ok=True)
    write_results(runs, Path(record, f"{name}.csv"))
    return stored(name)
