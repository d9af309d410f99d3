// What must not scroll out of sight: refusals, questions, and edits that are not saved.
import { h } from "../dom.js";
import { canSaveOver, discard, draft, faults, saveOver } from "../draft.js";
import { own, refresh, state, tabAddress, update } from "../state.js";
import { actions, button, link } from "../widgets.js";

const MOST_LISTED = 3;
const placeOf = (keys) => keys.map((key) => (typeof key === "number" ? key + 1 : key)).join(" › ");

// The screen that has the field for these keys.
function tabOf([section, ...below]) {
  if (section === "data" && ["valid", "categories", "trust"].includes(below[0])) return "bounds";
  if (section === "data") return ["columns", "id", "time", "group"].includes(below[0]) ? "roles" : "history";
  if (["context", "setpoints", "outcomes"].includes(section)) return below.length > 1 ? "bounds" : "roles";
  return ["formulas", "units", "max_used", "max_changes"].includes(section) ? "bounds" : section ? "aims" : "history";
}

export function faultList(found) {
  const item = ({ keys, problem }) =>
    h("li", {}, link(placeOf(keys) || "History", tabAddress(tabOf(keys))), `: ${problem}`);
  const more = found.length > MOST_LISTED && h("li", {}, `And ${found.length - MOST_LISTED} more.`);
  return h("ul", {}, found.slice(0, MOST_LISTED).map(item), more);
}

export function notices() {
  if (!state.notice) return null;
  const { text, tone = "warn", options = [] } = state.notice;
  const answer = (act) => () => {
    update({ notice: null });
    act?.();
  };
  const buttons = [...options, [options.length ? "Cancel" : "Close"]].map(([label, act]) => button(label, answer(act)));
  const appear = (element) => options.length && element.querySelector("button:last-child").focus();
  return h("div", { key: text, id: "notice", class: `lead ${tone}`, role: "alert", appear }, text, actions(buttons));
}

const described = ({ keys, value, name, role }) =>
  keys
    ? `${placeOf(keys)}: ${value === null ? "removed" : typeof value === "string" ? value : JSON.stringify(value)}`
    : `${name}: ${role || "not used"}`;

export function unsaved(isEditing) {
  const { value, error } = draft();
  const { pending } = own();
  const bar = (tone, ...parts) => h("div", { id: "unsaved", class: `lead ${tone}`, role: "status" }, ...parts);
  const giveUp = button("Discard my changes", discard);
  if (!value) return null;
  if (error)
    return bar(
      "bad",
      error.message,
      pending.length > 0 && " Your changes are kept here.",
      actions(button("Try again", refresh)),
    );
  if (pending.length && value.refusal) {
    const isConflict = value.refusal.status === 409;
    const canApply = isConflict && canSaveOver(value);
    return bar(
      "bad",
      `${value.refusal.message} These changes are not saved:`,
      h(
        "ul",
        {},
        pending.map((each) => h("li", {}, described(each))),
      ),
      isConflict && !canApply && "Its specs have changed too. Discard these, and enter them again.",
      actions(canApply && button("Apply them to the new version", () => saveOver(value)), giveUp),
    );
  }
  if (pending.length && !value.saved)
    return bar("bad", h("b", {}, "Not saved until this is mended"), faultList(faults()), actions(giveUp));
  return isEditing && faults().length > 0 && bar("warn", h("b", {}, "Still to do"), faultList(faults()));
}
