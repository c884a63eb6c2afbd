// The runs' metrics, in as much detail as the charts can use.
import { stream } from "../api.js";
import { chosen } from "../state.js";

/** @typedef {import("../state.js").Run} Run */
/** @typedef {{id: string, steps: number[], seconds: number[], figures: Record<string, (number | null)[]>, sampled: boolean}} Curve */

// The points of a first sketch, and those that all the runs then share.
const [sketchPoints, allPoints] = [50, 30000];

/** @type {Map<string, {asked: string, version: string, curve: Curve}>} */
const held = new Map();

/** @type {AbortController | undefined} */
let loading;
let loadingWhat = "";
let loaded = Promise.resolve();

/** @param {Run} run */
export const curveOf = (run) => held.get(run.id)?.curve;

/** Changes when the run's curve does. @param {Run} run */
export const editionOf = (run) => held.get(run.id)?.asked;

/** The run has more metrics than are held. @param {Run} run */
export const isOutgrown = (run) => (held.get(run.id) ?? run).version !== run.version;

/**
 * Fetches what is missing or old. Many new runs are sketched first, and then filled in.
 * @param {Run[]} runs @param {() => void} arrived
 */
export function load(runs, arrived) {
  const points = Math.round(Math.min(Math.max(allPoints / runs.length, 200), 1200) / 100) * 100;
  const range = chosen.zoom ? { axis: chosen.axis, from: chosen.zoom[0], to: chosen.zoom[1] } : {};
  const wish = (/** @type {Run} */ run) => JSON.stringify([run.version, points, range]);
  const what = JSON.stringify(runs.map((run) => [run.id, wish(run)]));
  if (what === loadingWhat) return loaded;
  loading?.abort();
  const { signal } = (loading = new AbortController());
  loadingWhat = what;

  /** @param {Run[]} some @param {import("../api.js").Query} query @param {(run: Run) => string} asked */
  async function fetchSome(some, query, asked) {
    if (!some.length) return;
    const wishes = new Map(some.map((run) => [run.id, { asked: asked(run), version: run.version }]));
    for await (const curve of stream("curves", { run: [...wishes.keys()], ...range, ...query }, { signal })) {
      held.set(curve.id, { curve, asked: "", version: "", ...wishes.get(curve.id) });
    }
    arrived();
  }

  const ids = new Set(runs.map((run) => run.id));
  for (const id of held.keys()) if (!ids.has(id)) held.delete(id);
  async function fetchAll() {
    const unseen = runs.filter((run) => !held.has(run.id));
    if (unseen.length > 4) await fetchSome(unseen, { points: sketchPoints, quick: 1 }, () => "sketch");
    await fetchSome(runs.filter((run) => editionOf(run) !== wish(run)), { points }, wish);
  }
  loaded = fetchAll().catch((error) => {
    if (signal.aborted) return loaded; // which is by now the load that replaced this one
    loadingWhat = "";
    throw error;
  });
  return loaded;
}
