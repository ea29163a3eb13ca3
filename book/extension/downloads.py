"""Offer the reader's notebooks, the course archive and the PDF, and link to the repository."""

from html import escape
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from book.address import launch_links, repository
from book.render import PDF

CHAPTER_FILES = {
    "Notebook": "{}.ipynb",
    "Worksheet": "{}-worksheet.ipynb",
    "Solutions": "{}-solutions.ipynb",
}
BOOK_FILES = {"The whole course (zip)": "swarmsvm-course.zip", "The book (PDF)": PDF.name}


def offered(source: Path, files: dict[str, str], page: str = "") -> dict[str, str]:
    """Return the address on the site of each of `files` that this build has."""
    addresses = {text: f"downloads/{name.format(page)}" for text, name in files.items()}
    return {text: address for text, address in addresses.items() if (source / address).exists()}


def link_row(links: dict[str, str]) -> str:
    """Return links as HTML. Those to our own files save them, where a browser would show JSON."""
    anchors = [
        f'<a href="{escape(address)}"{" download" * address.startswith("downloads/")}>{text}</a>'
        for text, address in links.items()
    ]
    return f'<span class="link-row">{" ".join(anchors)}</span>'


class Downloads(SphinxDirective):
    """``{downloads}`` links to the files of the whole book; ``{downloads} chapters`` to each's."""

    optional_arguments = 1

    def run(self) -> list[nodes.Node]:
        source = Path(self.env.srcdir)
        if not self.arguments:
            links = offered(source, BOOK_FILES)
            for wheel in source.glob("downloads/*.whl"):
                links["The library (wheel)"] = f"downloads/{wheel.name}"
            if repository():
                links["The repository"] = repository()
            return [nodes.raw("", f"<p>{link_row(links)}</p>", format="html")]
        rows = [
            f'<tr><td><a href="{chapter.stem}.html">Chapter&nbsp;{int(chapter.stem[:2])}</a></td>'
            f"<td>{link_row(chapter_links(source, chapter.stem))}</td></tr>"
            for chapter in sorted(source.glob("*.ipynb"))
        ]
        return [nodes.raw("", f'<table class="table">{"".join(rows)}</table>', format="html")]


def chapter_links(source: Path, page: str) -> dict[str, str]:
    files = offered(source, CHAPTER_FILES, page)
    return files | launch_links(f"{page}.ipynb") if files else {}


def add_buttons(
    app: Sphinx, page: str, template: str, context: dict[str, Any], tree: nodes.document | None
) -> None:
    """Fill the theme's row of buttons, and repeat a chapter's own under its title."""
    source = Path(app.srcdir)
    if links := chapter_links(source, page):
        context["body"] = context["body"].replace("</h1>", f"</h1><p>{link_row(links)}</p>", 1)

    files = offered(source, CHAPTER_FILES, page) | offered(source, BOOK_FILES)
    menu = [
        {"type": "link", "text": text, "url": context["pathto"](address, 1), "label": "download"}
        for text, address in files.items()
    ]
    menu.append({"type": "javascript", "text": "Print this page", "javascript": "window.print()"})
    buttons = context["header_buttons"]
    if repository():
        buttons.append(
            {"type": "link", "url": repository(), "tooltip": "Repository", "icon": "fab fa-github"}
        )
    buttons.append(
        {"type": "group", "tooltip": "Download", "icon": "fas fa-download", "buttons": menu}
    )


def connect(app: Sphinx) -> None:
    app.add_directive("downloads", Downloads)
    app.connect("html-page-context", add_buttons, priority=600)  # after the theme's own
