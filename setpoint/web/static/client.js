export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A GET, or with a body (a form or any JSON) a POST. A refusal throws the server's own words.
export async function ask(address, body) {
  const request = { headers: {} };
  const token = sessionStorage.getItem("token");
  if (token) request.headers.Authorization = `Bearer ${token}`;
  if (body instanceof FormData) {
    Object.assign(request, { method: "POST", body });
  } else if (body) {
    Object.assign(request, { method: "POST", body: JSON.stringify(body) });
    request.headers["Content-Type"] = "application/json";
  }
  const response = await fetch(address, request).catch(() => {
    throw new Error("The server does not answer. Is `setpoint serve` still running?");
  });
  if (response.ok) return response.json();
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const detail = isJson ? (await response.json()).detail : await response.text();
  throw Object.assign(new Error(detail), { status: response.status });
}

export function showError(message) {
  Object.assign(byId("error"), { textContent: message, hidden: !message });
}

// Run a button's work, with the button showing that it is busy.
export async function whileBusy(button, work) {
  const label = button.textContent;
  Object.assign(button, { disabled: true, textContent: "Working…" });
  showError("");
  try {
    await work();
  } catch (error) {
    showError(error.message);
  } finally {
    Object.assign(button, { disabled: false, textContent: label });
  }
}
