"use strict";

const AXIS_STYLE = {
  automargin: true, gridcolor: "#e8ebef", linecolor: "#a7b0ba", showline: true, zeroline: false,
  ticks: "outside", tickcolor: "#a7b0ba", ticklen: 3, exponentformat: "none",
  title: { standoff: 6, font: { size: 12 } },
};
const CHART_STYLE = {
  font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: "#1c2530" },
  margin: { l: 10, r: 12, t: 8, b: 10 }, paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)",
  xaxis: AXIS_STYLE, yaxis: AXIS_STYLE, showlegend: false, hovermode: "closest",
  legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
  // A finger that drags over a chart means to scroll the page.
  dragmode: matchMedia("(any-pointer: coarse)").matches ? false : "zoom",
};
const CHART_HEIGHT = 270;
const PAPER_WIDTH = 700; // In pixels: A4, less its margins.

function figureOf(chart) {
  return JSON.parse(chart.nextElementSibling.textContent);
}

function drawChart(chart, width) {
  if (chart.data) return;
  chartsInView.unobserve(chart);
  const { data, layout } = figureOf(chart);
  const sized = { ...layout, width, height: parseFloat(chart.style.height), template: { layout: CHART_STYLE } };
  Plotly.newPlot(chart, data, sized, { displayModeBar: false, responsive: true }).then(() => {
    fitToPaper(chart);
    chart.on("plotly_afterplot", () => fitToPaper(chart));
    chart.dispatchEvent(new Event("drawn", { bubbles: true }));
  });
}

// With a viewBox, the print style can scale a chart to the paper without drawing it again.
function fitToPaper(chart) {
  for (const svg of chart.querySelectorAll("svg.main-svg")) {
    svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`);
  }
}

// A report may hold dozens of charts, so each is drawn as it nears the screen.
const chartsInView = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => drawChart(entry.target)),
  { rootMargin: "600px" },
);

function drawCharts(root) {
  for (const chart of root.querySelectorAll(".chart")) {
    chart.style.height = `${figureOf(chart).layout.height ?? CHART_HEIGHT}px`;
    chartsInView.observe(chart);
  }
}

// Replace an element's content with HTML that Setpoint rendered, and bring its charts to life.
function showHtml(element, html) {
  for (const chart of element.querySelectorAll(".chart")) {
    chartsInView.unobserve(chart);
    Plotly.purge(chart);
  }
  element.innerHTML = html;
  drawCharts(element);
}

// A chart shrunk from the screen would have tiny text, so it is drawn at its width on paper.
addEventListener("beforeprint", () => {
  const evidence = document.querySelector("[name=evidence]:checked");
  for (const chart of document.querySelectorAll(evidence ? ".chart" : ".charts:not(.evidence) .chart")) {
    const width = chart.parentElement.matches(".wide, :only-child") ? PAPER_WIDTH : 0.49 * PAPER_WIDTH;
    if (chart.data) Plotly.relayout(chart, { width, height: parseFloat(chart.style.height) });
    else drawChart(chart, width);
    fitToPaper(chart);
  }
});
addEventListener("afterprint", () => {
  for (const chart of document.querySelectorAll(".chart")) {
    if (!chart.layout?.width) continue;
    delete chart.layout.width;
    if (chart.offsetParent) Plotly.Plots.resize(chart);
  }
});

// A table too wide for the paper is printed in parts, each with the columns that name its rows.
function splitForPaper(scroll) {
  const table = scroll.querySelector("table");
  const trial = Object.assign(table.cloneNode(true), { className: "measured" });
  document.body.append(trial);
  const widths = [...trial.rows[0].cells].map((cell) => cell.offsetWidth);
  trial.remove();
  const keys = [...widths.keys()].slice(0, Number(table.dataset.keys));
  const parts = [[...keys]];
  for (const column of [...widths.keys()].slice(keys.length)) {
    const used = parts.at(-1).reduce((sum, at) => sum + widths[at], widths[column]);
    if (used > PAPER_WIDTH && parts.at(-1).length > keys.length) parts.push([...keys]);
    parts.at(-1).push(column);
  }
  if (parts.length === 1) return;
  for (const columns of parts) {
    const part = Object.assign(table.cloneNode(true), { className: "part" });
    for (const row of part.rows) row.replaceChildren(...columns.map((at) => row.cells[at]));
    scroll.append(part);
  }
}
addEventListener("beforeprint", () => {
  for (const part of document.querySelectorAll("table.part")) part.remove();
  document.querySelectorAll(".scroll:has(table[data-keys])").forEach(splitForPaper);
});
addEventListener("afterprint", () => document.querySelectorAll("table.part").forEach((part) => part.remove()));
