import { ask, byId, element, showError, whileBusy } from "./client.js";

const SIDES = ["min", "max"];
const inputs = new Map(); // a column of the order -> its field
const controls = new Map(); // a setpoint -> the function that shows its value
let form;
let order = {}; // as a row of an order book, with its present plan if it has one
let settings = {}; // those being tried; the server fills the gaps with usual practice
let front = [];
let edition = 0; // counts changes of the order, so that an answer to an earlier one is dropped
let asking = false;
let outdated = false;

const isSetpoint = ([name]) => controls.has(name);
const planOf = (row) => Object.fromEntries(Object.entries(row).filter(isSetpoint));
const withoutPlan = (row) => Object.fromEntries(Object.entries(row).filter((entry) => !isSetpoint(entry)));

function entryField(choices) {
  if (choices) return element("select", {}, ...choices.map((choice) => new Option(choice, choice)));
  return element("input", { type: "number", step: "any" });
}

function valueOf(field) {
  if (field.value === "") return null;
  return field.type === "number" ? field.valueAsNumber : field.value;
}

// One request at a time, and always the latest settings next, however fast a slider moves.
async function assess() {
  outdated = true;
  if (asking) return;
  asking = true;
  byId("expected").ariaBusy = true;
  while (outdated) {
    outdated = false;
    try {
      const { assessment, html } = await ask("page/assess", { ...withoutPlan(order), ...settings });
      showError("");
      showHtml(byId("expected"), html);
      if (!outdated) showAssessment(assessment);
    } catch (error) {
      showHtml(byId("expected"), "");
      showError(error.message);
    }
  }
  asking = false;
  byId("expected").ariaBusy = false;
}

function showAssessment({ setpoints, usual, ranges, limits }) {
  for (const [name, show] of controls) show(settings[name] ?? setpoints[name], usual[name], ranges[name]);
  for (const { name } of form.bounded) {
    const limit = limits.find((check) => check.name === name);
    for (const side of SIDES) {
      const general = form.setpoints.find((setpoint) => setpoint.name === name);
      inputs.get(`${name}.${side}`).placeholder = (limit ?? general)?.[side] ?? side;
    }
  }
}

function trySettings(tried, source) {
  settings = { ...tried };
  byId("source").textContent = source;
  assess();
}

function orderChanged() {
  edition += 1;
  front = [];
  showHtml(byId("front"), "");
  showHtml(byId("sheet"), "");
}

function orderField(name, choices, label) {
  const field = Object.assign(entryField(choices), { name, ariaLabel: label });
  inputs.set(name, field);
  field.oninput = () => {
    order[name] = valueOf(field);
    orderChanged();
    const own = Object.keys(settings).length > 0;
    trySettings(settings, own ? "The order has changed; the settings are as they were." : byId("source").textContent);
  };
  return field;
}

function setpointControl({ name, label, choices, step, decimals }, position) {
  const field = Object.assign(entryField(choices), { id: `setpoint-${position}`, name });
  const slider = element("input", { type: "range", step: step ?? 10 ** -decimals, ariaLabel: `${label}, slider` });
  const hint = element("p", { className: "caption" });
  const shown = (value) => (typeof value === "number" ? value.toFixed(decimals) : (value ?? ""));
  const move = (value) => trySettings({ ...settings, [name]: value }, "Your own settings.");
  field.oninput = () => move(valueOf(field));
  slider.oninput = () => {
    field.value = shown(slider.valueAsNumber);
    move(valueOf(field));
  };
  controls.set(name, (value, usual, range) => {
    if (range) {
      // A slider counts its steps from its minimum, and a setpoint counts them from zero.
      const size = Number(slider.step);
      slider.min = shown(Math.ceil(range[0] / size - 1e-9) * size);
      slider.max = range[1];
    }
    slider.disabled = !range;
    slider.value = value;
    // Rounding the field would show other settings than those that were rated.
    if (document.activeElement !== field) field.value = Number(shown(value)) === value ? shown(value) : (value ?? "");
    hint.textContent = usual == null ? "" : `usual ${shown(usual)}`;
  });
  const heading = element("label", { htmlFor: field.id }, label);
  return element("div", { className: "setpoint" }, heading, field, choices ? element("span") : slider, hint);
}

function pickOrder() {
  order = { ...(form.orders[byId("orders").value] ?? { id: "typed", ...form.latest, ...typedContext() }) };
  for (const [name, field] of inputs) {
    const value = order[name] ?? "";
    if (field.options && ![...field.options].some((option) => option.value === value)) field.add(new Option(value, value));
    field.value = value;
  }
  const planned = Object.keys(planOf(order)).length > 0;
  byId("plan").hidden = !planned;
  byId("own-limits").open = form.bounded.some(({ name }) => SIDES.some((side) => `${name}.${side}` in order));
  orderChanged();
  byId(planned ? "plan" : "usual").onclick();
}

// A typed order starts from what the fields hold, since most of it is usually the same.
function typedContext() {
  return Object.fromEntries(form.context.filter(({ name }) => name in order).map(({ name }) => [name, order[name]]));
}

async function recommend() {
  const asked = edition;
  const reply = await ask("page/recommend", order);
  if (asked !== edition) return;
  front = reply.answer.front;
  showHtml(byId("front"), reply.front);
  showHtml(byId("sheet"), reply.html);
  if (reply.answer.status === "ok") trySettings(reply.answer.setpoints, "Recommended. Its sheet is below.");
  else showError(`No recommendation. ${reply.answer.reason}`);
}

function pickPoint({ points: [point] }) {
  if (point.curveNumber !== 0) return;
  trySettings(front[point.pointIndex].setpoints, `Point ${point.pointIndex + 1} of ${front.length} on the front.`);
  for (const chart of byId("front").querySelectorAll(".js-plotly-plot")) {
    Plotly.restyle(chart, { "marker.size": [front.map((_, at) => (at === point.pointIndex ? 18 : 8))] }, 0);
  }
}

export function startWhatIf(loaded) {
  form = loaded;
  for (const { name, label, choices } of form.context) {
    byId("context").append(element("label", {}, label, orderField(name, choices, label)));
  }
  for (const { name, label } of form.bounded) {
    const fields = SIDES.map((side) => orderField(`${name}.${side}`, null, `${label}, ${side}`));
    byId("limits").append(element("div", { className: "limit" }, element("span", {}, label), ...fields));
  }
  byId("setpoints").append(...form.setpoints.map(setpointControl));
  byId("orders").append(...form.orders.map(({ id }, at) => new Option(id, at)), new Option("Type an order…", "typed"));
  byId("order-notes").textContent = form.notes.join(" ");
  byId("orders").onchange = pickOrder;
  byId("usual").onclick = () => trySettings({}, "Usual practice for like orders.");
  byId("plan").onclick = () => trySettings(planOf(order), "The order’s present plan.");
  byId("recommend").hidden = !form.answerable;
  byId("recommend").onclick = () => whileBusy(byId("recommend"), recommend);
  byId("front").addEventListener("drawn", ({ target }) => target.on("plotly_click", pickPoint));
  pickOrder();
}
