// The values that led up to a finding. They may be NaN, or grow by thirty powers of ten in a step.
import { svg } from "../dom.js";
import { number } from "../format.js";
import { ticks } from "./series.js";

const [width, height, left, right, top, bottom] = [720, 220, 64, 48, 26, 30];

/** @param {{name: string, values: string[] | null}} trail */
export function plotTrail({ name, values: texts }) {
  if (!texts?.length) return null;
  const values = texts.map((text) => Number(text.replace("Inf", "Infinity")));
  const finite = values.filter(Number.isFinite);
  const sizes = finite.map(Math.abs).sort((a, b) => a - b);
  const wild = sizes[sizes.length - 1] > 1000 * Math.max(sizes[sizes.length >> 2], 1);
  const squeeze = (/** @type {number} */ v) => (wild ? Math.sign(v) * Math.log10(1 + Math.abs(v)) : v);
  let [low, high] = finite.length ? [squeeze(Math.min(...finite)), squeeze(Math.max(...finite))] : [0, 0];
  const room = 0.08 * (high - low) || Math.abs(high) / 10 || 1;
  [low, high] = [low - room, high + room];

  const last = values.length - 1;
  const x = (/** @type {number} */ i) => left + (width - left - right) * (last ? 0.04 + (0.96 * i) / last : 0.5);
  const y = (/** @type {number} */ squeezed) => top + ((height - top - bottom) * (high - squeezed)) / (high - low);
  const levels = finite.length ? ticks(low, high, wild ? Math.min(5, high - low) : 5) : [];
  const sound = values.flatMap((v, i) => (Number.isFinite(v) ? [{ i, at: y(squeeze(v)) }] : []));
  const ending = Number.isFinite(values[last]) ? y(squeeze(values[last])) : null;

  return svg("svg", { class: "trail", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${name}: ${texts.slice(-8).join(", ")}` },
    levels.map((level) => [
      svg("line", { class: "level", x1: left, x2: width - right / 2, y1: y(level), y2: y(level) }),
      svg("text", { x: left - 8, y: y(level) + 4, "text-anchor": "end" }, number(wild ? Math.sign(level) * 10 ** Math.abs(level) : level)),
    ]),
    ticks(0, last || 1, Math.min(last, 6)).filter((ago) => ago <= last).map((ago) =>
      svg("text", { x: x(last - ago), y: height - 8, "text-anchor": "middle" }, ago ? `${ago} before` : "this step")),
    svg("polyline", { points: sound.map(({ i, at }) => `${x(i)},${at}`).join(" ") }),
    last < 60 && sound.map(({ i, at }) => svg("circle", { cx: x(i), cy: at, r: 3 })),
    last < 8 && sound.filter(({ i }) => i < last).map(({ i, at }) => svg("text", { class: "value", x: x(i), y: at - 10, "text-anchor": "middle" }, number(values[i]))),
    ending === null
      ? svg("line", { class: "culprit", x1: x(last), x2: x(last), y1: top - 4, y2: height - bottom })
      : svg("circle", { class: "culprit", cx: x(last), cy: ending, r: 4.5 }),
    svg("text", { class: "culprit", x: x(last), y: (ending ?? top) - 10, "text-anchor": "middle" }, ending === null ? texts[last] : number(values[last])),
  );
}
