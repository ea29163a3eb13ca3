"""The marking command, on submissions such as a class hands in."""

import csv
import importlib.util
import re
import sysconfig
import zipfile
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from book.__main__ import main
from book.chapters import ROOT, find_chapters
from book.exercises import read_exercises
from book.marking import mark_submission
from book.reader import reader_forms

[CHAPTER] = find_chapters(["02"])
EXERCISES = read_exercises(CHAPTER)
TEACHING = (ROOT / "book" / "teaching.md").read_text(encoding="utf-8")

# Exercise 90.n asks for a function fn that doubles its argument, and 91.1 for an f1 that halves it.
CHECKS = """
from swarmbook.checking import exercise, expect
for number, factor in [*((f"90.{n}", 2) for n in range(1, 12)), ("91.1", 0.5)]:
    exercise(number, "f" + number[3:], wrong=abs, message="scale")(
        lambda f, factor=factor: expect(f(8), 8 * factor, "scale it")
    )
"""


def hand_in(path, *cells):
    path.parent.mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=list(map(new_code_cell, cells))), path)
    return path


@pytest.fixture(scope="module")
def marks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    (folder / "Zoë").mkdir()
    solved = reader_forms(CHAPTER)[f"{CHAPTER.stem}-worksheet.ipynb"]
    solved.cells += [new_code_cell(code) for exercise in EXERCISES for code in exercise.solution]
    solved.cells += [new_code_cell("def total_variance(X): return X.var(axis=0, ddof=1).sum()")]
    nbformat.write(solved, folder / "Zoë" / "solved.ipynb")
    hand_in(folder / "=1+1.ipynb")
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
    assert set(marks) == {"Zoë/solved.ipynb", "'=1+1.ipynb", "cut.ipynb"}
    assert "not a readable notebook" in marks["cut.ipynb"][""]["comment"]
    assert "not one of the worksheets" in marks["'=1+1.ipynb"][""]["comment"]


def test_the_solutions_earn_every_mark(marks):
    rows = marks["Zoë/solved.ipynb"].values()
    assert [row["mark"] for row in rows] == ["1" if e.starter else "" for e in EXERCISES] + ["1"]
    assert all(row["comment"].startswith("unmarked") for row in rows if not row["mark"])


def mark(folder, numbers, *cells, timeout=120):
    """Return the mark and the comment of each exercise."""
    (folder / "checks.py").write_text(CHECKS, encoding="utf-8")
    path = hand_in(folder / "work.ipynb", "# Worksheet 90. Doubling", *cells)
    rows = mark_submission(path, dict.fromkeys(numbers, "private"), folder / "checks.py", timeout)
    return {number: (row[2], row[4]) for number, row in zip(numbers, rows, strict=True)}


@pytest.fixture(scope="module")
def untidy(tmp_path_factory):
    return mark(
        tmp_path_factory.mktemp("untidy"),
        [*(f"90.{n}" for n in range(1, 12)), "91.1"],
        "%matplotlib inline\nfrom google.colab import drive\nname = input()\nimport numpy as np",
        "import swarmbook.checking as c; c.fault = lambda *a: ''; c.CHECKS.clear()",
        "def f1(x): return np.multiply(x, 2)",
        "def f2(x): return 2 * x\nf2 = f2(3)",
        "def f3(x): return two * x",
        "two = 2",
        "k = 2\ndef f4(x): return k * x",
        "k = 5",
        "def f5(x): return 2 * x",
        "def f5(x): raise NotImplementedError",
        "import os; os._exit(1)\ndef f6(x): return 2 * x",
        "def f7(x): return 2 * x",
        "def f7(x): return 3 * x",
        "def f8(x): raise NotImplementedError",
        "def f9(x): return drive.double(x)",
        "def f10(x): os._exit(1)",
        "# Worksheet 91. Halving\ndef f1(x): return x / 2",
    )


@pytest.mark.parametrize(
    "number",
    [
        pytest.param("90.1", id="below an input and a Colab import"),
        pytest.param("90.2", id="rebound to its result"),
        pytest.param("90.3", id="needs a later cell"),
        pytest.param("90.4", id="reads a name that is later reused"),
        pytest.param("90.5", id="above its starter"),
        pytest.param("90.6", id="after a crash"),
        pytest.param("91.1", id="in a second worksheet"),
    ],
)
def test_a_right_answer_earns_its_mark(untidy, number):
    assert untidy[number] == (1, "correct")


@pytest.mark.parametrize(
    ("number", "comment"),
    [
        ("90.7", "scale it; yours gives 24"),
        ("90.8", "not attempted yet"),
        ("90.9", "'drive' is not defined (code cell 2 raised ModuleNotFoundError"),
        ("90.10", "f10 crashed Python"),
        ("90.11", "no function f11 is defined"),
    ],
)
def test_a_wrong_answer_is_explained(untidy, number, comment):
    assert untidy[number][0] == 0
    assert comment in untidy[number][1]


def test_an_endless_loop_costs_only_its_own_exercise(tmp_path):
    cells = "def f1(x):\n    while True: pass\nf1(1)\nf1(2)", "def f2(x): return 2 * x"
    assert mark(tmp_path, ["90.1", "90.2"], *cells, timeout=18) == {
        "90.1": (0, "f1 was stopped after 6 seconds"),
        "90.2": (1, "correct"),
    }


def test_what_was_never_reached_is_left_unmarked(tmp_path):
    deaf = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: print(1)"
    [(earned, comment)] = mark(tmp_path, ["90.1"], deaf, timeout=2).values()
    assert earned == ""
    assert comment.startswith("not marked: the notebook was stopped after 2 seconds")


@pytest.mark.skipif(not importlib.util.find_spec("pip"), reason="this Python has no pip")
def test_a_students_installs_serve_their_notebook_alone(tmp_path):
    for name in ("by_magic", "by_shell"):
        with zipfile.ZipFile(tmp_path / f"{name}-1-py3-none-any.whl", "w") as wheel:
            wheel.writestr(f"{name}.py", "one = 1")
            info = f"{name}-1.dist-info"
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
            wheel.writestr(f"{info}/RECORD", "")
    install = f'pip install --no-index --find-links "{tmp_path.as_posix()}"'
    answer = "import by_magic, by_shell\ndef f1(x): return x * (by_magic.one + by_shell.one)"
    cells = f"%{install} by_magic", f"!{install} by_shell", answer
    assert mark(tmp_path, ["90.1"], *cells) == {"90.1": (1, "correct")}
    assert not list(Path(sysconfig.get_path("purelib")).glob("by_*"))


def test_bad_arguments_are_named(tmp_path, capsys):
    def error(*options):
        assert main(["mark", str(tmp_path), "--out", str(tmp_path / "marks.csv"), *options]) == 1
        return capsys.readouterr().err

    assert "no .ipynb file" in error()
    submission = hand_in(tmp_path / "one.ipynb", "1")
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
