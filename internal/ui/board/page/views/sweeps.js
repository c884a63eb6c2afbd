// A sweep's ranking, as it stands.
import { remembering } from "../api.js";
import { el, empty, refresh } from "../dom.js";
import { count, number } from "../format.js";
import { choose, chosen, current, known, mostDrawn } from "../state.js";

/** @typedef {{rank: number?, number: number, settings: string[], status: string, mean_return: number?, steps: number, interval: number[]?, leading: boolean, runs: string[], scores: number[], trouble?: string}} Entry */
/**
 * @typedef {object} Sweep
 * @property {string} status
 * @property {string} environment
 * @property {string[]} keys
 * @property {number} seeds
 * @property {number} episodes
 * @property {string} intervals_over
 * @property {boolean} clear_leader
 * @property {string} verdict
 * @property {Entry[]} ranking
 * @property {number} unlisted
 * @property {number} trials
 * @property {number} ended
 */

const node = el("div");
const ask = remembering("sweep");

/** In the words that runs use. @param {string} status */
function badge(status) {
  const state = { finished: "done", waiting: "queued" }[status] ?? status;
  return el("span.state", { "data-state": state }, state);
}

/** @param {Entry[]} entries */
function showCurves(entries) {
  const there = new Set(known.runs.map((run) => run.id));
  const draw = entries.flatMap((entry) => entry.runs).filter((id) => there.has(id)).slice(0, mostDrawn);
  choose({ view: "curves", draw, run: draw[0] ?? "", filter: "", zoom: null });
}

/** @param {Sweep} sweep */
function ranking(sweep) {
  const seen = sweep.ranking.flatMap((entry) => entry.scores);
  const [least, most] = [seen.reduce((a, b) => Math.min(a, b), Infinity), seen.reduce((a, b) => Math.max(a, b), -Infinity)];
  const ends = sweep.ranking.flatMap((entry) => entry.interval ?? []);
  const room = most - least || 1; // an interval from few seeds may be far wider, and fades out at the edge
  const [left, right] = [Math.max(Math.min(least, ...ends), least - room) - room / 50, Math.min(Math.max(most, ...ends), most + room) + room / 50];
  const at = (/** @type {number} */ v) => Math.min(Math.max((100 * (v - left)) / (right - left), 0), 100);
  const fade = (/** @type {boolean} */ cut) => (cut ? "32px" : "0px");

  /** @param {Entry} entry */
  function row(entry) {
    const { interval, mean_return: mean, trouble } = entry;
    const partial = mean != null && entry.scores.length < sweep.seeds && ` of ${count(entry.scores.length, "seed")}`;
    return el("tr", { class: entry.leading && "leading" },
      el("td.number", {}, entry.rank ?? ""),
      entry.settings.map((value) => el("td.code", {}, value)),
      el("td.number.mean", {}, number(mean), partial && el("small", {}, partial)),
      el("td.number", {}, interval ? `${number(interval[0])} to ${number(interval[1])}` : ""),
      el("td.scale", {}, trouble ? el("span.fault", {}, trouble) : el("div.range", { "aria-hidden": true },
        interval && el("i.whole", { style: {
          left: `${at(interval[0])}%`, width: `${at(interval[1]) - at(interval[0])}%`,
          "--fade-left": fade(interval[0] < left), "--fade-right": fade(interval[1] > right),
        } }),
        entry.scores.map((score) => el("i.seed", { style: { left: `${at(score)}%` } })),
        mean != null && el("i.mean", { style: { left: `${at(mean)}%` } }))),
      el("td.status", {}, badge(entry.status),
        ["pruned", "paused"].includes(entry.status) && el("small", {}, ` at ${number(entry.steps)}`)),
      el("td.number", {}, el("button.quiet", { "data-key": entry.number, onclick: () => showCurves([entry]) }, "Curves")));
  }

  const head = (/** @type {string} */ kind, /** @type {import("../dom.js").Child} */ text) => el(`th${kind}`, { scope: "col" }, text);
  return el("div.card.scrolls", {}, el("table.ranking", {},
    el("thead", {}, el("tr", {},
      head(".number", "Rank"), sweep.keys.map((key) => head("", el("code", {}, key))),
      head(".number", "Evaluation return"),
      head(".number", `95% over ${sweep.intervals_over}`), head(".scale", "The interval, and each seed"), head("", "State"), el("td"))),
    el("tbody", {}, sweep.ranking.map(row))));
}

/** @param {string} id @param {Sweep} sweep */
function describe(id, sweep) {
  const leaders = sweep.ranking.filter((entry) => entry.leading);
  const about = [sweep.environment, count(sweep.seeds, "seed"), `${sweep.ended} of ${count(sweep.trials, "trial")} ended`, `scored on ${count(sweep.episodes, "episode")}`];
  return [
    el("div.sweep-title", {}, el("h1", {}, id === "." ? known.root.split(/[\\/]/).pop() : id, badge(sweep.status)), el("p", {}, about.join(" · "))),
    el("div.verdict", { "data-state": sweep.clear_leader ? "running" : "" },
      el("p", {}, sweep.verdict),
      leaders.length > 0 && el("button", { "data-key": "leaders", onclick: () => showCurves(leaders) }, leaders.length > 1 ? "The leaders' curves" : "The leader's curves")),
    ranking(sweep),
    sweep.unlisted > 0 && el("p.lead", {}, `The sweep's results.csv has these and ${sweep.unlisted} more.`),
  ];
}

/** The sweep that was picked, or else the chosen run's. */
const shownSweep = () => known.sweeps.find((id) => id === chosen.sweep) ?? known.sweeps.find((id) => current()?.id.startsWith(`${id}/`)) ?? known.sweeps[0];

/** @type {import("../state.js").View} */
export default {
  title: "Sweeps",
  node,
  polls: true,
  async update() {
    const id = shownSweep();
    const sweep = await ask({ sweep: id }, Math.floor(performance.now() / 1000));
    if (id !== shownSweep()) return;
    const lost = chosen.sweep && chosen.sweep !== id && chosen.sweep;
    refresh(node, [id, known.sweeps, sweep, lost], () => [
      lost && el("p.lead.warning", {}, `The sweep “${lost}” is not here, so another is shown.`),
      known.sweeps.length > 1 && el("div.toolbar", {}, el("label", {}, "Sweep",
        el("select", { "data-key": "sweep", onchange: (/** @type {any} */ event) => choose({ sweep: event.target.value }) },
          known.sweeps.map((other) => el("option", { value: other, selected: other === id }, other))))),
      sweep.error ? empty("The sweep cannot be read", sweep.error) : describe(id, sweep),
    ]);
  },
};
