import { Closed } from "./api.js";
import { counts } from "./counts.js";
import { arrange, byId, el, empty, refresh } from "./dom.js";
import { startKeys } from "./keys.js";
import { startNews } from "./news.js";
import { startSidebar, updateSidebar } from "./sidebar.js";
import { changes, choose, chosen, current, known, readAddress } from "./state.js";
import { updateSummary } from "./summary.js";
import { startTheme } from "./theme.js";
import curves from "./views/curves.js";
import findings from "./views/findings.js";
import inputs from "./views/inputs.js";
import settings from "./views/settings.js";
import sweeps from "./views/sweeps.js";
import tournaments from "./views/tournaments.js";
import watch from "./views/watch.js";

/** @typedef {import("./state.js").View} View */

/** @type {Map<string, View>} */
const views = new Map(Object.entries({ curves, settings, findings, inputs, watch, sweeps, tournaments }));

function describeNothing() {
  if (known.locked) {
    return empty("This browser has not been let in",
      "Open the whole address that the board printed as it began, which has /token/ in it.",
      "Bookmarks work from then on.",
      ["If that is lost, start the board again: ", el("code", {}, "surefoot board")]);
  }
  if (!known.root) return null;
  if (known.missing) {
    return empty("The folder is not there", el("code", {}, known.root), "It has been moved, or has yet to be made.");
  }
  return empty("No runs here yet", "One shows up as soon as it begins:", el("code", {}, "surefoot train cartpole"));
}

/** @type {View} */
const welcome = {
  title: "",
  node: el("div"),
  update: () => refresh(welcome.node, [known.locked, known.missing, known.root], describeNothing),
};

let view = welcome;

/** The views that are of no one run, each with the folders that it can show. */
const apart = () => new Map([[sweeps, known.sweeps], [tournaments, known.tournaments]]);

const offered = () => [...views].filter(([, one]) => apart().get(one)?.length !== 0);

function updateTabs() {
  const found = counts(current());
  const pill = (/** @type {typeof found[0]} */ { severity, figure, words }) =>
    el("span.count", { "data-severity": severity, title: `${words} in the chosen run` }, figure);
  refresh(byId("tabs"), [view.title, found, offered().length], () =>
    offered().map(([name, one]) =>
      el("button", { "aria-current": one === view && "page", "data-key": name, onclick: () => choose({ view: name }) },
        one.title, one === findings && found.map(pill)),
    ),
  );
}

async function update() {
  const withNoRuns = known.tournaments.length && !known.locked ? tournaments : welcome;
  const next = known.runs.length ? (new Map(offered()).get(chosen.view) ?? curves) : withNoRuns;
  if (next !== view) {
    view.leave?.();
    byId("main").scrollTo(0, 0);
  }
  view = next;
  arrange(byId("view"), [view.node]);
  updateTabs();
  updateSidebar();
  updateSummary(!apart().has(view));
  await view.update();
}

/** Focus goes with it, so that the arrows scroll it and Tab enters it. @param {string} name */
function enter(name) {
  choose({ view: name });
  if (!document.activeElement?.closest("aside")) byId("main").focus({ preventScroll: true });
}

readAddress();
startTheme();
startSidebar();
startKeys(() => ({ ...Object.fromEntries(offered().map(([name], i) => [i + 1, () => enter(name)])), ...view.keys }));
changes.addEventListener("change", () => update().catch((error) => error instanceof Closed || console.warn(error)));
addEventListener("hashchange", () => (readAddress(), choose({})));
byId("main").focus({ preventScroll: true });
startNews(async (changed) => (changed ? update() : view.polls ? view.update() : undefined));
