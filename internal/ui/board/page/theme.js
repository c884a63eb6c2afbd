import { byId, el } from "./dom.js";
import { announce } from "./state.js";

const system = matchMedia("(prefers-color-scheme: dark)");

/** @type {Map<string, string>} */
const colours = new Map();

export const isDark = () => (document.documentElement.dataset.theme ?? (system.matches ? "dark" : "light")) === "dark";

/** One of the style sheet's colours, for a canvas. @param {string} name @param {number} [opacity] */
export function colour(name, opacity = 1) {
  if (!colours.has(name)) {
    const probe = document.body.appendChild(el("i", { style: { color: `var(--${name})` } }));
    colours.set(name, getComputedStyle(probe).color);
    probe.remove();
  }
  return String(colours.get(name)).replace(")", `, ${opacity})`);
}

function apply() {
  const stored = localStorage.getItem("theme");
  if (stored) document.documentElement.dataset.theme = stored;
  else delete document.documentElement.dataset.theme;
  byId("theme").textContent = isDark() ? "Light" : "Dark";
  colours.clear();
}

/** Going back to the system's theme means following it again. */
export function toggleTheme() {
  if (isDark() !== system.matches) localStorage.removeItem("theme");
  else localStorage.setItem("theme", isDark() ? "light" : "dark");
  apply();
  announce();
}

export function startTheme() {
  apply();
  byId("theme").onclick = toggleTheme;
  system.onchange = () => (apply(), announce());
}
