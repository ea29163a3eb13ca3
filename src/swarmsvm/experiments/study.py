"""The data, the profile and the runner that every experiment shares."""

import json
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from warnings import warn

import joblib
import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from swarmsvm.data import DataUnavailableError, load_kdd99
from swarmsvm.data.synthetic import stand_in
from swarmsvm.experiments import cache
from swarmsvm.experiments.fingerprint import FingerprintError, Fingerprints, fingerprint
from swarmsvm.experiments.results import write_results

PROFILES = ("full", "quick")
Task = Callable[..., dict | list[dict]]
# A run has one thread to itself, so this is its wall time less any waiting for a busy machine.
clock = time.thread_time


def _compute(task: Task, job: dict) -> list[dict]:
    # One thread a run, so that rounding, and so results, do not depend on the number of workers.
    with threadpool_limits(1):
        rows = task(**job)
    return [rows] if isinstance(rows, dict) else list(rows)


def _compute_if_current(
    key: str, code: dict[bytes, object], task: Task, job: dict
) -> tuple[str, list[dict] | None]:
    # A worker imports modules for itself, and may have done so before or after an edit.
    current = all(fingerprint(part) == digest for digest, part in code.items())
    return key, _compute(task, job) if current else None


@dataclass(frozen=True)
class Study:
    """Training and test records, and how thoroughly to experiment on them.

    Attributes
    ----------
    train, test : DataFrame
        The 10% file and ``corrected``, or the stand-in for them.
    quick : bool
        Fewer runs and smaller budgets than the papers'.
    synthetic : bool
        The records are the stand-in.
    n_jobs : int
        Workers, as joblib counts them. Results do not depend on it.
    """

    train: pd.DataFrame = field(repr=False)
    test: pd.DataFrame = field(repr=False)
    quick: bool = False
    synthetic: bool = False
    n_jobs: int = -1

    @property
    def conclusive(self) -> bool:
        """Whether results may be stored, and verdicts given."""
        return not (self.quick or self.synthetic)

    @property
    def notice(self) -> str:
        """The label that results must carry; empty when they are conclusive."""
        if self.synthetic:
            return "synthetic stand-in, quick profile"
        return "quick profile" if self.quick else ""

    def pick[T](self, full: T, quick: T) -> T:
        """Choose a setting by profile."""
        return quick if self.quick else full

    def run(
        self, name: str, task: Task, jobs: Iterable[dict], *, record: bool = True
    ) -> pd.DataFrame:
        """Call ``task(**job)`` for each job, in parallel, and stack the rows that come back.

        ``task`` is any function that returns a row as a dict, or a list of them. Each job is
        cached as soon as it ends, so an interrupted experiment resumes where it was. It is
        computed again after a change to its arguments, to any code or global variable that it
        reaches, or to a library's version. So pass seeds and data as arguments: a file that the
        task opens for itself is not watched. The book's build stores the table as ``name``,
        unless ``record`` is false.
        """
        jobs, fingerprints = list(jobs), Fingerprints()
        try:
            keyed = [(*fingerprints((cache.versions(), task, job)), job) for job in jobs]
        except FingerprintError as error:
            warn(f"{name} is not cached, and uses no workers: {error}", stacklevel=2)
            keys = [f"{name} {number}" for number in range(len(jobs))]
            runs = pending = {k: _compute(task, job) for k, job in zip(keys, jobs, strict=True)}
        else:
            keys = [key for key, _, _ in keyed]
            runs = {key: rows for key in keys if (rows := cache.load(key)) is not None}
            pending = self._compute_all(
                name, task, {k: rest for k, *rest in keyed if k not in runs}
            )
            runs |= pending
        table = pd.DataFrame([row for key in keys for row in runs[key]])
        if folder := os.environ.get("SWARMSVM_RECORD"):
            _tally(Path(folder), list(pending), [key for key in keys if key not in pending])
            if record and self.conclusive:
                write_results(table, Path(folder, f"{name}.csv"))
        return table

    def _compute_all(self, name: str, task: Task, pending: dict) -> dict[str, list[dict]]:
        """Compute and cache each of ``{key: (code, job)}``."""
        if not pending:
            return {}
        if joblib.effective_n_jobs(self.n_jobs) == 1:
            finished = ((key, _compute(task, job)) for key, (_, job) in pending.items())
        else:
            workers = joblib.Parallel(self.n_jobs, return_as="generator_unordered", batch_size=1)
            send = joblib.delayed(_compute_if_current)
            finished = workers(send(key, code, task, job) for key, (code, job) in pending.items())
        runs = {}
        for key, rows in tqdm(finished, name, len(pending), leave=False, unit="job"):
            if rows is None:
                warn("the workers hold other code, so jobs run here; restart Python", stacklevel=3)
                rows = _compute(task, pending[key][1])
            cache.store(key, rows)
            runs[key] = rows
        return runs


def _tally(folder: Path, computed: list[str], reused: list[str]) -> None:
    """Tell the book's build which runs were computed, and which came from the cache."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "tally.jsonl").open("a", encoding="utf-8") as tally:
        tally.write(json.dumps({"computed": computed, "reused": reused}) + "\n")


def open_study(profile: str | None = None) -> Study:
    """Load the real records or, only where they cannot be had, the stand-in.

    ``profile`` is "full" or "quick"; the default is ``SWARMSVM_PROFILE``, or else "full". The
    stand-in is always quick.
    """
    profile = profile or os.environ.get("SWARMSVM_PROFILE") or "full"
    if profile not in PROFILES:
        raise ValueError(f"unknown profile {profile!r}; choose from {', '.join(PROFILES)}")
    try:
        return Study(*load_kdd99(), quick=profile == "quick")
    except DataUnavailableError:
        return Study(*stand_in(), quick=True, synthetic=True)
