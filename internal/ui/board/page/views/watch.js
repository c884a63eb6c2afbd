// The policy at play. Nothing runs until the user asks, and it ends when they leave.
import { remembering, stream } from "../api.js";
import { choice, el, empty, refresh } from "../dom.js";
import { count, number, whole } from "../format.js";
import { choose, current } from "../state.js";
import { consent, showCode } from "./consent.js";
import { decode, paint } from "./stage.js";

/** @typedef {import("./stage.js").Frame} Frame */
/** @typedef {{run: import("../state.js").Run, code: import("./consent.js").Code}} Offer */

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

  /** @param {Offer} agreed */
  constructor(agreed) {
    this.agreed = agreed;
    this.play().catch((error) => {
      if (this.leaving.signal.aborted) return;
      this.problem = error instanceof TypeError ? "the world was closed\nThe board has gone, or the pause was long." : error.message;
      render();
    });
  }

  async play() {
    const { signal } = this.leaving;
    const { run, code } = this.agreed;
    for (let due = 0; ; ) {
      for await (const frame of stream("play", { run: run.id, round: rounds++ }, { headers: consent(code), signal })) {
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
/** What the button would run. @type {Offer & {code: {error?: string}} | undefined} */
let offer;
const askCode = remembering("code");
let [rounds, speed, rendering] = [0, 1, 0];

function stop() {
  show?.leaving.abort();
  show?.wake();
  show = undefined;
}

/** @param {Offer} agreed */
function start(agreed) {
  stop();
  show = new Show(agreed);
  choose({ run: agreed.run.id }); // so that no newer run cuts in
}

/** No key runs a world: it leads to the button, which stands by the code. */
const pointToButton = () => cover.querySelector("button")?.focus();

const newEpisode = () => (show && !show.problem ? start(show.agreed) : pointToButton());

function toggle() {
  if (!show || show.problem) return pointToButton();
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
  if (show && !show.problem) return !show.frame && empty("Making the world…");
  if (!offer) return null;
  const offered = offer;
  const [cause, ...advice] = (offered.code.error ?? show?.problem ?? "watch the policy play").split("\n");
  const agree = () => {
    start(offered);
    controls.querySelector("button")?.focus();
  };
  return empty(cause[0].toUpperCase() + cause.slice(1),
    advice.length > 0 && el("span.advice", {}, advice.map((line) => line.replace(/^ {2}/, "")).join("\n")),
    ...(offered.code.error ? [] : [
      "This runs the code below on your machine, as you, with the run's policy.",
      showCode(offered.code),
      el("button.primary", { onclick: agree }, "Run this code, and play"),
    ]));
}

function render() {
  rendering = 0;
  const frame = show?.problem ? undefined : show?.frame;
  const playing = !!show && !show.paused && !show.problem;
  refresh(cover, [offer?.run.id, offer?.run.serial, offer?.code, !show, !frame, show?.problem], notice);
  refresh(controls, [playing, !frame, speed, !show || show.problem], () => [
    el("button.play", { "data-key": "play", disabled: !show || !!show.problem, onclick: toggle },
      playing ? "Pause" : "Play"),
    el("button", { "data-key": "step", disabled: !frame, onclick: stepOnce }, "One step"),
    el("button", { "data-key": "new", disabled: !frame, onclick: newEpisode }, "New episode"),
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
  async update() {
    const run = current();
    const isOf = (/** @type {Offer | undefined} */ one) => one?.run.id === run?.id && one?.run.serial === run?.serial;
    if (show && !isOf(show.agreed)) stop();
    if (!isOf(offer)) offer = undefined;
    render();
    const code = run && (await askCode({ run: run.id }, [run.serial, run.settings]));
    if (run !== current()) return;
    offer = run && { run, code };
    render();
  },
  leave: stop,
  keys: { p: toggle, ".": stepOnce, n: newEpisode },
};
