// The frame of the page: who may see it, which screen is open, and what must stay in sight.
import { form, home } from "./client.js";
import { h, patch } from "./dom.js";
import { draft, faults } from "./draft.js";
import { adopt } from "./jobs.js";
import { drawWith, own, state, tabAddress, update } from "./state.js";
import { aims } from "./views/aims.js";
import { bounds } from "./views/bounds.js";
import { history, newTable } from "./views/history.js";
import { faultList, notices, unsaved } from "./views/notices.js";
import { results } from "./views/results.js";
import { roles } from "./views/roles.js";
import { signIn, start } from "./views/start.js";
import { audit, backtest, books, models, optimizers, tracking, trials } from "./views/tasks.js";
import { whatIf } from "./views/whatif.js";
import { actions, awaiting, heading, lead, link } from "./widgets.js";

const EDITING = {
  history: ["History", history],
  roles: ["Roles", roles],
  bounds: ["Units and bounds", bounds],
  aims: ["Aim and limits", aims],
};
const CHECKING = { audit: ["Audit", audit], models: ["Models", models] };
const USING = {
  "what-if": ["What if", whatIf],
  books: ["Order books", books],
  trials: ["Trials", trials],
  tracking: ["Tracking", tracking],
  backtest: ["Back-test", backtest],
  optimizers: ["Optimizers", optimizers],
  results: ["Results", results],
};
const STEPS = { ...EDITING, ...CHECKING };

function screen(tab, editable) {
  const [title, view] = { ...STEPS, ...USING }[tab];
  if (editable && !draft().value) return awaiting(draft());
  const plant = form();
  if (tab in EDITING || tab === "results") return view();
  // Answers come from the file, so none is shown while the fields say something else.
  if (editable && own().pending.length) {
    return [
      heading(title),
      draft().busy ? awaiting({}, "Saving…") : lead("warn", "Some changes are not saved. Mend or discard them first."),
    ];
  }
  if (awaiting(plant)) return [heading(title), awaiting(plant, "Reading history…")];
  if (plant.value.faults.length) {
    return [
      heading(title),
      lead("warn", "The scenario can’t be used yet.", faultList(editable ? faults() : plant.value.faults)),
    ];
  }
  return [
    plant.value.problem && lead("warn", plant.value.problem),
    view(plant.value, tab in CHECKING && nextStep(tab)),
  ].flat();
}

function navigation(tab, editable) {
  const group = (label, tabs, numbered) =>
    h(
      "nav",
      { "aria-label": label, class: numbered ? "steps" : null },
      h("span", {}, label),
      Object.entries(tabs).map(([name, [title]]) =>
        link(title, tabAddress(name), { "aria-current": name === tab && "page" }),
      ),
    );
  return h(
    "div",
    { class: "menu" },
    editable ? group("Set up", STEPS, true) : group("Check", CHECKING),
    group("Use", USING),
  );
}

function nextStep(tab) {
  const tabs = Object.entries({ ...STEPS, ...USING });
  const [name, [title]] = tabs[tabs.findIndex(([each]) => each === tab) + 1];
  return link(`Next: ${title}`, tabAddress(name), { class: tab in EDITING ? "button primary" : "button" });
}

function frame({ name, menu, status }, ...content) {
  const brand = home().value?.editable
    ? link("Setpoint", "#", { class: "brand" })
    : h("span", { class: "brand" }, "Setpoint");
  document.title = name ? `Setpoint: ${name}` : "Setpoint";
  const { scenario, tab, table, result } = state.route;
  const key = [scenario, tab, table, result, own().resets, state.locked].join(" ");
  return [
    h("header", { class: "bar" }, brand, h("span", { id: "name" }, name), status),
    h("div", { class: "frame" }, menu, h("main", { key, tabindex: -1, appear: arrive }, content.flat(2))),
    notices(),
  ];
}

// A new screen starts at its top, and the keyboard with it.
function arrive(main) {
  scrollTo(0, 0);
  if (!main.contains(document.activeElement)) main.focus({ preventScroll: true });
}

function saveStatus() {
  const { pending } = own();
  const words = !pending.length ? "Saved in" : draft().busy ? "Saving" : "Not saved in";
  return h("span", { id: "saved", role: "status" }, `${words} ${state.route.scenario}`);
}

function page() {
  if (state.locked) return frame({}, signIn());
  const folder = home();
  if (!folder.value) return frame({}, awaiting(folder));
  const { editable, jobs } = folder.value;
  const { scenario, tab: asked, table } = state.route;
  adopt(jobs);
  if (editable && !scenario) return frame({ name: folder.value.folder }, table ? newTable() : start());
  const tab = Object.hasOwn({ ...(editable ? STEPS : CHECKING), ...USING }, asked) ? asked : "what-if";
  const content = screen(tab, editable);
  const name = editable ? (draft().value?.document.name ?? scenario) : form().value?.name;
  const parts = { name, menu: navigation(tab, editable), status: editable && draft().value && saveStatus() };
  return frame(parts, content, tab in EDITING && actions(nextStep(tab)), editable && unsaved(tab in EDITING));
}

drawWith(() => patch(document.getElementById("page"), page()));
// What is still being typed counts as entered, so that a reload keeps it.
addEventListener("beforeunload", () => {
  document.activeElement?.blur();
  update();
});
