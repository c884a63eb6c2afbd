// Images, as the network gets them.
import { el } from "../dom.js";
import { count } from "../format.js";

/**
 * @typedef {{name: string, shape: number[], prepared: string, min: number, max: number,
 *   labels: string[], omitted?: number, png: string}} ImageView
 */

const bytesOf = (/** @type {string} */ base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

/**
 * Cuts a PNG into equal tiles, from the top. Each canvas has its size at once, so the page does not jump.
 * @param {string} png In base64. @param {string[]} labels One for each tile.
 */
export function tiles(png, labels) {
  const bytes = bytesOf(png);
  const header = new DataView(bytes.buffer);
  const [width, height] = [header.getUint32(16), header.getUint32(20) / labels.length];
  const canvases = labels.map((label) => /** @type {HTMLCanvasElement} */ (el("canvas", { width, height, role: "img", "aria-label": label })));
  createImageBitmap(new Blob([bytes])).then(
    (strip) => canvases.forEach((canvas, i) => canvas.getContext("2d")?.drawImage(strip, 0, -i * height)),
    () => canvases.forEach((canvas) => canvas.replaceWith(el("small", {}, "The picture is damaged."))));
  return canvases;
}

/** @param {ImageView} view */
export function imageCard({ name, shape, prepared, min, max, labels, omitted, png }) {
  const canvases = tiles(png, labels.map((label) => [name, label].filter(Boolean).join(", ")));
  const { width, height } = canvases[0];
  const side = labels.length > 12 ? 100 : labels.length > 4 ? 150 : 260;
  const scale = side / Math.max(width, height);
  const shown = width * (scale > 1 ? Math.floor(scale) : scale); // whole pixels look sharpest
  return el("div.card.image", { style: { "--tile": `${shown}px` } },
    el("p", {}, el("code", {}, name), " ",
      el("small", {}, `Given as ${shape.join("x")}. The network gets ${prepared}, here with shades from ${min} to ${max}.`)),
    el("div.tiles", {}, canvases.map((canvas, i) => el("figure", {}, canvas, labels[i] && el("figcaption", {}, labels[i])))),
    omitted && el("p", {}, el("small", {}, `${count(omitted, "more plane")} not shown.`)));
}
