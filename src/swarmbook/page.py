"""What a chapter puts on its page, in forms that both the site and JupyterLab render.

Whatever is shown is taken to depend on the data or the profile, and is labelled when the study
is not conclusive. Pass ``fixed=True`` for what depends on neither.
"""

import ast
import base64
import inspect
import io
import os
import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Markdown, display
from matplotlib.figure import Figure
from PIL import Image

from swarmbook.style import RED, use_style

if TYPE_CHECKING:
    from swarmsvm.experiments import Study

_SCREEN_DPI, _STORED_DPI = 100, 160
_notice = ""


def setup() -> "Study":
    """Apply the style, open the study, and say so if its results are not conclusive."""
    from swarmsvm.experiments import open_study  # worksheets need none of it

    global _notice
    use_style()
    study = open_study()
    _notice = study.notice
    if _notice:
        fact(
            f"> **Run with the {_notice}.** The text describes the full run. "
            "The numbers and figures here only show that the code works."
        )
    return study


def fact(text: str) -> None:
    """Show computed Markdown that depends on neither the data nor the profile."""
    display(Markdown(text))


def holds(condition: Any, claim: str) -> None:
    """Check that a written conclusion still describes this run.

    A false one fails the book's build, and shows a notice in a reader's notebook. A run that is
    not conclusive checks nothing, because the text describes the full run.
    """
    if _notice or condition:
        return
    if os.environ.get("SWARMSVM_RECORD"):
        raise AssertionError(f"the text no longer holds: {claim}")
    fact(f"*The text says that {claim}. That describes the book's run, but not this one.*")


def finding(text: str) -> None:
    """Show a computed result, or a notice in its place when the study is not conclusive."""
    if _notice:
        text = f"*No finding ({_notice}): it needs the real data and the full protocol.*"
    fact(textwrap.indent(text, "> ", lambda line: True))


def picture(figure: Figure, dpi: int, fixed: bool) -> Image.Image:
    """Draw and close a figure, with the study's notice above it unless it is `fixed`."""
    if _notice and not fixed:
        figure.text(0.5, 1.0, _notice, ha="center", va="bottom", color=RED, weight="bold")
    drawn = io.BytesIO()
    figure.savefig(drawn, format="png", dpi=dpi, bbox_inches="tight")
    plt.close(figure)
    return Image.open(drawn).convert("RGB")


def encode(image: Image.Image, file_format: str, **options: Any) -> str:
    """Return an image file as the base-64 text that notebooks and pages embed."""
    file = io.BytesIO()
    image.save(file, file_format, **options)
    return base64.b64encode(file.getvalue()).decode("ascii")


def still(figure: Figure, alt: str, fixed: bool) -> tuple[dict[str, str], dict[str, Any]]:
    """Return the data and the metadata of an output that shows a figure."""
    image = picture(figure, _STORED_DPI, fixed)
    # A palette makes the file a third of the size; this method keeps thin lines' own colours.
    small = image.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    return (
        {"image/png": encode(small, "png", optimize=True), "text/plain": alt},
        {"image/png": {"alt": alt, "width": image.width * _SCREEN_DPI // _STORED_DPI}},
    )


def show(figure: Figure, alt: str, *, fixed: bool = False) -> None:
    """Show a figure. `alt` describes it for readers who cannot see it."""
    data, metadata = still(figure, alt, fixed)
    display(data, metadata=metadata, raw=True)


def table(
    frame: pd.DataFrame, formats: str | Mapping[str, str] = ".2f", *, fixed: bool = False
) -> None:
    """Show a table whose cells may hold Markdown and maths.

    `formats` is the format of every float, or of each named column's. The index is shown unless
    it only counts the rows.
    """
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(names=[name or " " * 2 for name in frame.index.names])
    header, rules, columns = [], [], []
    for name, column in frame.items():
        float_format = formats if isinstance(formats, str) else formats.get(name, ".2f")
        header.append(" ".join(map(str, name)) if isinstance(name, tuple) else str(name))
        rules.append("--:" if pd.api.types.is_numeric_dtype(column) else ":--")
        columns.append([_cell_text(value, float_format) for value in column])
    rows = [header, rules, *zip(*columns, strict=True)]
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    label = f"**{_notice}**\n\n" if _notice and not fixed else ""
    fact(label + "\n".join(lines))


def _cell_text(value: Any, float_format: str) -> str:
    if pd.isna(value):
        return "–"
    if pd.api.types.is_integer(value):
        return f"{value:,}"
    return format(value, float_format) if pd.api.types.is_float(value) else str(value)


def source(*definitions: Any) -> None:
    """Show functions or classes as the library has them, each docstring cut to its summary."""
    fact("```python\n" + "\n\n\n".join(map(_abridged, definitions)) + "\n```")


def _abridged(definition: Any) -> str:
    text = textwrap.dedent(inspect.getsource(definition))
    lines = text.splitlines()
    documented = [
        node
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node)
    ]
    for node in sorted(documented, key=lambda node: -node.lineno):
        docstring = node.body[0]
        summary = (ast.get_docstring(node) or "").partition("\n\n")[0]
        short = textwrap.indent(f'"""{summary}"""', " " * docstring.col_offset)
        lines[docstring.lineno - 1 : docstring.end_lineno] = [short]
    return "\n".join(lines)
