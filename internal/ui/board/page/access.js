// The token that the server asks for. The address brings one, which is traded for a key that outlasts the board.
// The browser can sign with that key, but no script can read it, and it is never sent.

const [, base, brought] = /** @type {string[]} */ (location.pathname.match(/^(.*?\/)(?:token\/([^/]*)\/)?[^/]*$/));
history.replaceState(null, "", base + location.hash);

let token = brought ?? "";
/** It serves this tab if the browser stores nothing. @type {CryptoKey | undefined} */
let ownKey;

/** The server wants a token that this browser cannot make. */
export class Locked extends Error {}

/** @param {IDBRequest} request */
const outcome = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

/** @param {(store: IDBObjectStore) => IDBRequest} act */
async function stored(act) {
  const opening = indexedDB.open("surefoot");
  opening.onupgradeneeded = () => opening.result.createObjectStore("keys");
  const database = await outcome(opening);
  return outcome(act(database.transaction("keys", "readwrite").objectStore("keys"))).finally(() => database.close());
}

/** A token that is refused, such as an earlier board's, leaves the stored key alone. */
async function trade() {
  const response = await fetch(`${base}token/${token}/api/key`);
  if (!response.ok) return;
  const bytes = Uint8Array.from(atob(await response.json()), (letter) => letter.charCodeAt(0));
  ownKey = await crypto.subtle.importKey("raw", bytes, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  await stored((store) => store.put(ownKey, "key"));
}

const traded = token && trade().catch(console.warn);

async function renew() {
  const key = (await stored((store) => store.get("key")).catch(() => undefined)) ?? ownKey;
  if (!key) throw new Locked();
  const nonce = await (await fetch(`${base}api/nonce`)).json();
  const signature = await crypto.subtle.sign("HMAC", key, new TextEncoder().encode(nonce));
  token = Array.from(new Uint8Array(signature, 0, 16), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * Fetches with the token, and with a new one if the board has been started again.
 * @param {string} path @param {RequestInit} options
 */
export async function admitted(path, options) {
  await traded;
  const attempt = () => fetch(`${base}token/${token}/${path}`, options);
  const first = token && (await attempt());
  if (first && first.status !== 401) return first;
  await renew();
  const second = await attempt();
  if (second.status === 401) throw new Locked();
  return second;
}
