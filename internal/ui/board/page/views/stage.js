// Paints a world's picture.
import { colour } from "../theme.js";

/** @typedef {{kind: "line" | "polygon" | "circle" | "text", colour: string, points: number[], size?: number, text?: string}} Shape */
/**
 * @typedef {object} Frame
 * @property {number} seconds
 * @property {number} step
 * @property {number} [return]
 * @property {number[]} [ended]
 * @property {string[]} [opponents]
 * @property {number[]} [view]
 * @property {Shape[]} [shapes]
 * @property {string} [png]
 * @property {ImageBitmap} [image]
 * @property {string} [text]
 * @property {string} [error]
 */

const hues = new Map(Object.entries({ ink: "text", grey: "muted", faint: "ground", blue: "line-0", orange: "line-1", green: "good", red: "fault" }));
const paintOf = (/** @type {string} */ name) => (/^#([\da-f]{6}|[\da-f]{8})$/i.test(name) ? name : colour(hues.get(name) ?? "text"));

/** @param {string} png In base 64. */
export const decode = (png) => createImageBitmap(new Blob([Uint8Array.from(atob(png), (letter) => letter.charCodeAt(0))]));

/** @param {HTMLCanvasElement} canvas @param {Frame} frame */
export function paint(canvas, { view, shapes = [], image }) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.clearRect(0, 0, width, height);
  const [left, bottom, right, top] = image ? [0, 0, image.width, image.height] : (view ?? [0, 0, 1, 1]);
  const scale = Math.min(width / (right - left), height / (top - bottom));
  const x = (/** @type {number} */ at) => width / 2 + scale * (at - (left + right) / 2);
  const y = (/** @type {number} */ at) => height / 2 - scale * (at - (bottom + top) / 2);
  if (image) {
    pen.imageSmoothingEnabled = scale < 3; // a small grid stays sharp
    pen.drawImage(image, x(0), y(top), scale * right, scale * top);
  }
  Object.assign(pen, { lineCap: "round", lineJoin: "round", textAlign: "center", textBaseline: "middle" });
  const { fontFamily } = getComputedStyle(canvas);
  for (const { kind, colour, points, size = 0, text = "" } of shapes) {
    pen.fillStyle = pen.strokeStyle = paintOf(colour);
    pen.beginPath();
    if (kind === "text") {
      pen.font = `600 ${scale * size}px ${fontFamily}`;
      pen.fillText(text, x(points[0]), y(points[1]));
    } else if (kind === "circle") pen.arc(x(points[0]), y(points[1]), scale * size, 0, 2 * Math.PI);
    else for (let i = 0; i < points.length; i += 2) pen.lineTo(x(points[i]), y(points[i + 1]));
    pen.lineWidth = Math.max(scale * size, devicePixelRatio);
    if (kind === "line") pen.stroke();
    else pen.fill();
  }
}
