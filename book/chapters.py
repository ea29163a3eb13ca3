"""Execute a chapter, and put it in the form in which chapters are stored."""

import os
import sys
import sysconfig
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode

from book.rerun import changed_cells, rebound_names, split

ROOT = Path(__file__).resolve().parents[1]
NOTEBOOKS = ROOT / "notebooks"

# Without this, JupyterLab numbers every displayed formula beside the papers' own numbers.
FRONT_MATTER = "---\nnumbering:\n  equation: false\n---"

# What an author's tag means, in the tags that Jupyter Book and nbclient know.
IMPLIED_TAGS = {
    "live": ["skip-execution", "remove-cell"],
    "starter": ["remove-output"],
    "solution": ["hide-cell"],
}
HIDING_TAGS = {"hide-input", "remove-input", "hide-cell", "remove-cell"}


def find_chapters(names: list[str] | None = None) -> list[Path]:
    """Return the chapters whose names start with one of `names` ("07"), or else all of them."""
    chapters = sorted(NOTEBOOKS.glob("[0-9][0-9]-*.ipynb"))
    for name in names or []:
        if not any(chapter.name.startswith(name) for chapter in chapters):
            known = ", ".join(chapter.stem for chapter in chapters)
            raise ValueError(f"there is no chapter {name!r}; choose from {known}")
    return [chapter for chapter in chapters if chapter.name.startswith(tuple(names or [""]))]


def search_path() -> str:
    """Return a PATH on which chapters find this environment's commands, activated or not."""
    return os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])


def tidy(notebook: NotebookNode) -> NotebookNode:
    """Fold cells as their tags ask, on the site and in JupyterLab, and drop what varies by run."""
    if notebook.cells[0].source != FRONT_MATTER:
        notebook.cells.insert(0, nbformat.v4.new_markdown_cell(FRONT_MATTER))
    notebook.cells[0].metadata.tags = ["remove-cell"]
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        tags = cell.metadata.get("tags", [])
        if cell.cell_type == "code":
            tags = tags + [implied for tag in tags for implied in IMPLIED_TAGS.get(tag, [])]
        cell.metadata = {"tags": list(dict.fromkeys(tags))} if tags else {}
        if "hide-input" in tags:
            cell.metadata.jupyter = {"source_hidden": True}
        if "hide-cell" in tags:
            cell.metadata.jupyter = {"source_hidden": True, "outputs_hidden": True}
            cell.metadata.mystnb = {"code_prompt_show": "Show the solution's code and output"}
    notebook.nbformat_minor = 5
    notebook.metadata = {
        "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
    }
    return notebook


def count_lines(chapter: Path) -> dict[str, int]:
    """Count the lines of code, blank ones aside, that the body hides and shows, and the rest."""
    body, _ = split(notebook := nbformat.read(chapter, as_version=4))
    counts = dict.fromkeys(["hidden", "visible", "exercises", "longest cell"], 0)
    for index, cell in enumerate(notebook.cells):
        if cell.cell_type == "code":
            lines = sum(bool(line.strip()) for line in cell.source.splitlines())
            hidden = HIDING_TAGS & set(cell.metadata.get("tags", []))
            counts["exercises" if index >= len(body) else "hidden" if hidden else "visible"] += (
                lines
            )
            counts["longest cell"] = max(counts["longest cell"], lines)
    return counts


class _Client(NotebookClient):
    """Sends progress bars and warnings to the terminal, so that no page stores them."""

    def output(
        self, outs: list, msg: dict, display_id: str | None, cell_index: int
    ) -> NotebookNode | None:
        if msg["content"].get("name") == "stderr":
            print(msg["content"]["text"], end="", file=sys.stderr, flush=True)
            return None
        return super().output(outs, msg, display_id, cell_index)


def execute(chapter: Path, environment: dict[str, str], folder: Path, rerun: bool) -> NotebookNode:
    """Run a chapter from a fresh kernel that works in `folder`; the file itself is not touched.

    With `rerun`, it is an error if a cell of the body then gives another output.
    """
    notebook = tidy(nbformat.read(chapter, as_version=4))
    client = _Client(
        notebook,
        timeout=None,
        record_timing=False,
        coalesce_streams=True,
        store_widget_state=False,
        extra_arguments=["--log-level=ERROR"],
    )
    with client.setup_kernel(env=environment, cwd=str(folder)):
        for index, cell in enumerate(notebook.cells):
            client.execute_cell(cell, index, execution_count=client.code_cells_executed + 1)
        faults = changed_cells(client) if rerun else []
    if rerun and (names := rebound_names(notebook)):
        faults.append(f"the exercises rebind the chapter's names: {', '.join(names)}")
    if faults:
        raise ValueError("\n".join(faults))
    return tidy(notebook)
