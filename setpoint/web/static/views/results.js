// A result with its report and its files, and the list of earlier ones.
import { ask, download, form, home } from "../client.js";
import { h } from "../dom.js";
import { complain, need, refresh, state, tabAddress } from "../state.js";
import { actions, awaiting, button, card, heading, hint, lead, link } from "../widgets.js";

const TITLES = {
  check: "Audit",
  train: "Models",
  sheet: "Order",
  run: "Order book",
  predict: "Predictions",
  trial: "Trial",
  track: "Tracking",
  backtest: "Back-test",
  compare: "Optimizers",
};
const titleOf = ({ verb, subject }) => [TITLES[verb] ?? "From the command line", subject].filter(Boolean).join(": ");

export const isRewritten = ({ verb, subject, version }) =>
  verb !== "sheet" && !!subject && home().value.tables.find(({ name }) => name === subject)?.version !== version;
const isOutdated = (result) =>
  !!result.verb && !!form().value && (form().value.edition !== result.edition || isRewritten(result));

function advice(result) {
  const kept = form().value?.advice;
  if (!home().value.editable || !kept || !["run", "trial", "sheet"].includes(result.verb)) return null;
  const isKept = kept.includes(result.id);
  const toggle = () => ask("advice", { body: { result: result.id, kept: !isKept } }).then(refresh, complain);
  return actions(
    button(isKept ? "Withdraw this advice" : "Keep as advice", toggle),
    hint(
      isKept
        ? "Kept as advice. Once history has these orders’ results, Tracking says how it did."
        : "If these answers go to the plant, keep them, so that Tracking can say how they did.",
    ),
  );
}

export function shownResult(result) {
  const entry = need("result", result.id, "", () => ask(`results/${result.id}`));
  const file = (name) =>
    button(name, () => download(`results/${result.id}/${name}`, name).catch(complain), {
      class: "file",
      "aria-label": `Download ${name}`,
    });
  return h(
    "section",
    { key: result.id, id: "result", class: "card" },
    h(
      "header",
      {},
      h("div", {}, h("h2", {}, titleOf(result)), hint(`Made ${result.made.slice(0, 16)}`)),
      actions(
        result.files.map(file),
        button("Print", () => print()),
      ),
    ),
    isOutdated(result) &&
      lead("warn outdated", "The scenario, its history, orders or advice have changed since this was made."),
    !result.verb &&
      lead("warn outdated", "The command line made this. It may be of another scenario, or of an earlier version."),
    advice(result),
    awaiting(entry) ?? h("div", { class: "paper", html: entry.value.html }),
  );
}

export function results() {
  const listed = home().value.results.filter(({ verb, scenario }) => !verb || scenario === state.route.scenario);
  if (state.route.result) {
    const opened = listed.find(({ id }) => id === state.route.result);
    const missing = home().busy ? awaiting({}) : lead("warn", "That result is no longer in the folder.");
    return [
      actions(link("All results", tabAddress("results"), { class: "button" })),
      opened ? shownResult(opened) : missing,
    ];
  }
  const line = (result) =>
    h(
      "li",
      { key: result.id, class: isOutdated(result) ? null : result.tone },
      link(
        [
          h("b", {}, titleOf(result)),
          h(
            "small",
            {},
            result.made.slice(0, 16),
            isOutdated(result) && " · before the latest changes",
            form().value?.advice?.includes(result.id) && " · kept as advice",
          ),
          h("span", {}, result.lead),
        ],
        tabAddress("results", { result: result.id }),
      ),
    );
  const where = home().value.editable
    ? "Each is a dated folder under “results”, with the files that the command writes."
    : "The latest are kept until the server stops.";
  return [
    heading("Results", where),
    card("", "", listed.length ? h("ul", { class: "entries results" }, listed.map(line)) : hint("There are none yet.")),
  ];
}
