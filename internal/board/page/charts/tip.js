import { byId, el, fill, swatch } from "../dom.js";
import { duration, number, whole } from "../format.js";
import { chosen } from "../state.js";

/** @typedef {{line: import("../lines.js").Line, value: number, low?: number, high?: number, near: boolean}} Reading */

const mostRows = 10;

export const hideTip = () => void (byId("tip").hidden = true);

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
    shown.map(({ line, value, low, high, near }) =>
      el("div", { class: near && readings.length > 1 && "near" },
        swatch(line.colour), el("span", {}, line.name), el("em", {}, number(value)),
        el("small", {}, low !== high && `${number(low, 3)} to ${number(high, 3)}`)),
    ),
    readings.length > shown.length && el("small", {}, `and ${readings.length - shown.length} more`),
  );
  tip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tip;
  const x = left + width + 24 < innerWidth ? left + 14 : Math.max(left - width - 14, 4);
  tip.style.translate = `${x}px ${Math.max(4, Math.min(top - height / 2, innerHeight - height - 8))}px`;
  if (aloud) byId("spoken").textContent = `${place}. ${shown.map((r) => `${r.line.name} ${number(r.value)}`).join(", ")}`;
}
