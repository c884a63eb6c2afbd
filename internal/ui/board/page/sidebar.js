import { counts } from "./counts.js";
import { arrange, byId, el, refresh } from "./dom.js";
import { count, number } from "./format.js";
import { lines } from "./lines.js";
import { choose, chosen, current, drawn, isAlive, known, listed, mostDrawn, ticked } from "./state.js";

/** @typedef {import("./state.js").Run} Run */

const list = byId("runs");
const filter = /** @type {HTMLInputElement} */ (byId("filter"));

/** @type {Map<string, HTMLElement>} */
let rows = new Map();
let made = 0;
/** The choice that was last scrolled to. @type {string | undefined} */
let sighted;

/** @param {Run} run */
export const badge = (run) => el("span.state", { "data-state": run.state }, run.state);

/** Ticks these among the listed runs. Those that the filter hides stay as they are. @param {Run[]} runs */
function tick(runs) {
  const shown = new Set(listed());
  const hidden = ticked().filter((run) => !shown.has(run));
  choose({ draw: [...runs.slice(0, mostDrawn), ...hidden.slice(0, mostDrawn)].map((run) => run.id) });
}

/** @param {string} id */
function toggle(id) {
  const others = drawn().filter((run) => run.id !== id);
  tick(others.length < drawn().length ? others : [...listed().filter((run) => run.id === id), ...others]);
}

/** Goes down the list, or up. @param {number} by */
export function step(by) {
  const runs = listed();
  const run = runs[Math.min(Math.max(runs.findIndex((run) => run === current()) + by, 0), runs.length - 1)];
  if (run) choose({ run: run.id });
}

/** @param {string} id */
function newRow(id) {
  return el("div.run", {
    role: "option",
    id: `run-${made++}`,
    onclick: (/** @type {Event} */ event) => (/** @type {Element} */ (event.target).closest(".tick") ? toggle(id) : choose({ run: id })),
    ondblclick: (/** @type {Event} */ event) => /** @type {Element} */ (event.target).closest(".tick") || choose({ draw: [id] }),
  });
}

/** @param {Run} run @param {number | undefined} colour */
function describe(run, colour) {
  const done = Math.min(Math.floor((100 * run.steps) / run.total), 100);
  return [
    el("span.tick", { title: "Draw or hide", style: { "--hue": `var(--line-${colour ?? 0})` } }, el("i")),
    el("span.name", { title: run.name }, el("bdi", {}, run.name)),
    el("span.score", { title: "Training return" }, number(run.return)),
    el("span.about", {},
      badge(run),
      run.state !== "done" && run.total > 0 && el("span", {}, `${done}%`),
      el("span", {}, run.algo),
      counts(run).map(({ severity, words }) => el("span", { class: severity }, words)),
    ),
  ];
}

export function updateSidebar() {
  const colours = new Map(lines().flatMap((line) => line.runs.map((run) => [run.id, line.colour])));
  const [old, runs, now] = [rows, listed(), current()];
  rows = new Map();
  for (const [environment, group] of Map.groupBy(runs, (run) => run.environment)) {
    const key = `environment ${environment}`;
    rows.set(key, old.get(key) ?? el("div.environment", { role: "presentation", title: environment }, el("bdi", {}, environment || "Unknown")));
    for (const run of group) {
      const row = old.get(`run ${run.id}`) ?? newRow(run.id);
      rows.set(`run ${run.id}`, row);
      refresh(row, [run, colours.get(run.id), run === now], () => {
        row.ariaSelected = String(colours.has(run.id));
        row.classList.toggle("current", run === now);
        return describe(run, colours.get(run.id));
      });
      if (run === now) list.setAttribute("aria-activedescendant", row.id);
    }
  }
  arrange(list, [...rows.values()]);
  if (filter.value !== chosen.filter) filter.value = chosen.filter;
  const alive = known.runs.filter(isAlive).length;
  const hidden = ticked().filter((run) => !runs.includes(run)).length;
  const tally = known.locked ? [] : [
    `${colours.size} of ${count(known.runs.length, "run")} drawn${colours.size === mostDrawn ? ", which is the most" : ""}`,
    hidden && `${hidden} ticked behind the filter`,
    alive && `${alive} alive`,
    known.cut && "The folder is too large to search whole",
  ];
  refresh(byId("tally"), tally, () => tally.filter(Boolean).join(" · "));
  refresh(byId("root"), known.root, () => el("bdi", { title: known.root }, known.root));
  if (now && sighted !== chosen.run) {
    sighted = chosen.run;
    rows.get(`run ${now.id}`)?.scrollIntoView({ block: "nearest" });
  }
}

export function startSidebar() {
  filter.oninput = () => choose({ filter: filter.value });
  filter.onkeydown = (event) => void (["Enter", "ArrowDown"].includes(event.key) && list.focus());
  byId("all").onclick = () => tick(listed());
  byId("none").onclick = () => tick([]);
  list.onkeydown = (event) => {
    const id = current()?.id;
    if (id === undefined) return;
    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowDown: () => step(1),
      ArrowUp: () => step(-1),
      Home: () => step(-Infinity),
      End: () => step(Infinity),
      " ": () => toggle(id),
      Enter: () => choose({ draw: [id] }),
    };
    if (!keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  };
}
