// All that the page knows. It is drawn from this alone, after every change.

const readRoute = () => ({ scenario: "", tab: "", ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) });

export const state = {
  route: readRoute(), // in the address, so that Back, a reload and a bookmark work
  tick: 0, // raised when the folder may have changed
  loaded: {}, // the server's answers, by name
  kept: JSON.parse(sessionStorage.getItem("kept") ?? "{}"), // what was typed, by scenario; it outlives a reload
  jobs: {},
  recommendation: null,
  notice: null, // a refusal or a question, which stays on screen
  locked: false,
  uploading: "",
};

let draw;
let isDue = false;

export function update(change = {}) {
  Object.assign(state, change);
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    sessionStorage.setItem("kept", JSON.stringify(state.kept));
    draw();
  });
}

export function drawWith(drawer) {
  draw = drawer;
  addEventListener("hashchange", () => update({ route: readRoute(), notice: null, tick: state.tick + 1 }));
  addEventListener("focus", refresh);
  update();
}

export const refresh = () => update({ tick: state.tick + 1 });
export const complain = (error) => update({ notice: { text: error.message, tone: "bad" } });
export const address = (route) => `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;
export const tabAddress = (tab, more) => address({ scenario: state.route.scenario, tab, ...more });
export const go = (hash) => (location.hash = hash);

// What was typed for the open scenario.
export function own() {
  const name = `${state.loaded.home?.value?.folder}/${state.route.scenario}`;
  return (state.kept[name] ??= {
    pending: [],
    edits: 0,
    resets: 0,
    choices: {},
    orders: {},
    picked: "0",
    trying: null,
  });
}

export function keep(change) {
  Object.assign(own(), change);
  update();
}

// An answer of the server, asked for again when `key` changes: one request at a time, and the latest key next.
// The earlier answer stays meanwhile, unless it was for another `scope`.
export function need(name, scope, key, load) {
  if (state.loaded[name]?.scope !== scope) state.loaded[name] = { scope };
  const entry = state.loaded[name];
  if (!entry.busy && entry.key !== key) {
    entry.busy = true;
    load()
      .then(
        (value) => ({ value, error: null }),
        (error) => ({ error }),
      )
      .then((outcome) => {
        Object.assign(entry, outcome, { key, busy: false });
        update();
      });
  }
  return entry;
}
