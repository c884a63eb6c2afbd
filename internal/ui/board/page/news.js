// Keeps what the page knows up to date, to the board's last moment.
import { Locked } from "./access.js";
import { Closed, request, stream } from "./api.js";
import { byId, refresh } from "./dom.js";
import { isAlive, known, learn } from "./state.js";

// The page shares the processor with training, so it looks less often when looking costs more.
const [quickestPoll, slowestPoll, pollShare] = [2000, 3000, 10];

let tag = "";
let listening = false;
/** @type {number | undefined} */
let timer;
let looking = Promise.resolve();
/** @type {(changed: boolean) => Promise<void>} */
let show;

/** @param {string} trouble */
const tell = (trouble) => refresh(byId("trouble"), trouble, () => trouble);

/** Without the board, nobody can say whether a run is still alive. @param {unknown} error */
async function lose(error) {
  known.locked = error instanceof Locked;
  tag = "";
  for (const run of known.runs.filter(isAlive)) {
    Object.assign(run, { state: "unknown", note: "It was alive when the board last answered." });
  }
  if (known.locked) known.runs = [];
  if (error instanceof Closed) tell("The board has closed. This is what it last said.");
  else tell(known.locked ? "" : String(error));
  await show(true).catch(() => {}); // a view may want more from the board
}

async function look() {
  try {
    const response = await request("runs", {}, { headers: { "If-None-Match": tag } });
    listen();
    if (response.ok) learn(await response.json());
    await show(response.ok);
    tag = response.headers.get("ETag") ?? "";
    tell("");
  } catch (error) {
    await lose(error);
  }
}

/** One look at a time, so that an older answer never follows a newer. */
const lookInTurn = () => (looking = looking.then(look));

async function poll() {
  clearTimeout(timer);
  if (document.hidden && tag) return;
  const began = performance.now();
  await lookInTurn();
  clearTimeout(timer);
  timer = setTimeout(poll, Math.min(Math.max(quickestPoll, pollShare * (performance.now() - began)), slowestPoll));
}

/** Takes a last look when the board says that it is closing, even if hidden. Tabs take turns, to spare connections. */
async function listen() {
  if (listening) return;
  listening = true;
  const leaving = new AbortController();
  await navigator.locks.request("closing", async () => {
    await stream("closing", {}, { signal: leaving.signal }).next();
    await lookInTurn();
  }).catch(() => {}); // it was killed, as the next poll will find
  leaving.abort();
  listening = false;
}

/** @param {typeof show} shower Draws the page, and is told whether the list of runs has changed. */
export function startNews(shower) {
  show = shower;
  document.addEventListener("visibilitychange", poll);
  poll();
}
