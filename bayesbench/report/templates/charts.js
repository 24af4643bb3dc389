// Each type of chart in charts.py, as plotly's traces and layout, and as a table. `shows` tests a classifier's name.
const SHAPES = ["circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "triangle-left", "x", "triangle-right"];
const DASHES = ["solid", "dash", "dashdot", "dot"];
const COLOURS_BEFORE_DASHES = 8;
const CONFUSION_CELL = 28;

const labelAt = (axis, value) => (axis.labels ? axis.labels[value] : value);
const describe = (axis, value) => `${axis.name}${axis.name && ": "}${axis.labels ? axis.labels[value] : showNumber(value)}`;

function axisLayout(axis, mostTicks = Infinity) {
  const layout = titled(axis.name);
  if (axis.span) layout.range = axis.scale === "log" ? axis.span.map(Math.log10) : [...axis.span];
  if (axis.scale === "log") Object.assign(layout, { type: "log", minorloglabels: "complete", nticks: 6 });
  if (axis.ticks) {
    const every = Math.max(1, Math.ceil(axis.ticks.length / mostTicks));
    layout.tickvals = upTo(axis.ticks.length).filter((at) => at % every === 0);
    layout.ticktext = layout.tickvals.map((at) => asText(axis.ticks[at]));
  }
  return layout;
}

function seriesTrace(series, hovertext) {
  const { mark, colour: color, variant = 0 } = series;
  const trace = { name: tooltip(series.name), legendgroup: series.name, x: series.x, y: series.y, hovertext, hoverinfo: "text" };
  const points = { color, symbol: SHAPES[variant % SHAPES.length], size: mark === "points" ? 9 : series.x.length > 40 ? 3 : 6 };
  const line = { color, width: 2, dash: DASHES[Math.floor(variant / COLOURS_BEFORE_DASHES) % DASHES.length] };
  const looks = {
    "line": { mode: "lines", line },
    "dotted": { mode: "lines", line: { color, width: 1.5, dash: "dot" } },
    "line and points": { mode: series.notes ? "lines+markers+text" : "lines+markers", line, marker: points, textposition: "top center" },
    "points": { mode: "markers", marker: points },
    "bars": { type: "bar", marker: { color }, textposition: "inside", insidetextanchor: "middle", showlegend: false },
    "star": { mode: "markers", marker: { color, symbol: "star", size: 15, line: { color: "#fff", width: 1 } }, cliponaxis: false },
    "cross": { mode: "markers", marker: { symbol: "x-thin", size: 8, line: { color, width: 1.5 } }, cliponaxis: false },
  };
  return { ...trace, ...looks[mark], text: series.notes?.map(asText) };
}

/** Whiskers on the trace itself, or two more traces that make a band. */
function withSpread(trace, series, along) {
  if (!series.low) return [trace];
  if (series.mark === "points") {
    const reach = (ends) => ends.map((end, at) => (end === null ? null : Math.abs(end - series[along][at])));
    const whiskers = { array: reach(series.high), arrayminus: reach(series.low), color: series.colour, thickness: 1.5, width: 0 };
    return [{ ...trace, [`error_${along}`]: whiskers }];
  }
  const edge = { x: series.x, mode: "lines", line: { width: 0 }, hoverinfo: "skip", showlegend: false, legendgroup: series.name };
  return [{ ...edge, y: series.low }, { ...edge, y: series.high, fill: "tonexty", fillcolor: `${series.colour}2b` }, trace];
}

/** The plot without the series and rows of hidden classifiers. */
function narrowed(chart, shows) {
  const series = chart.series.filter((each) => !each.classifier || shows(each.classifier));
  if (!chart.row_classifiers) return { ...chart, series };
  const kept = (values) => values?.filter((_, row) => shows(chart.row_classifiers[row]));
  const y = { ...chart.y, labels: kept(chart.y.labels), ticks: kept(chart.y.ticks) };
  const inRows = (each) => ({ ...each, x: kept(each.x), y: upTo(y.labels.length), low: kept(each.low), high: kept(each.high) });
  return { ...chart, y, series: series.map(inRows) };
}

const legendBelow = () => ({ orientation: "h", yref: "container", y: 0, yanchor: "bottom", x: 0, xref: "container", tracegroupgap: 0 });
const rowsDownwards = (axis) => ({ ...axisLayout(axis), range: [axis.ticks.length - 0.4, -0.6] });

function drawPlot(whole, shows) {
  const chart = narrowed(whole, shows), hasRows = Boolean(chart.row_classifiers);
  const traces = chart.series.flatMap((series) => {
    const hovertext = series.x.map((x, at) => {
      const spread = (series.low?.[at] ?? null) === null ? [] : [`${showNumber(series.low[at], 4)} to ${showNumber(series.high[at], 4)}`];
      return tooltip(series.name, describe(chart.x, x), series.y[at] === null ? "" : describe(chart.y, series.y[at]), ...spread);
    });
    const trace = seriesTrace(series, hovertext);
    if (series.mark === "cross" && series.y.every((y) => y === null)) return [{ ...trace, y: series.x.map(() => 0), yaxis: "y2" }];
    return withSpread(trace, series, hasRows ? "x" : "y");
  });
  const shapes = (chart.levels ?? []).map(({ name, value, colour }) => ({
    type: "line", name: tooltip(name), showlegend: true, line: { color: colour, dash: "dash", width: 1.5 },
    ...(hasRows ? { x0: value, x1: value, y0: 0, y1: 1, yref: "paper" } : { y0: value, y1: value, x0: 0, x1: 1, xref: "paper" }),
  }));
  const layout = {
    xaxis: axisLayout(chart.x, 10),
    yaxis: hasRows ? rowsDownwards(chart.y) : axisLayout(chart.y),
    yaxis2: { overlaying: "y", range: [0, 1], visible: false, fixedrange: true },
    showlegend: true,
    legend: legendBelow(),
    shapes,
  };
  return { traces, layout };
}

function tabulatePlot(whole, shows) {
  const chart = narrowed(whole, shows);
  const extras = ["low", "high", "notes"].filter((key) => chart.series.some((series) => series[key]));
  const rows = chart.series.flatMap((series) =>
    series.x.map((x, at) => [series.name, labelAt(chart.x, x), labelAt(chart.y, series.y[at]), ...extras.map((key) => series[key]?.[at])]),
  );
  for (const { name, value } of chart.levels ?? []) rows.push(chart.row_classifiers ? [name, value] : [name, "", value]);
  return { names: ["series", chart.x.name, chart.y.name || "classifier", ...extras], rows };
}

function drawHeatMap(chart) {
  const hoverAt = (x, y) => tooltip(describe(chart.x, x), describe(chart.y, y), `${chart.name}: ${showNumber(chart.values[y][x]) || "none"}`);
  const [low, high] = chart.colour_span;
  const cells = {
    z: chart.values, colorscale: "Viridis", reversescale: !chart.greater_is_better, hoverinfo: "text",
    hovertext: chart.values.map((row, y) => row.map((_, x) => hoverAt(x, y))),
  };
  const marks = [chart.best, chart.failed].filter((series) => series.x.length);
  const markTraces = marks.map((series) => seriesTrace(series, series.x.map((x, at) => hoverAt(x, series.y[at]))));
  const shared = { showlegend: true, legend: legendBelow() };
  if (!chart.is_surface) {
    const colorbar = { title: { text: asText(chart.name), side: "right" }, thickness: 12, outlinewidth: 0 };
    const edges = (axis, most) => ({ ...axisLayout(axis, most), showgrid: false, range: [-0.5, axis.ticks.length - 0.5] });
    const layout = { ...shared, xaxis: edges(chart.x, 7), yaxis: edges(chart.y, 12), plot_bgcolor: "#ddd" };
    return { traces: [{ ...cells, type: "heatmap", zmin: low, zmax: high, colorbar }, ...markTraces], layout };
  }
  const { x, y, mode, name, hovertext } = markTraces[0];
  const best = { type: "scatter3d", x, y, z: [chart.values[y[0]][x[0]]], mode, name, hovertext, hoverinfo: "text" };
  // From the lowest corner, so that the ridge hides nothing.
  const corners = [[0, 0], [0, -1], [-1, 0], [-1, -1]].map(([x, y]) => ({ x, y, z: chart.values.at(y).at(x) ?? -Infinity }));
  const lowest = corners.reduce((one, other) => (other.z < one.z ? other : one));
  const eye = { x: lowest.x ? 1.5 : -1.5, y: lowest.y ? 1.5 : -1.5, z: 0.8 };
  const scene = {
    xaxis: axisLayout(chart.x, 4), yaxis: axisLayout(chart.y, 4), zaxis: { ...titled(chart.name), nticks: 5 },
    camera: { eye, center: { x: 0, y: 0, z: -0.2 } }, aspectratio: { x: 1, y: 1, z: 0.75 },
  };
  const surface = { ...cells, type: "surface", cmin: low, cmax: high, showscale: false };
  const traces = [surface, { ...best, marker: { color: chart.best.colour, size: 5 } }];
  return { traces, layout: { ...shared, scene, margin: { l: 0, r: 0, t: 0, b: 0 }, dragmode: "turntable" } };
}

const tabulateCells = (chart, cells) => ({
  names: [`${chart.y.name} \\ ${chart.x.name}`, ...chart.x.labels],
  rows: cells.map((row, y) => [chart.y.labels[y], ...row]),
});

function drawConfusion(chart) {
  const size = chart.counts.length;
  const hovertext = chart.counts.map((row, y) => row.map((rows, x) => tooltip(describe(chart.y, y), describe(chart.x, x), `rows: ${rows || 0}`)));
  const cells = {
    type: "heatmap", z: chart.shades, zmin: 0, zmax: 1, colorscale: [[0, "#f7fbff"], [0.5, "#8fc1e0"], [1, "#08306b"]], showscale: false,
    text: chart.counts, texttemplate: "%{text}", textfont: { size: 12 }, hovertext, hoverinfo: "text", xgap: 1, ygap: 1,
  };
  const tickangle = chart.x.ticks.some((tick) => tick.length > 3) && size > 2 ? -45 : 0;
  const xaxis = { ...axisLayout(chart.x), showgrid: false, tickangle };
  return { traces: [cells], layout: { xaxis, yaxis: { ...axisLayout(chart.y), showgrid: false, range: [size - 0.5, -0.5] } } };
}

/** Large enough for every count to be read, even if it must then scroll. */
function sizeConfusion(chart) {
  const longest = (texts) => Math.max(...texts.map((text) => text.length));
  const cell = Math.max(CONFUSION_CELL, 8 * longest(chart.counts.flat()) + 6), names = 7 * longest(chart.y.ticks);
  const size = chart.counts.length;
  return { width: size * cell + names + 70, height: Math.max(220, size * 22) + 0.7 * names + 80 };
}

function drawMeanRanks(chart) {
  const { ranks, classifiers } = chart;
  const hovertext = ranks.map((rank, at) => tooltip(classifiers.labels[at], `mean rank: ${rank.toFixed(2)}`));
  const dots = { x: ranks, y: upTo(ranks.length), mode: "markers", marker: { color: "#1b1b1b", size: 9 }, hovertext, hoverinfo: "text" };
  const shapes = chart.cliques.map(([first, last], at) => ({
    type: "line", xref: "paper", xsizemode: "pixel", xanchor: 1, x0: 10 * (at + 1), x1: 10 * (at + 1),
    y0: first - 0.2, y1: last + 0.2, line: { color: "#0072B2", width: 4 },
  }));
  const margin = { l: 50, r: 20 + 10 * shapes.length, t: 28, b: 42 };
  return { traces: [dots], layout: { xaxis: titled("mean rank (1 is best)"), yaxis: rowsDownwards(classifiers), shapes, margin } };
}

const CHARTS = {
  Plot: {
    draw: drawPlot,
    tabulate: tabulatePlot,
    size: (chart) => ({ height: chart.row_classifiers ? 150 + 28 * chart.row_classifiers.length : 350 + 10 * chart.series.length }),
  },
  HeatMap: { draw: drawHeatMap, tabulate: (chart) => tabulateCells(chart, chart.values), size: () => ({ height: 380 }) },
  Confusion: { draw: drawConfusion, tabulate: (chart) => tabulateCells(chart, chart.counts), size: sizeConfusion },
  MeanRanks: {
    draw: drawMeanRanks,
    tabulate: (chart) => ({ names: ["classifier", "mean rank"], rows: chart.ranks.map((rank, at) => [chart.classifiers.labels[at], rank]) }),
    size: (chart) => ({ height: 90 + 28 * chart.ranks.length }),
  },
};
