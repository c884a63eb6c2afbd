import { byId, el, openDialog } from "./dom.js";
import { step } from "./sidebar.js";
import { toggleTheme } from "./theme.js";

const manual = {
  Anywhere: [["1 – 7", "Go to a view"], ["j k", "Next and previous run"], ["/", "Filter the runs"], ["d", "Dark or light"], ["?", "These keys"]],
  "In the list of runs": [["↑ ↓", "Choose a run"], ["Space", "Draw or hide it"], ["Enter", "Draw it alone"]],
  Curves: [["x", "Steps or time"], ["[ ]", "Less or more smoothing"], ["b", "Seeds as a band"], ["l", "Log scale"], ["+ - 0", "Zoom in, out, and to the whole"]],
  "On a chart": [["← →", "Read the values"], ["Shift ← →", "Pan"], ["Tab", "Go to its findings"]],
  Watch: [["p", "Play or pause"], [".", "One step"], ["n", "A new episode, with the newest policy"]],
};

function showKeys() {
  const row = (/** @type {string[]} */ [keys, what]) => [el("dt", {}, keys.split(" ").map((key) => (key === "–" ? key : el("kbd", {}, key)))), el("dd", {}, what)];
  openDialog("Keys", el("div.keys", {}, Object.entries(manual).map(([place, keys]) => el("section", {}, el("h3", {}, place), el("dl", {}, keys.map(row))))));
}

/** @param {() => Record<string, () => void>} more Gives the keys of the tabs and of the present view. */
export function startKeys(more) {
  byId("help").onclick = showKeys;
  document.addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const shortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
    if (event.defaultPrevented || shortcut || target.matches("input[type=search], select") || document.querySelector("dialog[open]")) return;
    /** @type {Record<string, () => void>} */
    const keys = { j: () => step(1), k: () => step(-1), "/": () => byId("filter").focus(), d: toggleTheme, "?": showKeys, ...more() };
    if (!keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  });
}
