import { request } from "./api.js";
import { arrange, byId, el, empty, refresh } from "./dom.js";
import { startKeys } from "./keys.js";
import { startSidebar, updateSidebar } from "./sidebar.js";
import { changes, choose, chosen, drawn, known, learn, readAddress } from "./state.js";
import { updateSummary } from "./summary.js";
import { startTheme } from "./theme.js";
import curves from "./views/curves.js";
import findings from "./views/findings.js";
import inputs from "./views/inputs.js";
import settings from "./views/settings.js";
import sweeps from "./views/sweeps.js";
import watch from "./views/watch.js";

/** @typedef {import("./state.js").View} View */

/** @type {Map<string, View>} */
const views = new Map(Object.entries({ curves, settings, findings, inputs, watch, sweeps }));

/** @type {View} */
const welcome = {
  title: "",
  node: empty("No runs here yet", "One shows up as soon as it begins:", el("code", {}, "surefoot train cartpole")),
  update() {},
};

// The page shares the processor with training, so it looks less often when looking costs more.
const [quickestPoll, slowestPoll, pollShare] = [2000, 15000, 100];

let view = welcome;

const offered = () => [...views].filter(([, one]) => one !== sweeps || known.sweeps.length > 0);

function updateTabs() {
  const found = drawn().reduce((sum, run) => sum + run.findings.length, 0);
  refresh(byId("tabs"), [view.title, found, offered().length], () =>
    offered().map(([name, one]) =>
      el("button", { "aria-current": one === view && "page", "data-key": name, onclick: () => choose({ view: name }) },
        one.title, one === findings && found > 0 && el("span.count", {}, found)),
    ),
  );
}

async function update() {
  const next = known.runs.length ? (new Map(offered()).get(chosen.view) ?? curves) : welcome;
  if (next !== view) {
    view.leave?.();
    byId("main").scrollTo(0, 0);
  }
  view = next;
  arrange(byId("view"), [view.node]);
  updateTabs();
  updateSidebar();
  updateSummary(view !== sweeps);
  await view.update();
}

let tag = "";
/** @type {number | undefined} */
let timer;

async function poll() {
  clearTimeout(timer);
  if (document.hidden && tag) return;
  const [began, first] = [performance.now(), !tag];
  let trouble = "";
  try {
    const response = await request("runs", {}, { headers: { "If-None-Match": tag } });
    if (response.ok) {
      learn(await response.json());
      await update();
      tag = response.headers.get("ETag") ?? "";
    } else if (view.polls) await view.update();
  } catch (error) {
    console.warn(error);
    trouble = "The board is not answering. This is what it last said.";
  }
  refresh(byId("trouble"), trouble, () => trouble);
  clearTimeout(timer);
  timer = setTimeout(poll, first ? quickestPoll : Math.min(Math.max(quickestPoll, pollShare * (performance.now() - began)), slowestPoll));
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
changes.addEventListener("change", () => update().catch(console.warn));
addEventListener("hashchange", () => (readAddress(), choose({})));
document.addEventListener("visibilitychange", poll);
byId("main").focus({ preventScroll: true });
poll();
