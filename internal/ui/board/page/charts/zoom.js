// All the charts show one stretch of the axis.
import { choose, chosen, drawn } from "../state.js";
import { curveOf } from "./store.js";

/** From 0 to where the furthest run has got. */
function extent() {
  const ends = drawn().flatMap((run) => [run[chosen.axis], curveOf(run)?.[chosen.axis].at(-1) ?? 0]);
  return [0, Math.max(...ends, 0) || 1];
}

export const range = () => chosen.zoom ?? extent();

/** Whether the zoom shows nothing of runs that do have something to show. Their curves must have been loaded. */
export function isZoomEmpty() {
  if (!chosen.zoom) return false;
  const [from, to] = chosen.zoom;
  const places = drawn().map((run) => curveOf(run)?.[chosen.axis] ?? []).filter((x) => x.length);
  return places.length > 0 && places.every((x) => x[0] >= to || x[x.length - 1] <= from);
}

/** @param {number} from @param {number} to */
export function zoomTo(from, to) {
  const [, end] = extent();
  const width = Math.max(to - from, chosen.axis === "steps" ? 10 : 1e-3, end * 1e-9);
  const start = Math.min(Math.max(from, 0), end - width);
  choose({ zoom: width < end ? [start, start + width].map((at) => Number(at.toPrecision(12))) : null });
}

/** @param {number} factor Below 1 is closer. @param {number} [about] */
export function zoomBy(factor, about) {
  const [from, to] = range();
  about ??= (from + to) / 2;
  zoomTo(about - (about - from) * factor, about + (to - about) * factor);
}

/** @param {number} widths */
export function pan(widths) {
  const [from, to] = range();
  zoomTo(from + widths * (to - from), to + widths * (to - from));
}
