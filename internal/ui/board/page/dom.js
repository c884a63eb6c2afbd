// Every element is made here, from nodes and plain text, so users' text can never become markup.

/** @typedef {Node | string | number | null | undefined | false | Child[]} Child */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @template {Element & ElementCSSInlineStyle} T
 * @param {T} node
 * @param {Record<string, any>} attributes Those that begin with "on" are listeners, and "style" is an object.
 * @param {Child[]} children
 */
function furnish(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") for (const key in value) node.style.setProperty(key, value[key]);
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && (value !== false || name.startsWith("aria-"))) node.setAttribute(name, value);
  }
  fill(node, children);
  return node;
}

/**
 * @param {string} selector A tag and its classes, as in "div.card.wide".
 * @param {Record<string, any>} [attributes]
 * @param {...Child} children
 * @returns {HTMLElement}
 */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return furnish(document.createElement(tag), { class: classes.join(" ") || null, ...attributes }, children);
}

/** @param {string} tag @param {Record<string, any>} [attributes] @param {...Child} children */
export function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {Element} node @param {...Child} children */
export function fill(node, ...children) {
  const flat = /** @type {any[]} */ (children).flat(Infinity);
  node.replaceChildren(...flat.filter((child) => child != null && child !== false));
}

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * Fills a node again only if what it shows has changed. Focus stays with the element of the same data-key.
 * @param {Element} node @param {unknown} facts @param {() => Child} build
 */
export function refresh(node, facts, build) {
  const text = JSON.stringify(facts);
  if (shown.get(node) === text) return;
  shown.set(node, text);
  const key = node.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  fill(node, build());
  if (key) /** @type {HTMLElement?} */ (node.querySelector(`[data-key="${CSS.escape(key)}"]`))?.focus({ preventScroll: true });
}

/** Makes these a node's children, and leaves alone those that are in place. @param {Element} parent @param {Element[]} children */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  children.forEach((child, i) => parent.children[i] === child || parent.insertBefore(child, parent.children[i] ?? null));
}

/** What a view shows when it has nothing else. @param {string} title @param {...Child} more */
export const empty = (title, ...more) => el("div.empty", {}, el("h2", {}, title), more.map((line) => line && el("p", {}, line)));

/** @param {number} colour A place in the palette. */
export const swatch = (colour) => el("i.swatch", { style: { "--hue": `var(--line-${colour})` } });

/**
 * Buttons of which one is pressed.
 * @template T
 * @param {string} label @param {[T, string][]} options @param {T} chosen @param {(value: T) => void} choose
 */
export function choice(label, options, chosen, choose) {
  const button = (/** @type {[T, string]} */ [value, text]) =>
    el("button", { "aria-pressed": value === chosen, "data-key": `${label} ${text}`, onclick: () => choose(value) }, text);
  return el("div.choice", { role: "group", "aria-label": label }, options.map(button));
}

/** @param {Child} title @param {Child} body */
export function openDialog(title, body) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("dialog"));
  const close = el("button.quiet", { onclick: () => dialog.close() }, "Close");
  fill(dialog, el("div.dialog-head", {}, el("h2", { id: "dialog-title" }, title), close), el("div.dialog-body", {}, body));
  dialog.onclick = (event) => event.target === dialog && dialog.close();
  if (!dialog.open) dialog.showModal();
  return dialog;
}
