// The objective, the confidence, limits, and specs by grade or size.
import { home } from "../client.js";
import { h } from "../dom.js";
import { at, draft, edit, faultsAt, fromScenario, namesAt, set } from "../draft.js";
import { adder, asWritten, bound, boundList, faultLines, remover, row, rows } from "../fields.js";
import { own, state, update } from "../state.js";
import { dropZone } from "../uploads.js";
import { actions, card, checkbox, heading, hint, labelled, onChosen, select } from "../widgets.js";
import { columnOf, inHistory, numericSetpoints } from "./bounds.js";

const DIRECTIONS = [
  ["minimize", "As low as possible"],
  ["maximize", "As high as possible"],
  ["target", "Near a target"],
];
// Keys of a scenario that have no field.
const IN_FILE_ONLY = ["constants", "totals", "weights", "unlogged", "region", "optimizer", "seed"];

function numbers() {
  const priced = namesAt("setpoints").some((name) => at("setpoints", name, "price")) ? ["priced"] : [];
  return [...namesAt("outcomes"), ...namesAt("formulas"), ...priced, ...numericSetpoints()];
}

function objectives() {
  const change = (key, name, isWanted) => {
    if (key === "target") return { keys: [key, name], value: isWanted ? "" : null };
    const names = isWanted ? [...namesAt(key), name] : namesAt(key).filter((each) => each !== name);
    return { keys: [key], value: names.length > 1 ? names : (names[0] ?? null) };
  };
  const aim = (name, wanted) =>
    edit(
      ...DIRECTIONS.filter(([key]) => namesAt(key).includes(name) !== (key === wanted)).map(([key]) =>
        change(key, name, key === wanted),
      ),
    );
  const held = DIRECTIONS.flatMap(([key]) => namesAt(key).map((name) => [name, key]));
  const line = ([name, key]) =>
    row(
      name,
      name === "priced" ? "The sum of price × setpoint" : inHistory(name),
      [key],
      labelled(
        "Make it",
        select(DIRECTIONS, key, { "aria-label": `${name}: direction`, ...onChosen((wanted) => aim(name, wanted)) }),
      ),
      key === "target" && bound("Target", [key, name], { of: name }),
      remover(name, () => aim(name, "")),
    );
  return card(
    "Objective",
    "With two or more, you get a front of trade-offs. With none, you get the settings that are likeliest to pass.",
    rows(held.sort().map(line)),
    adder(
      "Add an objective",
      numbers().filter((name) => !held.some(([each]) => each === name)),
      (name) => aim(name, "minimize"),
      !held.length,
    ),
  );
}

function limit(keys, canBeFree) {
  const name = keys.at(-1);
  const isFree = String(at(...keys)).toLowerCase() === "none";
  const words = namesAt("outcomes").includes(name) ? (columnOf(name)?.labels ?? []) : [];
  // A spec’s blank does not lift a limit.
  const blank = (key) => keys[0] === "specs" && !isFree && at("limits", name, key) && "As above";
  const end = (key, label, more) =>
    bound(label, [...keys, key], { of: name, disabled: isFree, placeholder: blank(key) || null, ...more });
  const isExact = !namesAt("outcomes").includes(name) || at(...keys, "equals");
  return row(
    name,
    inHistory(name),
    keys,
    words.length
      ? end("equals", "Must be", { options: [["", blank("equals") || "Either"], ...words] })
      : [end("min", "Min"), end("max", "Max"), isExact && end("equals", "Exactly")],
    asWritten(keys),
    (canBeFree || isFree) &&
      checkbox(keys[0] === "specs" ? "No limit" : "Free if no spec applies", isFree, (on) =>
        set(keys, on ? "none" : null),
      ),
    !namesAt("outcomes").includes(name) && at(...keys) && remover(`the limit on ${name}`, () => set(keys, null)),
  );
}

function limits(keys) {
  const bySpec = namesAt("specs").flatMap((spec) => Object.keys(spec?.limits ?? {}));
  const isSpec = keys.length > 1;
  const hasEnds = (name) => ["min", "max", "equals"].some((end) => at("limits", name, end));
  const offered = isSpec
    ? [...namesAt("limits"), ...bySpec].filter((name) => namesAt("outcomes").includes(name))
    : namesAt("outcomes");
  const wanted = new Set([...offered, ...(isSpec ? [] : bySpec), ...namesAt(...keys)]);
  const shown = [...new Set([...numbers(), ...wanted])].filter((name) => wanted.has(name));
  const canBeFree = (name) => (isSpec ? hasEnds(name) : bySpec.includes(name) && !hasEnds(name));
  return [
    rows(shown.map((name) => limit([...keys, name], canBeFree(name)))),
    faultLines(faultsAt(keys, false)),
    adder(
      "Add a limit",
      numbers().filter((name) => !shown.includes(name)),
      (name) => set([...keys, name], {}),
      !shown.length,
    ),
  ];
}

function condition(keys) {
  const [name, held] = [keys.at(-1), at(...keys)];
  const values = [(typeof held === "object" && !Array.isArray(held) ? held.one_of : held) ?? []].flat();
  const labels = columnOf(name)?.labels ?? [];
  const remove = remover(`the condition on ${name}`, () => set(keys, null));
  // Labels that are too many to list, or are numbers, are typed.
  const isAmount = (columnOf(name)?.kind ?? "number") === "number" && !namesAt("data", "categories").includes(name);
  if (!labels.length && (values.length || !isAmount)) {
    const options = { of: name, values, none: {}, placeholder: "Such as A; B", class: "formula" };
    return row(name, inHistory(name), null, boundList("Is one of", keys, options), remove);
  }
  if (!labels.length) {
    return row(
      name,
      inHistory(name),
      keys,
      bound("From", [...keys, "min"], { of: name }),
      bound("Up to", [...keys, "max"], { of: name }),
      asWritten(keys),
      remove,
    );
  }
  const all = [...new Set([...labels, ...values])];
  const toggle = (label) => (on) => {
    const chosen = all.filter((each) => (each === label ? on : values.includes(each)));
    set(keys, chosen.length > 1 ? chosen : (chosen[0] ?? {}));
  };
  const boxes = all.map((label) =>
    checkbox(labels.includes(label) ? label : `${label} (not in history)`, values.includes(label), toggle(label)),
  );
  return row(name, "Is one of", keys, h("div", { class: "checks", role: "group", "aria-label": name }, boxes), remove);
}

function spec(_, position, all) {
  const [keys, when] = [
    ["specs", position],
    ["specs", position, "when"],
  ];
  const question = {
    text: `Remove spec ${position + 1}, with its limits?`,
    options: [["Remove it", () => set(keys, null)]],
  };
  // Until a removal shows, the later specs' fields would write to their neighbours.
  const inert =
    draft().busy &&
    own().pending.some((each) => each.keys?.[0] === "specs" && each.keys.length === 2 && each.value === null);
  return h(
    "section",
    { key: `${position} of ${all.length}`, class: "spec", inert, "aria-label": `Spec ${position + 1}` },
    h(
      "header",
      {},
      h("h3", {}, `Spec ${position + 1} applies where`),
      remover(`spec ${position + 1}`, () => update({ notice: question }), "Remove the spec"),
    ),
    rows(namesAt(...when).map((name) => condition([...when, name]))),
    faultLines([...faultsAt(keys, false), ...faultsAt(when, false)]),
    adder(
      "Add a condition",
      namesAt("context").filter((name) => !namesAt(...when).includes(name)),
      (name) => set([...when, name], {}),
    ),
    h("h3", {}, "Its limits"),
    limits([...keys, "limits"]),
  );
}

function orders() {
  const held = at("orders");
  if (Array.isArray(held) || held?.query) return hint("They are listed or queried in the scenario’s file.");
  const tables = home().value.tables.map(({ name }) => fromScenario(name));
  const write = (path) => set(["orders"], path);
  return actions(
    bound("Order book", ["orders"], {
      options: [["", "None"], ...tables],
      value: [held?.path ?? []].flat().join(", "),
      write,
    }),
    /\.(xls.?|ods)$/i.test(held?.path) && boundList("Sheet", ["orders", "sheet"], { placeholder: "Worked out" }),
    dropZone("Upload one…", "", (name) => write(fromScenario(name))),
  );
}

export function aims() {
  const others = IN_FILE_ONLY.filter((key) => at(key));
  const addSpec = (name) => set(["specs", namesAt("specs").length], { when: { [name]: {} }, limits: {} });
  return [
    heading("Aim and limits", "What the product must meet, and what to make the most of within that."),
    objectives(),
    card("Limits for every order", "", limits(["limits"])),
    namesAt("context").length > 0 &&
      card(
        "Specs by grade or size",
        "What a spec gives overrides the limits above, and a later spec an earlier one. What it leaves blank stays.",
        namesAt("specs").map(spec),
        adder("Add a spec, by", namesAt("context"), addSpec, !namesAt("specs").length),
      ),
    card(
      "Confidence",
      "The chance of meeting all the limits at once, between 0 and 1. Left blank, it is the chance that like orders had as they were run, from 0.9 to 0.99.",
      h(
        "div",
        { class: "fields" },
        bound("Confidence", ["confidence"], { placeholder: "Such as 0.95" }),
        bound("Price of a miss", ["off_spec_cost"], { placeholder: "None" }),
      ),
      hint(
        "A miss is priced in the objective’s units. With a price and no confidence, no order is refused for its risk.",
      ),
    ),
    card(
      "Trials",
      "How a trial divides a book. The other orders get the usual advice.",
      h(
        "div",
        { class: "fields" },
        bound("Share that explores", ["trial", "share"], { placeholder: "0.3" }),
        bound("Share kept as a control", ["trial", "control"], { placeholder: "0.1" }),
        bound("Confidence of a trial", ["trial", "confidence"], { placeholder: "As for any order" }),
      ),
      faultLines(faultsAt(["trial"], false)),
    ),
    card(
      "Orders",
      "A row for each order, with its context. What if lists them, and the other screens answer them by default.",
      orders(),
    ),
    card(
      "The scenario’s file",
      `All of this is an ordinary file, which “setpoint run ${state.route.scenario}” answers in the same way.`,
      h("div", { class: "fields" }, bound("Name on reports", ["name"], { class: "formula" })),
      others.length > 0 &&
        hint(`It also sets ${others.join(", ")}. That is kept, and can be changed in a text editor.`),
      h("details", {}, h("summary", {}, "Show the file"), h("pre", { tabindex: 0 }, draft().value.text)),
    ),
  ];
}
