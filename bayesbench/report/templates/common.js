// What both pages share. Users' text reaches the page only as text nodes, and plotly only through `asText`.
const content = JSON.parse(document.getElementById("content").textContent);
const byId = (id) => document.getElementById(id);
const upTo = (length) => Array.from({ length }, (_, index) => index);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** plotly reads tags and entities in every label. */
const asText = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** A tooltip's lines, broken so that it fits a phone. */
const tooltip = (...lines) => lines.flatMap((line) => line.match(/.{1,40}(?:\s|$)|.{1,40}/gsu) ?? []).map(asText).join("<br>");

function showNumber(value, digits = 6) {
  if (value === null || value === undefined) return "";
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(digits)));
}

/** Columns are { name, is_number }, and a cell is a node or a string. */
function scrollingTable(label, columns, rows) {
  const LONG = 30;
  const cell = (value, at) => {
    const isLong = typeof value === "string" && value.length > LONG;
    return element("td", { className: columns[at].is_number ? "number" : isLong ? "long" : "" }, value);
  };
  const headings = columns.map(({ name, is_number }) => element("th", { scope: "col", className: is_number ? "number" : "" }, name));
  const body = element("tbody");
  for (const row of rows) body.append(element("tr", {}, ...row.map(cell)));
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...headings)), body);
  return element("div", { className: "scroll", tabIndex: 0, role: "region", ariaLabel: label }, table);
}

/** Fills a <details> with a chart's numbers while it is open. Returns a function that brings them up to date. */
function offerNumbers(details, tabulate) {
  const summary = element("summary", {}, "The numbers");
  details.append(summary);
  const update = () => {
    summary.nextSibling?.remove();
    if (!details.open) return;
    const { names, rows } = tabulate();
    const columns = names.map((name, at) => ({ name, is_number: rows.some((row) => typeof row[at] === "number") }));
    const texts = rows.map((row) => row.map((value) => (typeof value === "string" ? value : showNumber(value, 10))));
    details.append(scrollingTable("The chart's numbers", columns, texts));
  };
  details.addEventListener("toggle", update);
  return update;
}

const titled = (name) => ({
  title: { text: asText(name), standoff: 8 },
  automargin: true,
  zeroline: false,
  gridcolor: "#ebebeb",
  showline: true,
  linecolor: "#888",
  exponentformat: "e",
  minexponent: 7,
});

function plot(target, traces, layout) {
  const base = {
    font: { family: "system-ui, sans-serif", size: 12, color: "#1b1b1b" },
    margin: { l: 50, r: 12, t: 28, b: 42 },
    hovermode: "closest",
    hoverlabel: { bgcolor: "#fff", bordercolor: "#888", font: { color: "#1b1b1b" }, align: "left" },
    // On a touch screen a drag scrolls the page, until the reader picks zoom or pan.
    ...(matchMedia("(pointer: coarse)").matches && { dragmode: false }),
  };
  const buttons = layout.scene ? ["resetCameraDefault3d"] : ["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d"];
  const config = { responsive: true, displaylogo: false, modeBarButtons: [buttons], scrollZoom: false };
  return Plotly.react(target, traces, { ...base, ...layout }, config);
}

// The reader's choices live in the address, so they survive a reload or Back, and can be sent as a link.
const savedChoices = () => new URLSearchParams(location.hash.slice(1));
const saveChoices = (pairs) => history.replaceState(null, "", `#${new URLSearchParams(pairs)}`);
