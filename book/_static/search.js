// The search page. book/extension/search.py writes the passages that it looks through.

function showResults({ titles, passages }, query) {
  const MOST_SHOWN = 40;
  const SNIPPET = { before: 70, length: 240 }; // characters

  // A word matches from its start, without a plural's s; a number must match whole.
  const pattern = (word) =>
    /^\d/.test(word)
      ? `(?<![\\w.])${word.replaceAll(".", "\\.")}(?!\\.?\\d)`
      : `(?<![\\p{L}\\d])${word.replace(/(?<=...)s$/, "").replace(/i[sz](?=ation|e)/, "i[sz]")}\\p{L}*`;
  const spelt = query.toLowerCase().replace(/\bequation(?= \d)/, "eq").replace(/\bfigure(?= \d)/, "fig");
  const patterns = (spelt.match(/\d+(?:\.\d+)?|\p{L}[\p{L}\d]*/gu) ?? []).map(pattern);
  document.querySelector(".bd-search-container input").value = query;
  if (!patterns.length) return;
  const words = patterns.map((source) => new RegExp(source, "giu"));
  const phrase = new RegExp(patterns.join("[^\\p{L}\\d]+"), "giu");
  const count = (text, expression) => text.match(expression)?.length ?? 0;

  // A title counts for more than the text, the phrase for more than its words, and a chapter for
  // more than a reference page.
  const score = ({ url, title, text }) => {
    if (!words.every((word) => count(`${title} ${text}`, word))) return 0;
    const inTitle = words.filter((word) => count(title, word)).length / words.length;
    const mentions = words.reduce((sum, word) => sum + Math.log1p(count(text, word)), 0);
    const points = 20 * Math.sign(count(title, phrase)) + 4 * inTitle
      + 4 * Math.log1p(count(text, phrase)) + mentions / words.length;
    return /^\d/.test(url) ? 2 * points : points;
  };
  const found = passages
    .map((passage) => ({ ...passage, points: score(passage) }))
    .filter(({ points }) => points)
    .sort((a, b) => b.points - a.points);

  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };
  const snippet = (text) => {
    const first = text.search(count(text, phrase) ? phrase : words[0]);
    const start = first > SNIPPET.before ? text.indexOf(" ", first - SNIPPET.before) + 1 : 0;
    const end = text.indexOf(" ", start + SNIPPET.length);
    const shown = (start ? "… " : "") + (end < 0 ? text.slice(start) : `${text.slice(start, end)} …`);
    const pieces = shown.split(new RegExp(`(${patterns.join("|")})`, "iu"));
    return pieces.map((piece, place) => (place % 2 ? make("mark", {}, piece) : piece));
  };
  const items = found.slice(0, MOST_SHOWN).map(({ url, title, text }) =>
    make("li", {},
      make("a", { href: url }, title),
      make("small", {}, titles[url.split("#")[0]]),
      make("p", { className: "context" }, ...snippet(text))));
  const summary = found.length > MOST_SHOWN
    ? `The best ${MOST_SHOWN} of ${found.length} passages.`
    : `${found.length || "No"} passage${found.length === 1 ? "" : "s"} found.`;
  document.querySelector("#search-results")
    .append(make("p", { className: "search-summary" }, summary), make("ul", { className: "search" }, ...items));
}
