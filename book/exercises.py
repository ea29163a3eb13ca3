"""Read a chapter's exercises from its tagged cells."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import nbformat
from nbformat import NotebookNode

_HEADING = re.compile(
    r"\{exercise\} (?P<number>\d+\.\d+): .+?"
    r"\*(?P<kind>Derive|Implement|Experiment|Critique)\* · (★☆☆|★★☆|★★★)\n",
    re.DOTALL,
)


@dataclass
class Exercise:
    """An exercise, with the code of its starter (if it has a check) and of its solution."""

    number: str
    kind: str
    statement: str
    starter: str = ""
    solution: list[str] = field(default_factory=list)


def tagged(notebook: NotebookNode, *tags: str) -> list[NotebookNode]:
    """Return the cells that have any of `tags`."""
    return [cell for cell in notebook.cells if set(tags) & set(cell.metadata.get("tags", []))]


def read_exercises(chapter: Path) -> list[Exercise]:
    """Return a chapter's exercises in order."""
    exercises = []
    for cell in tagged(nbformat.read(chapter, as_version=4), "exercise", "starter", "solution"):
        if "exercise" in cell.metadata.tags:
            heading = _HEADING.search(cell.source)
            if not heading:
                start = cell.source.partition("\n")[0]
                raise ValueError(f"{chapter.name}: no number, kind or difficulty in {start}")
            exercises.append(Exercise(heading["number"], heading["kind"].lower(), cell.source))
        elif "starter" in cell.metadata.tags:
            exercises[-1].starter = cell.source
        elif cell.cell_type == "code":
            exercises[-1].solution.append(cell.source)
    return exercises
