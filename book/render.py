"""Turn the book's pages and executed chapters into a site."""

import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from book.chapters import ROOT

PDF = Path("pdf", "swarmsvm.pdf")  # within the build folder


def stage(chapters: Iterable[Path], build: Path) -> Path:
    """Copy the pages and `chapters` into one folder, since the contents cannot reach outside."""
    source = build / "source"
    shutil.rmtree(source, ignore_errors=True)
    shutil.copytree(ROOT / "book", source, ignore=shutil.ignore_patterns("__pycache__", "*.py"))
    for chapter in chapters:
        shutil.copy(chapter, source)
    return source


def run_sphinx(builder: str, source: Path, build: Path) -> Path:
    """Write the book in one of Sphinx's formats, and return its folder. A warning is a failure."""
    for stale in (builder, ".doctrees"):  # a parsed chapter keeps one format's outputs
        shutil.rmtree(build / stale, ignore_errors=True)
    program = "from jupyter_book.cli.main import main; main()"
    options = ["-W", "--keep-going", "-n", "-q", "--builder", builder]
    places = [str(source), "--path-output", str(build.parent)]
    command = [sys.executable, "-X", "utf8", "-c", program, "build", *places, *options]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=ROOT)
    if done.returncode:
        raise ValueError(f"the book did not build:\n{done.stderr.partition('Traceback')[0]}")
    return build / builder


def render(source: Path, build: Path) -> Path:
    """Build the site in ``build/html`` and return its first page.

    It offers the files in ``source/downloads``, and the PDF if one has been built.
    """
    downloads = source / "downloads"
    downloads.mkdir(exist_ok=True)
    if (build / PDF).exists():
        shutil.copy(build / PDF, downloads)
    site = run_sphinx("html", source, build)
    shutil.copytree(downloads, site / "downloads")
    return site / "index.html"
