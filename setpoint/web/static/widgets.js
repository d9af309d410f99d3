// The small parts that views share.
import { h } from "./dom.js";
import { refresh } from "./state.js";

// A double click counts once: its second half would land on whatever took the button's place.
export const button = (label, act, more) =>
  h("button", { type: "button", onclick: (event) => event.detail < 2 && act(event), ...more }, label);
export const link = (label, href, more) => h("a", { href, ...more }, label);
export const hint = (...text) => h("p", { class: "help" }, ...text);
export const actions = (...parts) => h("div", { class: "actions" }, ...parts);
export const lead = (tone, ...text) => h("div", { class: `lead ${tone}` }, ...text);
export const heading = (title, help) => h("header", { class: "intro" }, h("h1", {}, title), help && hint(help));
export const card = (title, help, ...parts) =>
  h("section", { class: "card" }, title && h("h2", {}, title), help && hint(help), ...parts);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// It scrolls into view, since a phone may show only the button that led to it.
export const refusal = (text, ...more) =>
  h("div", { key: text, class: "lead bad", role: "alert", appear: reveal }, text, ...more);
const reveal = (element) => requestAnimationFrame(() => element.scrollIntoView({ block: "nearest" }));

// What stands in for an answer of the server that has not come, or else nothing.
export function awaiting({ value, error }, doing = "Loading…") {
  if (error) return refusal(error.message, actions(button("Try again", refresh)));
  return value ? null : h("p", { class: "waiting", role: "status" }, doing);
}

// Each option is a value, or a value and its words. A value that is not among them is still shown.
export function select(options, value, properties) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  if (!pairs.some(([each]) => each === value)) pairs.push([value, value]);
  return h(
    "select",
    { value, ...properties },
    pairs.map(([each, words]) => h("option", { key: each, value: each }, words)),
  );
}

// Arrow keys pass through every option on their way, so those count only on Enter or on leaving the list.
export function onChosen(choose) {
  const settle = ({ target }) => {
    if (target.dataset.keys === "moved") choose(target.value);
    target.dataset.keys = "";
  };
  return {
    onkeydown: (event) => (event.key === "Enter" ? settle(event) : (event.target.dataset.keys ||= "pressed")),
    onchange: ({ target }) => (target.dataset.keys ? (target.dataset.keys = "moved") : choose(target.value)),
    onpointerdown: settle,
    onblur: settle,
  };
}

export const input = (value, properties) =>
  h("input", { type: "text", value, autocomplete: "off", spellcheck: "false", ...properties });
export const labelled = (label, control, ...more) =>
  h("div", { class: "field" }, h("label", {}, h("span", {}, label), control), ...more);
export const checkbox = (label, checked, toggle, more) =>
  h(
    "label",
    { class: "check" },
    h("input", { type: "checkbox", checked, onchange: (e) => toggle(e.target.checked), ...more }),
    label,
  );

export function distribution({ bars, ends }) {
  if (!bars?.length) return null;
  const most = Math.max(...bars);
  const bar = (count) => h("i", { style: `height:${count && Math.max(4, (100 * count) / most)}%` });
  return h(
    "div",
    { class: "distribution", "aria-hidden": "true" },
    h("div", { class: "bars" }, bars.map(bar)),
    h(
      "div",
      { class: "ends" },
      ends.map((end) => h("span", {}, end)),
    ),
  );
}
