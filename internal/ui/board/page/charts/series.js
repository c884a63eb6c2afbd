// The arithmetic of a chart: smoothing, a shared grid, bands and ticks.

/** @typedef {(number | null)[]} Values */
/** @typedef {{x: number[], y: number[]}} Points */

const gridSize = 700;

/** Leaves out the lines that lack the figure. @param {number[]} x @param {Values} [y] @returns {Points} */
export function present(x, y = []) {
  return { x: x.filter((_, i) => y[i] != null), y: /** @type {number[]} */ (y.filter((v) => v != null)) };
}

/**
 * A mean of the points on both sides, whose weights fall by e over each reach. So it does not lag,
 * and does not depend on how many points there are.
 * @param {Points} points @param {number} reach @returns {Points}
 */
export function smooth({ x, y }, reach) {
  if (!(reach > 0)) return { x, y };
  const [sums, weights] = [[...y], y.map(() => 1)];
  for (const by of [1, -1]) {
    for (let i = by > 0 ? 1 : y.length - 2, sum = 0, weight = 0; i >= 0 && i < y.length; i += by) {
      const kept = Math.exp(-Math.abs(x[i] - x[i - by]) / reach);
      sums[i] += sum = kept * (sum + y[i - by]);
      weights[i] += weight = kept * (weight + 1);
    }
  }
  return { x, y: sums.map((sum, i) => sum / weights[i]) };
}

/** Every point's own place if they are few, and otherwise even places. @param {Points[]} all @param {number[]} range */
export function grid(all, [from, to]) {
  const within = (/** @type {number} */ x) => x >= from && x <= to;
  const places = new Set([from, to]);
  for (const { x } of all) if (places.size <= 2 * gridSize) x.forEach((at) => within(at) && places.add(at));
  if (places.size > 2 * gridSize) {
    places.clear();
    for (let i = 0; i <= gridSize; i++) places.add(from + ((to - from) * i) / gridSize);
    for (const { x } of all) [x[0], x[x.length - 1]].forEach((at) => within(at) && places.add(at));
  }
  return [...places].sort((a, b) => a - b);
}

/** The line's height at each place, or null beyond its ends. @param {Points} points @param {number[]} places @returns {Values} */
export function resample({ x, y }, places) {
  let i = 0;
  return places.map((at) => {
    while (i < x.length && x[i] < at) i++;
    if (x[i] === at) return y[i];
    return i === 0 || i === x.length ? null : y[i - 1] + (y[i] - y[i - 1]) * ((at - x[i - 1]) / (x[i] - x[i - 1]));
  });
}

/**
 * Seeds begin and end a few steps apart, where their mean would jump. This draws each out to the others' ends, if those are near.
 * @param {Points[]} all @returns {Points[]}
 */
export function flush(all) {
  const [first, last] = [Math.min(...all.map(({ x }) => x[0])), Math.max(...all.map(({ x }) => x[x.length - 1]))];
  const near = (/** @type {number} */ gap) => gap > 0 && gap <= 0.01 * last;
  return all.map(({ x, y }) => {
    if (near(x[0] - first)) [x, y] = [[first, ...x], [y[0], ...y]];
    if (near(last - x[x.length - 1])) [x, y] = [[...x, last], [...y, y[y.length - 1]]];
    return { x, y };
  });
}

/**
 * The mean, least and most at the places where every row has a value: a mean of fewer would jump, and mislead.
 * What is left of each row is given with it, and reaches to the band.
 * @param {Values[]} rows
 */
export function band(rows) {
  const [mean, low, high] = [0, 1, 2].map(() => /** @type {Values} */ (rows[0].map(() => null)));
  for (let i = 0; i < mean.length; i++) {
    let [sum, n, least, most] = [0, 0, Infinity, -Infinity];
    for (const row of rows) {
      const v = row[i];
      if (v != null) [sum, n, least, most] = [sum + v, n + 1, Math.min(least, v), Math.max(most, v)];
    }
    if (n === rows.length) [mean[i], low[i], high[i]] = [sum / n, least, most];
  }
  const rests = rows.map((row) => {
    const alone = (/** @type {number} */ i) => row[i] != null && mean[i] == null;
    return row.map((v, i) => (alone(i - 1) || alone(i) || alone(i + 1) ? v : null));
  });
  return { mean, low, high, rests };
}

/** The point that is nearest to a place. @param {Points} points @param {number} at */
export function nearest({ x, y }, at) {
  const i = x.reduce((best, place, i) => (Math.abs(place - at) < Math.abs(x[best] - at) ? i : best), 0);
  return { at: x[i], value: y[i] };
}

/** Round numbers within a range. @param {number} from @param {number} to @param {number} most @param {number[]} [steps] */
export function ticks(from, to, most, steps = []) {
  const least = (to - from) / Math.max(most, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = (least > 1 && steps.find((s) => s >= least)) || power * ([1, 2, 5, 10].find((m) => m * power >= least) ?? 10);
  const first = Math.ceil(from / step);
  const length = Math.min(Math.floor(to / step) - first + 1, 50) || 0;
  return Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(14)));
}

/** The same on a scale of powers of ten, in and out. @param {number} from @param {number} to @param {number} most */
export function logTicks(from, to, most) {
  if (to - from < 1) return ticks(10 ** from, 10 ** to, most).map(Math.log10);
  if (to - from > most / 2) return ticks(from, to, Math.min(most, to - from));
  const powers = ticks(Math.floor(from), to, to - Math.floor(from));
  return powers.flatMap((p) => [p, p + Math.log10(3)]).filter((p) => p >= from && p <= to);
}
