// Building the page. Strings always become text nodes, never markup.

export const byId = (id) => document.getElementById(id);

const present = (children) =>
  children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");

/** h("a.row.urgent", {href, onclick}, ...children); the attributes may be left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

export const fill = (element, ...children) => element.replaceChildren(...present(children));

export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, label);

export const field = (label, control, hint) =>
  h("label.field", h("span", label), control, hint && h("small", hint));

export const select = (attributes, options, chosen) =>
  h("select", attributes,
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));

export const card = (title, ...children) => h("section.card", h("h2", title), children);

const drawn = new WeakMap();

/** Draw again only if `data` changed, and give the focus back to the control that had it. */
export function redraw(element, data, draw) {
  const signature = document.documentElement.lang + JSON.stringify(data);
  if (drawn.get(element) === signature) return;
  drawn.set(element, signature);
  const focused = element.contains(document.activeElement) && document.activeElement;
  fill(element, draw());
  if (!focused || focused.isConnected) return;
  const name = (each) => each.dataset.id ?? each.getAttribute("href") ?? each.textContent;
  const twin = [...element.querySelectorAll(focused.tagName)].find((e) => name(e) === name(focused));
  (twin ?? byId("page")).focus({ preventScroll: true });
}

let toastTimer;

export function toast(text, { failed = false } = {}) {
  fill(byId("toast"), h(failed ? "p.failed" : "p", failed ? "✕ " : "✓ ", text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(byId("toast")), failed ? 12000 : 4000);
}
