// Requests to the server. A refusal throws the server's own words.
import { need, state, update } from "./state.js";

async function send(path, { query = {}, body, method = body ? "POST" : "GET", signal } = {}) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const isJson = body && !(body instanceof FormData);
  if (isJson) headers["Content-Type"] = "application/json";
  const request = { method, headers, signal, body: isJson ? JSON.stringify(body) : body };
  const response = await fetch(`page/${path}?${new URLSearchParams(query)}`, request).catch(() => {
    throw new Error("The server does not answer. Is “setpoint serve” still running?");
  });
  if (response.ok) return response;
  if (response.status === 401) update({ locked: true });
  const refusal = await response
    .json()
    .catch(() => ({ detail: `The server met a fault (status ${response.status}).` }));
  throw Object.assign(new Error(refusal.detail), refusal, { status: response.status });
}

export const ask = async (path, options) => (await send(path, options)).json();

// A link can't carry the token, so the file is fetched first.
export async function download(path, name) {
  const href = URL.createObjectURL(await (await send(path)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// The folder's scenarios, tables, results and running jobs.
export const home = () => need("home", "", state.tick, () => ask("home"));

// The saved scenario with its history: an order's fields, or else its faults.
export function form() {
  const { scenario } = state.route;
  const key = `${state.tick} ${state.loaded.draft?.value?.version}`;
  return need("form", scenario, key, () => ask("form", { query: { scenario } }));
}
