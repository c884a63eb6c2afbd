// What the page knows, and what the user has chosen. The choices are kept in the address, so a view can be bookmarked.
import { encode } from "./api.js";
import { naturally } from "./format.js";

/**
 * @typedef {object} Mark A finding in brief.
 * @property {string} code
 * @property {"fault" | "warning"} severity
 * @property {number} count
 * @property {string} headline
 * @property {number?} steps
 * @property {number?} seconds
 *
 * @typedef {object} Run
 * @property {string} id
 * @property {string} name
 * @property {string} serial It stays the same if the folder is renamed.
 * @property {string} environment
 * @property {string} algo
 * @property {string} seed
 * @property {string} family The same for runs that differ only in their seeds.
 * @property {string} settings It changes when they do.
 * @property {"running" | "waiting" | "done" | "interrupted" | "paused" | "pruned" | "stopped" | "died"
 *   | "unknown"} state
 * @property {string} [note]
 * @property {number} steps
 * @property {number} total
 * @property {number} seconds
 * @property {number} rate
 * @property {number?} return Of recent lives in training.
 * @property {number} [score] From its sweep's evaluation.
 * @property {number} [rating] In self-play.
 * @property {number} changed
 * @property {string} version
 * @property {string} [machinery]
 * @property {Mark[]} findings
 *
 * @typedef {object} View
 * @property {string} title
 * @property {HTMLElement} node
 * @property {() => void | Promise<void>} update
 * @property {boolean} [polls] What it shows may change while the list of runs does not.
 * @property {() => void} [leave]
 * @property {Record<string, () => void>} [keys]
 */

export const mostDrawn = 300;

export const known = {
  root: "",
  cut: false,
  missing: false,
  locked: false,
  runs: /** @type {Run[]} */ ([]),
  sweeps: /** @type {string[]} */ ([]),
  tournaments: /** @type {string[]} */ ([]),
};

const defaults = {
  view: "curves",
  run: "",
  sweep: "",
  tournament: "",
  filter: "",
  /** The runs that are ticked. Null means those of the chosen run's environment. */
  draw: /** @type {string[] | null} */ (null),
  axis: /** @type {"steps" | "seconds"} */ ("steps"),
  smooth: 0.3,
  bands: true,
  log: false,
  zoom: /** @type {number[] | null} */ (null),
};

export const chosen = { ...defaults };

export const changes = new EventTarget();

export const announce = () => void changes.dispatchEvent(new Event("change"));

/** @type {number | undefined} */
let saving;

/** @param {Partial<typeof defaults>} some */
export function choose(some) {
  Object.assign(chosen, some);
  clearTimeout(saving); // browsers limit how often the address may change
  saving = setTimeout(() => {
    const changed = Object.entries(chosen).filter(([key, value]) => value !== /** @type {any} */ (defaults)[key]);
    const text = changed.map(([key, value]) => [key, Array.isArray(value) && !value.length ? "" : value]);
    history.replaceState(null, "", `#${encode(Object.fromEntries(text))}`);
  }, 150);
  announce();
}

export function readAddress() {
  const query = new URLSearchParams(location.hash.slice(1));
  const zoom = query.getAll("zoom").map(Number);
  const smooth = Number(query.get("smooth") ?? defaults.smooth);
  Object.assign(chosen, {
    view: query.get("view") ?? defaults.view,
    run: query.get("run") ?? "",
    sweep: query.get("sweep") ?? "",
    tournament: query.get("tournament") ?? "",
    filter: query.get("filter") ?? "",
    draw: query.has("draw") ? query.getAll("draw").filter(Boolean) : null,
    axis: query.get("axis") === "seconds" ? "seconds" : "steps",
    smooth: smooth >= 0 && smooth <= 1 ? smooth : defaults.smooth,
    bands: query.get("bands") !== "false",
    log: query.get("log") === "true",
    zoom: zoom.length === 2 && zoom[0] < zoom[1] && Number.isFinite(zoom[1] - zoom[0]) ? zoom : null,
  });
}

/** @param {Run} run */
export const isAlive = (run) => run.state === "running" || run.state === "waiting";

/** Stands in until the user chooses a run: the newest, but not one that would cut in on a living run. */
let followed = "";

/** Makes the choices follow the runs whose folders have been renamed. @param {Run[]} before */
function followRenames(before) {
  // A new folder may get a removed one's serial.
  const identity = (/** @type {Run} */ run) => `${run.serial} ${run.family} ${run.seed}`;
  const now = new Map(known.runs.map((run) => [identity(run), run.id]));
  const moved = new Map(before.map((run) => [run.id, now.get(identity(run)) ?? run.id]));
  const renamed = (/** @type {string} */ id) => moved.get(id) ?? id;
  followed = renamed(followed);
  if ([chosen.run, ...(chosen.draw ?? [])].some((id) => renamed(id) !== id)) {
    choose({ run: renamed(chosen.run), draw: chosen.draw?.map(renamed) ?? null });
  }
}

/** @param {typeof known} news */
export function learn(news) {
  const before = known.runs;
  Object.assign(known, news, { locked: false });
  known.runs.sort((a, b) => naturally(a.environment, b.environment) || naturally(a.name, b.name));
  followRenames(before);
  const was = known.runs.find((run) => run.id === followed);
  if (!was || (!isAlive(was) && known.runs.some(isAlive))) {
    followed = known.runs.toSorted((a, b) => +isAlive(b) - +isAlive(a) || b.changed - a.changed)[0]?.id ?? "";
  }
}

/** The runs that pass the filter. */
export function listed() {
  const words = chosen.filter.toLowerCase().split(/\s+/);
  return known.runs.filter((run) => words.every((word) => `${run.name} ${run.environment} ${run.algo} ${run.state}`.toLowerCase().includes(word)));
}

/** The run that the summary, the inputs and the player are about. @returns {Run | undefined} */
export function current() {
  const runs = listed();
  return runs.find((run) => run.id === chosen.run) ?? runs.find((run) => run.id === followed) ?? runs[0];
}

/** The runs that have ticks, even if the filter hides them. */
export function ticked() {
  const ids = chosen.draw && new Set(chosen.draw);
  const environment = current()?.environment;
  return known.runs.filter((run) => (ids ? ids.has(run.id) : run.environment === environment));
}

/** The runs that are compared. */
export function drawn() {
  const shown = new Set(listed());
  return ticked().filter((run) => shown.has(run)).slice(0, mostDrawn);
}
