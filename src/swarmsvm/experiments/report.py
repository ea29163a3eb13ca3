"""``swarmsvm reproduce``: run both protocols and print their tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import joblib
import pandas as pd

from swarmsvm.experiments import liu, tables, wang
from swarmsvm.experiments.results import write_results
from swarmsvm.experiments.study import Study, open_study

LEGEND = """\
Our entries are means over data draws, with 95% intervals. The first reading of each paper was
fixed beforehand. The closest reading was chosen for its closeness to the printed numbers, from
options screened on test rows, and is run here on fresh draws: it shows that those numbers can
come from the text, not how well a detector works."""
STAND_IN = """
These figures come from the synthetic stand-in. They say nothing about the papers, and none was
saved. For real results run `swarmsvm fetch` with a network, or set SWARMSVM_DATA to a folder that
holds kddcup.data_10_percent.gz and corrected.gz. In a checkout, `make html` shows the real ones."""
# Columns that are printed in one row with ours of another name.
COUNTERPARTS = {"Stock SVC (s)": "Time (s), ours", '"False alarm", printed': "100 - P, printed"}


@contextmanager
def cluster(scheduler: str | None) -> Iterator[None]:
    """Hand joblib's work to the Dask scheduler at this address, if there is one."""
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise ImportError('--scheduler needs Dask: pip install "dask[distributed]"') from error
    with Client(scheduler), joblib.parallel_config("dask"):
        yield


def _results(study: Study) -> Iterator[tuple[str, str | None, pd.DataFrame]]:
    """Yield each result's file name, its title if it is to be printed, and its table."""
    yield "liu-table1", "Liu et al., Table 1: the samples", tables.liu_table1(study)
    yield "liu", None, (first := liu.liu_runs(study))
    yield "liu-closest", None, (closest := liu.closest_runs(study))
    yield "liu-table2", "Liu et al., Table 2: PCA, on stock SVC", tables.liu_table2(first, closest)
    yield "liu-table3", "Liu et al., Table 3: rates (%)", tables.liu_table3(first, closest)

    yield "wang", None, (first := wang.wang_runs(study))
    yield "wang-closest", None, (closest := wang.closest_runs(study))
    yield "wang-timings", None, (timings := wang.wang_timings(study, first))
    P = tables.wang_figure(first, "detected", ".1f", closest)
    Q = tables.wang_figure(first, "false_alarm", ".3f", closest)
    yield "wang-fig1", "Wang, Fig. 1: P (%); the text gives no heights", P
    yield "wang-fig2", "Wang, Fig. 2: Q (%); the text gives no heights", Q
    yield "wang-table1", "Wang, Table 1: times", tables.wang_table1(timings)
    yield "wang-table2", "Wang, Table 2: IPSO against ACO (%)", tables.wang_table2(first, closest)


def _as_text(table: pd.DataFrame) -> str:
    if table.index.name == "Rows":  # Liu et al.'s Table 1 is the same under every reading
        return table.reset_index().to_string(index=False)
    if "Model" in table:
        table = table.set_index("Model", append=True)
    stacked = tables.three_columns(table.rename(columns=COUNTERPARTS))
    return stacked.to_string(index_names=False)


def reproduce(
    profile: str | None = None, out: Path | None = None, scheduler: str | None = None
) -> None:
    """Print each published table beside ours; with ``out``, save the tables and runs as CSV."""
    study = open_study(profile)
    folder = None if study.synthetic else out
    if folder is not None:
        folder.mkdir(parents=True, exist_ok=True)  # an unusable folder should fail before the work
    label = f" [{study.notice}]" if study.notice else ""
    print(LEGEND, flush=True)
    with cluster(scheduler):
        for name, title, table in _results(study):
            if title:
                print(f"\n{title}{label}\n{_as_text(table)}", flush=True)
            if folder is not None:
                # A quick run is named apart, so that it never replaces a full one.
                path = folder / f"{name}{study.pick('', '-quick')}.csv"
                write_results(table.reset_index() if title else table, path)
    if study.synthetic:
        print(STAND_IN)
