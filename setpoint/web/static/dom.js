// Views describe the page, and this changes only what differs, so that focus and typing survive a redraw.
// Text is always set as text. The one way in for markup is `html`, for what the server's templates drew.

export const h = (tag, properties = {}, ...children) => ({ tag, properties, children: children.flat() });

const drawn = new WeakMap();
const isElement = (view) => typeof view === "object" && view !== null;
const textOf = (view) => (typeof view === "string" || typeof view === "number" ? String(view) : "");
const SPECIAL = ["key", "html", "value", "checked", "open", "appear"];

export function patch(parent, views) {
  views.forEach((view, at) => {
    const old = parent.childNodes[at];
    const before = old && drawn.get(old);
    if (!isElement(view) && old && !before) {
      if (old.data !== textOf(view)) old.data = textOf(view);
    } else if (isElement(view) && before?.tag === view.tag && before.properties.key === view.properties.key) {
      fill(old, view, before);
    } else {
      const node = isElement(view) ? document.createElement(view.tag) : document.createTextNode(textOf(view));
      parent.insertBefore(node, old ?? null);
      if (old) discard(old);
      if (isElement(view)) fill(node, view);
      view?.properties?.appear?.(node);
    }
  });
  while (parent.childNodes.length > views.length) discard(parent.lastChild);
}

function discard(node) {
  node.querySelectorAll?.(".js-plotly-plot").forEach((chart) => Plotly.purge(chart));
  node.remove();
}

function fill(element, view, before) {
  const now = view.properties;
  const then = before?.properties ?? {};
  drawn.set(element, view);
  for (const name of Object.keys({ ...then, ...now })) {
    if (name.startsWith("on")) {
      if (!(name in then)) element.addEventListener(name.slice(2), handle);
    } else if (!SPECIAL.includes(name) && now[name] !== then[name]) {
      if (now[name] == null || now[name] === false) element.removeAttribute(name);
      else element.setAttribute(name, now[name] === true ? "" : now[name]);
    }
  }
  if (!("html" in now)) {
    patch(element, view.children);
  } else if (now.html !== then.html) {
    showHtml(element, now.html);
    makeSortable(element);
  }
  // A field keeps what is being typed until its value changes. Its options or its ends may also displace it.
  const isReshaped = view.children.length !== before?.children.length || now.min !== then.min || now.max !== then.max;
  for (const name of ["value", "checked", "open"]) {
    const isDue = now[name] !== then[name] || (name === "value" && isReshaped);
    if (name in now && isDue && element[name] !== now[name]) element[name] = now[name];
  }
}

function handle(event) {
  drawn.get(event.currentTarget).properties[`on${event.type}`]?.(event);
}
