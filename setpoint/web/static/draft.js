// The scenario being edited. Each edit is pending until the server has written it to the file.
import { ask } from "./client.js";
import { keep, need, own, state } from "./state.js";

export const LAYOUT = ["sheet", "header", "decimal", "dates", "encoding", "separator"];

// The version that edits rest on, and which orders each of its specs is for.
const conditionsOf = ({ document }) => JSON.stringify([document.specs ?? []].flat().map((spec) => spec?.when));
const baseOf = (read) => ({ base: read.version, conditions: conditionsOf(read) });

export function draft() {
  const [query, mine] = [{ scenario: state.route.scenario }, own()];
  return need("draft", query.scenario, `${state.tick} ${mine.edits}`, async () => {
    const edits = [...mine.pending];
    if (!edits.length) {
      const read = await ask("scenario", { query });
      if (!mine.pending.length) Object.assign(mine, baseOf(read));
      return read;
    }
    try {
      const reply = await ask("scenario", { query, method: "PATCH", body: { version: mine.base, edits } });
      if (reply.saved) {
        Object.assign(mine, baseOf(reply), { pending: mine.pending.filter((each) => !edits.includes(each)) });
      }
      return reply;
    } catch (error) {
      if (![409, 422].includes(error.status)) throw error;
      return { ...(await ask("scenario", { query })), saved: false, refusal: error };
    }
  });
}

export const edit = (...edits) => keep({ pending: [...own().pending, ...edits], edits: own().edits + 1 });
export const set = (keys, value) => edit({ keys, value: value === "" ? null : value });
export const discard = () => keep({ pending: [], edits: own().edits + 1, resets: own().resets + 1 });
export const saveOver = (read) => keep({ ...baseOf(read), edits: own().edits + 1 });
// An edit finds its spec by position, so once those have changed it would land on another grade's.
export const canSaveOver = (read) =>
  own().conditions === conditionsOf(read) || !own().pending.some(({ keys }) => keys?.[0] === "specs");

export const at = (...keys) =>
  keys.reduce((held, key) => (held && Object.hasOwn(held, key) ? held[key] : undefined), draft().value.document) ??
  undefined;
export const namesAt = (...keys) => {
  const held = at(...keys);
  return Array.isArray(held) ? held : typeof held === "object" ? Object.keys(held) : [];
};

// The file's faults, or once it has none, those that show when its history is read.
export function faults() {
  const { faults: own, saved } = draft().value;
  const read = state.loaded.form;
  return (own.length || !saved || read?.scope !== state.route.scenario ? own : (read.value?.faults ?? [])).map(
    reworded,
  );
}

// What is merely not filled in yet gets a prompt, where the file's author would be told of its syntax.
function reworded({ keys, problem }) {
  const isBlank = keys.length > 0 && Object.keys(at(...keys) ?? {}).length === 0 && typeof at(...keys) !== "boolean";
  if (isBlank && keys.join() === "setpoints")
    return { keys, problem: "Give at least one column the role of setpoint." };
  if (isBlank && keys[0] === "target")
    return { keys, problem: "Give the target: a number, or a context column’s name." };
  if (isBlank && keys[2] === "when" && keys.length <= 4) return { keys, problem: "Say which orders this spec is for." };
  return { keys, problem };
}

// With `below`, also the faults of whatever these keys hold.
export function faultsAt(keys, below = true) {
  const isThere = (fault) => keys.every((key, depth) => fault.keys[depth] === key);
  return faults().filter((fault) => isThere(fault) && (below || fault.keys.length === keys.length));
}

// A file of the folder, as the scenario's own file must name it.
export function fromScenario(name) {
  const [here, there] = [state.route.scenario.split("/").slice(0, -1), name.split("/")];
  while (here.length && here[0] === there[0]) for (const parts of [here, there]) parts.shift();
  return [...here.map(() => ".."), ...there].join("/");
}

// How history's file was read. Roles don't change that.
export function preview() {
  const { scenario } = state.route;
  const reading = ["path", "columns", ...LAYOUT].map((key) => at("data", key));
  const files = state.loaded.home.value.tables;
  const key = JSON.stringify([reading, files, draft().value.saved]);
  return need("preview", scenario, key, () => ask("preview", { query: { scenario } }));
}
