"""Write results without harming a file, and keep the user informed on standard error."""

import sys
from collections.abc import Iterable, Iterator

import pandas as pd
from tqdm import tqdm

from swarmsvm.files.table import Table


def with_progress(table: Table, chunks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Pass chunks on, counting their rows if standard error is a terminal."""
    with tqdm(
        desc=table.path.name, unit=" rows", unit_scale=True, disable=None, leave=False
    ) as bar:
        for chunk in chunks:
            yield chunk
            bar.update(len(chunk))


def print_notes(table: Table) -> None:
    """Say what was done to the file, and how many times."""
    for note, count in table.notes.items():
        if count:
            print(f"note: {note}: {count:,}", file=sys.stderr)
