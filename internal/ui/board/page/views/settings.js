import { choice, el, empty, refresh, swatch } from "../dom.js";
import { count, number } from "../format.js";
import { differing, keysOf, lines, settingsOf } from "../lines.js";
import { announce, drawn } from "../state.js";

/** @typedef {import("../lines.js").Line} Line */
/** @typedef {import("../lines.js").Settings} Settings */

const node = el("div");
let everything = false;

/** @param {Line} line @param {Settings} settings @param {string} key */
function valueOf(line, settings, key) {
  return [...new Set(line.runs.map((run) => settings[run.id]?.[key]))].map((value) => (value === "" ? '""' : (value ?? "–"))).join(", ");
}

/** @param {Line} line */
function score(line) {
  const returns = line.runs.flatMap((run) => run.return ?? []);
  if (returns.length < 2) return number(returns[0]);
  const steps = line.runs.map((run) => run.steps);
  const level = Math.min(...steps) >= 0.95 * Math.max(...steps);
  if (!level) return returns.map((v) => number(v)).join(", ");
  return `${number(returns.reduce((a, b) => a + b) / returns.length)}, the mean of ${returns.length} seeds`;
}

/** @param {Line[]} all @param {Settings} settings @param {string[]} keys */
function table(all, settings, keys) {
  const who = (/** @type {Line} */ line) => el("span.who", { title: line.name }, swatch(line.colour), el("span", {}, line.name));
  const cells = keys.map((key) => {
    const values = all.map((line) => valueOf(line, settings, key));
    const groups = [...Map.groupBy(values, String).values()].sort((a, b) => b.length - a.length);
    const usual = groups[0].length > (groups[1]?.length ?? 0) ? groups[0][0] : null;
    return values.map((value) => el("td.code", { class: `code ${value !== usual ? "unusual" : ""}` }, value));
  });
  const head = (/** @type {string} */ scope, /** @type {import("../dom.js").Child} */ text) => el("th", { scope }, text);
  const key = (/** @type {string} */ text) => el("code", {}, text);
  const rows = all.length > keys.length // the longer list goes down the page
    ? [[head("col", "Run"), head("col", "Training return"), keys.map((k) => head("col", key(k)))],
      ...all.map((line, i) => [head("row", who(line)), el("td", {}, score(line)), cells.map((row) => row[i])])]
    : [[head("col", "Setting"), all.map((line) => head("col", who(line)))],
      [head("row", "Training return"), all.map((line) => el("td", {}, score(line)))],
      ...keys.map((k, i) => [head("row", key(k)), cells[i]])];
  const [first, ...rest] = rows.map((row) => el("tr", {}, row));
  return el("div.card.scrolls", { tabindex: 0 }, el("table", {}, el("thead", {}, first), el("tbody", {}, rest)));
}

/** @type {import("../state.js").View} */
export default {
  title: "Settings",
  node,
  async update() {
    const [all, settings] = [lines(), await settingsOf(drawn())];
    const differ = differing(settings);
    const keys = everything || !differ.length ? keysOf(settings) : differ;
    refresh(node, [all.map((line) => [line.name, line.colour, score(line)]), settings, keys], () => {
      if (!all.length) return empty("No run is drawn", "Tick some in the list, to compare their settings.");
      const which = choice("Settings", [[false, "Those that differ"], [true, "All"]], everything, (value) => ((everything = value), announce()));
      const runs = count(drawn().length, "run");
      const note = differ.length ? `${count(differ.length, "setting")} of ${runs} differ${differ.length > 1 ? "" : "s"}` : `Every setting of ${runs}`;
      return [el("div.toolbar", {}, differ.length > 0 && which, el("span.notes", {}, note)), table(all, settings, keys)];
    });
  },
};
