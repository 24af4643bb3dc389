// Shows the blocks of blocks.py. A section is built when it first opens, and a chart drawn when it nears the screen.
const WIDEST_IN_A_COLUMN = 560;
const checkboxes = [...document.querySelectorAll("#classifiers input")];
const choices = { dataset: "", metric: content.metrics[0], hidden: new Set(), toggled: new Set() };
const shows = (classifier) => !choices.hidden.has(classifier);

const drawers = new WeakMap();
const nearScreen = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) drawers.get(target)(isIntersecting);
}, { rootMargin: "300px" });

function buildFigure({ kind, caption, chart }) {
  const { draw, tabulate, size } = CHARTS[chart.type], { width = 0, height } = size(chart);
  const target = element("div", { className: "chart", role: "img", ariaLabel: caption });
  Object.assign(target.style, { height: `${height}px`, minWidth: `${width}px` });
  drawers.set(target, (isNear) => {
    if (isNear && !target.data) {
      const { traces, layout } = draw(chart, shows);
      plot(target, traces, layout);
    } else if (!isNear && chart.is_surface) {
      Plotly.purge(target); // A browser has only a few 3-D canvases to give.
    }
  });
  nearScreen.observe(target);
  const numbers = element("details", { className: "numbers" });
  offerNumbers(numbers, () => tabulate(chart, shows));
  const frame = width ? element("div", { className: "scroll", tabIndex: 0 }, target) : target;
  const figure = element("figure", { className: width > WIDEST_IN_A_COLUMN ? "wide" : "" }, element("figcaption", {}, caption), frame, numbers);
  figure.dataset.kind = kind;
  return figure;
}

function buildCell(cell) {
  if (typeof cell === "string") return cell;
  const text = element(cell.link ? "a" : "span", { className: cell.is_best ? "best" : "" }, cell.text);
  if (cell.link) text.href = `#${cell.link}`;
  const parts = new DocumentFragment();
  parts.append(text, ...(cell.detail ? [" ", element("span", { className: "detail" }, cell.detail)] : []));
  return parts;
}

function buildTable({ kind, caption, columns, rows, note }) {
  const kept = (cells) => cells.filter((_, at) => shows(columns[at].classifier));
  const shown = rows.filter((row) => (row.classifiers ?? []).every(shows));
  const table = scrollingTable(caption || kind, kept(columns), shown.map((row) => kept(row.cells).map(buildCell)));
  const paragraph = (className, text) => (text ? [element("p", { className }, text)] : []);
  return element("div", { className: kind }, ...paragraph("caption", caption), table, ...paragraph("quiet", note));
}

function buildText({ text, role }) {
  const tag = { heading: "h3", command: "pre" }[role] ?? "p";
  return element(tag, { className: role, hidden: role === "covers" && !choices.hidden.size }, text);
}

const isOpen = (section) => section.is_open !== choices.toggled.has(section.id);

function setOpen(section, open) {
  if (open === section.is_open) choices.toggled.delete(section.id);
  else choices.toggled.add(section.id);
}

function buildSection(section) {
  const title = content.datasets.includes(section) ? element("h2", {}, section.title) : section.title;
  const details = element("details", { id: section.id, open: isOpen(section) }, element("summary", {}, title));
  const fill = () => {
    if (details.open && details.children.length === 1) details.append(element("div", { className: "blocks" }, ...build(section.blocks)));
  };
  details.addEventListener("toggle", () => {
    if (!details.isConnected || details.open === isOpen(section)) return;
    setOpen(section, details.open);
    fill();
    save();
  });
  fill();
  return details;
}

const underMetric = (blocks) => blocks.flatMap((block) => (block.type === "ByMetric" ? block.views[choices.metric] : [block]));

function build(blocks) {
  const builders = { Text: buildText, Table: buildTable, Figure: buildFigure, Section: buildSection };
  return underMetric(blocks).filter((block) => shows(block.classifier)).map((block) => builders[block.type](block));
}

function show() {
  byId("dataset").value = choices.dataset;
  byId("metric").value = choices.metric;
  for (const box of checkboxes) box.checked = shows(box.value);
  nearScreen.disconnect();
  document.querySelectorAll(".chart").forEach((chart) => Plotly.purge(chart));
  byId("across").replaceChildren(...build(content.across && !choices.dataset ? [content.across] : []));
  byId("datasets").replaceChildren(...build(content.datasets.filter(({ id }) => !choices.dataset || id === choices.dataset)));
}

function save() {
  const each = (key, values) => [...values].map((value) => [key, value]);
  saveChoices([["metric", choices.metric], ...each("dataset", choices.dataset ? [choices.dataset] : []), ...each("hide", choices.hidden), ...each("toggle", choices.toggled)]);
}

/** The sections from a data set's down to the one with this id, or none. */
function pathTo(id, blocks) {
  for (const block of blocks.filter(({ type }) => type === "Section")) {
    const rest = block.id === id ? [] : pathTo(id, block.blocks);
    if (block.id === id || rest.length) return [block, ...rest];
  }
  return [];
}

/** An address names either a section, as in #sweep-3, or all the choices. */
function followAddress() {
  const path = pathTo(location.hash.slice(1), content.datasets), saved = savedChoices();
  if (path.length) {
    if (choices.dataset !== path[0].id) choices.dataset = "";
    choices.hidden.delete(path.at(-1).classifier);
    path.forEach((section) => setOpen(section, true));
  } else {
    choices.dataset = content.datasets.find(({ id }) => id === saved.get("dataset"))?.id ?? "";
    choices.metric = content.metrics.find((name) => name === saved.get("metric")) ?? content.metrics[0];
    choices.hidden = new Set(content.classifiers.filter((name) => saved.getAll("hide").includes(name)));
    choices.toggled = new Set(saved.getAll("toggle"));
  }
  show();
  if (path.length) {
    save();
    byId(path.at(-1).id).scrollIntoView();
    byId(path.at(-1).id).firstChild.focus({ preventScroll: true });
  }
}

document.querySelector("form").addEventListener("change", ({ target }) => {
  choices.dataset = byId("dataset").value;
  choices.metric = byId("metric").value;
  choices.hidden = new Set(checkboxes.filter((box) => !box.checked).map((box) => box.value));
  if (target.id === "dataset") pathTo(choices.dataset, content.datasets).forEach((section) => setOpen(section, true));
  show();
  save();
});
window.addEventListener("hashchange", followAddress);
window.addEventListener("beforeprint", () => document.querySelectorAll(".chart").forEach((chart) => drawers.get(chart)(true)));
followAddress();
