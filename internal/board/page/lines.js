// Which runs are drawn as one line, and each line's colour and name.
import { remembering } from "./api.js";
import { naturally } from "./format.js";
import { chosen, drawn } from "./state.js";

/** @typedef {import("./state.js").Run} Run */
/** @typedef {{key: string, name: string, colour: number, runs: Run[]}} Line */
/** @typedef {Record<string, Record<string, string>>} Settings By run, and then by key. */

const palette = 10;

/** A line keeps its colour while others come and go. @type {Map<string, number>} */
let colours = new Map();

/** @param {string[]} keys */
function dealColours(keys) {
  colours = new Map([...colours].filter(([key]) => keys.includes(key)));
  const uses = Array(palette).fill(0);
  for (const colour of colours.values()) uses[colour]++;
  for (const key of keys.filter((key) => !colours.has(key))) {
    const colour = uses.indexOf(Math.min(...uses));
    colours.set(key, colour);
    uses[colour]++;
  }
}

/** @returns {Line[]} */
export function lines() {
  const groups = Map.groupBy(drawn(), (run) => (chosen.bands ? run.family : run.id));
  dealColours([...groups.keys()]);
  return [...groups].map(([key, runs]) => ({ key, runs, colour: colours.get(key) ?? 0, name: sharedName(runs) }));
}

/** @param {Run[]} runs */
function sharedName(runs) {
  let name = runs[0].name;
  if (runs.length === 1) return name;
  while (!runs.every((run) => run.name.startsWith(name))) name = name.slice(0, -1);
  return name.replace(/[-_/=\s]*(seed)?[-_/=\s]*\d*$/, "") || `${runs[0].name}, …`;
}

const askSettings = remembering("settings");

/** @param {Run[]} runs @returns {Promise<Settings>} */
export async function settingsOf(runs) {
  const answer = await askSettings({ run: runs.map((run) => run.id) }, runs.map((run) => run.family));
  return Object.fromEntries(runs.map((run) => [run.id, typeof answer[run.id] === "object" ? answer[run.id] : {}]));
}

/** Every key that any of the runs has, the plain ones first. @param {Settings} settings */
export function keysOf(settings) {
  const rank = (/** @type {string} */ key) => (key === "environment" ? 0 : key === "algo" ? 1 : key.includes(".") ? 3 : 2);
  return [...new Set(Object.values(settings).flatMap(Object.keys))].sort((a, b) => rank(a) - rank(b) || naturally(a, b));
}

/** The keys whose values are not the same in all. @param {Settings} settings */
export function differing(settings) {
  const all = Object.values(settings);
  return keysOf(settings).filter((key) => all.some((one) => one[key] !== all[0][key]));
}
