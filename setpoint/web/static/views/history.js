// A history file as it was read, before there is a scenario and in one.
import { ask, form, home } from "../client.js";
import { h } from "../dom.js";
import { LAYOUT, at, faultsAt, fromScenario, namesAt, preview, set } from "../draft.js";
import { bound, boundList, faultLines, remover } from "../fields.js";
import { address, complain, go, need, state, update } from "../state.js";
import { dropZone } from "../uploads.js";
import {
  actions,
  awaiting,
  button,
  card,
  counted,
  distribution,
  heading,
  hint,
  input,
  labelled,
  link,
  onChosen,
  refusal,
  select,
} from "../widgets.js";

// `reading` tells more than the file alone, once there is a scenario.
function asRead(entry, reading) {
  if (awaiting(entry)) return [awaiting(entry, "Reading the file…")];
  const { problem, place, rows, columns, notes, more, row_numbers: numbers } = entry.value;
  if (problem) return [refusal(problem)];
  const cell = (tag, column, text) => h(tag, { class: column.kind === "number" ? "n" : null }, text);
  const firstRows = h(
    "table",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        h("th", {}, "Row"),
        columns.map((column) => cell("th", column, column.header)),
      ),
    ),
    h(
      "tbody",
      {},
      numbers.map((number, row) =>
        h(
          "tr",
          {},
          h("td", {}, number),
          columns.map((column) =>
            cell("td", column, column.kind === "time" ? column.first[row].replace("T", " ") : column.first[row]),
          ),
        ),
      ),
    ),
  );
  const tile = (column) =>
    h(
      "div",
      { class: "tile" },
      h("b", {}, column.header || column.name),
      distribution(column),
      h("small", {}, column.summary),
    );
  const setAside = [
    ...notes,
    ...columns.filter((column) => column.unread).map((column) => `${column.header}: ${column.unread}`),
  ];
  const listed = h(
    "ul",
    {},
    setAside.map((note) => h("li", {}, note[0].toUpperCase() + note.slice(1))),
  );
  return [
    card(
      "How it was read",
      `${place}: ${counted(rows, "row")} and ${counted(columns.length, "column")}.${more ? " This is the first of history’s tables." : ""}`,
      h("div", { class: "scroll first-rows", tabindex: 0, role: "region", "aria-label": "The first rows" }, firstRows),
      h("h3", {}, "Skipped or set aside"),
      reading
        ? h("div", { id: "reading", html: reading })
        : setAside.length
          ? listed
          : hint("Nothing, in reading the file."),
    ),
    card("What each column holds", "", h("div", { class: "tiles" }, columns.map(tile))),
  ];
}

// How a file was saved. `field` draws one of them, before there is a scenario or in one.
function layout(field, sheets = [], sheet = "") {
  const worked = "Worked out";
  const choice = (...options) => ({ options: [["", worked], ...options] });
  return [
    (sheets.length > 1 || sheet) && field("Sheet", "sheet", { ...choice(...sheets), value: sheet }),
    field("Row of the headers", "header", { placeholder: worked }),
    field("Decimal mark", "decimal", choice([".", "Point: 1.5"], [",", "Comma: 1,5"])),
    field("Dates", "dates", choice(["day_first", "Day first"], ["month_first", "Month first"])),
    field("Text encoding", "encoding", { placeholder: worked, title: "Such as cp1251, koi8-r or gb18030" }),
    field("Between cells", "separator", choice([",", "Comma"], [";", "Semicolon"], ["\t", "Tab"], ["|", "Bar"])),
  ];
}

export function newTable() {
  const { table } = state.route;
  const body = Object.fromEntries(["table", ...LAYOUT].map((key) => [key, state.route[key] ?? ""]));
  const version = home().value.tables.find(({ name }) => name === table)?.version;
  const entry = need("preview", table, JSON.stringify([version, body]), () => ask("preview", { body }));
  const create = ({ target }) => {
    target.disabled = true;
    ask("scenario", { body })
      .then(({ file }) => go(address({ scenario: file, tab: "roles" })), complain)
      .finally(() => (target.disabled = false));
  };
  const field = (label, key, { options, ...more }) => {
    const write = (text) => go(address({ ...body, [key]: text }));
    const control = options
      ? select(options, body[key], onChosen(write))
      : input(body[key], { ...more, onchange: ({ target }) => write(target.value.trim()) });
    return labelled(label, control);
  };
  const isRead = entry.value && !entry.value.problem && !entry.error;
  return [
    heading(table, "Check that this is your history as you know it. You give the columns their roles next."),
    actions(
      isRead && button("Start a scenario from it", create, { class: "primary" }),
      link("Choose another file", "#", { class: "button" }),
    ),
    card("If it is misread", "", h("div", { class: "fields" }, layout(field, entry.value?.sheets, body.sheet))),
    ...asRead(entry),
  ];
}

// A later export may hold all the rows, or only the new ones. Only the engineer knows which.
function takeIn(name) {
  const [paths, path] = [namesAt("data", "path"), fromScenario(name)];
  if (paths.includes(path)) return;
  const options = [
    ["All the rows: use it instead", () => set(["data", "path"], path)],
    ["Only new rows: add it", () => set(["data", "path"], [...paths, path])],
  ];
  update({ notice: { text: `What does ${name} hold?`, options } });
}

export const newerHistory = () => !at("data", "query") && dropZone("Bring in newer history…", "", takeIn);

export function history() {
  const [entry, paths, reading] = [preview(), namesAt("data", "path"), form().value?.reading];
  const field = (label, key, more) => bound(label, ["data", key], more);
  const file = (path) =>
    h(
      "li",
      { key: path },
      h("b", {}, path),
      paths.length > 1 &&
        remover(path, () =>
          set(
            ["data", "path"],
            paths.filter((each) => each !== path),
          ),
        ),
    );
  return [
    heading("History", "What the plant has run. The models learn from these rows and no others."),
    at("data", "query")
      ? card("Source", "History comes from a query. It can only be changed in the scenario’s file.")
      : card(
          "Files",
          "",
          h("ul", { class: "files" }, paths.map(file)),
          faultLines(faultsAt(["data", "path"])),
          actions(newerHistory()),
          h(
            "div",
            { class: "fields" },
            layout(field, entry.value?.sheets, namesAt("data", "sheet").join(", ")),
            boundList("Means no reading", ["data", "missing"], { placeholder: "Such as -999; 0" }),
          ),
        ),
    ...asRead(entry, reading),
  ];
}
