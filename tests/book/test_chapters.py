"""The committed chapters are fit to publish."""

import copy
import json
import re

import nbformat
import pytest
import yaml

from book.chapters import ROOT, find_chapters, tidy
from book.exercises import tagged

CHAPTERS = find_chapters()
each_chapter = pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)


def outputs(chapter):
    cells = nbformat.read(chapter, as_version=4).cells
    return [output for cell in cells for output in cell.get("outputs", [])]


@each_chapter
def test_a_chapter_is_small_and_clean(chapter):
    assert chapter.stat().st_size < 1_000_000
    text = re.sub(r"[A-Za-z0-9+/=]{200,}", "", chapter.read_text(encoding="utf-8"))
    machine_path = r"/(?:home|Users|root|work|tmp|var/folders)/|\b[A-Z]:\\\\\w+\\\\|site-packages"
    assert not re.findall(machine_path, text)
    for output in outputs(chapter):
        assert output.output_type != "error"
        assert output.get("name") != "stderr"
        assert not re.findall(r"\r|\d%\||it/s|job/s|✗", output.get("text", ""))
        assert not any("widget" in kind for kind in output.get("data", {}))


@each_chapter
def test_a_chapter_was_run_from_top_to_bottom_and_tidied(chapter):
    notebook = nbformat.read(chapter, as_version=4)
    assert tidy(copy.deepcopy(notebook)) == notebook
    skipped = tagged(notebook, "skip-execution")
    code = [cell for cell in notebook.cells if cell.cell_type == "code" and cell not in skipped]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))


@each_chapter
def test_stored_outputs_are_from_real_data_at_the_full_protocol(chapter):
    labelled = re.search(r"Run with the [\w ,-]*quick profile", json.dumps(outputs(chapter)))
    assert not labelled, f"run: make store CHAPTERS={chapter.name[:2]}"


@each_chapter
def test_every_figure_has_alt_text(chapter):
    for output in outputs(chapter):
        if "image/png" in output.get("data", {}):
            assert output.metadata.get("image/png", {}).get("alt"), "use swarmbook.show"


def test_the_contents_list_every_chapter_and_page_once():
    contents = yaml.safe_load((ROOT / "book" / "_toc.yml").read_text(encoding="utf-8"))
    listed = [entry["file"] for part in contents["parts"] for entry in part["chapters"]]
    pages = [path.stem for path in [*CHAPTERS, *(ROOT / "book").glob("*.md")]]
    assert sorted([contents["root"], *listed]) == sorted(pages)
