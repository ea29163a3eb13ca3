"""The Sphinx extension that makes a site and a PDF of pages written for JupyterLab."""

from sphinx.application import Sphinx

from book.extension import downloads, listings, pages, paper, search


def setup(app: Sphinx) -> dict[str, bool]:
    for part in (pages, downloads, listings, search, paper):
        part.connect(app)
    return {"parallel_read_safe": True}
