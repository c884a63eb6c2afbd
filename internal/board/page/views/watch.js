// The policy at play. Nothing runs until the user asks, and it ends when they leave.
import { consent, stream } from "../api.js";
import { choice, el, empty, refresh } from "../dom.js";
import { count, number, whole } from "../format.js";
import { choose, current } from "../state.js";
import { decode, paint } from "./stage.js";

/** @typedef {import("./stage.js").Frame} Frame */

const canvas = /** @type {HTMLCanvasElement} */ (el("canvas", { role: "img", "aria-label": "The world, as the policy plays it" }));
const [text, cover, controls, readout] = ["pre", "div.cover", "div.switches", "div.notes"].map((tag) => el(tag));
const betweenEpisodes = 0.6;

/** One sitting in front of one run. */
class Show {
  leaving = new AbortController();
  paused = false;
  problem = "";
  lives = 0;
  earned = 0;
  /** @type {Frame | undefined} */ frame;
  /** Lets a paused show take a step. */
  wake = () => {};
  /** The key may come between frames, when nothing is there to wake. */
  stepAsked = false;

  /** @param {string} run */
  constructor(run) {
    this.run = run;
    this.play().catch((error) => {
      if (this.leaving.signal.aborted) return;
      this.problem = error instanceof TypeError ? "the world was closed\nThe board has gone, or the pause was long." : error.message;
      render();
    });
  }

  async play() {
    const { signal } = this.leaving;
    for (let due = 0; ; ) {
      for await (const frame of stream("play", { run: this.run, round: rounds++ }, { headers: consent, signal })) {
        if (frame.error) throw new Error(frame.error);
        if (frame.png) frame.image = await decode(frame.png);
        const shownFor = this.frame ? this.frame.seconds + (frame.step ? 0 : betweenEpisodes) : 0;
        due = Math.max(due + (1000 * shownFor) / speed, performance.now() - 100);
        while (!this.paused && performance.now() < due) await new Promise(requestAnimationFrame);
        if (due <= performance.now() - 100) await new Promise(requestAnimationFrame); // it is behind, or hidden
        if (this.paused && this.frame) {
          if (!this.stepAsked) await new Promise((resolve) => (this.wake = () => resolve(null)));
          due = performance.now();
        }
        this.stepAsked = false;
        signal.throwIfAborted();
        this.take(frame);
      }
    }
  }

  /** @param {Frame} frame */
  take(frame) {
    this.frame?.image?.close();
    this.frame = frame;
    for (const earned of frame.ended ?? []) [this.lives, this.earned] = [this.lives + 1, this.earned + earned];
    rendering ||= requestAnimationFrame(render);
  }
}

/** @type {Show | undefined} */
let show;
let [rounds, speed, rendering] = [0, 1, 0];

function stop() {
  show?.leaving.abort();
  show?.wake();
  show = undefined;
}

function start() {
  const run = current();
  stop();
  show = run && new Show(run.id);
  choose({ run: run?.id ?? "" }); // so that no newer run cuts in
}

function toggle() {
  if (!show || show.problem) return start();
  show.paused = !show.paused;
  if (!show.paused) show.wake();
  render();
}

function stepOnce() {
  if (!show?.paused) return toggle();
  show.stepAsked = true;
  show.wake();
}

/** What stands in front of the stage. */
function notice() {
  const run = current();
  const button = (/** @type {string} */ label) => el("button.primary", { onclick: () => (start(), controls.querySelector("button")?.focus()) }, label);
  if (show?.problem) {
    const [cause, ...advice] = show.problem.split("\n");
    return empty(cause[0].toUpperCase() + cause.slice(1), advice.length > 0 && el("span.advice", {}, advice.map((line) => line.replace(/^ {2}/, "")).join("\n")), button("Try again"));
  }
  if (show) return !show.frame && empty("Making the world…");
  return run && empty("Watch the policy play", ["This runs one more copy of ", el("code", {}, run.environment), ", with the run's newest policy and no noise."], button("Play"));
}

function render() {
  rendering = 0;
  const frame = show?.problem ? undefined : show?.frame;
  const playing = !!show && !show.paused && !show.problem;
  refresh(cover, [current()?.environment, !show, !frame, show?.problem], notice);
  refresh(controls, [playing, !frame, speed], () => [
    el("button.play", { "data-key": "play", onclick: toggle }, playing ? "Pause" : "Play"),
    el("button", { "data-key": "step", disabled: !frame, onclick: stepOnce }, "One step"),
    el("button", { "data-key": "new", disabled: !frame, onclick: start }, "New episode"),
    choice("Speed", [[0.25, "¼×"], [1, "1×"], [4, "4×"], [16, "16×"]], speed, (value) => ((speed = value), render())),
  ]);
  readout.textContent = [
    frame?.opponents && `The opponent plays ${frame.opponents.join(", ")}`,
    frame && `Step ${whole(frame.step)}`,
    frame?.return != null && `return ${number(frame.return)}`,
    frame && show?.lives && `mean of ${show.lives === 1 ? "1 life" : count(show.lives, "live")}: ${number(show.earned / show.lives)}`,
  ].filter(Boolean).join(" · ");
  text.textContent = frame?.text ?? "";
  paint(canvas, frame ?? { seconds: 0, step: 0 });
}

new ResizeObserver(render).observe(canvas);

/** @type {import("../state.js").View} */
export default {
  title: "Watch",
  node: el("div", {}, el("div.toolbar", {}, controls, readout), el("div.card.stage", {}, canvas, text, cover)),
  update() {
    if (show && show.run !== current()?.id) stop();
    render();
  },
  leave: stop,
  keys: { p: toggle, ".": stepOnce, n: start },
};
