// A tournament's ratings, and the win rate of each pair.
import { remembering } from "../api.js";
import { el, empty, refresh } from "../dom.js";
import { count, percent, whole } from "../format.js";
import { choose, chosen, known } from "../state.js";

/** @typedef {{matches: number, wins: number, draws: number, losses: number, win_rate: number}} Games */
/** @typedef {Games & {name: string, policy: boolean, level?: string, rating: number, rating_interval: number[]}} Player */
/**
 * @typedef {object} Tournament
 * @property {string} status
 * @property {string} environment
 * @property {number} games
 * @property {number} opening
 * @property {number} [noise]
 * @property {Player[]} players
 * @property {(Games & {player: string, opponent: string})[]?} pairs
 * @property {Games} first_seat
 */

const node = el("div");
const ask = remembering("tournament");

const head = (/** @type {string} */ kind, /** @type {string} */ text) => el(`th${kind}`, { scope: "col" }, text);
const rating = (/** @type {number} */ value) => whole(value).replace(/^-/, "−");
const share = (/** @type {number} */ some, /** @type {Games} */ games) => some / (games.matches || 1);

/** @param {Player[]} players */
function ratings(players) {
  const ends = players.flatMap((player) => player.rating_interval);
  const [left, right] = [Math.min(...ends), Math.max(...ends)];
  const at = (/** @type {number} */ v) => (100 * (v - left)) / (right - left || 1);

  /** @param {Player} player @param {number} i */
  function row(player, i) {
    const [low, high] = player.rating_interval;
    return el("tr", { class: player.level && "leading" },
      el("td.number", {}, i + 1),
      el("td.code.player", {}, player.name),
      el("td", {}, player.level ? el("span.flag.level", {}, player.level) : !player.policy && el("small", {}, "script")),
      el("td.number.mean", {}, rating(player.rating)),
      el("td.number", {}, `${rating(low)} to ${rating(high)}`),
      el("td.scale", {}, el("div.range", { "aria-hidden": true },
        el("i.whole", { style: { left: `${at(low)}%`, width: `${at(high) - at(low)}%` } }),
        el("i.mean", { style: { left: `${at(player.rating)}%` } }))),
      el("td.number", {}, percent(player.win_rate)),
      el("td.number", {}, percent(share(player.draws, player))));
  }

  return el("div.card.scrolls", {}, el("table.ranking", {},
    el("thead", {}, el("tr", {},
      head(".number", "Rank"), head("", "Player"), head("", "Level"), head(".number", "Elo rating"),
      head(".number", "95% interval"), el("td.scale"), head(".number", "Won"), head(".number", "Drew"))),
    el("tbody", {}, players.map(row))));
}

/** @param {Tournament} tournament */
function pairs({ players, pairs }) {
  /** @type {Map<string, Games>} */
  const met = new Map();
  for (const pair of pairs ?? []) {
    met.set(JSON.stringify([pair.player, pair.opponent]), pair);
    met.set(JSON.stringify([pair.opponent, pair.player]), { ...pair, wins: pair.losses, losses: pair.wins });
  }

  /** @param {Player} player @param {Player} opponent */
  function cell(player, opponent) {
    const games = met.get(JSON.stringify([player.name, opponent.name]));
    if (!games) return el("td");
    const lead = share(games.wins - games.losses, games);
    return el("td", {
      title: `${player.name} against ${opponent.name}: won ${games.wins}, drew ${games.draws}, lost ${games.losses}`,
      style: { "--hue": `var(--line-${lead > 0 ? 0 : 1})`, "--lead": Math.abs(lead) },
    }, percent(share(games.wins, games)));
  }

  return el("div.card.scrolls", {}, el("table.pairs", {},
    el("thead", {}, el("tr", {}, el("td"), players.map((player, i) => el("th", { scope: "col", title: player.name }, i + 1)))),
    el("tbody", {}, players.map((player, i) => el("tr", {},
      el("th", { scope: "row" }, el("small", {}, i + 1), el("code", {}, player.name)),
      players.map((opponent) => cell(player, opponent)))))));
}

/** @param {string} id @param {Tournament} tournament */
function describe(id, tournament) {
  const { players, first_seat: first, opening, noise } = tournament;
  const state = tournament.status === "finished" ? "done" : tournament.status;
  const about = [
    tournament.environment, count(players.length, "player"), `${count(tournament.games, "game")} for each pair`,
    opening > 0 && `the first ${count(opening, "step")} at random`, noise != null && `noise ${noise}`,
    `the first seat won ${percent(first.win_rate)} and lost ${percent(share(first.losses, first))}`,
  ];
  return [
    el("div.sweep-title", {},
      el("h1", {}, id === "." ? known.root.split(/[\\/]/).pop() : id, el("span.state", { "data-state": state }, state)),
      el("p", {}, about.filter(Boolean).join(" · "))),
    el("p.lead", {}, "A player that is 200 ahead of another should take 76% of the points from their games. ",
      players.some((player) => player.policy) && ["To put a policy in your game: ", el("code", {}, "surefoot export PLAYER --out FILE")]),
    ratings(players),
    el("p.lead", {}, "The share of the games that each row's player won against each column's."),
    pairs(tournament),
  ];
}

/** The tournament that was picked, or else the newest. */
const shown = () => known.tournaments.find((id) => id === chosen.tournament) ?? known.tournaments[0];

/** @type {import("../state.js").View} */
export default {
  title: "Tournaments",
  node,
  polls: true,
  async update() {
    const id = shown();
    const tournament = await ask({ tournament: id }, Math.floor(performance.now() / 1000));
    if (id !== shown()) return;
    const lost = chosen.tournament && chosen.tournament !== id && chosen.tournament;
    refresh(node, [id, known.tournaments, tournament, lost], () => [
      lost && el("p.lead.warning", {}, `The tournament “${lost}” is not here, so another is shown.`),
      known.tournaments.length > 1 && el("div.toolbar", {}, el("label", {}, "Tournament",
        el("select", { "data-key": "tournament", onchange: (/** @type {any} */ event) => choose({ tournament: event.target.value }) },
          known.tournaments.map((other) => el("option", { value: other, selected: other === id }, other))))),
      tournament.error ? empty("The tournament cannot be read", tournament.error) : describe(id, tournament),
    ]);
  },
};
