// Long work on the server. Asking after a job is what keeps it going.
import { ask } from "./client.js";
import { h } from "./dom.js";
import { complain, refresh, state, update } from "./state.js";
import { button, refusal } from "./widgets.js";

const slot = ({ scenario, verb }) => `${scenario} ${verb}`;
const followed = new Set();

export const jobOf = (verb) => state.jobs[slot({ scenario: state.route.scenario, verb })];
export const isRunning = (verb) => jobOf(verb)?.state === "running";

export function forgetEnded(...verbs) {
  for (const verb of verbs.filter((each) => jobOf(each) && !isRunning(each))) delete state.jobs[slot(jobOf(verb))];
}

async function follow(job, starting) {
  state.jobs[slot(job)] = job;
  update();
  try {
    Object.assign(job, await starting);
    followed.add(job.id);
    while (job.state === "running") {
      Object.assign(job, await ask(`jobs/${job.id}`));
      if (job.state === "running") update();
    }
  } catch (error) {
    Object.assign(job, { state: "failed", problem: error.message });
  }
  refresh();
  return job;
}

export function start(verb, options = {}, marks = {}) {
  if (isRunning(verb)) return Promise.resolve(jobOf(verb));
  const job = { verb, scenario: state.route.scenario, state: "running", progress: ["Starting", 0, 0], ...marks };
  return follow(job, ask("jobs", { body: { verb, scenario: job.scenario, ...options } }));
}

// Those that began before a reload, or in another tab.
export function adopt(jobs) {
  for (const job of jobs) {
    if (!followed.has(job.id) && state.jobs[slot(job)]?.state !== "running") follow({ ...job });
  }
}

export function progress(verb) {
  const job = jobOf(verb);
  if (job?.state === "failed") return refusal(job.problem);
  if (job?.state === "cancelled") return h("p", { class: "help", role: "status" }, "Cancelled.");
  if (job?.state !== "running") return null;
  const [label, done, total] = job.progress;
  const cancel = () => ask(`jobs/${job.id}`, { method: "DELETE" }).catch(complain);
  const words = job.cancelling ? "Cancelling…" : total > 1 ? `${label}: ${done} of ${total}` : `${label}…`;
  return h(
    "div",
    { class: "job" },
    h("span", { role: "status" }, words),
    h(
      "progress",
      total > 1 ? { key: "counted", max: total, value: done, "aria-label": label } : { "aria-label": label },
    ),
    button("Cancel", cancel, { disabled: !job.id }),
  );
}
