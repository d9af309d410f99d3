import { ask, byId, element, showError, whileBusy } from "./client.js";
import { startWhatIf } from "./whatif.js";

async function openTab(name) {
  showError("");
  for (const button of byId("tabs").children) {
    button.ariaPressed = button.dataset.tab === name;
    byId(button.dataset.tab).hidden = button.dataset.tab !== name;
  }
  if (name === "trends" && !byId("trends").hasChildNodes()) {
    await ask("page/trends").then(({ html }) => showHtml(byId("trends"), html), (error) => showError(error.message));
  }
}

function downloadLink([name, encoded]) {
  const binary = atob(encoded);
  const bytes = new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
  return element("a", { href: URL.createObjectURL(new Blob([bytes])), download: name }, `Download ${name}`);
}

// Ask for a result, and show it with links to its files in place of the last one.
async function showResult(address, body, downloads, summary) {
  for (const link of downloads.children) URL.revokeObjectURL(link.href);
  downloads.replaceChildren();
  showHtml(summary, "");
  const { html, files } = await ask(address, body);
  downloads.replaceChildren(...Object.entries(files).map(downloadLink));
  showHtml(summary, html);
}

function upload(verb) {
  const body = new FormData();
  body.append("file", byId("file").files[0]);
  return showResult(`page/upload/${verb}`, body, byId("downloads"), byId("file-summary"));
}

function backtest() {
  const { last, delay } = byId("replay").elements;
  const body = { last: last.value ? last.valueAsNumber : null, delay: delay.value };
  return showResult("page/backtest", body, byId("backtest-downloads"), byId("backtest-report"));
}

async function start() {
  try {
    const form = await ask("page/form");
    document.title = `Setpoint: ${form.name}`;
    byId("name").textContent = form.name;
    byId("sign-in").hidden = true;
    byId("tabs").hidden = false;
    byId("run-file").hidden = !form.answerable;
    document.querySelector("[data-tab=backtest]").hidden = !form.objective;
    openTab("what-if");
    startWhatIf(form);
  } catch (error) {
    const needsToken = error.status === 401;
    byId("name").textContent = needsToken ? "Sign in" : "Not connected";
    byId("sign-in").hidden = !needsToken;
    if (!needsToken) showError(error.message);
    else if (sessionStorage.getItem("token")) showError("That is not this server’s token.");
  }
}

for (const button of byId("tabs").children) button.onclick = () => openTab(button.dataset.tab);
for (const verb of ["predict", "run"]) {
  const button = byId(`${verb}-file`);
  button.onclick = () => whileBusy(button, () => upload(verb));
  byId("file").addEventListener("change", () => (button.disabled = !byId("file").files.length));
}
byId("replay").onsubmit = (event) => {
  event.preventDefault();
  whileBusy(byId("run-backtest"), backtest);
};
byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", byId("token").value.replace(/[^!-~]/g, ""));
  start();
};
start();
