// sliders.py puts `controls` and `frames` above this. The last control varies fastest in `frames`.
const box = document.currentScript.parentElement;
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const panel = make("div", { className: "controls" });
panel.style.cssText = `display: grid; grid-template-columns: 4.5em 1fr minmax(8em, auto);
  gap: .5em 1em; align-items: center; max-width: 36em; margin: .5em auto`;
// The arrow keys belong to the slider, not to JupyterLab's cells or the site's page turning.
panel.dataset.lmSuppressShortcuts = true;
panel.addEventListener("keydown", (e) => e.key.startsWith("Arrow") && e.stopPropagation());
box.append(panel);

const play = make("button", { type: "button", textContent: "Play" });
const rows = controls.map(({ name, labels, start }, row) => {
  const range = make("input", { type: "range", max: labels.length - 1, ariaLabel: name });
  const output = make("output");
  range.value = start;
  range.style.minWidth = 0;
  panel.append(row ? make("span") : play, range, output);
  return { name, labels, range, output };
});

const update = () => {
  let frame = 0;
  for (const { name, labels, range, output } of rows) {
    range.ariaValueText = labels[range.value];
    output.textContent = `${name} = ${labels[range.value]}`;
    frame = frame * labels.length + range.valueAsNumber;
  }
  box.querySelector("img").src = frames[frame];
};
update();

let timer = null;
const pause = () => {
  clearInterval(timer);
  timer = null;
  play.textContent = "Play";
};
panel.oninput = (event) => {
  if (event.target === rows[0].range) pause();
  update();
};
play.onclick = () => {
  if (timer) return pause();
  const { range, labels } = rows[0];
  play.textContent = "Pause";
  timer = setInterval(() => {
    range.value = (range.valueAsNumber + 1) % labels.length;
    update();
  }, 400);
};
