"""Make a chapter into the three notebooks that readers get: chapter, worksheet and solutions."""

import copy
import hashlib
import os
import re
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from book.address import repository, site
from book.chapters import FRONT_MATTER, HIDING_TAGS
from book.exercises import tagged
from book.plain import plain
from book.rerun import split
from swarmsvm import __version__

WHEEL = f"swarmsvm-{__version__}-py3-none-any.whl"
REFERENCE = ("benchmarks", "bibliography", "commands", "errata", "glossary")

_INSTALL = """\
# Install what this Python lacks.
# The library is not on PyPI, so it is never asked for by name.
import importlib.util
import os.path

WHEEL = "{wheel}"
ADDRESS = "{address}"
NEEDED = ["ipywidgets", "jinja2", "seaborn"]
MISSING = [name for name in NEEDED if not importlib.util.find_spec(name)]
if not importlib.util.find_spec("swarmbook"):
    if not (os.path.exists(WHEEL) or ADDRESS):
        raise FileNotFoundError(
            f"Put {{WHEEL}} beside this notebook (in Colab, upload "
            "it). It is on the book's site, and in the course archive."
        )
    MISSING.append(WHEEL if os.path.exists(WHEEL) else ADDRESS)
if MISSING:
    %pip install --quiet {{" ".join(MISSING)}}
    importlib.invalidate_caches()"""

_TO_THE_WORKSHEET = """\
## Exercises

Answer them in [this chapter's worksheet](#exercises), `{stem}-worksheet.ipynb`."""

_WORKSHEET = """\
# Worksheet {title}

These are the exercises of [the chapter]({stem}.ipynb), and all your answers go here. Run the cells
in order. Where a function says `raise NotImplementedError`, put your own code in its place and keep
the function's name. The `check` line under it tries your function on several inputs and says what
is wrong, if anything. It does not accept a call to the library's own version of the same function.
Add cells wherever you need them.

Stars give the difficulty: ★☆☆ takes a few minutes, and ★★★ may take an hour. Each exercise has a
hint, and a worked solution in `{stem}-solutions.ipynb`."""

_SOLUTIONS = """\
# Solutions {title}

Worked solutions to the exercises of [the chapter]({stem}.ipynb). You will learn more from one
after you have tried the exercise in the worksheet, `{stem}-worksheet.ipynb`."""

ANSWER = "*Your answer: click here, press Enter, and replace this line.*"


@dataclass(frozen=True)
class Links:
    """Where the links of `page` lead once it has become the course's `file`.

    A file that travels `alone` has no neighbours, so it links to the site, if that has an address.
    """

    page: str
    file: str
    alone: bool

    def __call__(self, target: str) -> str:
        if "://" in target:
            return target
        found = re.fullmatch(
            r"(?:(?:\.\./(?:book|notebooks)/)?([\w-]+)\.(?:ipynb|md))?(#[\w-]+)?", target
        )
        if not found:
            return ""
        page, fragment = found[1] or self.page, found[2] or ""
        file = f"reference/{page}.md" if page in REFERENCE else ""
        if page[:2].isdigit():
            to_exercise = fragment.startswith("#ex-") or fragment == "#exercises"
            file = f"{page}-worksheet.ipynb" if to_exercise else f"{page}.ipynb"
            if to_exercise and self.file.startswith(f"solutions/{page}"):
                file = self.file
        if file == self.file:
            return fragment
        if file and not self.alone:
            return "../" * self.file.count("/") + file + fragment
        return site() and f"{site()}/{page}.html{fragment}"


def reader_forms(
    chapter: Path, linked: Container[str] = (), alone: bool = False
) -> dict[str, NotebookNode]:
    """Return the three notebooks, each under its path in the course."""
    notebook = nbformat.read(chapter, as_version=4)
    body = [cell for cell in split(notebook)[0] if cell.source != FRONT_MATTER]
    words = {"stem": chapter.stem, "title": body[0].source.partition("\n")[0].removeprefix("# ")}

    def text(template: str) -> NotebookNode:
        return new_markdown_cell(template.format(**words))

    forms = {
        f"{chapter.stem}.ipynb": [*body, text(_TO_THE_WORKSHEET)],
        f"{chapter.stem}-worksheet.ipynb": [text(_WORKSHEET), *_to_answer(notebook)],
        f"solutions/{chapter.stem}-solutions.ipynb": [
            text(_SOLUTIONS),
            *tagged(notebook, "worksheet", "exercise", "solution"),
        ],
    }
    return {
        file: _notebook(cells, notebook.metadata, Links(chapter.stem, file, alone), linked)
        for file, cells in forms.items()
    }


def _to_answer(chapter: NotebookNode) -> list[NotebookNode]:
    """Return the set-up, exercises and starters, with room to write after each exercise."""
    cells: list[NotebookNode] = []
    room: list[NotebookNode] = []
    for cell in tagged(chapter, "worksheet", "exercise", "starter"):
        if "exercise" in cell.metadata.tags:
            cells += room
            room = [new_markdown_cell(ANSWER)]
        cells.append(new_code_cell(cell.source) if cell.cell_type == "code" else cell)
    # A key pressed outside the editor is a command, and "x" would otherwise cut the cell.
    return [NotebookNode(cell, metadata=NotebookNode(deletable=False)) for cell in [*cells, *room]]


def _notebook(
    cells: list[NotebookNode], metadata: NotebookNode, links: Links, linked: Container[str]
) -> NotebookNode:
    # The library must be the one that these notebooks were made from.
    address = repository() and f"{repository()}/archive/{os.environ.get('GITHUB_SHA', 'HEAD')}.zip"
    install = _INSTALL.format(wheel=WHEEL, address=address)
    cells = copy.deepcopy([new_code_cell(install, metadata={"tags": ["hide-input"]}), *cells])
    for number, cell in enumerate(cells):
        tags = set(cell.metadata.get("tags", []))
        cell.id = f"cell-{number}"
        cell.metadata = {key: cell.metadata[key] for key in cell.metadata.keys() & {"deletable"}}
        if cell.cell_type == "markdown":
            cell.source = plain(cell.source, links, linked)
            continue
        if tags & HIDING_TAGS and not tags & {"solution", "live"}:
            cell.metadata.update(jupyter={"source_hidden": True}, cellView="form")  # Colab's way
        cell.execution_count = None
        for output in cell.outputs:
            if "text/markdown" in output.get("data", {}):
                output.data["text/markdown"] = plain(output.data["text/markdown"], links)
    # The lab tells by this whether a reader's copy is older than the book.
    edition = hashlib.sha256("\n".join(cell.source for cell in cells[1:]).encode()).hexdigest()
    return new_notebook(cells=cells, metadata={**metadata, "swarmsvm": {"edition": edition[:12]}})
