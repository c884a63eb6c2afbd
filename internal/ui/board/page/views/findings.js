import { counts } from "../counts.js";
import { el, refresh } from "../dom.js";
import { count, duration, whole } from "../format.js";
import { current, drawn } from "../state.js";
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
  return el("section", {},
    el("h2", {}, run.name, " ", el("small", {}, counts(run).map(({ words }) => words).join(" · "))),
    el("div.card.findings", {}, run.findings.length ? run.findings.map(row) : el("p.clean", {}, "No findings")));
}

/** @type {import("../state.js").View} */
export default {
  title: "Findings",
  node,
  update() {
    const [run, others] = [current(), drawn().filter((one) => one !== current())];
    const shown = [...(run ? [run] : []), ...others.filter((one) => one.findings.length)];
    const clean = others.filter((one) => !one.findings.length).length;
    refresh(node, [clean, shown.map((one) => [one.id, one.findings])], () => [
      shown.map(list),
      clean > 0 && el("p.lead", {}, `${count(clean, "other ticked run")} ${clean > 1 ? "have" : "has"} none.`),
      !run && el("p.lead", {}, "No run passes the filter."),
    ]);
  },
};
