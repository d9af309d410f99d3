// Which part each column plays.
import { h } from "../dom.js";
import { at, edit, faultsAt, namesAt, preview } from "../draft.js";
import { faultLines } from "../fields.js";
import { keep, own } from "../state.js";
import { awaiting, card, distribution, heading, onChosen, refusal, select } from "../widgets.js";

const ROLES = [
  ["", "Not used"],
  ["context", "Context", "Fixed by the order, and known beforehand: the grade, the size, the incoming analysis."],
  ["setpoints", "Setpoint", "What you can change: temperatures, times, additions."],
  ["outcomes", "Outcome", "What is measured afterwards: strength, analysis, energy. A model is learned for each."],
  ["id", "Row’s id", "Names each row. Tracking matches advice to history by it."],
  ["time", "Time", "Dates each row, so that the models follow the plant as it drifts."],
  ["group", "Heat or batch", "Rows that share it are tested together, so that the models’ scores are fair."],
];

function roleOf(name) {
  const main = ["context", "setpoints", "outcomes"].find((role) => namesAt(role).includes(name));
  return main ?? ["id", "time", "group"].find((role) => [at("data", role)].flat().includes(name)) ?? "";
}

// A newer export may head a column differently. Its name stays, and with it its limits.
function newHeader(name, columns) {
  const free = columns.filter((column) => column.header && !roleOf(column.name));
  const choose = (chosen) => {
    const column = free.find((each) => each.name === chosen);
    const place = { header: column?.header, occurrence: column?.source?.occurrence ?? null, position: null };
    if (column) edit(...Object.entries(place).map(([key, value]) => ({ keys: ["data", "columns", name, key], value })));
  };
  const options = [["", "Choose its column…"], ...free.map((column) => [column.name, column.header])];
  return free.length > 0 && select(options, "", { "aria-label": `Column of ${name}`, ...onChosen(choose) });
}

function line(column) {
  const { name, header, summary, unit = "", labels = [], source = null } = column;
  const role = roleOf(name);
  const faults = [
    ...faultsAt([role, name], false),
    ...faultsAt(["data", "columns", name]),
    ...(role ? faultsAt(["data", role]) : []),
  ];
  const change = (wanted) => {
    // A slip of the hand must not cost a setpoint its bounds and its price.
    const former = { ...own().former, [`${role} ${name}`]: at(role, name) };
    keep({ former });
    edit({ name, role: wanted, unit, labels, source, options: former[`${wanted} ${name}`] ?? {} });
  };
  const isFormula = namesAt("formulas").includes(name);
  return h(
    "div",
    { key: name, class: `column ${role || "unused"}` },
    h(
      "div",
      { class: "name" },
      h("b", {}, header || name),
      h("small", {}, header && header !== name ? `${name} · ` : "", summary),
    ),
    column.finder || (distribution(column) ?? h("div")),
    isFormula
      ? h("span", { class: "help" }, "A formula’s record")
      : select(ROLES, role, {
          name: `role.${name}`,
          "aria-label": `Role of ${header || name}`,
          "aria-invalid": faults.length > 0 && "true",
          ...onChosen(change),
        }),
    faultLines(faults),
  );
}

export function roles() {
  const entry = preview();
  const columns = entry.value?.columns ?? [];
  const held = new Set(columns.map(({ name }) => name));
  const absent = [
    ...["context", "setpoints", "outcomes"].flatMap((role) => namesAt(role)),
    ...["id", "time", "group"].flatMap((role) => at("data", role) ?? []),
  ]
    .filter((name, position, all) => !held.has(name) && all.indexOf(name) === position)
    .map((name) => ({ name, summary: "Not in the file", finder: newHeader(name, columns) }));
  const term = ([role, title, meaning]) => h("div", { class: role }, h("dt", {}, title), h("dd", {}, meaning));
  return [
    heading(
      "Roles",
      "A new scenario’s roles are guessed from the headers alone, so check each. What is measured afterwards must not be context or a setpoint.",
    ),
    h("dl", { class: "legend" }, ROLES.slice(1).map(term)),
    entry.value?.problem && refusal(entry.value.problem),
    awaiting(entry, "Reading the file…") ??
      card("", "", [...absent, ...columns].map(line)),
  ];
}
