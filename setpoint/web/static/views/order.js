// The order that is being looked at: a row of text cells, as in a book. The server alone reads them.
import { h } from "../dom.js";
import { keep, own } from "../state.js";
import { actions, button, card, hint, input, labelled, select } from "../widgets.js";

const TYPED = "typed";
const END_WORDS = { min: "Min", max: "Max", equals: "Exactly" };

// Changes are kept by what the order was, so they never pass to another when its file changes.
function versions(form, picked) {
  const listed = form.orders[picked];
  const slot = listed ? JSON.stringify(listed) : TYPED;
  return { listed, slot, changed: own().orders[slot] };
}

export function currentOrder(form) {
  const { listed, changed } = versions(form, own().picked);
  return listed ? (changed ?? listed) : { id: "typed", ...form.latest, ...changed };
}

export const planOf = (form, order) =>
  Object.fromEntries(form.setpoints.filter(({ name }) => order[name]).map(({ name }) => [name, order[name]]));

export function orderCard(form, limitsInForce) {
  const order = currentOrder(form);
  const { listed, slot, changed } = versions(form, own().picked);
  const store = (cells) => keep({ orders: { ...own().orders, [slot]: cells } });
  const cell = (name, label, choices, more) => {
    const properties = { name: `order.${name}`, oninput: (e) => store({ ...order, [name]: e.target.value }), ...more };
    const value = order[name] ?? "";
    return labelled(label, choices ? select([["", ""], ...choices], value, properties) : input(value, properties));
  };
  const limit = ({ name, label, ends }) => {
    const general =
      limitsInForce.find((check) => check.name === name) ?? form.setpoints.find((each) => each.name === name);
    const shown = (end) => (end === "equals" && general?.wanted) || (general?.[end] ?? "");
    const fields = ends.map((end) =>
      cell(`${name}.${end}`, END_WORDS[end], null, { placeholder: shown(end), "aria-label": `${label}: ${end}` }),
    );
    return h("div", { class: "limit" }, h("span", {}, label), fields);
  };
  const ownLimits = form.limits.flatMap(({ name, ends }) => ends.filter((end) => order[`${name}.${end}`])).length;
  const options = form.orders.map(({ id }, at) => [String(at), versions(form, at).changed ? `${id} (changed)` : id]);
  const onchange = ({ target }) => keep({ picked: target.value, trying: null });
  return card(
    "Order",
    "",
    actions(
      options.length > 0 &&
        select([...options, [TYPED, "Type an order…"]], listed ? own().picked : TYPED, {
          id: "orders",
          "aria-label": "Order",
          onchange,
        }),
      changed && button(listed ? "Undo changes" : "Start again", () => store(undefined)),
    ),
    form.notes.map((note) => hint(note)),
    h(
      "div",
      { key: slot, class: "order" },
      h(
        "div",
        { class: "fields compact" },
        !listed && cell("id", "Id"),
        form.context.map(({ name, label, choices }) => cell(name, label, choices)),
        form.time && cell(form.time, form.time, null, { placeholder: "Next" }),
      ),
      h(
        "details",
        { id: "own-limits", appear: (details) => (details.open = ownLimits > 0) },
        h("summary", {}, `Its own limits${ownLimits ? ` (${ownLimits})` : ""}`),
        hint("A blank keeps the scenario’s, shown in grey. “none” lifts it."),
        h("div", { class: "limits" }, form.limits.map(limit)),
      ),
      h(
        "details",
        {},
        h("summary", {}, "Its present plan"),
        hint("A saving is measured from this, or else from usual practice."),
        h(
          "div",
          { class: "fields compact" },
          form.setpoints.map(({ name, label, choices }) => cell(name, label, choices)),
        ),
      ),
    ),
  );
}
