"""Rearrange the book for paper. _templates/paper.sty sets its look."""

import re

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util import texescape
from sphinx_exercise.nodes import exercise_node, solution_node
from sphinx_proof.nodes import proof_node, unenumerable_node

LINE = 104  # the characters of a table's type that fit across the page
GUTTER = 3  # and between two columns
LONG_TABLE = 1000  # a table with more characters than this may run on to the next page
FIGURE_SCALE = 0.85  # labels are sized for a phone, and would be larger than the text
CAPTION = re.compile(r"(Table|Fig\.|Figure) \d")
LINE_BREAK = r"\leavevmode\newline "


def tex(code: str) -> nodes.raw:
    return nodes.raw("", code, format="latex")


def within(environment: str, *content: nodes.Node) -> list[nodes.Node]:
    return [tex(rf"\begin{{{environment}}}"), *content, tex(rf"\end{{{environment}}}")]


def having(name: str, tree: nodes.Element) -> list[nodes.Element]:
    return [node for node in tree.findall(nodes.Element) if name in node["classes"]]


def divide_into_parts(app: Sphinx, book: nodes.section) -> list[nodes.Element]:
    """Make the welcome page a chapter, and return the parts that follow it, each with its title."""
    parts = having("toctree-wrapper", book)
    captions = [
        part["caption"] for part in app.env.tocs[app.config.root_doc].findall(addnodes.toctree)
    ]
    for part in parts:
        part.parent.remove(part)
    welcome = nodes.section("", nodes.title("", "Welcome"), *book[1:])
    book[1:] = [welcome, *parts]
    for part, caption in zip(parts, captions, strict=True):
        part.insert(0, tex(rf"\part{{{texescape.escape(caption)}}}"))
    return parts


def gather_solutions(book: nodes.section) -> nodes.section:
    """Take every solution, words and code, out of its chapter and return them as an appendix."""
    appendix = nodes.section("", nodes.title("", "Solutions to the exercises"))
    for chapter in book.findall(addnodes.start_of_file):
        section = nodes.section("", nodes.title("", chapter.next_node(nodes.title).astext()))
        for node in list(chapter.findall(nodes.Element)):
            if isinstance(node, solution_node):
                exercise = node["target_label"]
                title = nodes.reference("", "", *node[0].children, refid=exercise)
                label = nodes.target(ids=[f"solved-{exercise}"])
                section += [nodes.rubric("", "", title), label, *contents(node)]
                page = rf"\pageref{{{chapter['docname']}:solved-{exercise}}}"
                node.replace_self(tex(rf"\solutionat{{{page}}}"))
            elif "tag_solution" in node["classes"]:
                node.parent.remove(node)
                section += node
        if len(section) > 1:  # links within a chapter must still be read as that chapter's
            appendix += addnodes.start_of_file("", section, docname=chapter["docname"])
    return appendix


def contents(box: nodes.Element) -> list[nodes.Node]:
    """Return what follows the title of an exercise, solution or theorem."""
    return [child for part in box.children if isinstance(part, nodes.section) for child in part]


def rebox(book: nodes.section) -> None:
    """Turn the extensions' boxes into Sphinx's own, whose titles and labels reach LaTeX whole."""
    for box in list(book.findall(lambda node: isinstance(node, exercise_node | unenumerable_node))):
        title = box[0]
        if isinstance(box, unenumerable_node):
            title.insert(0, nodes.Text(f"{box['realtype'].title()} "))
        plain = nodes.admonition("", title, *contents(box))
        box.parent.replace(box, [nodes.target(ids=box["ids"]), plain])
    for hint in list(book.findall(nodes.hint)) + having("hint", book):
        words = [child for child in hint if not isinstance(child, nodes.title)]
        hint.parent.replace(hint, within("bookhint", *words))
    for proof in list(book.findall(proof_node)):
        proof.replace_self([*proof[0].children, tex(r"\proved")])


def lay_out(table: nodes.table) -> None:
    """Give each column of a table its alignment and, if the text must wrap, its share."""
    for mark in list(table.findall(nodes.raw)):
        mark.replace_self(tex(LINE_BREAK))  # a cell's only raw HTML is <br>
    for entry in table.findall(nodes.entry):
        if not entry.astext().strip():
            entry.clear()  # or it would take two lines
    columns = list(zip(*(row.children for row in table.findall(nodes.row)), strict=True))
    least = [max(map(shortest_line, column)) + GUTTER for column in columns]
    most = [max(map(longest_line, column)) + GUTTER for column in columns]
    spare = [max(wide - narrow, 0) for narrow, wide in zip(least, most, strict=True)]
    granted = min(max(LINE - sum(least), 0) / (sum(spare) or 1), 1)
    widths = [round(narrow + granted * more) for narrow, more in zip(least, spare, strict=True)]
    layout = addnodes.tabular_col_spec(spec="")
    for column, width in zip(columns, widths, strict=True):
        ragged = "raggedleft" if "text-right" in column[-1]["classes"] else "raggedright"
        layout["spec"] += rf">{{\{ragged}\arraybackslash}}\X{{{width}}}{{{max(sum(widths), LINE)}}}"
    table.parent.insert(table.parent.index(table), layout)
    if len(table.astext()) > LONG_TABLE:
        table["classes"].append("longtable")


def typeset_text(entry: nodes.entry) -> str:
    """Return a cell's text, with about as many characters as it takes room."""
    text = entry.astext().replace(LINE_BREAK, "\n")
    return re.sub(r"\\[a-zA-Z]+", "x", re.sub("[{}]", "", text))


def shortest_line(entry: nodes.entry) -> int:
    if "value" in entry["classes"]:
        return longest_line(entry)
    return max(map(len, re.split(r"[ \n_]", typeset_text(entry)))) + 1


def longest_line(entry: nodes.entry) -> int:
    return max(map(len, typeset_text(entry).split("\n"))) + 1


def place_figures(book: nodes.section) -> None:
    """Centre each figure, and keep it on one page with the caption under it."""
    for image in list(book.findall(nodes.image)):
        if "width" in image:
            image["width"] = f"{FIGURE_SCALE * float(image['width']) / 100:.2f}in"
        figure = [nodes.paragraph("", "", image.deepcopy())]
        if "setting" in image:
            note = f"Drawn at {image['setting']}. On the site, this figure has a slider."
            figure.append(nodes.paragraph("", "", tex(r"\footnotesize "), nodes.emphasis("", note)))
        block = image.parent if isinstance(image.parent, nodes.paragraph) else image
        block.parent.replace(block, within("bookfigure", *figure))
    for paragraph in list(book.findall(nodes.paragraph)):
        in_bold = paragraph.next_node(nodes.strong) and paragraph.parent.tagname != "entry"
        if "legend" in paragraph["classes"] or (in_bold and CAPTION.match(paragraph.astext())):
            paragraph.parent.replace(paragraph, within("bookcaption", paragraph.deepcopy()))


def unfold(book: nodes.section) -> None:
    """Drop the code that the site folds away, and whatever else only a screen needs."""
    for cell in having("tag_hide-input", book):
        for code in having("cell_input", cell):
            code.parent.remove(code)
    for moving in having("borrowed", book):
        moving.parent.remove(moving)
    for wrapper in reversed(list(book.findall(nodes.container))):
        wrapper.parent.replace(wrapper, wrapper.children)


def rearrange(app: Sphinx, tree: nodes.document, page: str) -> None:
    if app.builder.format != "latex":
        return
    book = tree.next_node(nodes.section)
    parts = divide_into_parts(app, book)
    parts[-1].insert(1, gather_solutions(book))
    rebox(book)
    unfold(book)
    place_figures(book)
    for table in list(book.findall(nodes.table)):
        lay_out(table)


def connect(app: Sphinx) -> None:
    app.connect("doctree-resolved", rearrange, priority=600)  # after the titles are mended
