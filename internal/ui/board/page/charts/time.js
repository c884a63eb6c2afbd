// Where the time goes.
import { el, swatch } from "../dom.js";
import { percent } from "../format.js";
import { curveOf } from "./store.js";

const phases = ["environment", "acting", "learning"];
const mostRows = 30;

/**
 * The seconds of each phase. A line of a sample stands for those since the one before, but not in
 * evaluating: every evaluation is held, and the run's clock leaves them out.
 * @param {import("../lines.js").Line} line
 */
function spent(line) {
  const sums = new Map(phases.map((phase) => [phase, 0]));
  for (const { figures, seconds, sampled } of line.runs.flatMap((run) => curveOf(run) ?? [])) {
    const own = Object.keys(figures).filter((figure) => figure.startsWith("time/"));
    seconds.forEach((now, i) => {
      const parts = own.map((figure) => ({ phase: figure.slice("time/".length), took: Math.max(figures[figure][i] ?? 0, 0) }));
      const clocked = parts.reduce((sum, { phase, took }) => (phase === "evaluating" ? sum : sum + took), 0);
      const weight = sampled && i > 0 && clocked > 0 ? (now - seconds[i - 1]) / clocked : 1;
      for (const { phase, took } of parts) sums.set(phase, (sums.get(phase) ?? 0) + took * (phase === "evaluating" ? 1 : weight));
    });
  }
  return [...sums].filter(([, seconds]) => seconds > 0);
}

/** @param {import("../lines.js").Line[]} lines */
export function timeBars(lines) {
  const rows = lines.slice(0, mostRows).map((line) => ({ line, parts: spent(line) })).filter(({ parts }) => parts.length);
  const seen = [...new Set(rows.flatMap(({ parts }) => parts.map(([phase]) => phase)))];
  const shade = (/** @type {string} */ phase) => ({ "--hue": `var(--phase-${phases.includes(phase) ? phase : "other"})` });
  const bar = (/** @type {[string, number][]} */ parts) => {
    const all = parts.reduce((sum, [, seconds]) => sum + seconds, 0);
    return el("div.bar", { role: "img", "aria-label": parts.map(([phase, s]) => `${phase} ${percent(s / all)}`).join(", ") },
      parts.map(([phase, s]) => el("span", { title: `${phase} ${percent(s / all)}`, style: { ...shade(phase), flex: s / all } }, s / all > 0.08 && percent(s / all))));
  };
  return [
    el("figcaption", {}, el("h3", {}, "Where the time goes"), el("span.phases", {}, seen.map((phase) => el("span", {}, el("i.swatch", { style: shade(phase) }), phase)))),
    el("div.bars", {},
      rows.map(({ line, parts }) => [el("span.who", { title: line.name }, swatch(line.colour), el("span", {}, line.name)), bar(parts)]),
      lines.length > mostRows && el("small", {}, `and ${lines.length - mostRows} more`)),
  ];
}
