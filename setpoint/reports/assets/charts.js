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
};
const CHART_HEIGHT = 270;

function figureOf(chart) {
  return JSON.parse(chart.nextElementSibling.textContent);
}

function drawChart(chart) {
  if (chart.data) return;
  chartsInView.unobserve(chart);
  const { data, layout } = figureOf(chart);
  const sized = { ...layout, height: chart.clientHeight, template: { layout: CHART_STYLE } };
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

addEventListener("beforeprint", () => document.querySelectorAll(".chart").forEach(drawChart));
