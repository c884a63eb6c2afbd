// What each group sees and does. All of a group's observations share one axis, so an odd scale stands out.
import { remembering } from "../api.js";
import { el, empty, refresh } from "../dom.js";
import { count, naturally, number, percent } from "../format.js";
import { current } from "../state.js";
import { imageCard } from "./images.js";

/**
 * @typedef {{name: string, kind: string, min: number, max: number, mean: number, std: number,
 *   count?: number, typical?: number, bounds?: number[], shares?: number[]}} Spread
 */
/** @typedef {{steps: number, observations: Spread[] | null, actions: Spread[] | null, images?: import("./images.js").ImageView[]}} Survey */

const node = el("div");
const ask = remembering("inputs");

// Within this of zero the axis is straight, and beyond it each power of ten is as wide as the last.
const straight = 0.1;
const squeeze = (/** @type {number} */ v) => Math.sign(v) * Math.log10(1 + Math.abs(v) / straight);
const sizeOf = (/** @type {Spread} */ s) => Math.max(Math.abs(s.min), Math.abs(s.max));
const flag = (/** @type {string} */ text, /** @type {boolean} */ grave) => el("span.flag", { "data-severity": grave && "warning" }, text);

/** @param {Spread} s @param {number} usual The size of the group's middling value. @param {boolean} raw */
function remark(s, usual, raw) {
  const slack = (/** @type {number} */ bound) => 1e-3 * Math.max(Math.abs(bound), 0.01);
  if (s.bounds && (s.min < s.bounds[0] - slack(s.bounds[0]) || s.max > s.bounds[1] + slack(s.bounds[1]))) return flag("outside its bounds", true);
  const constant = s.min === s.max;
  if (s.kind !== "floats") return constant && flag("constant", false);
  if (raw && sizeOf(s) > 100) return flag("large, and unscaled", true);
  if (sizeOf(s) > 100 * usual) return flag(`${number(sizeOf(s) / usual, 2)}× the others`, raw);
  if (constant) return flag("constant", false);
  if (sizeOf(s) < usual / 100) return flag(`1/${number(usual / sizeOf(s), 2)} of the others`, raw);
  return null;
}

/** @param {import("../dom.js").Child[]} heads @param {import("../dom.js").Child} rows */
const table = (heads, rows) => el("div.card.scrolls", {}, el("table.spreads", {}, el("thead", {}, el("tr", {}, heads)), el("tbody", {}, rows)));
const numeric = (/** @type {string} */ text) => el("th.number", { scope: "col" }, text);
const named = (/** @type {Spread} */ s) =>
  el("th", { scope: "row" }, el("code", {}, s.name), s.count && el("small", {}, ` (${count(s.count, "value")})`));

/** The median size of the real inputs that are not always zero. A row may stand for many. @param {Spread[]} spreads */
function usualSize(spreads) {
  const rows = spreads.filter((s) => s.kind === "floats" && sizeOf(s) > 0)
    .map((s) => ({ size: s.typical ?? sizeOf(s), values: s.count ?? 1 }));
  let left = rows.reduce((sum, row) => sum + row.values, 0) / 2;
  for (const { size, values } of rows.sort((a, b) => a.size - b.size)) {
    left -= values;
    if (left <= 0) return size;
  }
  return NaN;
}

/** @param {Spread[]} spreads @param {boolean} raw @param {boolean} ranged Whether the least and the most are known. */
function observations(spreads, raw, ranged) {
  const powers = Math.max(1, Math.ceil(Math.log10(Math.max(...spreads.map(sizeOf), 1))));
  const at = (/** @type {number} */ v) => 50 + (47 * squeeze(v)) / squeeze(10 ** powers);
  const between = (/** @type {number} */ from, /** @type {number} */ to) => ({ left: `${at(from)}%`, width: `${at(to) - at(from)}%` });
  const every = Math.ceil((powers + 1) / 3);
  const marked = Array.from({ length: powers + 1 }, (_, p) => p).filter((p) => p % every === 0 && (p > 0 || powers < 6)).flatMap((p) => [-(10 ** p), 10 ** p]).concat(0);
  const usual = usualSize(spreads);
  const ruler = marked.map((v) => el("span", { style: { left: `${at(v)}%` } }, number(v)));
  const heads = [el("th", { scope: "col" }, "Observation"), el("th.scale", { scope: "col" }, el("div.ruler", {}, ruler))];
  return table([heads, ranged && [numeric("Least"), numeric("Most")], numeric("Mean"), numeric("Spread"), el("td")], spreads.map((s) =>
    el("tr", {},
      named(s),
      el("td.scale", {}, el("div.range", { "aria-hidden": true },
        marked.map((v) => el("i.rule", { style: { left: `${at(v)}%` } })),
        el("i.whole", { style: between(s.min, s.max) }),
        el("i.usual", { style: between(Math.max(s.mean - s.std, s.min), Math.min(s.mean + s.std, s.max)) }),
        el("i.mean", { style: { left: `${at(s.mean)}%` } }))),
      [...(ranged ? [s.min, s.max] : []), s.mean, s.std].map((v) => el("td.number", {}, number(v, 3))),
      el("td.remark", {}, remark(s, usual, raw)))));
}

/** @param {Spread} s */
function histogram({ shares = [], bounds, kind }) {
  const [low, high] = bounds ?? [0, 1];
  const each = kind !== "continuous" && shares.length === high - low + 1;
  const edge = (/** @type {number} */ i) => number(low + ((high - low) * i) / shares.length, 3);
  const name = (/** @type {number} */ i) => (each ? low + i : `${edge(i)} to ${edge(i + 1)}`);
  const bars = shares.map((share, i) => el("i", { title: `${name(i)}: ${percent(share)}`, style: { "--share": share / Math.max(...shares) } }));
  const label = shares.map((share, i) => `${name(i)}: ${percent(share)}`).join(", ");
  return el("div.histogram", { role: "img", "aria-label": label }, el("small", {}, number(low)), el("div", {}, bars), el("small", {}, number(high)));
}

/** @param {Spread} s */
function habit({ shares = [], kind }) {
  const [atBounds, most] = [shares[0] + shares[shares.length - 1], Math.max(...shares)];
  if (kind === "continuous") return atBounds > 0.6 && flag(`${percent(atBounds)} at its bounds`, false);
  return most > 0.98 && flag("nearly always the same", false);
}

/** @param {Spread[]} spreads */
function actions(spreads) {
  const heads = [el("th", { scope: "col" }, "Action"), el("th.scale", { scope: "col" }, "How often each value is chosen"), ["Least", "Most", "Mean", "Spread"].map(numeric), el("td")];
  return table(heads, spreads.map((s) =>
    el("tr", {}, named(s), el("td.scale", {}, histogram(s)), [s.min, s.max, s.mean, s.std].map((v) => el("td.number", {}, number(v, 3))), el("td.remark", {}, habit(s)))));
}

/** @param {string} name @param {Survey} survey @param {boolean} raw @param {boolean} fromPolicy */
function group(name, survey, raw, fromPolicy) {
  const source = fromPolicy ? "From the policy's normaliser, since the run has kept no sample of its steps." : `From ${count(survey.steps, "recent step")}, in the world's units.`;
  const scaling = raw ? "The network sees them unscaled, since normalize.observations is off." : "The network sees them centred and scaled.";
  return el("section.inputs", {},
    name && el("h2", {}, `Group ${name}`),
    survey.images && [el("p.lead", {}, "What the agent saw at one recent step, as the network gets it."), survey.images.map(imageCard)],
    el("p.lead", {}, survey.observations?.length ? `${source} ${scaling}` : source),
    !!survey.observations?.length && observations(survey.observations, raw, !fromPolicy),
    !!survey.actions?.length && actions(survey.actions));
}

/** @type {import("../state.js").View} */
export default {
  title: "Inputs",
  node,
  async update() {
    const run = current();
    const answer = run ? await ask({ run: run.id }, [run.steps, run.state, run.version]) : {};
    if (run?.id !== current()?.id) return;
    refresh(node, answer, () => {
      const names = Object.keys(answer.groups ?? {}).sort(naturally);
      if (answer.error) return empty("The inputs could not be fetched", answer.error);
      if (!names.length) return empty("Nothing has been sampled", "A run describes its inputs after its first update.");
      return names.map((name) => group(names.length > 1 || name !== "default" ? name : "", answer.groups[name], answer.raw[name], answer.from_policy));
    });
  },
};
