// One finding in full.
import { get } from "../api.js";
import { plotTrail } from "../charts/trail.js";
import { el, fill, openDialog } from "../dom.js";
import { count, duration, whole } from "../format.js";
import { consent, showCode } from "./consent.js";
import { tiles } from "./images.js";

/** @param {string} level */
export const severity = (level) => el("span.severity", { "data-severity": level }, level);

/** The little of Markdown that the manual's entries use. @param {string} text */
function prose(text) {
  const inline = (/** @type {string} */ line) =>
    line.replace(/\[([^\]]+)\]\([^)]+\)/g, "$1").split(/(`[^`]+`|\*\*[^*]+\*\*)/).map((part, i) =>
      i % 2 === 0 ? part : part[0] === "`" ? el("code", {}, part.slice(1, -1)) : el("b", {}, part.slice(2, -2)));
  return text.split(/\n+- |\n\n/).map((paragraph) => el("p", {}, inline(paragraph)));
}

/** @param {import("../state.js").Run} run @param {number} index */
export async function openReport(run, index) {
  const [mark, query, leaving] = [run.findings[index], { run: run.id, finding: index }, new AbortController()];
  const [body, plot, problem] = [el("div.report"), el("div"), el("pre.problem")];
  openDialog([severity(mark.severity), el("code", {}, mark.code)], body).onclose = () => leaving.abort();

  const replay = /** @type {HTMLButtonElement} */ (el("button", {}, "Run this code, and replay the episode"));
  /** @param {import("./consent.js").Code} code */
  const trace = async (code) => {
    [replay.disabled, replay.textContent] = [true, "Replaying…"];
    try {
      const trail = await get("trace", query, { headers: consent(code), signal: leaving.signal });
      fill(plot, plotTrail(trail));
      replay.textContent = "Replayed";
    } catch (error) {
      fill(problem, /** @type {Error} */ (error).message);
      [replay.disabled, replay.textContent] = [false, "Try again"];
    }
  };

  try {
    const { finding, trail, replay: code, manual, frame } = await get("finding", query, { signal: leaving.signal });
    if (finding.code !== mark.code) throw new Error("The run's findings have just changed. Choose it again.");
    replay.onclick = () => trace(code);
    const when = mark.steps != null && `${count(finding.count, "time")}, first at the run's step ${whole(mark.steps)}, after ${duration(mark.seconds ?? 0)}`;
    fill(plot, plotTrail(trail));
    fill(body,
      el("p.where", {}, [run.name, when].filter(Boolean).join(" · ")),
      el("pre", { tabindex: 0 }, finding.message),
      frame && el("section.frame", {}, el("h3", {}, "What the agent saw"), tiles(frame, ["The agent's images, as the network gets them"])),
      (trail.values || code) && el("section", {},
        el("h3", {}, "The last values of ", el("code", {}, trail.name || "reward")), plot,
        code && el("div.replay", {}, showCode(code), replay), problem),
      manual && el("section.manual", {}, el("h3", {}, "From the manual"), prose(manual)),
    );
  } catch (error) {
    fill(body, el("pre.problem", {}, /** @type {Error} */ (error).message));
  }
}
