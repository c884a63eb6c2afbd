/** A number in a few characters. @param {number | null | undefined} v @param {number} [digits] @param {number} [thousands] The least that gets a k. */
export function number(v, digits = 4, thousands = 1e4) {
  if (v == null) return "–";
  const size = Math.abs(v);
  const short = (/** @type {number} */ x) => String(Number(x.toPrecision(digits)));
  let text = short(v);
  if (!Number.isFinite(v)) text = String(v);
  else if (size >= 1e12 || (size < 1e-3 && size > 0)) text = Number(short(v)).toExponential().replace("e+", "e");
  else if (size >= 1e9) text = short(v / 1e9) + "B";
  else if (size >= 999_950) text = short(v / 1e6) + "M";
  else if (size >= thousands) text = short(v / 1e3) + "k";
  return text.replace(/^-/, "−");
}

/** @param {number} n */
export const whole = (n) => Math.round(n).toLocaleString("en-US");

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} share */
export const percent = (share) => `${Math.round(100 * share)}%`;

/** @param {number} seconds @param {number} [digits] */
export function duration(seconds, digits = 3) {
  if (seconds < 59.95) return `${number(seconds, digits)}s`;
  const [size, large, parts, small] = /** @type {[number, string, number, string]} */ (
    seconds < 3600 ? [60, "m", 60, "s"] : seconds < 86400 ? [3600, "h", 60, "m"] : [86400, "d", 24, "h"]
  );
  const units = Math.round((seconds / size) * parts);
  return `${Math.floor(units / parts)}${large}` + (units % parts ? ` ${units % parts}${small}` : "");
}

/** Orders names as a person would: run-2 before run-10. */
export const naturally = new Intl.Collator("en", { numeric: true }).compare;
