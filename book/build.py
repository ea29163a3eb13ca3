"""Execute the chapters, for a reader's site or for the maintainer to store."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import pandas as pd
from joblib import cpu_count
from nbclient.exceptions import CellExecutionError, DeadKernelError

from book.chapters import ROOT, count_lines, execute, find_chapters, search_path
from book.course import write_downloads
from book.pdf import build_pdf
from book.render import render, stage
from book.results import compare_results, keep_results, tally
from swarmsvm.experiments import Study, open_study

BUILD = ROOT / "_build"
RESULTS = ROOT / "data" / "results"

# These use every core by themselves, or time things; later ones reuse earlier ones' runs.
ONE_AT_A_TIME = ("07", "10", "11", "12", "14", "15")
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

STAND_IN = """\
The KDD Cup 99 files could not be had, so this site shows a synthetic stand-in and no findings.
To use the real records, run `swarmsvm fetch` with a network, or set SWARMSVM_DATA to a folder
that holds kddcup.data_10_percent.gz and corrected.gz.
`make html` (python -m book html) shows the real results, as stored with the chapters."""


def html() -> None:
    """Render the chapters' stored outputs, without executing them."""
    print(f"The book is at {_site(stage(find_chapters(), BUILD)).as_uri()}")


def pdf() -> None:
    """Typeset the chapters' stored outputs as one PDF, which needs TeX."""
    print(f"The PDF is at {build_pdf(stage(find_chapters(), BUILD), BUILD).as_uri()}")


def worksheets() -> None:
    """Write the readers' chapters, worksheets, solutions and archive, without the site."""
    write_downloads(find_chapters(), BUILD / "downloads")
    print(f"They are in {BUILD / 'downloads'}")


def _site(source: Path) -> Path:
    write_downloads([source / chapter.name for chapter in find_chapters()], source / "downloads")
    return render(source, BUILD)


def build(profile: str | None, fresh: bool) -> None:
    """Execute every chapter and build the site; the checkout is left as it was."""
    start = time.perf_counter()
    study = open_study(profile)
    source = stage([], BUILD)
    # Running each cell twice is cheap at the quick profile, so that build also makes the `check`.
    rerun = profile == "quick"
    run_chapters(find_chapters(), study, fresh, lambda chapter, _: source / chapter.name, rerun)
    first_page = _site(source)
    if study.conclusive:
        print(compare_results(BUILD / "record", RESULTS))
    print(f"Built in {_duration(start)}. The book is at {first_page.as_uri()}")
    if study.synthetic:
        print(STAND_IN)
    elif study.quick:
        print("This was the quick profile: fewer runs, smaller budgets and no findings.")


def store(names: list[str], profile: str | None, fresh: bool) -> None:
    """Execute chapters, and write their outputs and data/results/ back to the checkout."""
    start = time.perf_counter()
    chapters = find_chapters(names)
    study = open_study(profile)
    if not study.conclusive:
        raise ValueError(f"only real data at the full profile may be stored, not: {study.notice}")

    def keep(chapter: Path, record: Path) -> Path:
        keep_results(record, RESULTS)
        return chapter

    run_chapters(chapters, study, fresh, keep)
    print(f"Stored in {_duration(start)}.")


def check(names: list[str]) -> None:
    """Execute chapters at the quick profile, then check that each cell can be run again."""
    chapters, checked = find_chapters(names), BUILD / "checked"
    checked.mkdir(parents=True, exist_ok=True)
    run_chapters(chapters, open_study("quick"), False, lambda c, _: checked / c.name, rerun=True)
    print(f"Every cell gives the same output again. The executed copies are in {checked}")


def lines(names: list[str]) -> None:
    """Count the chapters' hidden and visible lines of code."""
    counts = pd.DataFrame({path.stem: count_lines(path) for path in find_chapters(names)}).T
    counts.loc["all"] = counts.agg(dict.fromkeys(counts, "sum") | {"longest cell": "max"})
    print(counts.to_string())


def run_chapters(
    chapters: list[Path],
    study: Study,
    fresh: bool,
    keep: Callable[[Path, Path], Path],
    rerun: bool = False,
) -> None:
    """Execute `chapters`, going on past a failure and raising at the end.

    As soon as one succeeds, it is written to the path that ``keep(chapter, record)`` returns,
    where `record` is the folder of its results.
    """
    records = BUILD / "record"
    shutil.rmtree(records, ignore_errors=True)
    failed: list[str] = []

    def run(chapter: Path) -> None:
        start = time.perf_counter()
        record, folder = records / chapter.stem, Path(scratch, chapter.stem)
        folder.mkdir()
        settings = environment | {"SWARMSVM_RECORD": str(record)}
        settings |= {} if chapter in alone else ONE_THREAD
        try:
            executed = execute(chapter, settings, folder, rerun)
        except (CellExecutionError, DeadKernelError, ValueError) as error:
            failed.append(chapter.name)
            print(f"{chapter.name} failed:\n{error}", file=sys.stderr)
            return
        nbformat.write(executed, keep(chapter, record))
        print(f"  {chapter.stem:<24}{_duration(start):>12}", flush=True)

    print(f"Executing {len(chapters)} chapters ({study.notice or 'real data, full profile'})")
    alone = [chapter for chapter in chapters if chapter.name.startswith(ONE_AT_A_TIME)]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        environment = _environment(study, Path(scratch, "cache") if fresh else None)
        # A kernel holds the whole data set, so memory limits how many run at once.
        with ThreadPoolExecutor(min(cpu_count(), 4)) as pool:
            list(pool.map(run, [chapter for chapter in chapters if chapter not in alone]))
        for chapter in alone:
            run(chapter)
    print("Runs: {:,} computed, {:,} reused.".format(*tally(records)))
    if failed:
        raise ValueError(f"these chapters failed: {', '.join(sorted(failed))}")


def _environment(study: Study, cache: Path | None) -> dict[str, str]:
    environment = dict(os.environ, SWARMSVM_PROFILE="quick" if study.quick else "full")
    environment["PATH"] = search_path()
    if study.synthetic:
        environment["SWARMSVM_OFFLINE"] = "1"  # or each chapter would try every mirror again
    if cache:
        environment["SWARMSVM_CACHE"] = str(cache)
    # A kernel works in a folder of its own, where a relative path would mean something else.
    for name in ("SWARMSVM_DATA", "SWARMSVM_CACHE"):
        if environment.get(name):
            environment[name] = str(Path(environment[name]).expanduser().resolve())
    return environment


def _duration(start: float) -> str:
    minutes, seconds = divmod(round(time.perf_counter() - start), 60)
    return f"{minutes} min {seconds:02} s" if minutes else f"{seconds} s"
