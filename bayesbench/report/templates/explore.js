const COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#B8A900"];
const SHAPES = ["●", "■", "▲", "◆", "▼"];
const DASHES = [[], [7, 3], [2, 3], [9, 3, 2, 3], [4, 4]];
const MOST_CLASSES_LISTED = 40;
const $ = (id) => document.getElementById(id);
const colour = (code) => COLOURS[code % COLOURS.length];
const shape = (code) => SHAPES[code % SHAPES.length];
const tidy = (value) => Number(value.toPrecision(12));

function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * (rough < 2 * power ? 1 : rough < 5 * power ? 2 : 5);
}

/** Clears a canvas, draws its axes, and returns the maps from values to pixels. */
function chart(canvas, aspect, [left, right], [bottom, top], xName, yName) {
  const width = canvas.parentElement.clientWidth, height = Math.round(width * aspect);
  const sharpness = Math.max(2, window.devicePixelRatio);
  [canvas.width, canvas.height] = [width * sharpness, height * sharpness];
  const pen = canvas.getContext("2d");
  pen.scale(sharpness, sharpness);
  const x = (value) => 62 + ((value - left) / (right - left)) * (width - 76);
  const y = (value) => height - 42 - ((value - bottom) / (top - bottom)) * (height - 52);
  const ticks = (low, high) => {
    const step = roundStep((high - low) / 3.5), first = Math.ceil(low / step);
    return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => tidy((first + index) * step));
  };
  Object.assign(pen, { font: "12px system-ui, sans-serif", fillStyle: "#333", strokeStyle: "#888", textBaseline: "middle" });
  pen.strokeRect(x(left), y(top), x(right) - x(left), y(bottom) - y(top));
  pen.textAlign = "right";
  for (const tick of ticks(bottom, top)) pen.fillText(tick, x(left) - 5, y(tick), 40);
  pen.textAlign = "center";
  for (const tick of ticks(left, right)) pen.fillText(tick, x(tick), y(bottom) + 12);
  pen.fillText(xName, x((left + right) / 2), height - 10);
  pen.save();
  pen.rotate(-Math.PI / 2);
  pen.fillText(yName, -y((bottom + top) / 2), 9);
  pen.restore();
  return { pen, x, y };
}

function drawScatter() {
  if (data.features.length < 2) return;
  const [first, second] = [Number($("across").value), Number($("up").value)];
  const across = data.features[first], up = data.features[second];
  const { pen, x, y } = chart($("scatter"), 0.85, across.range, up.range, across.name, up.name);
  const regions = data.regions[`${Math.min(first, second)},${Math.max(first, second)}`];
  $("caption").textContent = regions ? regions.caption : "Pick two different features to see the regions.";
  if (regions && regions.cells) {
    const bytes = Uint8Array.from(atob(regions.cells), (letter) => letter.charCodeAt(0));
    const cells = bytes.length > data.side ** 2 ? new Uint16Array(bytes.buffer) : bytes;
    const image = Object.assign(document.createElement("canvas"), { width: data.side, height: data.side });
    const brush = image.getContext("2d");
    cells.forEach((code, index) => {
      const place = [index % data.side, Math.floor(index / data.side)];
      const [column, row] = first < second ? place : place.reverse();
      brush.fillStyle = colour(code);
      brush.fillRect(column, data.side - 1 - row, 1, 1);
    });
    const [left, top] = [x(across.range[0]), y(up.range[1])];
    pen.globalAlpha = 0.2;
    pen.drawImage(image, left, top, x(across.range[1]) - left, y(up.range[0]) - top);
  }
  pen.globalAlpha = 0.85;
  pen.font = `${data.classes.length > 1000 ? 7 : 11}px sans-serif`;
  data.classes.forEach((code, row) => {
    if (across.values[row] === null || up.values[row] === null) return;
    pen.fillStyle = colour(code);
    pen.fillText(shape(code), x(across.values[row]), y(up.values[row]));
  });
}

/** The log of the Parzen density of some values at a point. */
function logDensity(values, at, h) {
  let nearest = Infinity, sum = 0;
  for (const value of values) nearest = Math.min(nearest, (at - value) ** 2);
  for (const value of values) sum += Math.exp((nearest - (at - value) ** 2) / (2 * h * h));
  return values.length ? Math.log(sum / (values.length * h * Math.sqrt(2 * Math.PI))) - nearest / (2 * h * h) : -Infinity;
}

let feature, valuesByClass, curves;

function chooseFeature() {
  feature = data.features[$("feature").value];
  valuesByClass = data.labels.map(() => []);
  feature.values.forEach((value, row) => value !== null && valuesByClass[data.classes[row]].push(value));
  const [low, high] = feature.range;
  const step = 10 ** Math.floor(Math.log10((high - low) / 100));
  const onStep = (value, size = step) => tidy(Math.round(value / size) * size);
  const fine = high - low < 300 * step ? step / 10 : step;
  const settings = {
    bandwidth: { step: fine, min: fine, max: onStep((high - low) / 3), value: onStep((high - low) / 20, fine) },
    observation: { step, min: onStep(low), max: onStep(high), value: onStep((low + high) / 2) },
  };
  for (const [id, setting] of Object.entries(settings)) {
    Object.assign($(id), setting);
    $(`${id}-value`).value = setting.value;
  }
  curves = null;
  drawDensities();
}

function drawDensities() {
  const h = $("bandwidth-value").valueAsNumber, at = $("observation-value").valueAsNumber;
  if (!(h > 0 && Number.isFinite(at))) return;
  const [low, high] = feature.range;
  const points = Array.from({ length: 301 }, (_, index) => low + ((high - low) * index) / 300);
  if (curves?.h !== h) {
    curves = { h, heights: valuesByClass.map((values) => points.map((point) => Math.exp(logDensity(values, point, h)))) };
  }
  const top = Math.max(...curves.heights.map((heights) => Math.max(...heights))) * 1.06 || 1;
  const { pen, x, y } = chart($("densities"), 0.55, feature.range, [0, top], feature.name, "density");
  const line = (xs, ys, stroke, dash) => {
    pen.beginPath();
    xs.forEach((value, index) => pen.lineTo(x(value), y(ys[index])));
    pen.setLineDash(dash);
    Object.assign(pen, { strokeStyle: stroke, lineWidth: 2 });
    pen.stroke();
  };
  curves.heights.forEach((heights, code) => line(points, heights, colour(code), DASHES[code % DASHES.length]));
  if (low <= at && at <= high) line([at, at], [0, top], "#555", []);
  showPosteriors(valuesByClass.map((values) => logDensity(values, at, h)));
}

function showPosteriors(logDensities) {
  const joints = logDensities.map((value, code) => value + Math.log(data.priors[code]));
  const largest = Math.max(...joints);
  const weights = joints.map((joint) => Math.exp(joint - largest));
  const total = weights.reduce((sum, weight) => sum + weight);
  const codes = [...weights.keys()];
  if (codes.length > MOST_CLASSES_LISTED) codes.sort((a, b) => weights[b] - weights[a]).length = MOST_CLASSES_LISTED;
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  $("posteriors").replaceChildren();
  for (const code of codes) {
    const row = $("posteriors").insertRow(), posterior = weights[code] / total;
    const swatch = Object.assign(document.createElement("span"), { className: "swatch", textContent: shape(code) });
    swatch.style.color = colour(code);
    row.insertCell().append(swatch, data.labels[code]);
    for (const text of [percent(data.priors[code]), Math.exp(logDensities[code]).toPrecision(3), percent(posterior)]) {
      Object.assign(row.insertCell(), { className: "number", textContent: text });
    }
    const bar = row.insertCell().appendChild(document.createElement("div"));
    bar.style.cssText = `width: 4rem; height: .8rem; background: ${colour(code)}; transform-origin: left; scale: ${posterior} 1`;
  }
}

for (const id of ["bandwidth", "observation"]) {
  for (const [source, twin] of [[id, `${id}-value`], [`${id}-value`, id]]) {
    $(source).addEventListener("input", () => {
      $(twin).value = $(source).value;
      drawDensities();
    });
  }
}
$("feature").addEventListener("change", chooseFeature);
$("across").addEventListener("change", drawScatter);
$("up").addEventListener("change", drawScatter);
window.addEventListener("resize", () => { drawScatter(); drawDensities(); });
chooseFeature();
drawScatter();
