import { byId, el, refresh } from "./dom.js";
import { duration, number, whole } from "./format.js";
import { badge } from "./sidebar.js";
import { chosen, current, known } from "./state.js";
import { openReport } from "./views/report.js";

/** @param {string} name @param {string} value @param {string} [rest] @param {string} [hint] */
const figure = (name, value, rest, hint) =>
  el("div", { title: hint }, el("dt", {}, name), el("dd", {}, value, rest && el("small", {}, ` ${rest}`)));

/** @param {import("./state.js").Run} run */
function describe(run) {
  const running = run.state === "running";
  const rate = running && run.rate ? run.rate : run.steps / run.seconds;
  const share = run.state === "done" ? 1 : Math.min(run.steps / run.total || 0, 1);
  const cause = run.state === "stopped" ? run.findings.findLastIndex((mark) => run.note?.includes(`fault ${mark.code}`)) : -1;
  const about = [run.environment, run.seed && `seed ${run.seed}`, run.machinery || run.algo].filter(Boolean).join(" · ");
  return [
    el("div.title", {}, el("h1", {}, el("span", { title: run.name }, run.name), badge(run)), el("p", { title: about }, about)),
    el("dl", {},
      run.rating != null && figure("Elo rating", number(Math.round(run.rating)), "", "Against its past selves, from 0 at the start"),
      figure("Training return", number(run.return), "", "The mean over recent lives, which explore"),
      run.score != null && figure("Evaluation return", number(run.score), "", "What its sweep ranks it by"),
      figure("Steps", number(run.steps, 3), run.total > run.steps ? `of ${number(run.total, 3)}` : ""),
      figure("Steps a second", Number.isFinite(rate) ? whole(rate) : "–"),
      figure("Time", duration(run.seconds), running && rate > 0 && share < 1 ? `${duration(Math.ceil((run.total - run.steps) / rate))} left` : ""),
    ),
    el("div.progress", { "data-state": run.state, style: { "--share": share } }),
    run.note && el("p.note", { "data-state": run.state }, run.note,
      cause >= 0 && el("button", { "data-key": "report", "aria-haspopup": "dialog", onclick: () => openReport(run, cause) }, "Open the report")),
  ];
}

/** @param {boolean} wanted */
export function updateSummary(wanted) {
  const run = current();
  byId("summary").hidden = !run || !wanted;
  const lost = chosen.run && !known.runs.some((one) => one.id === chosen.run) && chosen.run;
  refresh(byId("summary"), [run, lost], () => run && [
    lost && el("p.note", { "data-state": "waiting" }, `The run “${lost}” is not here, so another is shown.`),
    describe(run),
  ]);
  document.title = run ? `${run.name} · Surefoot` : "Surefoot";
}
