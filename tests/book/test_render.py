"""A one-chapter book as a site and as LaTeX (no TeX is needed), and the welcome picture."""

import re

import nbformat
import pytest
from bs4 import BeautifulSoup
from matplotlib.figure import Figure
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image

from book import pdf, welcome
from book.chapters import tidy
from book.render import PDF, render, run_sphinx, stage
from swarmbook import slider, sliders

CONTENTS = """\
format: jb-book
root: cover
parts:
  - {caption: First, chapters: [file: 01-one]}
  - {caption: Reference, chapters: [file: bibliography]}
"""
EXERCISE = """\
```{exercise} 1.1: Add
:label: ex-1-1
:nonumber:
What is two and two?
```

```{solution} ex-1-1
:class: dropdown
It is four.
```"""


@pytest.fixture
def staged(tmp_path, monkeypatch):
    moving = new_code_cell("plumbing()", metadata={"tags": ["hide-input"]})

    def keep(data, metadata, raw):
        moving.outputs.append(new_output("display_data", data, metadata=metadata))

    monkeypatch.setattr(sliders, "display", keep)
    slider(lambda c: Figure(figsize=(1, 1)), "Blank.", c=[1, 10], start={"c": 10})
    cells = [
        new_markdown_cell("# 1. One\n\nTry swarmsvm --help."),
        moving,
        new_markdown_cell(EXERCISE),
        new_code_cell("answer()", metadata={"tags": ["solution"]}),
        new_markdown_cell("The chapter ends."),
    ]
    build = tmp_path / "_build"
    source = stage([], build)
    nbformat.write(tidy(new_notebook(cells=cells)), source / "01-one.ipynb")
    (source / "cover.md").write_text("# Cover\n\nWords.\n", encoding="utf-8")
    (source / "_toc.yml").write_text(CONTENTS, encoding="utf-8")
    return source, build


def test_one_setting_turns_on_the_links_and_a_built_pdf_is_offered(staged, monkeypatch):
    monkeypatch.setenv("SWARMSVM_REPOSITORY", "https://github.com/owner/name")
    source, build = staged
    for file in (source / "downloads" / "01-one.ipynb", build / PDF):
        file.parent.mkdir()
        file.touch()
    site = render(source, build).parent
    page = BeautifulSoup((site / "01-one.html").read_bytes(), "html.parser")
    links = {link.text.strip(): link["href"] for link in page.select("a[href]")}
    assert page.select_one("a[title='Repository']")["href"] == "https://github.com/owner/name"
    assert re.search("/owner/name/.*01-one.ipynb$", links["Colab"])
    assert re.search("/owner/name/.*01-one.ipynb$", links["Binder"])
    assert (site / links["The book (PDF)"]).is_file()
    assert "Worksheet" not in links
    assert "swarmsvm --help" in page.text


def test_paper_has_solutions_in_an_appendix_and_a_picture_for_a_slider(staged):
    tex = (run_sphinx("latex", *staged) / "swarmsvm.tex").read_text(encoding="utf-8")
    order = [
        r"\part{First}",
        r"\chapter{1. One}",
        r"\sphinxincludegraphics",
        "Drawn at c = 10",
        "Exercise 1.1: Add",
        r"\pageref{01-one:solved-ex-1-1}",
        "The chapter ends.",
        r"\chapter{Solutions to the exercises}",
        r"\label{\detokenize{01-one:solved-ex-1-1}}",
        "It is four.",
        "answer",
        r"\chapter{Bibliography}",
    ]
    assert sorted(order, key=tex.index) == order
    assert "plumbing" not in tex


def test_the_pdf_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ValueError, match="texlive-xetex"):
        pdf.build_pdf(tmp_path, tmp_path)


def test_the_welcome_picture_shows_the_stored_runs():
    with Image.open(welcome.PICTURE) as picture:
        drawn = picture.info["Description"].splitlines()
    stored = welcome.main_result().to_csv(index=False).splitlines()
    assert drawn == stored, "redraw it: python -m book.welcome"
