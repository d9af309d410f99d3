// The setpoints' bounds, steps and prices; units; and formulas.
import { h } from "../dom.js";
import { at, namesAt, preview, set } from "../draft.js";
import { asWritten, bound, remover, row, rows } from "../fields.js";
import { complain } from "../state.js";
import { card, checkbox, heading, hint, input, labelled } from "../widgets.js";

const MODELS = ["auto", "linear", "gp", "forest", "extra_trees", "xgboost", "svr", "mlp", "knn"];
const NUMBERS = {
  min: "Min",
  max: "Max",
  step: "Step",
  price: "Price a unit",
  min_if_used: "Least if used",
  max_move: "Most to move",
};

export const columnOf = (name) => preview().value?.columns.find((column) => column.name === name);
export const inHistory = (name) => columnOf(name)?.summary;
export const numericSetpoints = () => namesAt("setpoints").filter((name) => !at("setpoints", name, "choices"));

// A name's unit is kept where the file has it already.
const unit = (name, keys) => bound("Unit", at("units", name) ? ["units", name] : keys, { of: name });

// Whether the name is in one of `data`’s lists.
function listedIn(key, name, label) {
  const listed = namesAt("data", key);
  const toggle = (on) => set(["data", key], [...listed.filter((each) => each !== name), ...(on ? [name] : [])]);
  return checkbox(label, listed.includes(name), toggle, { "aria-label": `${name}: ${label}` });
}

function readings(name) {
  const keys = ["data", "valid", name];
  const ends = [bound("Bad below", [...keys, "min"], { of: name }), bound("Bad above", [...keys, "max"], { of: name })];
  return row(name, inHistory(name), keys, ends, listedIn("trust", name, "Extremes are real"));
}

function setpoint(name) {
  const keys = ["setpoints", name];
  const chosen = [at(...keys, "choices") ?? []].flat();
  if (!chosen.length) {
    const numbers = Object.entries(NUMBERS).map(([key, label]) => bound(label, [...keys, key], { of: name }));
    return row(name, inHistory(name), keys, unit(name, [...keys, "unit"]), numbers, asWritten(keys));
  }
  const all = [...new Set([...(columnOf(name)?.labels ?? []), ...chosen])];
  const toggle = (choice) => (on) =>
    set(
      [...keys, "choices"],
      all.filter((each) => (each === choice ? on : chosen.includes(each))),
    );
  const box = (choice) =>
    checkbox(choice, chosen.includes(choice), toggle(choice), { disabled: chosen.join() === choice });
  return row(
    name,
    "May be set to",
    keys,
    h("div", { class: "checks", role: "group", "aria-label": name }, all.map(box)),
  );
}

function outcome(name) {
  const keys = ["outcomes", name];
  const model = at(...keys, "model", "name") ?? "auto";
  return row(
    name,
    inHistory(name),
    keys,
    unit(name, [...keys, "unit"]),
    bound("Model", [...keys, "model"], { of: name, options: MODELS, value: model }),
  );
}

function context(name) {
  const box = listedIn("categories", name, "Its numbers are labels");
  return row(name, inHistory(name), ["context", name], unit(name, ["units", name]), box);
}

function formula(name) {
  const remove = () =>
    [
      ["formulas", name],
      ["units", name],
    ].forEach((keys) => at(...keys) && set(keys, null));
  const text = bound("Formula", ["formulas", name], { of: name, isLong: true, class: "formula" });
  return row(name, "", null, text, unit(name, ["units", name]), remover(name, remove));
}

function newFormula() {
  const onsubmit = (event) => {
    event.preventDefault();
    const [name, text] = ["name", "text"].map((key) => event.target.elements[key].value.trim());
    if (namesAt("formulas").includes(name))
      return complain(new Error(`There is a formula named ${name} already. Edit it, or choose another name.`));
    set(["formulas", name], text);
    event.target.reset();
  };
  const example = `2.5 * ${namesAt("outcomes")[0] ?? "gas"} + priced`;
  return h(
    "form",
    { class: "actions new-formula", onsubmit },
    labelled("New formula’s name", input("", { name: "name", required: true, placeholder: "cost" })),
    labelled("Its arithmetic", input("", { name: "text", required: true, placeholder: example, class: "formula" })),
    h("button", {}, "Add the formula"),
  );
}

export function bounds() {
  const list = (role, line, none) =>
    namesAt(role).length ? rows(namesAt(role).map(line)) : hint(none);
  const hasAdditions = namesAt("setpoints").some((name) => at("setpoints", name, "min_if_used"));
  const isNumeric = (name) => !columnOf(name)?.labels.length;
  const numericContext = namesAt("context").filter(isNumeric).map(context);
  const logged = ["context", "setpoints", "outcomes"].flatMap((role) => namesAt(role)).filter(isNumeric);
  const measured = [...new Set([...logged, ...namesAt("data", "valid"), ...namesAt("data", "trust")])];
  return [
    heading("Units and bounds", "Any field may stay blank. Write numbers with a decimal point and no unit."),
    card(
      "Setpoints",
      "Recommendations keep within the bounds, and within what like orders have run. A step counts from 0, and a move from the order’s plan.",
      list("setpoints", setpoint, "No column has this role yet."),
      h(
        "div",
        { class: "fields" },
        bound("Most changes to a plan", ["max_changes"], { placeholder: "Any number" }),
        (hasAdditions || at("max_used")) &&
          bound("Most additions at once", ["max_used"], { placeholder: "Any number" }),
      ),
    ),
    card(
      "Outcomes",
      "The model “auto” blends several kinds, and suits most plants.",
      list("outcomes", outcome, "No column has this role yet."),
    ),
    card(
      "Formulas",
      "Arithmetic on the names on this screen, such as a cost or a blend’s sum. “priced” is the sum of price × setpoint.",
      list("formulas", formula, ""),
      newFormula(),
    ),
    numericContext.length > 0 &&
      card("Context", "A furnace’s number is a label, and not an amount.", rows(numericContext)),
    measured.length > 0 &&
      card(
        "Bad readings",
        "A reading beyond these is set aside. They are no limits on the product. A value far from all others may be set aside too, unless extremes are real.",
        rows(measured.map(readings)),
      ),
  ];
}
