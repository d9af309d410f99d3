// The first screens: the token, and the folder.
import { ask, home } from "../client.js";
import { h } from "../dom.js";
import { address, complain, go, state, update } from "../state.js";
import { dropZone } from "../uploads.js";
import { actions, button, card, heading, labelled, link, refusal } from "../widgets.js";

export function signIn() {
  const onsubmit = (event) => {
    event.preventDefault();
    const token = event.target.elements.token.value.trim();
    // A server's token is printable ASCII, and a header can carry nothing else.
    const isPossible = /^[!-~]+$/.test(token);
    sessionStorage.setItem("token", isPossible ? token : "?");
    update({ locked: !isPossible, loaded: {} });
  };
  const field = h("input", {
    name: "token",
    type: "password",
    autocomplete: "current-password",
    required: true,
    appear: (e) => e.focus(),
  });
  return h(
    "form",
    { class: "card narrow", onsubmit },
    heading("Sign in", "Whoever started this server has its token."),
    labelled("Token", field),
    sessionStorage.getItem("token") && refusal("That is not this server’s token."),
    actions(h("button", { class: "primary" }, "Open")),
  );
}

export function start() {
  const { scenarios, tables } = home().value;
  const tryExample = () =>
    ask("example", { method: "POST" }).then(({ file }) => go(address({ scenario: file, tab: "history" })), complain);
  const entry = (title, note, route) =>
    h("li", {}, link([h("b", {}, title), note && h("small", {}, note)], address(route)));
  return [
    heading(
      "From history to setpoints",
      "Setpoint learns from what your plant has run, and recommends the settings that meet the limits at least cost.",
    ),
    scenarios.length > 0 &&
      card(
        "Open a scenario",
        "",
        h(
          "ul",
          { class: "entries" },
          scenarios.map(({ name, file }) => entry(name, file, { scenario: file, tab: state.route.tab })),
        ),
      ),
    card(
      "Start from a history file",
      "A row for each heat, plate or batch: what was ordered, what was set, and what was measured.",
      dropZone(
        "Drop a history file here, or choose one",
        "Excel, CSV, OpenDocument or Parquet. It is copied into this folder.",
        (table) => go(address({ table })),
      ),
      tables.length > 0 && h("h3", {}, "Or use one that is in the folder"),
      h(
        "ul",
        { class: "entries" },
        tables.map(({ name }) => entry(name, "", { table: name })),
      ),
      actions(button("Try a simulated plate mill", tryExample)),
    ),
  ];
}
