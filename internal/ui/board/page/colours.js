// Each line's colour. It keeps it while others come and go, and across a reload.

const palette = 10;

/** By run. @type {Map<string, number>} */
const colours = new Map(JSON.parse(sessionStorage.getItem("colours") ?? "[]"));
/** The runs that were last drawn, which have the first claim to their colours. @type {Set<string>} */
let showing = new Set();

/** @param {string[][]} lines The ids of each one's runs. @returns {number[]} */
export function dealColours(lines) {
  const [uses, mostUses] = [Array(palette).fill(0), Math.ceil(lines.length / palette)];
  const dealt = lines.map(() => -1);
  /** @param {number} line @param {number | undefined} colour */
  function give(line, colour) {
    if (dealt[line] >= 0 || colour === undefined) return;
    dealt[line] = colour;
    uses[colour]++;
  }
  const free = (/** @type {string[]} */ ids) =>
    ids.map((id) => colours.get(id)).find((colour) => uses[colour ?? -1] < mostUses);
  lines.forEach((ids, line) => give(line, free(ids.filter((id) => showing.has(id)))));
  lines.forEach((ids, line) => give(line, free(ids)));
  lines.forEach((_, line) => give(line, uses.indexOf(Math.min(...uses))));

  showing = new Set(lines.flat());
  if (lines.some((ids, line) => ids.some((id) => colours.get(id) !== dealt[line]))) {
    lines.forEach((ids, line) => ids.forEach((id) => colours.set(id, dealt[line])));
    sessionStorage.setItem("colours", JSON.stringify([...colours]));
  }
  return dealt;
}
