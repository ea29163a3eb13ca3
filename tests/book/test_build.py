"""The build, on a miniature book."""

import json
import re

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from book import build, chapters
from book.__main__ import main
from book.rerun import rebound_names
from book.results import CLOSE, IDENTICAL, agreement, compare_results, tally
from swarmsvm.experiments import Study

RECORDS_A_TABLE = """
import os, pathlib, sys
record = pathlib.Path(os.environ["SWARMSVM_RECORD"])
record.mkdir(parents=True)
(record / "{name}.csv").write_text("draw,error")
print("50%|#####", file=sys.stderr)
print(os.environ["SWARMSVM_PROFILE"], os.environ["SWARMSVM_CACHE"])
"""


@pytest.fixture
def book(tmp_path, monkeypatch):
    """A checkout with no chapters yet; the value adds one."""
    (tmp_path / "notebooks").mkdir()
    monkeypatch.setattr(chapters, "NOTEBOOKS", tmp_path / "notebooks")
    monkeypatch.setattr(build, "BUILD", tmp_path / "_build")
    monkeypatch.setattr(build, "RESULTS", tmp_path / "results")
    monkeypatch.setattr(build, "render", lambda source, folder: folder / "index.html")
    monkeypatch.setenv("SWARMSVM_CACHE", str(tmp_path / "usual-cache"))

    def add(name, *code):
        path = tmp_path / "notebooks" / f"{name}.ipynb"
        cells = [new_markdown_cell("# Title"), *map(new_code_cell, code)]
        nbformat.write(new_notebook(cells=cells), path)
        return path

    return add


def use_study(monkeypatch, **kind):
    monkeypatch.setattr(build, "open_study", lambda profile: Study(None, None, **kind))


def printed(path):
    return [output.text for output in nbformat.read(path, as_version=4).cells[-1].outputs]


def test_store_keeps_what_succeeds_and_goes_on_past_a_failure(book, tmp_path, monkeypatch, capsys):
    use_study(monkeypatch)
    bad = book("01-bad", RECORDS_A_TABLE.format(name="bad"), "1 / 0")
    good = book("07-good", RECORDS_A_TABLE.format(name="good"))
    unasked = book("08-unasked", "1")
    before = bad.read_bytes(), unasked.read_bytes()

    assert main(["store", "01", "07"]) == 1
    assert "these chapters failed: 01-bad.ipynb" in capsys.readouterr().err
    assert (bad.read_bytes(), unasked.read_bytes()) == before
    assert printed(good) == [f"full {(tmp_path / 'usual-cache').resolve()}\n"]
    assert [path.name for path in (tmp_path / "results").iterdir()] == ["good.csv"]


@pytest.mark.parametrize("kind", [{"quick": True}, {"quick": True, "synthetic": True}])
def test_store_refuses_what_is_not_real_and_full(book, monkeypatch, capsys, kind):
    use_study(monkeypatch, **kind)
    chapter = book("01-one", "1")
    before = chapter.read_bytes()
    assert main(["store"]) == 1
    assert "only real data at the full profile" in capsys.readouterr().err
    assert chapter.read_bytes() == before


def test_an_unknown_chapter_is_named(book, capsys):
    book("01-one", "1")
    assert main(["store", "99"]) == 1
    assert "no chapter '99'; choose from 01-one" in capsys.readouterr().err


def test_a_fresh_stand_in_build_executes_copies_and_says_so(book, tmp_path, monkeypatch, capsys):
    use_study(monkeypatch, quick=True, synthetic=True)
    chapter = book("01-one", RECORDS_A_TABLE.format(name="one"))
    before = chapter.read_bytes()

    assert main(["build", "--fresh"]) == 0
    assert chapter.read_bytes() == before
    assert not (tmp_path / "results").exists()
    [settings] = printed(tmp_path / "_build" / "source" / chapter.name)
    assert settings.startswith("quick ")
    assert "usual-cache" not in settings
    assert capsys.readouterr().out.endswith(build.STAND_IN + "\n")


@pytest.mark.parametrize("command", [["check"], ["build", "--profile", "quick"]])
def test_each_cell_that_a_rerun_changes_is_named(book, monkeypatch, capsys, command):
    use_study(monkeypatch, quick=True)
    timing = new_code_cell("import time; time.time_ns()", metadata={"tags": ["timing"]})
    cells = ["x, rows = 1, []", "print(x)", "x = 2", "rows.append(0); len(rows)", "y = 1", "1 / y"]
    chapter = book("01-one", *cells)
    notebook = nbformat.read(chapter, as_version=4)
    notebook.cells += [timing, new_code_cell("y = 0", metadata={"tags": ["worksheet"]})]
    nbformat.write(notebook, chapter)

    assert main(command) == 1
    report = capsys.readouterr().err
    changed = re.findall(r"cell \d+ \((.+)\) changes", report)
    assert changed == ["print(x)", "rows.append(0); len(rows)", "1 / y"]
    assert "ZeroDivisionError" in report
    assert "the exercises rebind the chapter's names: y\n" in report


@pytest.mark.parametrize(
    ("body", "exercises", "names"),
    [
        ("X, y = 1, 2\ndef fit(): pass", "for X in []: pass\ndef fit(): y = 1", ["X", "fit"]),
        ("import numpy as np\nfigure = 1", "import numpy as np\nfigure = 2", []),
        ("from math import e\nk = 1", "e = 3\nfrom os import sep as k", ["e", "k"]),
        ("for c in []: last = c", "c = last = 0\n!ls", ["last"]),
        ("g = 1\nh = 2", "sizes = [g for g in []]\nprint({h: 1 for h in []})", []),
    ],
)
def test_rebound_names(body, exercises, names):
    cells = [new_code_cell(body), new_code_cell(exercises, metadata={"tags": ["worksheet"]})]
    assert rebound_names(new_notebook(cells=cells)) == names


def test_lines_are_counted_by_what_the_page_shows(book):
    chapter = book("01-one", "a\n\nb", "a\nb\nc", "a", "a\nb\nc\nd")
    notebook = nbformat.read(chapter, as_version=4)
    notebook.cells[2].metadata.tags, notebook.cells[3].metadata.tags = ["hide-input"], ["worksheet"]
    nbformat.write(notebook, chapter)
    assert chapters.count_lines(chapter) == {
        "hidden": 3,
        "visible": 2,
        "exercises": 5,
        "longest cell": 4,
    }


def test_a_run_that_one_chapter_computes_and_another_reuses_counts_once(tmp_path):
    for chapter, computed, reused in [("07", ["a", "b"], ["c"]), ("11", ["d"], ["a", "c", "e"])]:
        (tmp_path / chapter).mkdir()
        entry = json.dumps({"computed": computed, "reused": reused})
        (tmp_path / chapter / "tally.jsonl").write_text(entry + "\n", encoding="utf-8")
    assert tally(tmp_path) == (3, 2)


@pytest.fixture
def runs():
    # Each method's errors are 1..5 plus a constant: the 95% interval is the mean +- 1.96.
    errors = [1.0, 2, 3, 4, 5, 11, 12, 13, 14, 15]
    table = {"method": np.repeat(["a", "b"], 5), "draw": [*range(5)] * 2, "error": errors}
    return pd.DataFrame(table).assign(fit_seconds=1.0)


def test_agreement_is_judged_per_setting_and_ignores_timings(runs):
    assert agreement(runs.assign(fit_seconds=9.0), runs) == IDENTICAL
    assert agreement(runs.assign(error=runs.error + 1.9), runs) == CLOSE
    assert agreement(runs.assign(error=runs.error + 2), runs) == "DIFFERENT in error"
    assert agreement(runs.assign(error=runs.error.values[::-1]), runs) == "DIFFERENT in error"
    assert agreement(runs[:-1], runs) == "DIFFERENT: not the same runs"
    assert agreement(runs[:1].assign(error=1.1), runs[:1]) == "DIFFERENT in error"


def test_the_report_names_a_table_that_only_one_side_has(runs, tmp_path):
    records, stored = tmp_path / "record", tmp_path / "stored"
    for folder in (records / "07", stored):
        folder.mkdir(parents=True)
        runs.to_csv(folder / "both.csv", index=False)
    assert compare_results(records, stored).startswith("The results agree")
    runs.to_csv(stored / "old.csv", index=False)
    report = compare_results(records, stored)
    assert "DO NOT all agree" in report
    assert report.splitlines()[-1].split(maxsplit=1) == ["old.csv", "stored, but not computed"]
