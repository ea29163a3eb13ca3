"""Gather the readers' notebooks into a course: a folder for the lab, and files for the site."""

import re
import shutil
import tempfile
from pathlib import Path

import nbformat

from book.chapters import ROOT
from book.plain import plain
from book.reader import REFERENCE, WHEEL, Links, reader_forms

ARCHIVE = "swarmsvm-course"
LAB_SETTINGS = ROOT / "book" / "lab-settings"
START_PAGE = "start-here.md"

_README = r"""# Swarm-tuned kernel machines for intrusion detection: the course

[start-here.md](start-here.md) lists the chapters and worksheets. To open it in JupyterLab you need
Python 3.15 (on an Intel Mac, 3.13). In this folder:

```text
python -m venv .venv
source .venv/bin/activate        # on Windows: .venv\Scripts\activate
python -m pip install -c constraints.txt -r requirements.txt
jupyter lab --config lab-settings/config.py
```

VS Code and Colab open the notebooks too. In Colab, also upload the `.whl` file, which holds the
library and the stored runs; a notebook's first cell installs it.
"""


def write_course(chapters: list[Path], folder: Path) -> None:
    """Write the start page, the notebooks and the reference pages, all linked to each other."""
    pages = {name: _read(ROOT / "book" / f"{name}.md") for name in REFERENCE}
    linked = _linked([*map(_read, chapters), *pages.values()])
    for name in ("reference", "solutions"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for chapter in chapters:
        for file, notebook in reader_forms(chapter, linked).items():
            nbformat.write(notebook, folder / file)
    for name, text in pages.items():
        file = f"reference/{name}.md"
        _write(folder / file, plain(text, Links(name, file, alone=False), linked))
    shutil.copyfile(LAB_SETTINGS / "start.md", folder / START_PAGE)


def write_downloads(chapters: list[Path], folder: Path) -> None:
    """Write what the site offers: each notebook alone, the wheel and the course's archive."""
    from hatchling.builders.wheel import WheelBuilder  # the project's own build backend

    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    linked = _linked(list(map(_read, chapters)))
    for chapter in chapters:
        for file, notebook in reader_forms(chapter, linked, alone=True).items():
            nbformat.write(notebook, folder / Path(file).name)
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    if Path(wheel).name != WHEEL:
        raise ValueError("pyproject.toml and swarmsvm.__version__ give different versions")

    with tempfile.TemporaryDirectory() as scratch:
        course = Path(scratch, ARCHIVE)
        write_course(chapters, course)
        for path in (wheel, ROOT / "constraints.txt", ROOT / "LICENSE"):
            shutil.copy(path, course)
        unwanted = shutil.ignore_patterns("start.md", "__pycache__")
        shutil.copytree(LAB_SETTINGS, course / LAB_SETTINGS.name, ignore=unwanted)
        _write(course / "README.md", _README)
        _write(course / "requirements.txt", f"./{WHEEL}[plot]\nipywidgets\njupyterlab\n")
        _write(course / "runtime.txt", "python-3.15\n")  # for Binder
        shutil.make_archive(str(folder / ARCHIVE), "zip", scratch, ARCHIVE)


def _linked(texts: list[str]) -> set[str]:
    """Return the anchors that any link in `texts` points to."""
    return {"exercises", *re.findall(r"\]\([^()\s]*#([\w-]+)\)", "\n".join(texts))}


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _write(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", newline="\n")
