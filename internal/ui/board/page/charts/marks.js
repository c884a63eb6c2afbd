// Findings on a chart's axis.
import { el } from "../dom.js";
import { chosen } from "../state.js";
import { openReport } from "../views/report.js";

// Marks that are nearer than this share of the axis stand side by side. Past the most, the Findings view has the rest.
const [crowded, mostSideBySide] = [0.015, 4];

/** @param {import("../state.js").Run[]} runs @param {number[]} range */
export function marks(runs, [from, to]) {
  const placed = runs
    .flatMap((run) => run.findings.map((mark, index) => ({ run, mark, index, share: ((mark[chosen.axis] ?? NaN) - from) / (to - from) })))
    .filter(({ share }) => share >= 0 && share <= 1.001)
    .sort((a, b) => a.share - b.share);
  let [anchor, beside] = [-1, 0];
  return placed.map(({ run, mark, index, share }) => {
    [anchor, beside] = share - anchor < crowded ? [anchor, beside + 1] : [share, 0];
    const label = `${run.name}: ${mark.severity} ${mark.code}: ${mark.headline}`;
    return beside < mostSideBySide && el("button.mark", {
      title: label,
      "aria-label": label,
      "data-severity": mark.severity,
      "data-key": `${index} ${run.id}`,
      style: { left: `${100 * share}%`, "--row": beside },
      onclick: () => openReport(run, index),
    });
  });
}
