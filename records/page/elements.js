// Making elements. Every text goes into a text node or an attribute, and none is parsed as markup.

/** Less what XML forbids, and what would break a line or reorder the text around it. */
export function plain(text) {
  return String(text)
    .replace(/[\t\n\r\u2028\u2029]/gu, " ")
    .replace(/[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu, "\ufffd");
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === false) continue;
    element.setAttribute(name, typeof value === "number" ? +value.toFixed(2) : plain(value));
  }
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) element.append(child);
    else if (child || child === 0) element.append(plain(child));
  }
  return element;
}

export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Leaves `parent` alone if nothing would change, and otherwise keeps the focus on the same id. */
export function refill(parent, ...children) {
  const fresh = [...html("div", {}, children).childNodes];
  const old = parent.childNodes;
  if (fresh.length === old.length && fresh.every((node, i) => node.isEqualNode(old[i]))) return;

  const focused = parent.contains(document.activeElement) && document.activeElement.id;
  parent.replaceChildren(...fresh);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** What the reader has chosen, by the id of its control. It outlasts every redrawing. */
export const choices = new Map();

/** Of `options`, each with an `id` and a `name`: the chosen one, or else the first. */
export function chosen(id, options) {
  return options.find((option) => option.id === choices.get(id)) ?? options[0];
}

/** Nothing where there is no choice. */
export function menu(id, title, options) {
  const current = chosen(id, options);
  const items = options.map((option) =>
    html("option", { value: option.id, selected: option === current }, option.name),
  );
  return options.length > 1 && html("label", {}, title, html("select", { id }, items));
}
