// Fields that are bound to a key of the scenario, each with its faults beside it.
import { h } from "./dom.js";
import { at, faultsAt, set } from "./draft.js";
import { actions, button, checkbox, input, labelled, onChosen, select } from "./widgets.js";

export const faultLines = (faults, id) =>
  faults.length > 0 && h("p", { class: "fault", id }, faults.map((fault) => fault.problem).join(" "));

// `options` makes it a list. `of` names its row, for those who can't see the table.
export function bound(
  label,
  keys,
  { options, of, isLong, value = at(...keys), write = (text) => set(keys, text), ...more } = {},
) {
  const [faults, id] = [faultsAt(keys), `fault-${encodeURIComponent(keys.join("."))}`];
  const properties = {
    name: keys.join("."),
    "aria-label": of && `${of}: ${label}`,
    "aria-invalid": faults.length > 0 && "true",
    "aria-describedby": faults.length > 0 && id,
    ...(options ? onChosen(write) : { onchange: ({ target }) => write(target.value.replaceAll("\n", " ").trim()) }),
    ...more,
  };
  const text = String(value ?? "");
  const control = options
    ? select(options, text, properties)
    : isLong
      ? h("textarea", { value: text, rows: 1, spellcheck: "false", ...properties })
      : input(text, properties);
  return labelled(label, control, faultLines(faults, id));
}

// Several values in one field, with semicolons between them. A blank writes `none`.
export const boundList = (label, keys, { values = [at(...keys) ?? []].flat(), none = null, ...more } = {}) =>
  bound(label, keys, {
    value: values.join("; "),
    write: (text) => {
      const parts = text.split(/[;；]/).map((each) => each.trim());
      set(keys, parts.some(Boolean) ? parts.filter(Boolean) : none);
    },
    ...more,
  });

// A name and its fields. `keys` lead to the faults that are the whole row’s.
export const row = (name, note, keys, ...fields) =>
  h(
    "div",
    { key: name, class: "row" },
    h("div", { class: "name" }, h("b", {}, name), note && h("small", {}, note)),
    h("div", { class: "cells" }, fields.flat(2)),
    keys && faultLines(faultsAt(keys, false)),
  );

export const rows = (list) => h("div", { class: "rows" }, list);
export const remover = (what, remove, label = "Remove") =>
  button(label, remove, { class: "quiet", "aria-label": `Remove ${what}` });

export function adder(label, names, add, isOpen = false) {
  const choice = (name) =>
    button(name, ({ target }) => {
      const list = target.closest("details");
      list.open = false;
      list.firstChild.focus();
      add(name);
    });
  return (
    names.length > 0 &&
    h("details", { class: "adder", open: isOpen }, h("summary", {}, label), actions(names.map(choice)))
  );
}

// The way out that a fault offers, for a number that is far from history's scale.
export const asWritten = (keys) =>
  (at(...keys, "as_written") || faultsAt(keys).some(({ problem }) => problem.includes("Meant as written"))) &&
  checkbox("Meant as written", !!at(...keys, "as_written"), (on) => set([...keys, "as_written"], on || null));
