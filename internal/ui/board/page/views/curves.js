import { Chart } from "../charts/chart.js";
import { sections } from "../charts/figures.js";
import { curveOf, editionOf, isOutgrown, load } from "../charts/store.js";
import { timeBars } from "../charts/time.js";
import { hideTip } from "../charts/tip.js";
import { isZoomEmpty, range, zoomBy } from "../charts/zoom.js";
import { arrange, choice, el, empty, refresh, swatch } from "../dom.js";
import { count } from "../format.js";
import { differing, lines, settingsOf } from "../lines.js";
import { choose, chosen, current, drawn, isAlive } from "../state.js";

/** @typedef {import("../lines.js").Line} Line */

const setSmoothing = (/** @type {number} */ to) => choose({ smooth: Math.round(20 * Math.min(Math.max(to, 0), 1)) / 20 });
const setAxis = (/** @type {"steps" | "seconds"} */ axis) => choose({ axis, zoom: null });

const slider = /** @type {HTMLInputElement} */ (el("input", { type: "range", min: 0, max: 1, step: 0.05, oninput: () => setSmoothing(+slider.value) }));
const [axes, switches, notes, legend, body, notice] = ["div", "div.switches", "div.notes", "div.legend", "div.sections", "div"].map((tag) => el(tag));
const time = el("figure.card.time");
const speed = new Chart("run/steps_per_second", "Steps a second", "", false);
const speedSection = el("section", {}, el("h2", {}, "Speed"), el("div.grid", {}, time, speed.node));

/** @type {Map<string, Chart>} */
const charts = new Map();
/** @type {Map<string, HTMLElement>} */
const sectionNodes = new Map();

/** The runs for which a zoom was undone, which is said until others are drawn. */
let unzoomedFor = "";
const drawnIds = () => JSON.stringify(drawn().map((run) => run.id));

function updateToolbar() {
  slider.value = String(chosen.smooth);
  refresh(axes, chosen.axis, () => choice("Axis", [["steps", "Steps"], ["seconds", "Time"]], chosen.axis, setAxis));
  /** @param {"bands" | "log"} key @param {string} text @param {string} title */
  const toggle = (key, text, title) => el("button.toggle", { title, "aria-pressed": chosen[key], "data-key": key, onclick: () => choose({ [key]: !chosen[key] }) }, text);
  refresh(switches, [chosen.bands, chosen.log], () => [
    toggle("bands", "Seeds as a band",
      "Runs that differ only in their seeds, and ended alike, are drawn as their mean, from the least to the most"),
    toggle("log", "Log scale", "For the charts whose values are all above zero"),
  ]);
  const sampled = drawn().some((run) => curveOf(run)?.sampled);
  if (chosen.zoom || unzoomedFor !== drawnIds()) unzoomedFor = "";
  refresh(notes, [!chosen.zoom, sampled, unzoomedFor], () => [
    unzoomedFor && el("span.warning", { role: "status" }, "Zoomed out, since nothing was in view"),
    el("span", {}, sampled ? "A sample of the points. Drag to zoom in on more" : "Drag to zoom"),
    chosen.zoom && el("button", { "data-key": "whole", onclick: () => choose({ zoom: null }) }, "Show the whole"),
  ]);
}

/** @param {Line[]} all @param {import("../lines.js").Settings} settings */
function updateLegend(all, settings) {
  const keys = differing(settings).filter((key) => !/^(seed|environment|threads|workers|checkpoint\..*)$/.test(key));
  const telling = (/** @type {Line} */ line) => {
    const own = settings[line.runs[0].id] ?? {};
    return (keys.length > 3 ? keys.filter((key) => key === "algo") : keys).filter((key) => key in own).map((key) => `${key}=${own[key]}`).filter((pair) => !line.name.includes(pair));
  };
  const ending = (/** @type {import("../state.js").Run} */ run) => !isAlive(run) && run.state !== "done" && run.state;
  const run = current();
  const entries = all.map((line) => ({
    name: line.name, colour: line.colour, id: line.runs[0].id, now: line.runs.some((one) => one === run),
    more: [...telling(line), line.runs.length > 1 && count(line.runs.length, "seed"), ending(line.runs[0])]
      .filter(Boolean).join(" · "),
  }));
  refresh(legend, entries, () => entries.map(({ name, colour, id, now, more }) =>
    el("span", { class: now && "current", onclick: () => choose({ run: id }) }, swatch(colour), el("span", {}, name), more && el("small", {}, more))));
}

/** @param {boolean} [failed] No more points are coming. */
function updateCharts(failed) {
  const [all, runs, shown] = [lines(), drawn(), range()];
  const figures = new Set(runs.flatMap((run) => Object.keys(curveOf(run)?.figures ?? {})));
  const waiting = runs.some((run) => !curveOf(run));
  updateToolbar();
  if (waiting && !figures.size && !failed) return;
  for (const [figure, chart] of charts) if (!figures.has(figure)) chart.close(), charts.delete(figure);
  const nodes = sections(figures).map(({ title, panels }) => {
    const node = sectionNodes.get(title) ?? el("section", {}, title && el("h2", {}, title), el("div.grid"));
    sectionNodes.set(title, node);
    arrange(/** @type {Element} */ (node.lastElementChild), panels.map(({ figure, title, hint, main }) => {
      if (charts.get(figure)?.main !== main) {
        charts.get(figure)?.close();
        charts.set(figure, new Chart(figure, title, hint, main));
      }
      return /** @type {Chart} */ (charts.get(figure)).node;
    }));
    return node;
  });
  refresh(notice, [runs.length > 0, waiting], () =>
    waiting ? empty("The metrics could not be fetched") :
    runs.length ? empty("No metrics", "A run writes its first within about ten seconds, once it has made an update.") : empty("No run is drawn", "Tick one in the list."));
  arrange(body, figures.size ? [...nodes, speedSection] : [notice]);
  refresh(time, all.map((line) => [line.key, line.name, line.colour, line.runs.map(editionOf)]), () => timeBars(all));
  for (const chart of [...charts.values(), speed]) chart.set(all, shown);
}

/** @type {import("../lines.js").Settings} */
let settings = {};

/** @type {import("../state.js").View} */
export default {
  title: "Curves",
  node: el("div", {}, el("div.toolbar", {}, axes, el("label", {}, "Smoothing", slider), switches, notes), legend, body),
  async update() {
    const loaded = load(drawn(), updateCharts);
    updateLegend(lines(), settings);
    if (!drawn().some(isOutgrown)) updateCharts(); // otherwise they are drawn once, with the new points
    await loaded.catch((error) => {
      updateCharts(true); // with the points that are held
      throw error;
    });
    if (isZoomEmpty()) {
      unzoomedFor = drawnIds();
      return choose({ zoom: null });
    }
    settings = await settingsOf(drawn());
    updateLegend(lines(), settings);
  },
  leave: hideTip,
  keys: {
    x: () => setAxis(chosen.axis === "steps" ? "seconds" : "steps"),
    "[": () => setSmoothing(chosen.smooth - 0.1),
    "]": () => setSmoothing(chosen.smooth + 0.1),
    b: () => choose({ bands: !chosen.bands }),
    l: () => choose({ log: !chosen.log }),
    "+": () => zoomBy(0.5),
    "=": () => zoomBy(0.5),
    "-": () => zoomBy(2),
    0: () => choose({ zoom: null }),
  },
};
