// The screens that run one command each, and show its latest result.
import { ask, home } from "../client.js";
import { h } from "../dom.js";
import { forgetEnded, isRunning, jobOf, progress, start } from "../jobs.js";
import { keep, need, own, state, tabAddress } from "../state.js";
import { dropZone } from "../uploads.js";
import {
  actions,
  awaiting,
  button,
  card,
  checkbox,
  counted,
  heading,
  hint,
  input,
  labelled,
  lead,
  link,
  select,
} from "../widgets.js";
import { newerHistory } from "./history.js";
import { isRewritten, shownResult } from "./results.js";

const choice = (name, otherwise = "") => own().choices[name] ?? otherwise;
const choose = (name, value) => keep({ choices: { ...own().choices, [name]: value } });
const typed = (label, name, more) =>
  labelled(label, input(choice(name), { name, oninput: (e) => choose(name, e.target.value), ...more }));
const count = (label, name, placeholder) =>
  typed(label, name, { placeholder, inputmode: "numeric", pattern: "[1-9][0-9]*", title: "A whole number" });
const countOf = (name) => Number(choice(name)) || null;

// `buttons` are verbs with their words. A result is shown only beside the very file that it answers.
function task(buttons, controls = [], options = {}, next = null) {
  const verbs = Object.keys(buttons);
  const busy = verbs.some(isRunning);
  const onsubmit = (event) => {
    event.preventDefault();
    if (busy) return;
    forgetEnded(...verbs);
    start(event.submitter?.name || verbs[0], options);
  };
  const listed = home().value.results;
  const isOurs = (result) =>
    verbs.includes(result.verb) &&
    result.scenario === state.route.scenario &&
    result.subject === (options.table ?? "") &&
    !isRewritten(result);
  const isAwaited = (job) =>
    job && (job.state === "failed" || (job.result && home().busy && !listed.some(({ id }) => id === job.result)));
  const latest = !busy && !verbs.map(jobOf).some(isAwaited) && listed.find(isOurs);
  const submit = (verb, at) =>
    h("button", { name: verb, class: at ? null : "primary", "aria-disabled": busy && "true" }, buttons[verb]);
  return [
    h(
      "form",
      { class: controls.length ? "card task" : "task", onsubmit },
      controls,
      actions(verbs.map(submit), next),
      verbs.map(progress),
    ),
    latest && shownResult(latest),
  ];
}

function book(form, ...verbs) {
  const names = home().value.tables.map(({ name }) => name);
  const table = names.includes(choice("table")) ? choice("table") : "";
  const pick = (name) => {
    forgetEnded(...verbs);
    choose("table", name);
  };
  const none = form.own_orders ? "The scenario’s own orders" : "Choose a file…";
  const list = select([["", none], ...names], table, {
    name: "table",
    required: !form.own_orders,
    onchange: (e) => pick(e.target.value),
  });
  const needed = form.context.map(({ name }) => name).join(", ");
  const picker = [
    actions(labelled("Order book", list), dropZone("Upload one…", "", pick)),
    needed && hint(`A row for each order, with ${needed}, headed as in history.`),
  ];
  return { table, picker };
}

const needsObjective = () =>
  lead(
    "warn",
    "This needs an objective. ",
    home().value.editable && link("Choose one under Aim and limits.", tabAddress("aims")),
  );

export const audit = (_, next) => [
  heading(
    "Audit",
    "Looks for what would mislead the models: bad readings, leaks, setpoints that only follow the order.",
  ),
  ...task({ check: "Audit the data" }, [], {}, next),
];

export const models = (_, next) => [
  heading(
    "Models",
    "Learns each outcome from history, tests it on rows that it has not seen, and says whether it is good enough for its limits.",
  ),
  ...task({ train: "Train the models" }, [], {}, next),
];

export function books(form) {
  const { table, picker } = book(form, "run", "predict");
  const buttons = {
    ...(form.answerable && { run: "Recommend for each order" }),
    ...((table || !form.answerable) && { predict: "Predict each row" }),
  };
  return [
    heading(
      "Order books",
      "Recommends setpoints for a whole file of orders, or predicts rows whose setpoints are given.",
    ),
    ...task(buttons, picker, { table }),
  ];
}

export function trials(form) {
  const { table, picker } = book(form, "trial");
  const loop = [
    "Plan a trial, and keep its answers as advice.",
    "Run the orders, and log them under the same ids.",
    ["Bring in the newer history under ", link("Tracking", tabAddress("tracking")), "."],
  ];
  return [
    heading(
      "Trials",
      "Answers a book, but lets some orders try settings that history can’t vouch for yet, and keeps a few as a control.",
    ),
    home().value.editable &&
      h(
        "ol",
        { class: "loop" },
        loop.map((step) => h("li", {}, h("span", {}, step))),
      ),
    ...(form.objective ? task({ trial: "Plan a trial" }, picker, { table }) : [needsObjective()]),
  ];
}

export function tracking(form) {
  const { scenario } = state.route;
  const trends =
    choice("trends", false) &&
    need("trends", `${scenario} ${form.edition}`, "", () => ask("trends", { query: { scenario } }));
  const kept = form.advice.length > 0 && `Advice is kept from ${counted(form.advice.length, "result")}.`;
  return [
    heading(
      "Tracking",
      "Holds history’s latest results against the models, and says how the advice that was followed has done.",
    ),
    ...task({ track: "Track the latest results" }, home().value.editable ? [actions(newerHistory(), hint(kept))] : []),
    card(
      "Trends",
      "Each outcome, formula and setpoint over history.",
      trends
        ? (awaiting(trends) ?? h("div", { id: "trends", html: trends.value.html }))
        : actions(button("Show the trends", () => choose("trends", true))),
    ),
  ];
}

export function backtest(form) {
  const fields = h(
    "div",
    { class: "fields" },
    count("Rows to replay", "last", "A fifth, up to 200"),
    typed("The lab’s delay", "delay", { placeholder: "Such as 10 or 2h" }),
  );
  const about = hint("The delay is a number of rows or a time, and may name an outcome, as in sulphur=45min.");
  return [
    heading(
      "Back-test",
      "Replays history’s last rows as orders, each from earlier rows only, to see what the advice would have saved. It takes minutes.",
    ),
    ...(form.objective
      ? task({ backtest: "Replay" }, [fields, about], { last: countOf("last"), delay: choice("delay") })
      : [needsObjective()]),
  ];
}

export function optimizers(form) {
  const { table, picker } = book(form, "compare");
  const chosen = choice("optimizers", form.optimizers.slice(0, 3)).filter((name) => form.optimizers.includes(name));
  const toggle = (name) => (on) =>
    choose(
      "optimizers",
      form.optimizers.filter((each) => (each === name ? on : chosen.includes(each))),
    );
  const controls = [
    ...picker,
    h(
      "fieldset",
      { class: "checks" },
      h("legend", {}, "Optimizers"),
      form.optimizers.map((name) => checkbox(name, chosen.includes(name), toggle(name))),
    ),
    h(
      "div",
      { class: "fields" },
      count("Runs on each order", "seeds", "10"),
      count("Evaluations a run", "evaluations", "2000"),
    ),
  ];
  const options = { table, optimizers: chosen, seeds: countOf("seeds"), evaluations: countOf("evaluations") };
  return [
    heading("Optimizers", "Sets several search methods the same orders and the same budget."),
    ...(form.objective ? task({ compare: "Compare" }, controls, options) : [needsObjective()]),
  ];
}
