// Which runs are drawn as one line, and each line's colour and name.
import { remembering } from "./api.js";
import { dealColours } from "./colours.js";
import { naturally } from "./format.js";
import { chosen, drawn, isAlive } from "./state.js";

/** @typedef {import("./state.js").Run} Run */
/** @typedef {{key: string, name: string, colour: number, runs: Run[]}} Line */
/** @typedef {Record<string, Record<string, string>>} Settings By run, and then by key. */

/**
 * Seeds can be compared if they ended alike, or have yet to end. One that was cut short stands alone.
 * @param {Run} run
 */
function bandOf(run) {
  const stage = isAlive(run) ? "alive" : ["done", "paused", "pruned"].includes(run.state) && run.state;
  return chosen.bands && stage ? `${stage} ${run.family}` : `run ${run.id}`;
}

/** @returns {Line[]} */
export function lines() {
  /** A seed that was run again is no new seed, so it begins another band. @type {Map<string, number>} */
  const repeats = new Map();
  const groups = [...Map.groupBy(drawn(), (run) => {
    const seed = `${run.seed} ${bandOf(run)}`;
    repeats.set(seed, (repeats.get(seed) ?? 0) + 1);
    return `${repeats.get(seed)} ${bandOf(run)}`;
  }).values()];
  const colours = dealColours(groups.map((runs) => runs.map((run) => run.id)));
  const names = Map.groupBy(groups, sharedName);
  return groups.map((runs, i) => {
    const name = sharedName(runs);
    const plain = name && names.get(name)?.length === 1;
    const key = JSON.stringify(runs.map((run) => run.id));
    return { key, runs, colour: colours[i], name: plain ? name : listedName(runs) };
  });
}

/** No other line has these runs, and so none has this name. @param {Run[]} runs */
function listedName(runs) {
  const names = runs.map((run) => run.name);
  return names.length > 3 ? `${names[0]} and ${names.length - 1} more` : names.join(", ");
}

/** @param {Run[]} runs */
function sharedName(runs) {
  let name = runs[0].name;
  if (runs.length === 1) return name;
  while (!runs.every((run) => run.name.startsWith(name))) name = name.slice(0, -1);
  return name.replace(/[-_/=\s]*(seed)?[-_/=\s]*\d*$/, "");
}

const askSettings = remembering("settings");

/** @param {Run[]} runs @returns {Promise<Settings>} */
export async function settingsOf(runs) {
  const answer = await askSettings({ run: runs.map((run) => run.id) }, runs.map((run) => run.settings));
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
