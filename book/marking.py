"""Mark a folder of submitted worksheets, each in a process of its own."""

import csv
import json
import os
import re
import runpy
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from joblib import cpu_count

from book.chapters import ROOT, find_chapters
from book.exercises import read_exercises
from swarmbook.checking import CHECKS, fault
from swarmsvm.files.writing import check_output, replacing, spreadsheet_text

COLUMNS = ["submission", "exercise", "kind", "mark", "out_of", "comment"]


def mark_folder(folder: Path, out: Path, checks: Path | None, timeout: float) -> None:
    """Run the worksheets in a folder and write a CSV of marks. This executes students' code."""
    names = [path.relative_to(folder) for path in sorted(folder.rglob("*.ipynb"))]
    names = [name for name in names if not {".ipynb_checkpoints", "__MACOSX"} & set(name.parts)]
    if not names:
        raise ValueError(f"there is no .ipynb file in {folder}")
    if timeout <= 0:
        raise ValueError(f"the timeout must be above 0 seconds, not {timeout:g}")
    check_output(out, *(folder / name for name in names))
    kinds = {e.number: e.kind for chapter in find_chapters() for e in read_exercises(chapter)}
    kinds |= dict.fromkeys(_private_exercises(checks), "private")

    def mark(name: Path) -> list[list]:
        rows = mark_submission(folder / name, kinds, checks, timeout)
        marked = [row for row in rows if row[3]]
        result = f"{sum(row[2] for row in marked)} of {len(marked)}" if marked else rows[0][-1]
        print(f"  {name.as_posix()}: {result}", flush=True)
        return [[name.as_posix(), *row] for row in rows]

    with ThreadPoolExecutor(cpu_count()) as pool:
        table = [row for rows in pool.map(mark, names) for row in rows]
    # The byte-order mark tells Excel that the names are UTF-8.
    with (
        replacing(out) as draft,
        draft.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(
            [spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row]
            for row in [COLUMNS, *table]
        )
    print(f"Wrote {out}")


def mark_submission(
    path: Path, kinds: dict[str, str], checks: Path | None, timeout: float
) -> list[list]:
    """Return one row an exercise: its label, kind, mark, possible mark and a comment."""
    try:
        cells = json.loads(path.read_bytes())["cells"]
        sources = [(cell["cell_type"], "".join(cell["source"])) for cell in cells]
    except (OSError, ValueError, KeyError, TypeError):
        return [["", "", "", "", "not marked: this file is not a readable notebook"]]
    text = "\n".join(source for _, source in sources)
    named = re.findall(r"(?:# Worksheet |\{exercise\} |check\([\"'])(\d+)\.", text)
    chapter = statistics.mode(named) if named else None
    due = {number: kind for number, kind in kinds.items() if number.partition(".")[0] == chapter}
    if not due:
        return [["", "", "", "", "not marked: this notebook is not one of the worksheets"]]

    coded = [number for number, kind in due.items() if kind not in ("derive", "critique")]
    code = [source for cell_type, source in sources if cell_type == "code"]
    faults = _try_answers(code, coded, checks, timeout)
    rows = []
    for number, kind in due.items():
        label = f"ex-{number.replace('.', '-')}"  # a spreadsheet would read 4.10 as 4.1
        if number in faults:
            rows.append([label, kind, int(not faults[number]), 1, faults[number] or "correct"])
        else:
            rows.append([label, kind, "", "", "unmarked: read the written answer"])
    return rows


def _try_answers(
    code: list[str], numbers: list[str], checks: Path | None, timeout: float
) -> dict[str, str]:
    """Return the fault in each answer, which is empty for a right one."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        job, verdicts = Path(folder, "job.json"), Path(folder, "verdicts.jsonl")
        private = checks and str(checks.resolve())
        job.write_text(json.dumps([code, numbers, private, timeout / 3]), encoding="utf-8")
        verdicts.touch()
        try:
            subprocess.run(
                [sys.executable, "-P", str(ROOT / "book" / "submission.py"), job, verdicts],
                cwd=folder,
                env=os.environ | {"MPLBACKEND": "agg", "IPYTHONDIR": folder},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=timeout,
            )
            stopped = "the notebook crashed Python"
        except subprocess.TimeoutExpired:
            stopped = f"the notebook was stopped after {timeout:g} seconds"
        lines = verdicts.read_text(encoding="utf-8").splitlines()
    return dict.fromkeys(numbers, stopped) | dict(map(json.loads, lines))


def _private_exercises(checks: Path | None) -> list[str]:
    if checks is None:
        return []
    before = dict(CHECKS)
    try:
        runpy.run_path(str(checks))
    except Exception as error:
        raise ValueError(f"{checks} did not run: {type(error).__name__}: {error}") from error
    added = [number for number, check in CHECKS.items() if before.get(number) is not check]
    if not added:
        raise ValueError(f"{checks} registers no check with @exercise")
    for number in added:
        problem = fault(number, CHECKS[number].wrong)
        if not problem or CHECKS[number].message not in problem:
            raise ValueError(
                f"check {number} does not reject its `wrong` answer with its `message`"
            )
    return added
