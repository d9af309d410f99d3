// One order: try settings, and ask for a recommendation. Every figure says which settings it is for.
import { ask, form as loadedForm } from "../client.js";
import { h } from "../dom.js";
import { isRunning, jobOf, progress, start } from "../jobs.js";
import { go, keep, need, own, refresh, state, tabAddress, update } from "../state.js";
import { actions, awaiting, button, card, heading, hint, input, lead, refusal, select } from "../widgets.js";
import { front } from "./front.js";
import { currentOrder, orderCard, planOf } from "./order.js";

const asText = (values) => Object.fromEntries(Object.entries(values).map(([name, value]) => [name, String(value)]));
const isSame = (texts, values) =>
  Object.entries(values).every(
    ([name, value]) => texts[name] === value || (!!texts[name]?.trim() && Number(texts[name]) === value),
  );
const tryOut = (values) => keep({ trying: asText(values) });

// A 409 means that the scenario has changed, and with it the fields.
const post = (path, body, signal) =>
  ask(path, { query: { scenario: state.route.scenario }, body, signal }).catch((error) => {
    if (error.status === 409) refresh();
    throw error;
  });

function readying(form) {
  const [job, { busy, key }] = [jobOf("fit"), loadedForm()];
  const fit = () => start("fit", {}, { edition: form.edition, asked: key });
  const isStuck = job?.edition === form.edition && ["failed", "cancelled"].includes(job.state);
  if (!busy && !isStuck && !isRunning("fit") && job?.asked !== key) fit();
  return card(
    "Getting the models ready",
    "They are trained only if history or the roles have changed.",
    progress("fit"),
    isStuck && actions(button("Try again", fit)),
  );
}

async function recommend(subject, body) {
  const asked = { subject, waiting: new AbortController() };
  update({ recommendation: asked });
  const outcome = await post("recommend", body, asked.waiting.signal).then(
    (reply) => ({ reply }),
    (error) => ({ error }),
  );
  if (state.recommendation !== asked) return;
  update({ recommendation: { subject, ...outcome } });
  if (outcome.reply?.answer.status === "ok") tryOut(outcome.reply.answer.setpoints);
}

// Hanging up ends the server's search.
function dropRecommendation() {
  state.recommendation?.waiting?.abort();
  update({ recommendation: null });
}

// The settings to rate, and what they are. That follows from their values, so it can't be out of date.
function tried(form, plan, answer) {
  const kept = own().trying ?? "plan";
  const trying =
    typeof kept === "string"
      ? kept
      : Object.fromEntries(Object.entries(kept).filter(([key]) => form.setpoints.some(({ name }) => name === key)));
  if (trying === "plan" && Object.keys(plan).length)
    return { settings: plan, title: "the order’s present plan", point: -1 };
  if (typeof trying === "string") return { settings: {}, title: "usual practice", point: -1 };
  const isRecommended = answer?.status === "ok" && isSame(trying, answer.setpoints);
  const point = isRecommended ? -1 : (answer?.front.findIndex(({ setpoints }) => isSame(trying, setpoints)) ?? -1);
  const title = isRecommended
    ? "the recommendation"
    : point < 0
      ? "your own settings"
      : `point ${point + 1} of ${answer.front.length} on the front`;
  return { settings: trying, title, point, isRecommended };
}

// The usual shares of a blend lie between the steps, and would not add up if they were rounded to them.
function usually(value, decimals, step) {
  if (typeof value !== "number") return value && `usual ${value}`;
  return `usual ${value.toFixed(decimals + (!!step && Math.abs(value.toFixed(decimals) - value) > 1e-9))}`;
}

function control({ name, label, choices, step, decimals, max_move: most }, settings, rated, plan) {
  const [usual, range] = [rated?.usual[name], rated?.ranges[name]];
  const filled = asText(rated?.setpoints ?? {});
  const value = settings[name] ?? filled[name] ?? "";
  // The others stay where they are shown, whatever usual practice may become.
  const oninput = ({ target }) => keep({ trying: { ...filled, ...settings, [name]: target.value } });
  const properties = { id: `setpoint-${name}`, name: `setting.${name}`, oninput };
  const size = step ?? Number(`1e-${decimals}`);
  // A slider counts its steps from its minimum, and a setpoint counts them from zero.
  const ends = range
    ? { min: (Math.ceil(range[0] / size - 1e-9) * size).toFixed(decimals), max: range[1] }
    : { disabled: true };
  const steps = Number(value) / step;
  const isOffStep = step && Math.abs(steps - Math.round(steps)) > 1e-6;
  const breach =
    most && Math.abs(value - plan[name]) > most + 1e-9
      ? `over ${most} from the plan, the most to move`
      : isOffStep && `not on its step of ${step}`;
  return h(
    "div",
    { class: "setpoint" },
    h(
      "div",
      {},
      h("label", { for: properties.id }, label),
      h("small", { class: breach ? "fault" : null }, breach || usually(usual, decimals, step)),
    ),
    !choices && h("input", { type: "range", ...ends, step: size, value, "aria-label": `${label}, slider`, oninput }),
    choices ? select(choices, value, properties) : input(value, { ...properties, placeholder: filled[name] }),
  );
}

function outlook({ value, error, busy }, form) {
  const { title, assessment, html } = value ?? {};
  const differs = ({ name, decimals }) => {
    const [rated, usual] = [assessment.setpoints[name], assessment.usual[name]];
    return rated !== usual && !(Math.abs(rated - usual) < 10 ** -decimals / 2);
  };
  const isMoved =
    title === "usual practice" && Object.keys(assessment.setpoints).length > 0 && form.setpoints.some(differs);
  return h(
    "section",
    { id: "expected", class: "card", "aria-busy": String(!!busy), "aria-live": "polite" },
    h("h2", {}, "What to expect"),
    awaiting({ value, error }) ?? [
      h("p", { id: "source" }, "With ", h("b", {}, isMoved ? "the nearest allowed settings to usual practice" : title)),
      h("div", { html }),
    ],
  );
}

function sheet({ answer, html }, order, { isRecommended }) {
  const isElsewhere = answer.status === "ok" && !isRecommended;
  const sign = async () => {
    const here = location.hash;
    const { result } = await start("sheet", { order });
    if (result && location.hash === here) go(tabAddress("results", { result }));
  };
  return h(
    "section",
    { id: "sheet", class: isElsewhere ? "card elsewhere" : "card" },
    h(
      "header",
      {},
      h("h2", {}, answer.status === "ok" ? "The recommendation" : "No recommendation"),
      answer.status === "ok" && actions(button("Save it, to print and sign", sign)),
    ),
    progress("sheet"),
    isElsewhere &&
      lead(
        "warn",
        "This sheet is for the recommended settings, and not for those that you are trying.",
        actions(button("Back to the recommendation", () => tryOut(answer.setpoints))),
      ),
    h("div", { class: "paper", html }),
  );
}

export function whatIf(form) {
  const intro = heading("What if", "Pick an order and move its setpoints, or ask for a recommendation.");
  if (!form.ready) return [intro, readying(form)];
  const order = currentOrder(form);
  const [plan, body] = [planOf(form, order), { edition: form.edition, order }];
  const subject = JSON.stringify([state.route.scenario, body]);
  if (state.recommendation && state.recommendation.subject !== subject) dropRecommendation();
  const { reply, error, waiting } = state.recommendation ?? {};
  const trial = tried(form, plan, reply?.answer);
  const { settings, title } = trial;
  const rate = async () => ({ title, ...(await post("assess", { ...body, settings })) });
  const rating = need(
    "rating",
    `${state.route.scenario} ${form.edition} ${own().picked}`,
    JSON.stringify([subject, settings, title, loadedForm().key]),
    rate,
  );
  const rated = rating.value?.assessment;
  const refused = error?.message ?? (reply && reply.answer.status !== "ok" && `No recommendation. ${reply.reason}`);
  const setpoints = card(
    "Setpoints",
    "",
    actions(
      form.answerable &&
        button(waiting ? "Cancel" : "Recommend", () => (waiting ? dropRecommendation() : recommend(subject, body)), {
          id: "recommend",
          class: "primary",
        }),
      button("Usual practice", () => keep({ trying: "usual" })),
      Object.keys(plan).length > 0 && button("Present plan", () => keep({ trying: "plan" })),
    ),
    waiting &&
      h(
        "div",
        { class: "job" },
        h("span", { role: "status" }, "Searching…"),
        h("progress", { "aria-label": "Searching" }),
      ),
    refused && refusal(refused),
    h(
      "div",
      {},
      form.setpoints.map((setpoint) => control(setpoint, settings, rated, plan)),
    ),
    hint("A slider spans what like orders have run. Its field takes any value."),
  );
  const points = reply && front(reply, trial.point, trial.isRecommended, tryOut);
  const cards = [orderCard(form, rated?.limits ?? []), setpoints, outlook(rating, form), points];
  return [intro, h("div", { class: "what-if" }, cards), reply && sheet(reply, order, trial)];
}
