"""Every exercise in the book, tried as a student would try it."""

import re
from functools import cache

import matplotlib
import nbformat
import pytest

from book.chapters import find_chapters
from book.exercises import read_exercises, tagged
from swarmbook.checking import BORROWED, NOT_ATTEMPTED, fault, find_check
from swarmsvm.data.synthetic import stand_in
from swarmsvm.experiments import Study

CHAPTERS = [pytest.param(chapter, id=chapter.stem) for chapter in find_chapters()]
CHECKED = [
    pytest.param(chapter, exercise, id=f"{chapter.stem}-{exercise.number}")
    for chapter in find_chapters()
    for exercise in read_exercises(chapter)
    if exercise.starter
]


@pytest.fixture(scope="module")
def study():
    return Study(*stand_in(), quick=True, synthetic=True, n_jobs=1)


@pytest.fixture(autouse=True)
def stand_in_and_no_screen(monkeypatch, tmp_path, study):
    monkeypatch.setattr("swarmsvm.experiments.open_study", lambda: study)
    monkeypatch.setattr("swarmbook.page._notice", "")  # so that what setup() sets is undone
    monkeypatch.setenv("SWARMSVM_DATA", str(tmp_path))
    monkeypatch.setenv("SWARMSVM_CACHE", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    with matplotlib.rc_context():
        yield


@cache
def run_worksheet(chapter, solved):
    """Run the worksheet's code alone, and return the names defined after each exercise."""
    names, after, number = {"__name__": "worksheet"}, {}, None
    exercises = iter(read_exercises(chapter))
    notebook = nbformat.read(chapter, as_version=4)
    for cell in tagged(notebook, "worksheet", "exercise", "solution" if solved else "starter"):
        if "exercise" in cell.metadata.tags:
            number = next(exercises).number
        elif cell.cell_type == "code":
            exec(cell.source, names)
            after[number] = dict(names)
    return after


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_each_exercise_is_numbered_and_has_a_hint_and_a_folded_solution(chapter):
    notebook = nbformat.read(chapter, as_version=4)
    text = "\n".join(cell.source for cell in notebook.cells)
    exercises = read_exercises(chapter)
    assert text.count("{exercise}") == len(exercises), "an exercise's cell lacks its tag"
    solutions = "\n".join(cell.source for cell in tagged(notebook, "solution"))
    for place, exercise in enumerate(exercises, start=1):
        assert exercise.number == f"{int(chapter.name[:2])}.{place}"
        label = "ex-" + exercise.number.replace(".", "-")
        assert f":label: {label}\n:nonumber:" in exercise.statement
        assert "{admonition} Hint\n:class: dropdown" in exercise.statement
        assert f"{{solution}} {label}\n:class: dropdown" in solutions
        assert bool(exercise.starter) == (exercise.kind in ("implement", "experiment"))


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_solutions_run_from_the_worksheets_own_set_up(chapter):
    with_code = {exercise.number for exercise in read_exercises(chapter) if exercise.solution}
    assert with_code <= set(run_worksheet(chapter, solved=True))


@pytest.mark.parametrize(("chapter", "exercise"), CHECKED)
def test_a_check_passes_only_the_solution(chapter, exercise):
    number, check = exercise.number, find_check(exercise.number)
    line = rf'^check\("{number}", {check.name}\)$'
    assert re.search(line, exercise.starter, re.M)
    assert re.search(line, "\n".join(exercise.solution), re.M)

    # Marking sees the names as the last cell leaves them.
    *_, at_the_end = run_worksheet(chapter, solved=True).values()
    assert fault(number, at_the_end[check.name]) == ""
    assert fault(number, run_worksheet(chapter, solved=False)[number][check.name]) == NOT_ATTEMPTED
    assert check.message
    assert check.message in fault(number, check.wrong)
    for function in check.library:
        assert fault(number, function) == BORROWED
        assert fault(number, lambda *args, f=function, **kwargs: f(*args, **kwargs)) != ""
