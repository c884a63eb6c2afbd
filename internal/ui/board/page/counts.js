// How often a run's faults and warnings have come, as the command that trained it counts them.
import { whole } from "./format.js";

/** @param {import("./state.js").Run | undefined} run */
export function counts(run) {
  return ["fault", "warning"].flatMap((severity) => {
    const marks = run?.findings.filter((mark) => mark.severity === severity) ?? [];
    const sum = marks.reduce((sum, mark) => sum + mark.count, 0);
    const least = marks.some((mark) => mark.steps == null); // only the first of each kind has a report
    const figure = whole(sum) + (least ? "+" : "");
    return marks.length ? { severity, figure, words: `${figure} ${severity}${sum === 1 && !least ? "" : "s"}` } : [];
  });
}
