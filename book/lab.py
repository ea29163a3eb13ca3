"""Open JupyterLab on the reader's own copies of the chapters and worksheets."""

import json
import os
import shutil
import tempfile
import time
from pathlib import Path

import nbformat
from nbformat.sign import NotebookNotary

from book.chapters import ROOT, find_chapters, search_path
from book.course import LAB_SETTINGS, START_PAGE, write_course

COPIES = ROOT / "my-notebooks"

_OLDER = """\
The book has changed since you got your copies of {names}. For the new ones, stop JupyterLab and \
run `make lab REFRESH=1` (or `python -m book lab --refresh`). That first moves yours, with your \
work in them, to the folder `earlier`."""


def copy_course(folder: Path, refresh: bool = False) -> list[Path]:
    """Give `folder` the course's pages and the notebooks that it lacks, and return the latter.

    A copy of an earlier edition is named on the start page or, with `refresh`, moved aside.
    """
    earlier = folder / "earlier" / time.strftime("%Y-%m-%d-%H%M%S")
    with tempfile.TemporaryDirectory() as scratch:
        course = Path(scratch)
        write_course(find_chapters(), course)
        names = sorted(path.relative_to(course) for path in course.rglob("*.ipynb"))
        kept = [name for name in names if (folder / name).exists()]
        older = [name for name in kept if _edition(folder / name) != _edition(course / name)]
        if older and refresh:
            earlier.mkdir(parents=True)
            for name in older:
                (folder / name).rename(earlier / name.name)
                kept.remove(name)
            print(f"Your earlier copies are now in {earlier}")
        elif older:
            print(notice := _OLDER.format(names=", ".join(name.stem for name in older)))
            page = (course / START_PAGE).read_text(encoding="utf-8")
            (course / START_PAGE).write_text(f"> {notice}\n\n{page}", encoding="utf-8")
        for name in kept:
            (course / name).unlink()
        shutil.copytree(course, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
    return [folder / name for name in names if name not in kept]


def _edition(path: Path) -> str:
    try:
        return json.loads(path.read_bytes())["metadata"]["swarmsvm"]["edition"]
    except (ValueError, KeyError, TypeError):
        return ""


def open_lab(options: list[str], refresh: bool) -> None:
    """Open JupyterLab on your own copies, in my-notebooks/, which are never overwritten."""
    from jupyterlab.labapp import main  # slow to import

    with NotebookNotary() as notary:
        for copy in copy_course(COPIES, refresh):
            # JupyterLab runs a stored slider's script only in a notebook that is trusted.
            notary.sign(nbformat.read(copy, as_version=4))
    print(f"Your copies are in {COPIES}", flush=True)
    os.environ["PATH"] = search_path()
    main([f"--config={LAB_SETTINGS / 'config.py'}", f"--ServerApp.root_dir={COPIES}", *options])
