"""Mark a folder of submitted worksheets, each in a process of its own."""

import csv
import json
import os
import re
import runpy
import site
import subprocess
import sysconfig
import tempfile
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from joblib import cpu_count

from book.chapters import ROOT, find_chapters, search_path
from book.exercises import read_exercises
from swarmbook.checking import CHECKS, fault
from swarmsvm.files.writing import check_output, replacing, spreadsheet_text

COLUMNS = ["submission", "exercise", "kind", "mark", "out_of", "comment"]
ATTEMPTS = 4  # runs of a notebook that keeps crashing
_NAMES_A_WORKSHEET = r"""(?:# Worksheet |### Exercise |\{exercise\} |check\(["'])(\d+)\."""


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
        result = [f"{sum(row[2] for row in marked)} of {len(marked)}"] if marked else []
        result += {row[-1] for row in rows if row[-1].startswith("not marked")}
        print(f"  {name.as_posix()}: {'; '.join(result) or 'written answers only'}", flush=True)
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
    chapters = re.findall(_NAMES_A_WORKSHEET, text)
    due = {number: kind for number, kind in kinds.items() if number.partition(".")[0] in chapters}
    if not due:
        return [["", "", "", "", "not marked: this notebook is not one of the worksheets"]]

    coded = [number for number, kind in due.items() if kind not in ("derive", "critique")]
    code = [source for cell_type, source in sources if cell_type == "code"]
    faults, unfinished = _try_answers(code, coded, checks, timeout)
    rows: list[list] = []
    for number, kind in due.items():
        label = f"ex-{number.replace('.', '-')}"  # a spreadsheet would read 4.10 as 4.1
        if number not in coded:
            rows.append([label, kind, "", "", "unmarked: read the written answer"])
        elif faults.get(number) == "":
            rows.append([label, kind, 1, 1, "correct"])
        elif unfinished:  # the right answer may lie in what never ran
            rows.append([label, kind, "", "", f"not marked: {unfinished}"])
        else:
            rows.append([label, kind, 0, 1, faults[number]])
    return rows


def _try_answers(
    code: list[str], numbers: list[str], checks: Path | None, timeout: float
) -> tuple[dict[str, str], str]:
    """Return each answer's fault (empty for a right one) and why the run did not end, if so.

    After a crash, the notebook is run again without the statement that crashed.
    """
    private = checks and str(checks.resolve())
    fatal: list[str] = []
    for _ in range(ATTEMPTS):
        stopped = False
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            job, log = Path(folder, "job.json"), Path(folder, "log.jsonl")
            job.write_text(json.dumps([code, numbers, private, timeout / 3, fatal]), "utf-8")
            log.touch()
            python, environment = _disposable_python(Path(folder))
            try:
                subprocess.run(
                    [python, "-P", ROOT / "book" / "submission.py", job, log],
                    cwd=folder,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    timeout=timeout,
                )
            except subprocess.TimeoutExpired:
                stopped = True
            faults = dict(map(json.loads, log.read_text(encoding="utf-8").splitlines()))
        step = faults.pop("step", "the start")
        if not step:
            return faults, ""
        if stopped:
            return faults, f"the notebook was stopped after {timeout:g} seconds, at {step}"
        fatal.append(step)
    return faults, f"the notebook crashed Python {ATTEMPTS} times, first at {fatal[0]}"


def _disposable_python(folder: Path) -> tuple[str, dict[str, str]]:
    """Return a Python that sees this one's packages but installs into `folder`."""
    home = folder / "venv"
    venv.create(home, symlinks=os.name != "nt")  # as `python -m venv` does
    paths = sysconfig.get_paths("venv", {"base": str(home), "platbase": str(home)})
    ours = site.getsitepackages() + [site.getusersitepackages()] * bool(site.ENABLE_USER_SITE)
    lines = [f"import site; site.addsitedir({path!a})\n" for path in ours]
    Path(paths["purelib"], "lecturer.pth").write_text("".join(lines), encoding="utf-8")
    python = str(Path(paths["scripts"], "python.exe" if os.name == "nt" else "python"))
    return python, os.environ | {
        "PATH": os.pathsep.join([paths["scripts"], search_path()]),
        # These turn `!pip`, `!uv pip` and `!conda` away from the lecturer's environment too.
        "PIP_PYTHON": python,
        "VIRTUAL_ENV": str(home),
        "CONDA_DRY_RUN": "1",
        "MPLBACKEND": "agg",
        "IPYTHONDIR": str(folder),
        "SWARMSVM_CACHE": str(folder / "runs"),
        "SWARMSVM_PROFILE": "quick",
    }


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
