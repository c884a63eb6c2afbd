import { el, empty, refresh } from "../dom.js";
import { count, duration, whole } from "../format.js";
import { drawn } from "../state.js";
import { openReport, severity } from "./report.js";

const node = el("div");

/** @param {import("../state.js").Run} run */
function list(run) {
  const row = (/** @type {import("../state.js").Mark} */ mark, /** @type {number} */ index) =>
    el("button.finding", { "data-key": `${index} ${run.id}`, "aria-haspopup": "dialog", onclick: () => openReport(run, index) },
      severity(mark.severity),
      el("code", {}, mark.code),
      el("span.headline", {}, mark.headline),
      el("span.when", {}, mark.steps != null && `${count(mark.count, "time")}, from step ${whole(mark.steps)} (${duration(mark.seconds ?? 0)})`));
  return el("section", {}, el("h2", {}, run.name), el("div.card.findings", {}, run.findings.map(row)));
}

/** @type {import("../state.js").View} */
export default {
  title: "Findings",
  node,
  update() {
    const runs = drawn();
    const troubled = runs.filter((run) => run.findings.length);
    refresh(node, [runs.length, troubled.map((run) => [run.id, run.findings])], () => {
      if (troubled.length) return troubled.map(list);
      return runs.length
        ? empty("No findings", `Nothing has been found wrong in ${runs.length > 1 ? `the ${runs.length} runs that are drawn` : "this run"}.`)
        : empty("No run is drawn", "Tick some in the list, to see their findings.");
    });
  },
};
