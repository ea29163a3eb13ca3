"""What readers get: plain notebooks, their own copies, and the course's archive."""

import json
import re
import runpy
import tomllib
import zipfile

import nbformat
import pytest
import yaml
from IPython.core.inputtransformer2 import TransformerManager

from book import address, lab
from book.chapters import ROOT, find_chapters
from book.course import ARCHIVE, LAB_SETTINGS, START_PAGE, write_downloads
from book.exercises import read_exercises
from book.plain import plain
from book.reader import ANSWER, WHEEL, Links, reader_forms
from swarmsvm import __version__

CHAPTERS = find_chapters()
each_chapter = pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)
REPOSITORY = "https://github.com/OWNER/NAME"


@pytest.fixture(autouse=True)
def no_address(monkeypatch):
    for name in ("SWARMSVM_REPOSITORY", "GITHUB_SHA"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    folder = tmp_path_factory.mktemp("downloads")
    write_downloads(CHAPTERS, folder)
    with zipfile.ZipFile(folder / f"{ARCHIVE}.zip") as archive:
        archive.extractall(folder)
    return folder


def markdown(path):
    if path.suffix == ".md":
        return path.read_text(encoding="utf-8")
    cells = json.loads(path.read_bytes())["cells"]
    shown = [out.get("data", {}) for cell in cells for out in cell.get("outputs", [])]
    written = [cell["source"] for cell in cells if cell["cell_type"] == "markdown"]
    return "\n".join(map("".join, written + [data.get("text/markdown", "") for data in shown]))


@pytest.mark.parametrize(
    ("myst", "expected"),
    [
        (
            "```{note}\nOne $a +\nb$.\n\n$$\nc\n$$\n```",
            "> **Note**\n> \n> One $a + b$.\n> \n> $$c$$",
        ),
        (
            "```{admonition} Hint\n:class: dropdown hint\nLook.\n```",
            "<details><summary>Hint</summary>\n\nLook.\n\n</details>",
        ),
        (
            "(eq)=\n\\begin{equation*}\nx \\tag{7}\n\\end{equation*}",
            '<a id="eq" name="eq"></a>\n\n$$x \\tag{7}$$',
        ),
        ("[gone](a.md), [$x_{[1]}$](#b), `f[0](x)`", "gone, [$x_{[1]}$](#b), `f[0](x)`"),
        ("```python\n# Title\nf[0](x)\n```", "```python\n# Title\nf[0](x)\n```"),
        (
            "````{prf:theorem} Name\n:nonumber:\n```text\n$\n```\n````",
            "> **Theorem: Name**\n> \n> ```text\n> $\n> ```",
        ),
    ],
)
def test_myst_becomes_plain_markdown(myst, expected):
    assert plain(myst, lambda target: target if target[0] == "#" else "", {"title"}) == expected


def test_no_myst_is_left_and_every_link_in_the_archive_leads_somewhere(downloads):
    pages = {
        path.resolve(): markdown(path)
        for path in (downloads / ARCHIVE).rglob("*")
        if path.suffix in (".md", ".ipynb")
    }
    broken = []
    for path, text in pages.items():
        assert not re.findall(r"(?:```|:::)\{.+|^\([\w-]+\)=$|\{\w+\}`\w", text, re.M), path.name
        prose = re.sub(r"```.+?```|`[^`]+`|\$\$.+?\$\$|\$[^$\n]+\$", "", text, flags=re.S)
        for file, anchor in re.findall(r"\]\((?!\w+://)([^()#\s]*)#?([^()\s]*)\)", prose):
            there = pages.get((path.parent / file).resolve() if file else path)
            if there is None or (anchor and f'id="{anchor}"' not in there):
                broken.append(f"{path.name}: {file}#{anchor}")
    assert not broken


@each_chapter
def test_a_worksheet_is_the_one_place_to_answer_and_solutions_are_apart(chapter, downloads):
    body, worksheet, solutions = (
        "\n".join(cell.source for cell in nbformat.read(path, as_version=4).cells)
        for path in (
            downloads / f"{chapter.stem}{end}.ipynb" for end in ("", "-worksheet", "-solutions")
        )
    )
    exercises = read_exercises(chapter)
    assert worksheet.count("### Exercise ") == worksheet.count(ANSWER) == len(exercises) > 0
    assert solutions.count("**Solution.**") == len(exercises)
    assert "### Exercise " not in body
    assert "**Solution.**" not in body + worksheet
    for exercise in exercises:
        assert exercise.starter in worksheet
        assert all(code in solutions and code not in body + worksheet for code in exercise.solution)
    start = markdown(downloads / ARCHIVE / START_PAGE)
    assert f"({chapter.name})" in start
    assert f"({chapter.stem}-worksheet.ipynb)" in start


def test_the_wheel_holds_the_stored_runs(downloads):
    with zipfile.ZipFile(downloads / ARCHIVE / WHEEL) as wheel:
        for path in (ROOT / "data" / "results").iterdir():
            assert wheel.read(f"swarmbook/results/{path.name}") == path.read_bytes()


def test_the_version_is_the_same_everywhere():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    assert project["version"] == citation["version"] == __version__


def test_a_lone_notebook_links_to_the_site_only_if_that_has_an_address(monkeypatch):
    links = Links("08-lssvm", "08-lssvm.ipynb", alone=True)
    assert [links("03-svm.ipynb#dual"), links("#wang-7")] == ["", "#wang-7"]
    assert address.launch_links("08-lssvm.ipynb") == {}

    monkeypatch.setenv("SWARMSVM_REPOSITORY", f"{REPOSITORY}.git")
    assert links("../book/api.md#x") == "https://owner.github.io/NAME/api.html#x"
    colab = address.launch_links("08-lssvm.ipynb")["Colab"]
    assert colab.endswith("/github/OWNER/NAME/blob/generated-course/08-lssvm.ipynb")
    assert address.COURSE_BRANCH in (ROOT / ".github/workflows/pages.yml").read_text("utf-8")

    monkeypatch.setenv("SWARMSVM_REPOSITORY", "OWNER/NAME")
    with pytest.raises(ValueError, match="SWARMSVM_REPOSITORY must be https://github"):
        address.repository()


def test_the_first_cell_never_asks_an_index_for_the_library(tmp_path, monkeypatch):
    def installs(*absent):
        asked = []
        cell = reader_forms(CHAPTERS[0])[CHAPTERS[0].name].cells[0]
        code = TransformerManager().transform_cell(cell.source)

        class Shell:
            def run_line_magic(self, magic, line):
                asked.append(f"{magic} " + eval(f"f'''{line}'''", names))

        names = {"get_ipython": Shell}
        with monkeypatch.context() as patch:
            patch.setattr("importlib.util.find_spec", lambda name: name not in absent)
            exec(code, names)
        return asked

    monkeypatch.chdir(tmp_path)
    assert installs() == []
    assert installs("seaborn") == ["pip install --quiet seaborn"]
    with pytest.raises(FileNotFoundError, match=f"Put {WHEEL} beside this notebook"):
        installs("swarmbook")
    monkeypatch.setenv("SWARMSVM_REPOSITORY", REPOSITORY)
    assert installs("swarmbook") == [f"pip install --quiet {REPOSITORY}/archive/HEAD.zip"]
    (tmp_path / WHEEL).touch()
    assert installs("swarmbook", "ipywidgets") == [f"pip install --quiet ipywidgets {WHEEL}"]


def test_the_lab_never_loses_a_students_work(tmp_path, monkeypatch):
    monkeypatch.setattr(lab, "find_chapters", lambda: CHAPTERS[:1])
    worksheet, chapter, solutions = lab.copy_course(tmp_path)
    current = nbformat.read(worksheet, as_version=4)
    current.cells[-1].source = "my answer"
    nbformat.write(current, worksheet)
    chapter.write_text("my notes on an earlier edition", encoding="utf-8")
    solutions.unlink()
    notice = f"your copies of {chapter.stem}."

    assert lab.copy_course(tmp_path) == [solutions]
    assert chapter.read_text(encoding="utf-8") == "my notes on an earlier edition"
    assert notice in markdown(tmp_path / START_PAGE)

    assert lab.copy_course(tmp_path, refresh=True) == [chapter]
    [moved] = (tmp_path / "earlier").glob("*/*")
    assert moved.read_text(encoding="utf-8") == "my notes on an earlier edition"
    assert notice not in markdown(tmp_path / START_PAGE)
    assert "my answer" in markdown(worksheet)


def test_the_lab_saves_no_live_slider():
    from traitlets.config import Config

    settings = runpy.run_path(str(LAB_SETTINGS / "config.py"), {"get_config": Config})
    outputs = [{"data": {settings["WIDGET"]: {}}}, {"data": {"image/png": ""}}, {"text": ""}]
    model = {"type": "notebook", "content": {"cells": [{"outputs": outputs}, {}]}}
    settings["c"].ContentsManager.pre_save_hook(model=model, path="")
    assert [list(output.get("data", {})) for output in outputs] == [
        ["text/plain"],
        ["image/png"],
        [],
    ]
