"""Write the passages that _static/search.js looks through.

Sphinx's own search knows whole pages only, drops numbers ("Table 3") and quotes raw TeX.
"""

import json
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from docutils import nodes
from docutils.utils.math import tex2unichar
from sphinx import addnodes
from sphinx.application import Sphinx

from book.extension.listings import INDEX

SYMBOLS = tex2unichar.mathalpha | tex2unichar.mathbin | tex2unichar.mathrel | tex2unichar.mathop
_passages: dict[str, list[dict[str, str]]] = {}
_leads: dict[str, str] = {}


def plain(node: nodes.Node) -> str:
    """Return a node's own prose: no subsections, code blocks, displays, numbers or solutions."""
    if isinstance(node, nodes.math):
        if re.search(r"\\(?:[td]?frac|sqrt|begin|sum)", node.astext()):
            return "…"  # it would mean something else on one line
        text = re.sub(r"\\bar ?\{?(\w)", "\\1\N{COMBINING MACRON}", node.astext())
        text = re.sub(r"\\([a-zA-Z]+|.)", lambda word: SYMBOLS.get(word[1], " "), text)
        return re.sub(r"[{}]", "", text)
    if not isinstance(node, nodes.Element):
        return node.astext()
    if isinstance(node, nodes.raw | nodes.FixedTextElement | nodes.image | nodes.Invisible):
        return " "
    if {"solution", "tag_solution", "value"} & set(node["classes"]):
        return " "
    apart = nodes.section | addnodes.desc
    text = "".join(plain(child) for child in node.children if not isinstance(child, apart))
    return text if isinstance(node, nodes.Inline) else f"{text} "


def passages(tree: nodes.document) -> Iterator[tuple[str, str, str]]:
    """Yield the anchor, title and text of each section and API entry."""
    for node in tree.findall(nodes.Element):
        if isinstance(node, nodes.section) and isinstance(node[0], nodes.title):
            yield node["ids"][0], plain(node[0]), plain(node).removeprefix(plain(node[0]))
        elif isinstance(node, addnodes.desc_signature) and node["ids"]:
            yield node["ids"][0], node["fullname"], plain(node.parent[-1])


def indexed(tree: nodes.document) -> Iterator[dict[str, str]]:
    """Yield a passage for each row of the equation index, which leads where the row does."""
    for paper in tree.next_node(nodes.section).children:
        for row in paper.findall(nodes.row):
            if link := row.next_node(nodes.reference):
                name = takewhile(lambda node: not isinstance(node, nodes.raw), link.parent[1:])
                title = f"{link.astext()} of {paper[0].astext()}:{''.join(map(plain, name))}"
                yield {"url": link["refuri"], "title": title, "text": ""}


def lead(node: nodes.Element) -> str:
    """Return the paragraph that leads up to an equation, or else the first one in `node`."""
    before = node.parent[: node.parent.index(node)] if isinstance(node, nodes.math_block) else []
    paragraphs = [other for other in reversed(before) if isinstance(other, nodes.paragraph)]
    paragraph = next(iter(paragraphs), None) or node.next_node(nodes.paragraph)
    return " ".join(plain(paragraph).split()) if paragraph else ""


def collect(app: Sphinx, tree: nodes.document, page: str) -> None:
    if app.builder.format != "html":
        return
    for node in tree.findall(nodes.Element):
        for anchor in node["ids"]:
            _leads[f"{page}.html#{anchor}"] = lead(node)
    if page == INDEX:
        _passages[page] = list(indexed(tree))
        return
    _passages[page] = [
        {"url": f"{page}.html#{anchor}", "title": title.strip(), "text": " ".join(text.split())}
        for anchor, title, text in passages(tree)
    ]


def write(app: Sphinx, error: Exception | None) -> None:
    if app.builder.format == "html" and not error:
        titles = {f"{page}.html": title.astext() for page, title in app.env.titles.items()}
        found = [passage for page in sorted(_passages) for passage in _passages[page]]
        for passage in _passages.get(INDEX, []):
            passage["text"] = _leads.get(passage["url"], "")
        # A script, since a page opened from a file may not fetch JSON.
        script = f"const BOOK = {json.dumps({'titles': titles, 'passages': found})};"
        Path(app.outdir, "passages.js").write_text(script, encoding="utf-8")


def connect(app: Sphinx) -> None:
    app.connect("doctree-resolved", collect, priority=600)  # after the titles are mended
    app.connect("build-finished", write)
