"""Fit each page's links, titles, figures and tables to the book."""

import base64
import hashlib
import re
from pathlib import Path

import nbformat
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

# Such as "94.97 ± 0.40", "[-0.1, 0.2]", "3 to 5%" or "12 s": a line break would split one value.
VALUE = re.compile(r"[\[(]?[-+−<>]?\s?\d(?:[\d\s.,±%×/()\[\]+−–-]|to|e|[mµ]?s|min|[kMG]B)*")


def relink(app: Sphinx, page: str, source: list[str]) -> None:
    """Rewrite links that work in a checkout into those that work on the site."""
    # The site has the pages and the chapters in one folder.
    text = re.sub(r"\]\(\.\./(?:book|notebooks)/", "](", source[0])
    # MyST finds a label by its name alone; after a file's name it looks only for headings.
    text = re.sub(r"\]\([\w-]+\.ipynb(#(?:liu|wang|ex)-(?:fig-|table-)?[\d-]+)\)", r"](\1)", text)
    source[0] = text.replace("](bibliography.md#", "](#")


def drop_prompts(app: Sphinx, page: str, source: list[str]) -> None:
    """Remove the call that lists library code, or "Show the code" would stand over code."""
    if not str(app.env.doc2path(page)).endswith(".ipynb"):
        return
    notebook = nbformat.reads(source[0], as_version=4)
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        shown = [out.get("data", {}).get("text/markdown", "") for out in cell.get("outputs", [])]
        if "hide-input" in tags and shown and shown[0].startswith("```"):
            tags[tags.index("hide-input")] = "remove-input"
    source[0] = nbformat.writes(notebook)


def count_apart(app: Sphinx, page: str, source: list[str]) -> None:
    """Start each page's automatic labels at its own number, or all first theorems would clash."""
    app.env.temp_data["serialno"] = 1000 * sorted(app.env.found_docs).index(page)


def retitle(app: Sphinx, tree: nodes.document, page: str) -> None:
    """Turn "Exercise (2.1: Title)" into "Exercise 2.1: Title", and let no title be a link."""
    for title in tree.findall(nodes.title):
        if {"exercise", "solution"} & set(title.parent["classes"]):
            for text in list(title.findall(nodes.Text)):
                if text in (" (", ")"):
                    place = [child is text for child in text.parent.children].index(True)
                    text.parent[place] = nodes.Text(text[:-1])
            for link in list(title.findall(nodes.reference)):  # a click should unfold it
                link.replace_self(nodes.inline("", "", *link.children))


def keep_values_whole(app: Sphinx, tree: nodes.document) -> None:
    """Mark the table cells that hold one value, and tie each ± to its neighbours."""
    for entry in tree.findall(nodes.entry):
        if VALUE.fullmatch(entry.astext()):
            entry["classes"].append("value")
    for text in list(tree.findall(nodes.Text)):
        if " ± " in text and not isinstance(text.parent, nodes.FixedTextElement):
            text.parent.replace(text, nodes.Text(text.replace(" ± ", "\xa0±\xa0")))


class Borrow(SphinxDirective):
    """``{borrow} 06-pso-ga welcome`` shows the slider that a chapter's cell with that tag made."""

    required_arguments = 2
    has_content = True  # its caption

    def run(self) -> list[nodes.Node]:
        chapter, tag = self.arguments
        notebook = Path(self.env.srcdir, f"{chapter}.ipynb")
        self.env.note_dependency(notebook.name)
        for cell in nbformat.read(notebook, as_version=4).cells:
            if tag in cell.metadata.get("tags", []):
                slider = nodes.raw("", cell.outputs[-1].data["text/html"], format="html")
                return [
                    nodes.container(
                        "", slider, *self.parse_content_to_nodes(), classes=["borrowed"]
                    )
                ]
        raise self.error(f"no cell of {notebook.name} is tagged {tag!r}")


def describe_figures(app: Sphinx, tree: nodes.document) -> None:
    """Give each figure its alt text and its slider's setting, which MyST-NB would leave out."""
    if not tree["source"].endswith(".ipynb"):
        return
    stored = {
        hashlib.sha256(base64.b64decode(output.data["image/png"])).hexdigest(): metadata
        for cell in nbformat.read(tree["source"], as_version=4).cells
        for output in cell.get("outputs", [])
        if "alt" in (metadata := output.get("metadata", {}).get("image/png", {}))
    }
    for image in tree.findall(nodes.image):
        metadata = stored.get(Path(image["uri"]).stem, {})  # MyST-NB names the file by its hash
        image.attributes |= {key: metadata[key] for key in ("alt", "setting") if key in metadata}


def skip_generated(app: Sphinx, what: str, name: str, *rest: object) -> bool | None:
    """Leave out of the reference the methods that scikit-learn adds to every estimator."""
    return True if re.fullmatch(r"set_\w+_request", name) else None


def drop_thebe(app: Sphinx) -> None:
    """Keep out the scripts of Thebe, which the book does not use and which raise errors."""
    for listener in list(app.events.listeners["env-before-read-docs"]):
        if listener.handler.__name__ == "init_thebe_core":
            app.disconnect(listener.id)


def connect(app: Sphinx) -> None:
    app.add_directive("borrow", Borrow)
    app.connect("source-read", relink)
    app.connect("source-read", drop_prompts)
    app.connect("source-read", count_apart)
    app.connect("doctree-resolved", retitle)
    app.connect("doctree-read", keep_values_whole)
    app.connect("doctree-read", describe_figures)
    app.connect("builder-inited", drop_thebe)
    app.connect("autodoc-skip-member", skip_generated)
