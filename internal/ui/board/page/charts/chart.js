// One figure of many runs. It is drawn only while it is on the screen.
import { el, refresh } from "../dom.js";
import { duration, number } from "../format.js";
import { choose, chosen, current } from "../state.js";
import { colour, isDark } from "../theme.js";
import { marks } from "./marks.js";
import { band, flush, grid, logTicks, nearest, present, resample, smooth, ticks } from "./series.js";
import { curveOf, editionOf } from "./store.js";
import { hideTip, showTip } from "./tip.js";
import { pan, zoomBy, zoomTo } from "./zoom.js";

/** @typedef {import("../lines.js").Line} Line */
/** @typedef {import("./series.js").Values} Values */
/**
 * @typedef {object} Trace
 * @property {Line} line
 * @property {Values} mean
 * @property {Values} [low]
 * @property {Values} [high]
 * @property {Values} [raw]
 * @property {number[]} dots
 * @property {boolean} smoothed
 * @property {import("./series.js").Points} [points] As measured, if it is of one run.
 * @property {Values} [beyond] The mean of the band that it has outlasted, if it is one seed of that.
 */

const { uPlot } = /** @type {any} */ (globalThis);
const clockSteps = [2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400, 172800];
// The strongest smoothing's reach, as a share of the axis; the most lines that show their raw values too; and the most points that get dots.
const [widestReach, mostRaw, mostDots] = [0.08, 4, 30];

/** @type {WeakMap<Element, Chart>} */
const charts = new WeakMap();
const sight = new IntersectionObserver((entries) => entries.forEach((entry) => charts.get(entry.target)?.see(entry.isIntersecting)));
const sizes = new ResizeObserver((entries) => entries.forEach((entry) => charts.get(entry.target)?.draw()));

/** Labels with as few digits as tell them apart. @param {number[]} values @param {(v: number, digits: number, thousands: number) => string} write */
function labels(values, write) {
  const exact = (/** @type {number} */ digits) => values.every((v) => Math.abs(Number(v.toPrecision(digits)) - v) <= Math.abs(v) * 1e-11);
  const digits = [3, 4, 5, 6, 8].find(exact) ?? 10;
  const thousands = values.some((v) => Math.abs(v) >= 1e4) ? 1e3 : 1e4;
  return values.map((v) => write(v, digits, thousands));
}

export class Chart {
  /** @type {Line[]} */ lines = [];
  /** @type {Trace[]} */ traces = [];
  /** @type {any} */ plot = null;
  range = [0, 1];
  visible = false;
  log = false;
  drawnFacts = "";
  plotFacts = "";

  /** @param {string} figure @param {string} title @param {string} hint @param {boolean} main It is wide, and shows findings. */
  constructor(figure, title, hint, main) {
    [this.figure, this.main] = [figure, main];
    this.latest = el("span.latest");
    this.marks = el("div.marks");
    this.frame = el("div.plot", { tabindex: 0, role: "group", "aria-label": `Chart of ${title}. Arrows read its values.` });
    this.frame.onkeydown = (event) => this.press(event);
    this.frame.onblur = () => this.plot?.setCursor({ left: -10, top: -10 });
    this.frame.ondblclick = () => choose({ zoom: null });
    this.node = el(`figure.card.chart${main ? ".main" : ""}`, { "data-figure": figure }, el("figcaption", {}, el("h3", { title: hint || title }, title), this.latest), this.frame);
    charts.set(this.frame, this);
    sight.observe(this.frame);
    sizes.observe(this.frame);
  }

  /** @param {Line[]} lines @param {number[]} range */
  set(lines, range) {
    [this.lines, this.range] = [lines, range];
    const run = current();
    const latest = run && !chosen.zoom && curveOf(run)?.figures[this.figure]?.findLast((v) => v != null);
    this.latest.title = `The latest value of ${run?.name}, as measured`;
    refresh(this.latest, [latest ?? false], () => typeof latest === "number" && number(latest));
    this.draw();
  }

  /** @param {boolean} visible */
  see(visible) {
    this.visible = visible;
    this.draw();
  }

  close() {
    sight.unobserve(this.frame);
    sizes.unobserve(this.frame);
    this.plot?.destroy();
  }

  draw() {
    const size = this.visible && { width: this.frame.clientWidth, height: this.frame.clientHeight };
    if (!size || !size.width) return;
    const runs = this.lines.flatMap((line) => line.runs);
    const look = [size, isDark(), current()?.id, chosen.axis];
    const shown = [this.lines.map((l) => [l.key, l.colour, l.name]), runs.map((r) => [r.id, editionOf(r)])];
    const facts = JSON.stringify([look, this.range, chosen.smooth, chosen.log, shown]);
    if (facts !== this.drawnFacts) {
      this.drawnFacts = facts;
      const places = this.trace();
      const data = [places, ...this.traces.flatMap((t) => [t.raw, t.high, t.low, t.mean].filter(Boolean))];
      const kinds = this.traces.map((t) => [t.line.key, t.line.colour, !t.raw, !t.low, !t.beyond]);
      const plotFacts = JSON.stringify([look, kinds]);
      if (plotFacts === this.plotFacts) this.plot.setData(data);
      else {
        this.plot?.destroy();
        this.plot = new uPlot(this.options(size), data, this.frame);
        this.plot.over.append(this.marks);
      }
      this.plotFacts = plotFacts;
    }
    if (this.main) refresh(this.marks, [this.range, chosen.axis, runs.map((run) => run.findings)], () => marks(runs, this.range));
  }

  /** Works out each line's values, and gives the places that they are at. */
  trace() {
    const pointsOf = (/** @type {Line} */ line) =>
      line.runs
        .map((run) => ({ run, ...present(curveOf(run)?.[chosen.axis] ?? [], curveOf(run)?.figures[this.figure]) }))
        .filter(({ x }) => x.length);
    const all = this.lines.map((line) => ({ line, runs: pointsOf(line) })).filter(({ runs }) => runs.length);
    const places = grid(all.flatMap(({ runs }) => runs), this.range);
    const reach = widestReach * chosen.smooth ** 2 * (this.range[1] - this.range[0]);
    this.log = chosen.log && all.every(({ runs }) => runs.every(({ y }) => y.every((v) => v > 0)));
    const scaled = (/** @type {Values} */ values) => (this.log ? values.map((v) => v && Math.log10(v)) : values);
    const dotted = all.length <= mostRaw && all.every(({ runs }) => runs[0].x.length <= mostDots);
    this.traces = all.flatMap(({ line, runs }) => {
      const own = new Set(dotted || runs[0].x.length === 1 ? runs[0].x : []);
      const dots = places.flatMap((at, i) => (own.has(at) ? [i] : []));
      const rows = flush(runs.map((points) => smooth(points, own.size ? 0 : reach))).map((points) => resample(points, places));
      const smoothed = reach > 0 && !own.size;
      /** @param {number} i @returns {Trace} */
      const single = (i) => ({
        line: { ...line, name: runs[i].run.name, runs: [runs[i].run] },
        dots, smoothed, points: runs[i], mean: scaled(rows[i]),
      });
      if (runs.length === 1) {
        const raw = smoothed && all.length <= mostRaw ? scaled(resample(runs[0], places)) : undefined;
        return { ...single(0), raw };
      }
      const { mean, low, high, rests } = band(rows);
      const seeds = { ...line, runs: runs.map(({ run }) => run) };
      const tails = rests.map((rest, i) => ({ ...single(i), mean: scaled(rest), beyond: mean }));
      return [
        { line: seeds, dots, smoothed, mean: scaled(mean), low: scaled(low), high: scaled(high) },
        ...tails.filter((tail) => tail.mean.some((v) => v != null)),
      ];
    });
    return places;
  }

  /** @param {{width: number, height: number}} size */
  options(size) {
    const series = /** @type {object[]} */ ([{}]);
    const bands = /** @type {object[]} */ ([]);
    const [run, many] = [current(), this.lines.length > 12];
    this.traces.forEach(({ line, raw, low, beyond }, t) => {
      const hue = (/** @type {number} */ opacity) => colour(`line-${line.colour}`, opacity);
      const [plain, stressed] = [{ points: { show: false } }, line.runs.some((one) => one === run)];
      if (raw) series.push({ ...plain, stroke: hue(0.25), width: 1 });
      if (low) bands.push({ series: [series.push({ ...plain, width: 0 }) - 1, series.push({ ...plain, width: 0 }) - 1], fill: hue(many ? 0.06 : 0.15) });
      const dotted = () => this.traces[t].dots.filter((i) => this.traces[t].mean[i] != null);
      const points = { show: false, filter: dotted, size: 5, fill: hue(1) };
      const pen = beyond ? { width: 1, dash: [4, 3] } : { width: stressed ? 2.25 : many ? 1 : 1.5 };
      series.push({ points, stroke: hue(many && !stressed ? 0.5 : 1), ...pen });
    });
    const axis = { stroke: colour("muted"), font: `11px ${getComputedStyle(this.frame).fontFamily}`, ticks: { show: false }, gap: 6 };
    const yLabels = (/** @type {number[]} */ at) => labels(at.map((v) => (this.log ? Number((10 ** v).toPrecision(9)) : v)), number);
    return {
      ...size, series, bands,
      padding: [this.main ? 14 : 8, 24, 0, 0],
      legend: { show: false },
      scales: { x: { time: false, range: () => this.range }, y: { range: (/** @type {any} */ _, /** @type {number} */ low, /** @type {number} */ high) => padded(low ?? 0, high ?? 1) } },
      axes: [
        { ...axis, size: 26, grid: { show: false },
          splits: () => ticks(this.range[0], this.range[1], size.width / 90, chosen.axis === "seconds" ? clockSteps : []),
          values: (/** @type {any} */ _, /** @type {number[]} */ at) => labels(at, chosen.axis === "seconds" ? duration : number) },
        { ...axis, size: 56, grid: { stroke: colour("grid"), width: 1 },
          splits: (/** @type {any} */ u) => (this.log ? logTicks : ticks)(u.scales.y.min, u.scales.y.max, size.height / 34),
          values: (/** @type {any} */ _, /** @type {number[]} */ at) => yLabels(at) },
      ],
      cursor: { y: false, points: { show: false }, drag: { setScale: false, x: true, y: false, dist: 6 }, bind: { dblclick: () => null } },
      hooks: {
        setCursor: [() => this.read()],
        setSelect: [() => this.zoomToSelection()],
        draw: [() => this.traces.length && !performance.getEntriesByName("first chart").length && performance.mark("first chart")],
      },
    };
  }

  zoomToSelection() {
    const { left, width } = this.plot.select;
    this.plot.setSelect({ width: 0, height: 0 }, false);
    if (width > 0) zoomTo(this.plot.posToVal(left, "x"), this.plot.posToVal(left + width, "x"));
  }

  read() {
    const { idx, left, top } = this.plot?.cursor ?? {};
    const real = (/** @type {Values | undefined} */ values) => (values?.[idx] == null ? undefined : this.log ? 10 ** values[idx] : values[idx]);
    const here = this.traces.filter((t) => t.mean[idx] != null && t.beyond?.[idx] == null);
    if (!(left >= 0) || !here.length) return hideTip();
    const distance = (/** @type {Trace} */ t) => Math.abs(this.plot.valToPos(t.mean[idx], "y") - top);
    const closest = here.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    const at = this.plot.data[0][idx];
    const readings = here.map((t) => ({
      line: t.line, value: real(t.mean) ?? 0, low: real(t.low), high: real(t.high), near: t === closest,
      smoothed: t.smoothed, measured: t.points && nearest(t.points, at),
    }));
    const box = this.plot.over.getBoundingClientRect();
    showTip(at, readings, box.left + left, box.top + top, this.frame.matches(":focus-visible"));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (!this.plot || event.ctrlKey || event.metaKey || event.altKey) return;
    const { clientWidth: width, clientHeight: height } = this.plot.over;
    const { left } = this.plot.cursor;
    const by = { ArrowLeft: -1, ArrowRight: 1, Home: -100, End: 100 }[event.key];
    if (by && event.shiftKey) pan(by / 4);
    else if (by) this.plot.setCursor({ left: Math.min(Math.max((left < 0 ? width / 2 : left) + (by * width) / 50, 0), width), top: height / 2 });
    else if ((event.key === "+" || event.key === "=") && left >= 0) zoomBy(0.5, this.plot.posToVal(left, "x"));
    else return;
    event.preventDefault();
  }
}

/** A range with a little room around it, also for a flat line. @param {number} low @param {number} high */
function padded(low, high) {
  const size = Math.max(Math.abs(low), Math.abs(high));
  const room = high - low > size * 1e-6 ? 0.06 * high - 0.06 * low : 0.1 * size || 1;
  return [low - room, high + room];
}
