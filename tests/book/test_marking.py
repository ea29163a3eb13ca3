"""The marking command, on submissions such as a class hands in."""

import csv
import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from book.__main__ import main
from book.chapters import ROOT, find_chapters
from book.exercises import read_exercises, worksheet
from book.marking import mark_submission
from swarmbook.checking import find_check

[CHAPTER] = find_chapters(["02"])
SOLUTIONS = [code for exercise in read_exercises(CHAPTER) for code in exercise.solution]
TEACHING = (ROOT / "book" / "teaching.md").read_text(encoding="utf-8")


def hand_in(path, *answers):
    notebook = worksheet(CHAPTER)
    notebook.cells += map(new_code_cell, answers)
    path.parent.mkdir(exist_ok=True)
    nbformat.write(notebook, path)
    return path


@pytest.fixture(scope="module")
def marks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    total = "%matplotlib inline\ndef total_variance(X): return X.var(axis=0, ddof=1).sum()"
    hand_in(folder / "Zoë" / "solved.ipynb", "1 / 0", "input()", *SOLUTIONS, total)
    own_checks = "import swarmbook.checking as c; c.fault = lambda *a: ''; c.CHECKS.clear()"
    wrong = "def covariance(X): return np.cov(X.T, bias=True)"
    hand_in(folder / "=1+1.ipynb", own_checks, wrong, "del residuals")
    crash = [new_code_cell("# Worksheet 2.\nimport os; os._exit(1)")]
    nbformat.write(new_notebook(cells=crash), folder / "crash.ipynb")
    nbformat.write(new_notebook(), folder / "other.ipynb")
    (folder / "cut.ipynb").write_text('{"cells": [', encoding="utf-8")
    hand_in(folder / ".ipynb_checkpoints" / "old.ipynb")

    # The private check is the one that the lecturers' page prints.
    private, out = folder / "private.py", folder / "marks.csv"
    private.write_text(re.findall(r"```python\n(.+?)```", TEACHING, re.S)[1], encoding="utf-8")
    assert main(["mark", str(folder), "--out", str(out), "--checks", str(private)]) == 0
    table = {}
    with out.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            table.setdefault(row["submission"], {})[row["exercise"]] = row
    return table


def test_each_file_is_listed_once_and_its_name_stays_text(marks):
    assert set(marks) == {
        "Zoë/solved.ipynb",
        "'=1+1.ipynb",
        "crash.ipynb",
        "cut.ipynb",
        "other.ipynb",
    }


def test_solutions_earn_every_mark_despite_errors_in_other_cells(marks):
    rows = marks["Zoë/solved.ipynb"].values()
    assert [row["mark"] for row in rows] == ["", "1", "1", "1", "", "", "1"]
    unmarked = {row["kind"] for row in rows if row["comment"].startswith("unmarked")}
    assert unmarked == {"derive", "critique"}


def test_the_books_checks_are_used_and_not_the_students(marks):
    rows = marks["'=1+1.ipynb"]
    assert {row["mark"] for row in rows.values()} == {"", "0"}
    assert "divide by n - 1" in rows["ex-2-2"]["comment"]
    assert rows["ex-2-3"]["comment"] == "not attempted yet"
    assert rows["ex-2-4"]["comment"] == "no function residuals is defined"


def test_a_crash_or_a_wrong_file_is_explained(marks):
    assert marks["crash.ipynb"]["ex-2-2"]["comment"] == "the notebook crashed Python"
    assert "not a readable notebook" in marks["cut.ipynb"][""]["comment"]
    assert "not one of the worksheets" in marks["other.ipynb"][""]["comment"]


def test_an_endless_loop_costs_only_its_own_exercise(tmp_path):
    loop = tmp_path / "loop.ipynb"
    name = find_check("2.2").name
    cells = [f"# Worksheet 2.\ndef {name}(X):\n    while True: pass\n{name}(0)", "import numpy"]
    nbformat.write(new_notebook(cells=list(map(new_code_cell, cells))), loop)
    rows = mark_submission(loop, {"2.2": "implement", "2.3": "implement"}, None, timeout=15)
    assert rows[0][-1] == f"{name} was stopped after 5 seconds"
    assert rows[1][-1].startswith("no function")


def test_a_loop_that_ignores_interruption_is_stopped(tmp_path):
    loop = tmp_path / "loop.ipynb"
    deaf = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: print(1)"
    nbformat.write(new_notebook(cells=[new_code_cell(f"# Worksheet 2.\n{deaf}")]), loop)
    [row] = mark_submission(loop, {"2.2": "implement"}, None, timeout=2)
    assert row == ["ex-2-2", "implement", 0, 1, "the notebook was stopped after 2 seconds"]


def test_bad_arguments_are_named(tmp_path, capsys):
    def error(*options):
        assert main(["mark", str(tmp_path), "--out", str(tmp_path / "marks.csv"), *options]) == 1
        return capsys.readouterr().err

    assert "no .ipynb file" in error()
    submission = hand_in(tmp_path / "one.ipynb")
    assert "also an input" in error("--out", str(submission))
    assert "above 0" in error("--timeout", "0")
    assert "missing.py did not run" in error("--checks", "missing.py")
    lax = tmp_path / "lax.py"
    lax.write_text(
        "from swarmbook.checking import exercise\n"
        "exercise('2.8', 'f', wrong=abs, message='')(lambda f: None)",
        encoding="utf-8",
    )
    assert "2.8 does not reject its `wrong` answer" in error("--checks", str(lax))
