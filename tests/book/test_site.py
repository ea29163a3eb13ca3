"""The built site in a real browser. Build it, then run ``pytest -m site``."""

import doctest
import functools
import json
import re
import shutil
import subprocess
import sys
import threading
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urldefrag, urljoin, urlparse

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect, sync_playwright

from book.chapters import ROOT, find_chapters

pytestmark = pytest.mark.site

SITE = ROOT / "_build" / "html"
PAGES = [path.stem for path in [*sorted((ROOT / "book").glob("*.md")), *find_chapters()]]
LAPTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 740}

# What a reader sees as prose, with code and typeset maths taken out.
PROSE = """() => {
  const article = document.querySelector("article").cloneNode(true);
  article.querySelectorAll("pre, code, script, mjx-container").forEach((e) => e.remove());
  return article.textContent;
}"""

# The brightness (0 to 255) of each figure's ground over a black page. Its ink is dark.
BRIGHTNESS = """(images) => images.map((image) => {
  const context = new OffscreenCanvas(50, 50).getContext("2d");
  context.fillRect(0, 0, 50, 50);
  context.filter = getComputedStyle(image).filter;
  context.drawImage(image, 0, 0, 50, 50);
  const green = context.getImageData(0, 0, 50, 50).data.filter((_, i) => i % 4 == 1);
  return Math.max(...green);
})"""

# Each formula that is cut off, unless it starts at its left and says that it scrolls.
CUT_FORMULAS = """() => [...document.querySelectorAll("article .math")].filter((formula) => {
  const frame = formula.getBoundingClientRect();
  const ink = [...formula.querySelectorAll("mjx-c")].map((c) => c.getBoundingClientRect());
  const cue = getComputedStyle(formula);
  if (cue.overflowX == "visible" && frame.width < 50) return false; // an accent may overhang
  return ink.some((box) => box.left < frame.left - 2) || frame.right > innerWidth
    || ink.some((box) => box.right > frame.right + 2)
      && (cue.maskImage == "none" || cue.overflowX != "auto");
}).map((formula) => formula.textContent)"""

# Each table cell that lies beyond the column, or whose value is broken over lines.
CUT_CELLS = """() => [...document.querySelectorAll("article td > p")].filter((cell) => {
  const box = cell.getBoundingClientRect();
  const column = cell.closest("table").parentElement.getBoundingClientRect();
  const isValue = /^[-+−]?[\\d.,]+%?\\s(±|to)\\s[-+−]?[\\d.,]+%?$/.test(cell.textContent);
  return box.width && box.left + cell.scrollWidth > Math.min(column.right, innerWidth) + 2
    || isValue && box.height > 1.8 * parseFloat(getComputedStyle(cell).fontSize);
}).map((cell) => cell.textContent)"""

CUT_CODE = """() => [...document.querySelectorAll("article pre")]
  .filter((code) => code.scrollWidth > code.clientWidth + 1).map((code) => code.textContent)"""

# Figures are stored at 100 px an inch, so their 10 pt tick labels are 13.9 px before shrinking.
SMALL_LABELS = """(images) => images
  .filter((image) => image.clientWidth && 13.9 * image.clientWidth
    / (parseFloat(image.style.width) || image.naturalWidth) < 7).map((image) => image.alt)"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def address():
    assert (SITE / "index.html").exists(), "build the site first: make html"
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(QuietHandler, directory=SITE)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        installed = shutil.which("google-chrome") or shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=installed)


@pytest.fixture
def visit(browser, address):
    """Opens pages, and fails the test if one logs an error or asks another host for anything."""
    context = browser.new_context(
        color_scheme="dark", viewport=LAPTOP, permissions=["clipboard-read", "clipboard-write"]
    )
    page, problems = context.new_page(), []

    def refuse(route):
        problems.append(f"request to another host: {route.request.url}")
        route.abort()

    context.route(re.compile(f"^(?!{re.escape(address)})"), refuse)
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda m: m.type == "error" and problems.append(f"{m.text} {m.location}"))

    def open_page(name, size=LAPTOP):
        page.set_viewport_size(size)
        assert page.goto(address + name).ok
        page.locator("html.fitted").wait_for()
        return page

    yield open_page
    context.close()
    assert not problems


@functools.cache
def parsed(name):
    return BeautifulSoup((SITE / name).read_bytes(), "html.parser")


def first_page_with(selector):
    return next(f"{name}.html" for name in PAGES if parsed(f"{name}.html").select_one(selector))


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_typeset_legible_in_the_dark_and_fits_a_laptop_and_a_phone(visit, name):
    page = visit(f"{name}.html")
    assert page.locator("html").get_attribute("data-theme") == "dark"

    assert not page.locator(".math:not(:has(mjx-container))").all_text_contents()
    assert not page.locator("mjx-merror, mjx-mtext[style*='red']").count()
    raw = r".{0,20}(?:```|\$|\\[a-z]{3}|\]\(|:class:|:label:|\s–[a-z]).{0,20}"
    assert not re.findall(raw, page.evaluate(PROSE))
    assert not page.locator(".tag_hide-input .cell_output > .highlight-python:first-child").count()

    figures = page.locator("article img")
    for alt in figures.evaluate_all("(images) => images.map((image) => image.alt)"):
        assert alt
        assert not alt.startswith("_images/")
    assert all(ground > 245 for ground in figures.evaluate_all(BRIGHTNESS))

    page.evaluate("document.querySelectorAll('article details').forEach((e) => e.open = true)")
    assert not page.evaluate(CUT_CODE)
    for size in (LAPTOP, PHONE):
        page.set_viewport_size(size)
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        assert not page.evaluate(CUT_FORMULAS)
        assert not page.evaluate(CUT_CELLS)
    assert not figures.evaluate_all(SMALL_LABELS)


def test_every_link_within_the_site_leads_somewhere():
    @functools.cache
    def anchors(name):
        return {element["id"] for element in parsed(name).select("[id]")}

    links = [(f"{n}.html", a["href"]) for n in PAGES for a in parsed(f"{n}.html").select("a[href]")]
    ways_back = [
        (path.relative_to(SITE).as_posix(), href)
        for path in SITE.glob("_modules/**/*.html")
        for href in re.findall(r'"viewcode-back" href="(.*?)"', path.read_text(encoding="utf-8"))
    ]
    assert ways_back
    dead = []
    for name, href in links + ways_back:
        if not urlparse(href).scheme:
            target, anchor = map(unquote, urldefrag(urljoin(name, href)))
            if not (SITE / target).is_file() or (anchor and anchor not in anchors(target)):
                dead.append((name, href))
    assert not dead


@pytest.mark.parametrize(
    ("query", "place"),
    [
        ("fitness variance", r"(05-cmvo|09-ipso)\.html#."),
        ("Table 3", r"07-reproducing-liu\.html#."),
        ("wang equation 7", r"08-lssvm\.html#wang-7"),
        ("eigenvectors", r"02-pca\.html#."),
    ],
)
def test_search_leads_to_the_section_and_quotes_no_tex(visit, query, place):
    results = visit(f"search.html?q={query}").locator("#search-results")
    assert re.match(place, results.locator("a").first.get_attribute("href"))
    assert results.locator(".context").first.text_content()
    assert not re.search(r"\\[a-z(\[]", results.text_content())


def test_search_shows_a_query_as_text(visit):
    page = visit("search.html?q=<b>zzz(*</b>")
    expect(page.locator("#search-results")).to_have_text("No passages found.")


def test_a_solution_opens_at_its_title_and_leaves_the_hint_open(visit):
    page = visit(first_page_with(".hint.dropdown"), PHONE)
    hint, solution = page.locator(".hint.dropdown").first, page.locator(".hint ~ .solution").first
    hint.locator(".admonition-title").click()
    expect(solution.locator("section")).to_have_css("opacity", "0")
    solution.locator(".admonition-title").click()
    expect(solution.locator("section")).to_have_css("opacity", "1")
    expect(hint.locator("p").nth(1)).to_have_css("opacity", "1")
    assert "#" not in page.url

    cell = page.locator(".tag_solution").first
    expect(cell.locator(".cell_input")).to_be_hidden()
    cell.locator("summary").click()
    expect(cell.locator(".cell_input")).to_be_visible()


def test_a_link_to_an_equation_shows_what_leads_to_it_and_the_drawer_closes(visit):
    page = visit("08-lssvm.html#wang-7", PHONE)
    expect(page.locator("#wang-7")).to_be_in_viewport()
    assert page.locator("#wang-7").bounding_box()["y"] > PHONE["height"] / 3

    page.locator("button.secondary-toggle").click()
    link = page.locator("dialog[open] .toc-h2 > a").last
    section = page.locator(link.get_attribute("href"))
    link.click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(section.locator("h2")).to_be_in_viewport()


def test_a_test_in_the_index_leads_to_its_source(visit):
    page = visit("equations.html")
    assert not page.locator("td > p > code", has_text=re.compile(r"^test_\w+$")).count()
    link = page.locator("td a", has_text=re.compile("^test_")).last
    name = link.text_content()
    link.click()
    expect(page.locator("pre :target")).to_have_text(name)
    expect(page.locator("pre :target")).to_be_in_viewport()


def test_a_copied_example_has_its_imports_and_runs(visit, tmp_path):
    page = visit("api.html")
    examples = page.evaluate("""() => [...document.querySelectorAll(".doctest")].map((example) => [
      example.closest("dl.py")?.querySelector("dt").id ?? example.closest("section").id,
      example.querySelector("pre").textContent,
    ])""")
    for entry, code in examples:
        with (tmp_path / f"{entry}.py").open("a", encoding="utf-8") as file:
            print(doctest.script_from_examples(code), file=file)
    lint = [
        sys.executable,
        "-m",
        "ruff",
        "check",
        "--isolated",
        "--no-cache",
        "--select",
        "F821",
        "--output-format",
        "concise",
    ]
    undefined = subprocess.run([*lint, tmp_path], capture_output=True, encoding="utf-8")
    assert not undefined.returncode, undefined.stdout

    example = page.locator("dl:has(> [id='swarmsvm.minimize']) .doctest").first
    example.hover()
    example.locator(".copybtn").click()
    names = {}
    exec(page.evaluate("navigator.clipboard.readText()"), names)
    assert "minimize" in names


def test_each_control_of_a_slider_works_from_the_keyboard(visit):
    name = next(
        f"{name}.html"
        for name in PAGES[::-1]
        if b'}, {"name"' in (SITE / f"{name}.html").read_bytes()  # a second control
    )
    page = visit(name)
    slider = page.locator(".frame-slider:has(output ~ output)").first
    slider.get_by_role("button").focus()
    for control in slider.get_by_role("slider").all():
        page.keyboard.press("Tab")
        expect(control).to_be_focused()
        control.press("Home")
        before = (
            slider.locator("img").get_attribute("src"),
            slider.locator(".controls").inner_text(),
        )
        control.press("ArrowRight")
        assert slider.locator("img").get_attribute("src") != before[0]
        assert slider.locator(".controls").inner_text() != before[1]
    assert page.url.endswith(name)

    stopped = slider.locator("img").get_attribute("src")
    slider.get_by_role("button", name="Play").press("Enter")
    expect(slider.locator("img")).not_to_have_attribute("src", stopped)


@pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_the_welcome_page_says_where_to_start_and_its_swarm_moves(visit, size):
    page = visit("intro.html", size)
    expect(page.locator("article a[href^='01-']").first).to_be_in_viewport()
    expect(page.locator("article img").first).to_be_in_viewport()
    swarm = page.locator(".frame-slider img")
    first = swarm.get_attribute("src")
    expect(swarm).not_to_have_attribute("src", first)


def test_the_download_button_gives_the_readers_files(visit):
    page = visit("02-pca.html")

    def download(text):
        page.get_by_label("Download", exact=True).click()
        with page.expect_download() as started:
            page.locator(".dropdown-menu.show").get_by_role("link", name=text).click()
        return started.value

    notebook = download("Notebook")
    assert notebook.suggested_filename == "02-pca.ipynb"
    cells = str(json.loads(notebook.path().read_bytes())["cells"])
    assert "principal_axes" in cells
    assert "```{" not in cells
    archive = zipfile.ZipFile(download("course").path())
    assert any(name.endswith("02-pca-worksheet.ipynb") for name in archive.namelist())
    for kind in ("Worksheet", "Solutions"):
        assert download(kind).suggested_filename == f"02-pca-{kind.lower()}.ipynb"


def test_a_printed_page_is_dark_on_white_and_keeps_its_code(visit):
    page = visit("08-lssvm.html", {"width": 700, "height": 1000})
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    code = page.locator(".cell > .cell_input pre").first
    expect(code).to_be_visible()
    assert not page.evaluate(CUT_CODE)
    for text in (code.locator(".n").first, page.locator("article section > p").last):
        ink = re.findall(r"\d+", text.evaluate("(e) => getComputedStyle(e).color"))
        assert max(map(int, ink[:3])) < 100
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(page.locator(".frame-slider img").first).to_be_visible()
