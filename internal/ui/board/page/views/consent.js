// No world is run until the user has been shown its code, and has pressed the button beside that.
import { el } from "../dom.js";

/** @typedef {{settings: string[][], digest: string}} Code */

/** The server runs nothing without this header, nor if the code is no longer what was shown. @param {Code} code */
export const consent = (code) => ({ "Surefoot-Run-World": code.digest });

/** @param {Code} code */
export const showCode = (code) =>
  el("dl.to-run", {}, code.settings.map(([key, value]) => [el("dt", {}, key), el("dd", {}, el("code", {}, value))]));
