// Plotly, in the page's style. A chart is drawn once it has a size, and dropped once it leaves the page.

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
/** Plotly reads HTML in its labels, so every string from the data goes through this. */
const plain = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const hover = (rows, describe) => ({
  hoverinfo: "text",
  hovertext: rows.map((row) => describe(row).map(plain).join("<br>")),
});
const axis = (title, more = {}) => ({ title: { text: plain(title), standoff: 8, font: { size: 12 } }, ...more });
const errorBars = (rows, value, lo, hi, tint) => ({
  array: rows.map((row) => row[hi] - row[value]),
  arrayminus: rows.map((row) => row[value] - row[lo]),
  color: colour(tint),
  thickness: 1.5,
  width: 0,
});

function dots(rows, x, y, name, marker, more = {}) {
  const style = { size: 7, ...marker, color: colour(marker.color) };
  return { x: pluck(rows, x), y: pluck(rows, y), name, mode: "markers", marker: style, cliponaxis: false, ...more };
}

function line(x, y, name, tint, dash = "solid", more = {}) {
  return { x, y, name, mode: "lines", line: { color: colour(tint), width: 2, dash }, hoverinfo: "skip", ...more };
}

const figureOf = new Map();
const chartSizes = new ResizeObserver((entries) => {
  for (const { target } of entries) setTimeout(() => drawChart(target));
});

function chart(title, traces, layout, height = 300) {
  const canvas = h("div.chart", { style: `height:${height}px`, role: "img", "aria-label": title });
  figureOf.set(canvas, { traces, layout, height });
  chartSizes.observe(canvas);
  return h("figure", h("figcaption", title), canvas);
}

function drawChart(canvas) {
  if (!figureOf.has(canvas)) return;
  if (!canvas.isConnected) {
    chartSizes.unobserve(canvas);
    figureOf.delete(canvas);
    Plotly.purge(canvas);
    return;
  }
  const figure = figureOf.get(canvas);
  if (canvas.clientWidth === 0 || canvas.clientWidth === figure.width) return;
  figure.width = canvas.clientWidth;
  // Plotly writes into what it is given, and stale ranges would spoil the next drawing.
  const { traces, layout, width, height } = structuredClone(figure);
  const grid = { gridcolor: colour("rule"), zeroline: false, automargin: true, ticklabelstandoff: 5, fixedrange: true };
  const styled = {
    width,
    height,
    margin: { l: 10, r: 12, t: 10, b: 10 },
    font: { family: getComputedStyle(canvas).fontFamily, size: 12, color: colour("muted") },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    hovermode: "closest",
    hoverlabel: { bgcolor: colour("ink"), bordercolor: colour("ink"), font: { color: colour("paper") } },
    dragmode: false,
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
    ...layout,
    xaxis: { ...grid, ...layout.xaxis },
    yaxis: { ...grid, ...layout.yaxis },
  };
  Plotly.newPlot(canvas, traces, styled, { displayModeBar: false, showTips: false });
}
