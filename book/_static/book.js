// Fits formulas, tables and code to the width of the page. book.css styles the classes set here.
{
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const overflows = (element) => element.scrollWidth > element.clientWidth + 1;

  // Any smaller, and subscripts cannot be read: such a formula scrolls instead.
  const SMALLEST_FORMULA = 0.72;
  // A sentence in a narrower column than this is one or two words a line.
  const SENTENCE = { characters: 50, pixels: 150 };

  const cueScrolling = (element) => {
    const cue = () => {
      const hidden = element.scrollWidth - element.clientWidth - element.scrollLeft;
      element.classList.toggle("more", hidden > 2);
    };
    element.onscroll = cue;
    cue();
  };

  const fitFormulas = (formulas) => {
    for (const formula of formulas) {
      formula.style.fontSize = "";
      formula.classList.remove("scrolls", "more");
    }
    // All are measured before any is changed, or the page would be laid out once for each.
    const wide = formulas
      .filter((e) => overflows(e) && e.clientWidth > e.parentElement.clientWidth / 2) // not an accent
      .map((e) => [e, (e.clientWidth - 2) / e.scrollWidth]);
    for (const [formula, share] of wide) {
      formula.style.fontSize = `${Math.max(share, SMALLEST_FORMULA)}em`;
    }
    for (const formula of wide.map(([e]) => e).filter(overflows)) {
      formula.classList.add("scrolls");
      formula.tabIndex = 0;
      cueScrolling(formula);
    }
  };

  // A table that is too wide is set tighter; failing that, each row becomes a card.
  const fitTable = (table) => {
    const cramped = (cell) =>
      cell.textContent.length > SENTENCE.characters && cell.clientWidth < SENTENCE.pixels;
    const fits = () =>
      table.offsetWidth <= table.parentElement.clientWidth + 1 && !all("td", table).some(cramped);
    table.classList.remove("tight", "stacked");
    if (!table.offsetWidth || fits()) return;
    table.classList.add("tight");
    if (fits() || !table.tHead) return;
    table.classList.replace("tight", "stacked");
    if (table.querySelector(".column-name")) return;
    const heads = table.tHead.rows[0].cells;
    // A field is as wide in every card, so that cards can be compared. Its name may take two lines.
    const length = (cell) => cell.textContent.trim().length / (cell.tagName === "TH" ? 2 : 1);
    const longest = [...heads].map((_, column) =>
      Math.max(...[...table.rows].map((row) => length(row.cells[column]))));
    for (const cell of all("td", table)) {
      const name = Object.assign(document.createElement("div"), { className: "column-name" });
      name.innerHTML = heads[cell.cellIndex].innerHTML;
      cell.style.setProperty("--characters", longest[cell.cellIndex]);
      cell.classList.toggle("blank", !cell.textContent.trim());
      // The first field heads the card, and needs no name unless it is a number.
      if (cell.cellIndex || cell.matches(".value")) cell.prepend(name);
    }
  };

  const fit = (part = document.body) => {
    all("table.table", part).forEach(fitTable);
    fitFormulas(all(".math", part));
    all("pre", part).forEach(cueScrolling);
  };

  // A line should not start with the comma that follows a formula.
  const keepPunctuation = (formula) => {
    const mark = formula.nextSibling?.nodeValue?.match(/^[.,;:?!)]+/)?.[0];
    if (mark) formula.append(formula.nextSibling.splitText(mark.length).previousSibling);
  };

  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    await document.fonts.ready;
    all("article span.math").forEach(keepPunctuation);
    fit();
    // Typesetting has moved whatever the address points at.
    if (performance.getEntriesByType("navigation")[0]?.type === "navigate") {
      document.querySelector(":target")?.scrollIntoView({ behavior: "instant" });
    }
    let width = innerWidth; // a phone also fires resize when its toolbar slides away
    addEventListener("resize", () => width !== (width = innerWidth) && fit());
    document.addEventListener("toggle", ({ target }) => fit(target), true);
    if (!matchMedia("(prefers-reduced-motion)").matches) {
      document.querySelector(".borrowed button")?.click();
    }
    document.documentElement.classList.add("fitted");
  });

  // On a phone the contents are a drawer, which would go on covering the chosen section.
  addEventListener("click", ({ target }) => target.closest("dialog a")?.closest("dialog").close());

  addEventListener("DOMContentLoaded", () => {
    for (const link of all("a.btn-download")) link.download = "";
  });

  // Paper is white, whatever the screen's theme.
  let theme;
  addEventListener("beforeprint", () => {
    theme = document.documentElement.dataset.theme;
    document.documentElement.dataset.theme = "light";
  });
  addEventListener("afterprint", () => (document.documentElement.dataset.theme = theme));
}
