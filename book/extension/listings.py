"""Source pages: one for each test file that the index names, and the library's way back."""

import re
from collections.abc import Iterator
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.ext.viewcode import viewcode_anchor
from sphinx.highlighting import PygmentsBridge
from sphinx.util import logging

from book.chapters import ROOT

INDEX = "equations"


def named_tests(tree: nodes.document) -> Iterator[tuple[str, nodes.literal]]:
    """Yield the file and the name from each table cell that holds just those two."""
    for entry in tree.findall(nodes.entry):
        match list(entry.findall(nodes.literal)):
            case [file, test] if test.astext().startswith("test_"):
                yield file.astext().removesuffix(".py"), test


def link_tests(app: Sphinx, tree: nodes.document, page: str) -> None:
    if page == INDEX:
        for file, test in list(named_tests(tree)):
            address = f"_tests/{file}.html#{test.astext()}"
            test.replace_self(nodes.reference("", "", test.deepcopy(), refuri=address))


def list_tests(app: Sphinx) -> Iterator[tuple[str, dict[str, str], str]]:
    if INDEX not in app.env.found_docs:
        return
    for file in sorted({file for file, _ in named_tests(app.env.get_doctree(INDEX))}):
        name = f"tests/{file}.py"
        if not (ROOT / name).exists():
            logging.getLogger(__name__).warning(f"there is no {name}", location=INDEX)
            continue
        code = PygmentsBridge().highlight_block((ROOT / name).read_text(encoding="utf-8"), "python")
        code = re.sub(r'<span class="nf">(test_\w+)', r'<span class="nf" id="\1">\1', code)
        yield f"_tests/{file}", {"title": name, "body": f"<h1>{name}</h1>{code}"}, "page.html"


# Viewcode assumes that all of a file's names are documented under one module. Ours are not: LSSVC
# is under swarmsvm, and its helpers are under swarmsvm.models.lssvm.
_entries: dict[tuple[str, str], str] = {}


def note_entries(app: Sphinx, tree: nodes.document) -> None:
    for link in tree.findall(viewcode_anchor):
        if link.parent["ids"]:
            _entries[link["reftarget"], link["refid"]] = link.parent["ids"][0]


def mend_backlinks(
    app: Sphinx, page: str, template: str, context: dict[str, Any], tree: nodes.document | None
) -> None:
    if page.startswith("_modules/"):
        context["body"] = re.sub(
            r'(id="([\w.]+)">\n<a class="viewcode-back" href="[^#]*#)([^"]*)',
            lambda link: link[1] + _entries.get((page, link[2]), link[3]),
            context["body"],
        )


def connect(app: Sphinx) -> None:
    app.connect("doctree-read", note_entries, priority=600)  # after viewcode has made its links
    app.connect("doctree-resolved", link_tests)
    app.connect("html-collect-pages", list_tests)
    app.connect("html-page-context", mend_backlinks)
