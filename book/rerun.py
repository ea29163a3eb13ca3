"""Check that a reader who has run a whole chapter can run any of its cells again."""

import ast
import copy
import difflib
import json
import symtable

from IPython.core.inputtransformer2 import TransformerManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

# Any cell that uses one of these sets it first, and `study` is always the same study.
SCRATCH_NAMES = {"_", "ax", "axes", "fig", "figure", "study"}


def split(notebook: NotebookNode) -> tuple[list[NotebookNode], list[NotebookNode]]:
    """Return a chapter's body, and its exercises, which start at the first `worksheet` cell."""
    starts = ["worksheet" in cell.metadata.get("tags", []) for cell in notebook.cells]
    end = [*starts, True].index(True)
    return notebook.cells[:end], notebook.cells[end:]


def rebound_names(notebook: NotebookNode) -> list[str]:
    """Return the names that the body defines and the exercises give another meaning."""
    body, exercises = map(_code, split(notebook))
    ours, theirs = _bindings(body), _bindings(exercises)
    return sorted(
        name
        for name in (ours.keys() & theirs.keys()) - SCRATCH_NAMES - _loop_variables(body)
        if ours[name] is None or ours[name] != theirs[name]
    )


def _code(cells: list[NotebookNode]) -> str:
    python = TransformerManager().transform_cell
    return "".join(python(cell.source) for cell in cells if cell.cell_type == "code")


def _bindings(code: str) -> dict[str, str | None]:
    """Map each global name that `code` binds to what it imports, or to None if it is assigned."""
    imported: dict[str, str | None] = {
        alias.asname or alias.name.partition(".")[0]: alias.name
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    # A comprehension's variables are its own, though the symbol table lists them as global.
    outer = _without_variables(code, ast.comprehension)
    return {
        symbol.get_name(): None if symbol.is_assigned() else imported.get(symbol.get_name())
        for symbol in symtable.symtable(outer, "chapter", "exec").get_symbols()
        if symbol.is_assigned() or symbol.is_imported()
    }


def _loop_variables(code: str) -> set[str]:
    """Return the names that `code` binds only as the variables of loops."""
    return _bindings(code).keys() - _bindings(_without_variables(code, ast.For)).keys()


def _without_variables(code: str, loop: type[ast.For | ast.comprehension]) -> str:
    tree = ast.parse(code)
    for node in ast.walk(tree):
        if isinstance(node, loop):
            node.target = ast.Name("_", ast.Store())
    return ast.unparse(tree)


def changed_cells(client: NotebookClient) -> list[str]:
    """Run the body again in the kernel that has just run the chapter, and describe any change.

    The cells run last to first, or each would repair what a later one had spoilt for the next.
    A cell tagged `timing` is left out, since no two measurements agree.
    """
    faults = []
    for index, first in reversed(list(enumerate(split(client.nb)[0]))):
        if first.cell_type != "code" or "timing" in first.metadata.get("tags", []):
            continue
        again = copy.deepcopy(first)
        try:
            client.execute_cell(again, index)
            change = _difference(_shown(first), _shown(again))
        except CellExecutionError as error:
            change = f"{error.ename}: {error.evalue}"
        client.nb.cells[index] = first
        if change:
            opening = first.source.partition("\n")[0]
            faults.append(f"cell {index} ({opening}) changes when it is run again:\n{change}")
    return faults[::-1]


def _shown(cell: NotebookNode) -> list[str]:
    shown = [output.get("text") or output.get("data") for output in cell.outputs]
    return json.dumps(shown, indent=0, ensure_ascii=False).replace("\\n", "\n").splitlines()


def _difference(before: list[str], after: list[str]) -> str:
    lines = list(difflib.unified_diff(before, after, n=0))[3:]
    return "\n".join(f"    {line[:100]}" for line in lines[:6])
