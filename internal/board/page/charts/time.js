// Where the time goes.
import { el, swatch } from "../dom.js";
import { percent } from "../format.js";
import { curveOf } from "./store.js";

const phases = ["environment", "acting", "learning"];
const mostRows = 30;

/** The seconds of each phase, over the lines of metrics that are held. @param {import("../lines.js").Line} line */
function spent(line) {
  const sums = new Map(phases.map((phase) => [phase, 0]));
  for (const [figure, values] of line.runs.flatMap((run) => Object.entries(curveOf(run)?.figures ?? {}))) {
    const phase = figure.slice("time/".length);
    if (figure.startsWith("time/")) for (const v of values) sums.set(phase, (sums.get(phase) ?? 0) + Math.max(v ?? 0, 0));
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
