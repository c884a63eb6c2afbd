import { admitted } from "./access.js";

/** @typedef {Record<string, string | number | string[] | undefined>} Query */

/** Nothing answers at the board's address. */
export class Closed extends Error {
  message = "the board has closed";
}

/** @param {Query} query */
export function encode(query) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value ?? []].flat().map((one) => [name, String(one)]));
  return new URLSearchParams(pairs).toString();
}

/** @param {string} name @param {Query} query @param {RequestInit} options */
export async function request(name, query, options) {
  const response = await admitted(`api/${name}?${encode(query)}`, options).catch((error) => {
    throw error instanceof TypeError ? new Closed() : error;
  });
  if (!response.ok && response.status !== 304) throw new Error((await response.text()).trim());
  return response;
}

/** @param {string} name @param {Query} query @param {RequestInit} [options] */
export const get = async (name, query, options = {}) => (await request(name, query, options)).json();

/**
 * Gives each line of an answer, and reads no more than has been asked for.
 * @param {string} name @param {Query} query @param {RequestInit} [options]
 */
export async function* stream(name, query, options = {}) {
  const { body } = await request(name, query, options);
  const reader = /** @type {ReadableStream} */ (body).getReader();
  const decoder = new TextDecoder();
  for (let rest = ""; ; ) {
    const { value, done } = await reader.read();
    if (done) return;
    const lines = decoder.decode(value, { stream: true }).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line);
  }
}

/**
 * Makes a function that asks again only when its query or version has changed. A failure is given as {error},
 * but once the board has closed, its last answer to the query stands.
 * @param {string} name
 */
export function remembering(name) {
  let asked = "";
  /** @type {Promise<any>} */
  let answer;
  let last = { query: "", value: null };
  return (/** @type {Query} */ query, /** @type {unknown} */ version) => {
    const key = JSON.stringify([query, version]);
    if (key !== asked) {
      asked = key;
      answer = get(name, query).then(
        (value) => (last = { query: encode(query), value }).value,
        (error) => {
          asked = "";
          return error instanceof Closed && last.query === encode(query) ? last.value : { error: error.message };
        });
    }
    return answer;
  };
}
