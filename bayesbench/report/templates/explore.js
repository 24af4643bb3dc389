// The explorer's controls and its two plots. explorer.py describes `content`.
const SHAPES = [["circle", "●"], ["square", "■"], ["triangle-up", "▲"], ["diamond", "◆"], ["triangle-down", "▼"]];
const DASHES = ["solid", "dash", "dot", "dashdot", "longdash"];
const MOST_CLASSES_UNSORTED = 10;
const CONTROLS = ["across", "up", "feature", "bandwidth-value", "observation-value"];
const { labels, classes, features } = content;
const codes = upTo(labels.length), rowsOfClass = codes.map(() => []);
classes.forEach((code, row) => rowsOfClass[code].push(row));
let picked = null;

/** Where the usual colours are too few, the golden angle keeps neighbouring classes' hues apart. */
function colour(code) {
  if (labels.length <= content.colours.length) return content.colours[code];
  return `hsl(${Math.round(code * 137.508) % 360}, 75%, ${[42, 28, 54][code % 3]}%)`;
}

const isFaded = (code) => picked !== null && code !== picked;
const chosen = (id) => features[byId(id).value];
const tidy = (value) => Number(value.toPrecision(14));
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const isFar = ({ span: [low, high] }, value) => value !== null && (value < low || value > high);

function swatch(code) {
  const made = element("span", { className: "swatch", ariaHidden: "true" }, SHAPES[code % SHAPES.length][1]);
  made.style.color = colour(code);
  return made;
}

function featureAxis(feature) {
  const inView = byId("outliers").checked ? [...feature.span, ...feature.values.filter((value) => value !== null)] : feature.span;
  const [low, high] = [Math.min(...inView), Math.max(...inView)], margin = byId("outliers").checked ? (high - low) / 40 : 0;
  const name = feature.name.length > 44 ? `${feature.name.slice(0, 43)}…` : feature.name;
  return { ...titled(name), type: "linear", range: [low - margin, high + margin], nticks: 6, showgrid: false };
}

/** The same words under both plots, for the rows that they leave out. */
function noteOn(...shown) {
  const lacking = classes.filter((_, row) => shown.some(({ values }) => values[row] === null)).length;
  const far = classes.filter((_, row) => shown.some((feature) => isFar(feature, feature.values[row]))).length;
  const notes = [];
  if (lacking) notes.push(`Left out of this plot, its model and its priors: ${counted(lacking, "row")} with a missing value in it.`);
  if (far && !byId("outliers").checked) notes.push(`Outside the view: ${counted(far, "far outlier")}.`);
  if (far && shown.length > 1) notes.push("The regions are fitted without far outliers.");
  return notes.join(" ");
}

/** The regions of the chosen pair as cells[up][across], whichever way round they were computed. */
function chosenRegions() {
  const [across, up] = [Number(byId("across").value), Number(byId("up").value)];
  const found = content.regions.find((each) => each.across === Math.min(across, up) && each.up === Math.max(across, up));
  if (!found?.cells || across < up) return found;
  return { ...found, cells: found.cells.map((row, y) => row.map((_, x) => found.cells[x][y])) };
}

const cellCentres = ({ span: [low, high] }, side) => upTo(side).map((at) => low + ((at + 0.5) * (high - low)) / side);

function regionsTrace(cells, x, y) {
  const colorscale = codes.flatMap((code) => [code, code + 1].map((end) => [end / codes.length, isFaded(code) ? "#fff" : colour(code)]));
  const names = labels.map((label) => tooltip(`region of ${label}`));
  return {
    type: "heatmap", x, y, z: cells, zmin: -0.5, zmax: codes.length - 0.5, colorscale, showscale: false, opacity: 0.22,
    hovertext: cells.map((row) => row.map((code) => names[code])), hoverinfo: "text",
  };
}

/** Each class's name at the middle of the largest square that its region holds, if the name fits there. */
function regionNames(cells, x, y) {
  const sides = cells.map((row) => row.map(() => 1)), largest = new Map();
  cells.forEach((row, up) => row.forEach((code, across) => {
    const before = [[up - 1, across], [up, across - 1], [up - 1, across - 1]];
    const side = 1 + Math.min(...before.map(([i, j]) => (cells[i]?.[j] === code ? sides[i][j] : 0)));
    sides[up][across] = side;
    if (side > (largest.get(code)?.side ?? 0)) largest.set(code, { side, up, across });
  }));
  const cellPixels = (byId("scatter").clientWidth - 70) / cells.length;
  const fits = (code, side) => side * cellPixels >= Math.max(14, 5 * content.short_labels[code].length);
  return [...largest].filter(([code, { side }]) => code === picked || (picked === null && fits(code, side))).map(([code, { side, up, across }]) => ({
    x: x[across - (side >> 1)], y: y[up - (side >> 1)], text: asText(content.short_labels[code]), showarrow: false, bgcolor: "#ffffffcc",
  }));
}

const completeRows = (code, ...shown) => rowsOfClass[code].filter((row) => shown.every(({ values }) => values[row] !== null));

function drawScatter() {
  if (features.length < 2) return;
  const across = chosen("across"), up = chosen("up"), regions = chosenRegions();
  const pickedLast = codes.toSorted((one, other) => isFaded(other) - isFaded(one));
  const traces = pickedLast.map((code) => {
    const rows = completeRows(code, across, up);
    const marker = { color: colour(code), symbol: SHAPES[code % SHAPES.length][0], size: classes.length > 1000 && code !== picked ? 4 : 7 };
    return {
      name: asText(labels[code]), mode: "markers", marker, opacity: isFaded(code) ? 0.08 : 0.85,
      x: rows.map((row) => across.values[row]), y: rows.map((row) => up.values[row]), hoverinfo: isFaded(code) ? "skip" : "text",
      hovertext: rows.map((row) => tooltip(labels[code], `${showNumber(across.values[row], 10)}, ${showNumber(up.values[row], 10)}`)),
    };
  });
  const layout = { xaxis: featureAxis(across), yaxis: featureAxis(up), showlegend: false };
  layout.uirevision = [byId("across").value, byId("up").value, byId("outliers").checked].join();
  if (regions?.cells) {
    const [x, y] = [across, up].map((feature) => cellCentres(feature, regions.cells.length));
    traces.unshift(regionsTrace(regions.cells, x, y));
    layout.annotations = regionNames(regions.cells, x, y);
  }
  plot(byId("scatter"), traces, layout);
  byId("caption").textContent = regions?.caption ?? "Pick two different features to see the regions.";
  byId("scatter-note").textContent = noteOn(across, up);
  updateScatterNumbers();
}

const updateScatterNumbers = offerNumbers(byId("scatter-numbers"), () => {
  const across = chosen("across"), up = chosen("up"), cells = chosenRegions()?.cells;
  const place = ({ span: [low, high], values }, row) => Math.floor(((values[row] - low) / (high - low)) * cells.length);
  const region = (row) => (cells && labels[cells[place(up, row)]?.[place(across, row)]]) ?? "";
  const rowsOf = (code) => completeRows(code, across, up).map((row) => [labels[code], across.values[row], up.values[row], region(row)]);
  return { names: ["class", across.name, up.name, "in the region of"], rows: codes.filter((code) => !isFaded(code)).flatMap(rowsOf) };
});

let valuesOfClass = [], curves = [];

/** Sets the sliders' ranges and steps to suit the feature, and puts them in the middle. */
function resetSliders() {
  const { values, span: [low, high] } = chosen("feature");
  valuesOfClass = codes.map((code) => completeRows(code, { values }).map((row) => values[row]).sort((one, other) => one - other));
  const step = tidy(10 ** Math.floor(Math.log10((high - low) / 100))), fine = high - low < 300 * step ? tidy(step / 10) : step;
  const onStep = (value, size = step) => tidy(Math.round(value / size) * size);
  Object.assign(byId("bandwidth"), { step: fine, min: fine, max: onStep((high - low) / 3) });
  Object.assign(byId("bandwidth-value"), { step: fine, min: fine, value: onStep((high - low) / 20, fine) });
  Object.assign(byId("observation"), { step, min: onStep(low), max: onStep(high) });
  Object.assign(byId("observation-value"), { step, value: onStep((low + high) / 2) });
}

function whatIsWrong(h, at) {
  if (!(h > 0)) return "The bandwidth must be a number above 0.";
  if (!Number.isFinite(at)) return "The observation must be a number.";
  return "";
}

function drawDensities() {
  const feature = chosen("feature"), h = byId("bandwidth-value").valueAsNumber, at = byId("observation-value").valueAsNumber;
  const problem = whatIsWrong(h, at), shown = problem ? [] : codes;
  const logDensities = shown.map((code) => logDensity(valuesOfClass[code], at, h));
  curves = shown.map((code) => densityCurve(valuesOfClass[code], h));
  const traces = shown.map((code) => ({
    ...curves[code], name: asText(labels[code]), mode: "lines", opacity: isFaded(code) ? 0.12 : 1,
    line: { color: colour(code), width: code === picked ? 3 : 1.8, dash: DASHES[code % DASHES.length], simplify: false },
    hovertext: tooltip(labels[code]), hoverinfo: isFaded(code) ? "skip" : "text+x+y",
  }));
  const marked = shown.filter((code) => !isFaded(code));
  traces.push({
    x: marked.map(() => at), y: marked.map((code) => Math.exp(logDensities[code])), mode: "markers",
    marker: { color: marked.map(colour), size: 7 }, hovertext: marked.map((code) => tooltip(labels[code])), hoverinfo: "text+y",
  });
  plot(byId("densities"), traces, {
    xaxis: { ...featureAxis(feature), uirevision: [byId("feature").value, byId("outliers").checked].join() },
    yaxis: { ...titled("density"), rangemode: "tozero", nticks: 6 },
    shapes: problem ? [] : [{ type: "line", x0: at, x1: at, y0: 0, y1: 1, yref: "paper", line: { color: "#555", width: 1 } }],
    showlegend: false,
  });
  Object.assign(byId("message"), { textContent: problem, hidden: !problem });
  byId("posteriors").replaceChildren(...(problem ? [] : [posteriorsTable(logDensities)]));
  byId("densities-note").textContent = noteOn(feature);
  updateDensityNumbers();
}

const updateDensityNumbers = offerNumbers(byId("densities-numbers"), () => ({
  names: ["class", chosen("feature").name, "density"],
  rows: curves.flatMap(({ x, y }, code) => (isFaded(code) ? [] : x.map((point, at) => [labels[code], point, y[at]]))),
}));

function posteriorsTable(logDensities) {
  const total = valuesOfClass.reduce((sum, values) => sum + values.length, 0);
  const priors = valuesOfClass.map((values) => values.length / total), posteriors = posteriorsOf(logDensities, priors);
  const percent = (share) => (Number.isNaN(share) ? "undefined" : `${(100 * share).toFixed(1)}%`);
  const showDensity = (density) => (density < 1e-3 ? density.toExponential(2) : density.toPrecision(3));
  const byPosterior = (one, other) => isFaded(one) - isFaded(other) || posteriors[other] - posteriors[one];
  const rows = (codes.length > MOST_CLASSES_UNSORTED ? codes.toSorted(byPosterior) : codes).map((code) => [
    element("span", { className: code === picked ? "best" : "" }, swatch(code), labels[code]),
    percent(priors[code]),
    showDensity(Math.exp(logDensities[code])),
    percent(posteriors[code]),
  ]);
  const numbers = ["prior", "density", "posterior"].map((name) => ({ name, is_number: true }));
  return scrollingTable("Posteriors at the observation", [{ name: "class" }, ...numbers], rows);
}

/** Draws from the controls, which are the only state but for the picked class. */
function update(...drawings) {
  for (const id of ["bandwidth", "observation"]) byId(id).value = byId(`${id}-value`).value;
  keyButtons.forEach((button, code) => button.setAttribute("aria-pressed", code === picked));
  drawings.forEach((draw) => draw());
}

function save() {
  saveChoices([...CONTROLS.map((id) => [id, byId(id).value]), ["outliers", byId("outliers").checked], ["class", picked ?? ""]]);
}

function restore() {
  const saved = savedChoices();
  const among = (key, length, usual) => upTo(length).find((at) => String(at) === saved.get(key)) ?? usual;
  byId("across").value = among("across", features.length, 0);
  byId("up").value = among("up", features.length, Math.min(1, features.length - 1));
  byId("feature").value = among("feature", features.length, 0);
  byId("outliers").checked = saved.get("outliers") === "true";
  picked = among("class", labels.length, null);
  resetSliders();
  for (const id of ["bandwidth-value", "observation-value"]) byId(id).value = saved.get(id) ?? byId(id).value;
  update(drawScatter, drawDensities);
}

const keyButtons = codes.map((code) => {
  const button = element("button", { type: "button", title: labels[code] }, swatch(code), content.short_labels[code]);
  button.addEventListener("click", () => {
    picked = picked === code ? null : code;
    update(drawScatter, drawDensities);
    save();
  });
  return button;
});
byId("key").append(...keyButtons);
byId("outliers-control").hidden = !features.some((feature) => feature.values.some((value) => isFar(feature, value)));
for (const id of ["bandwidth", "observation"]) {
  byId(id).addEventListener("input", () => {
    byId(`${id}-value`).value = byId(id).value;
    update(drawDensities);
  });
  byId(`${id}-value`).addEventListener("input", () => update(drawDensities));
}
byId("feature").addEventListener("change", () => {
  resetSliders();
  update(drawDensities);
});
byId("outliers").addEventListener("change", () => update(drawScatter, drawDensities));
for (const id of ["across", "up"]) byId(id).addEventListener("change", () => update(drawScatter));
// Browsers limit how often the address may change, so a slider saves only where it stops.
document.addEventListener("change", save);
document.addEventListener("input", ({ target }) => target.type === "number" && save());
window.addEventListener("hashchange", restore);
restore();
