// The front of a recommendation, from which a point can be tried: by a click, or from a list.
import { h } from "../dom.js";
import { labelled, select } from "../widgets.js";

const DIAMOND_PIXELS = 7;

// Plotly reports the nearest dot, though the diamond lies over it.
function isOnDiamond(chart, { points: [point], event }) {
  const diamond = chart.data.find((trace) => trace.marker?.symbol === "diamond");
  const { left, top } = chart.querySelector(".nsewdrag").getBoundingClientRect();
  const { clientX, clientY } = event.changedTouches?.[0] ?? event;
  const away = Math.hypot(
    left + point.xaxis.d2p(diamond.x[0]) - clientX,
    top + point.yaxis.d2p(diamond.y[0]) - clientY,
  );
  return point.data === diamond || away <= DIAMOND_PIXELS;
}

function mark(root, picked) {
  for (const chart of root.querySelectorAll(".js-plotly-plot")) {
    const sizes = chart.data[0].x.map((_, at) => (at === picked ? 18 : 8));
    if (String(sizes) !== String(chart.data[0].marker.size)) Plotly.restyle(chart, { "marker.size": [sizes] }, 0);
  }
}

// `picked` is the position of the point that is being tried, or -1.
export function front({ answer, front: html }, picked, isRecommended, tryOut) {
  if (!answer.front.length) return null;
  const pick = (at) => tryOut((answer.front[at] ?? answer).setpoints);
  const ondrawn = ({ target: chart }) =>
    chart.on("plotly_click", (click) => pick(isOnDiamond(chart, click) ? -1 : click.points[0].pointIndex));
  const options = [["-1", "The recommendation"], ...answer.front.map((_, at) => [String(at), `Point ${at + 1}`])];
  const value = picked >= 0 || isRecommended ? String(picked) : "";
  queueMicrotask(() => document.getElementById("front") && mark(document.getElementById("front"), picked));
  return h(
    "section",
    { key: html, class: "card front" },
    h("div", { id: "front", html, ondrawn }),
    labelled("Point to try", select(options, value, { onchange: ({ target }) => pick(Number(target.value)) })),
  );
}
