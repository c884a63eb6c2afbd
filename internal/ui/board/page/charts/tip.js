import { byId, el, fill, swatch } from "../dom.js";
import { duration, number, whole } from "../format.js";
import { chosen } from "../state.js";

/**
 * @typedef {object} Reading
 * @property {import("../lines.js").Line} line
 * @property {number} value The line's height.
 * @property {number} [low]
 * @property {number} [high]
 * @property {boolean} near
 * @property {boolean} smoothed
 * @property {{at: number, value: number}} [measured] A single run's nearest point.
 */

const mostRows = 10;

export const hideTip = () => void (byId("tip").hidden = true);

/** @param {number} at */
const position = (at) => (chosen.axis === "steps" ? `step ${whole(at)}` : duration(at, 4));

/**
 * Says what a line's height is, unless it is simply what was measured there.
 * @param {Reading} reading @param {number} at
 */
function explain({ line, low, high, smoothed, measured }, at) {
  if (!measured) {
    return `${smoothed ? "smoothed mean" : "mean"} of ${line.runs.length} seeds, ${number(low, 3)} to ${number(high, 3)}`;
  }
  const where = measured.at === at ? "" : ` at ${position(measured.at)}`;
  if (!smoothed && !where) return "";
  return `${smoothed ? "smoothed" : "between points"}; measured ${number(measured.value)}${where}`;
}

/**
 * Lists the lines' values at a place, the highest first, beside a point of the window.
 * @param {number} at @param {Reading[]} readings @param {number} left @param {number} top @param {boolean} aloud
 */
export function showTip(at, readings, left, top, aloud) {
  const tip = byId("tip");
  readings.sort((a, b) => b.value - a.value);
  const first = Math.max(0, Math.min(readings.findIndex((r) => r.near) - mostRows / 2, readings.length - mostRows));
  const shown = readings.slice(first, first + mostRows);
  const place = chosen.axis === "steps" ? `Step ${whole(at)}` : `After ${duration(at, 4)}`;
  fill(tip,
    el("b", {}, place),
    shown.map((r) =>
      el("div", { class: r.near && readings.length > 1 && "near" },
        swatch(r.line.colour), el("span", {}, r.line.name), el("em", {}, number(r.value)),
        el("small", {}, explain(r, at))),
    ),
    readings.length > shown.length && el("small", {}, `and ${readings.length - shown.length} more`),
  );
  tip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tip;
  const x = left + width + 24 < innerWidth ? left + 14 : Math.max(left - width - 14, 4);
  tip.style.translate = `${x}px ${Math.max(4, Math.min(top - height / 2, innerHeight - height - 8))}px`;
  const words = shown.map((r) => `${r.line.name} ${number(r.value)} ${explain(r, at)}`);
  if (aloud) byId("spoken").textContent = [place, ...words].join(". ");
}
