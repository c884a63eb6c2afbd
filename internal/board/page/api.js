/** @typedef {Record<string, string | number | string[] | undefined>} Query */

/** Without this header the server runs no world's code. */
export const consent = { "Surefoot-Run-World": "yes" };

/** @param {Query} query */
export function encode(query) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value ?? []].flat().map((one) => [name, String(one)]));
  return new URLSearchParams(pairs).toString();
}

/** @param {string} name @param {Query} query @param {RequestInit} options */
export async function request(name, query, options) {
  const response = await fetch(`api/${name}?${encode(query)}`, options);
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
 * Makes a function that asks again only when its query or version has changed. A failure is kept as {error}.
 * @param {string} name
 */
export function remembering(name) {
  let asked = "";
  /** @type {Promise<any>} */
  let answer;
  return (/** @type {Query} */ query, /** @type {unknown} */ version) => {
    const key = JSON.stringify([query, version]);
    if (key !== asked) {
      asked = key;
      answer = get(name, query).catch((error) => ((asked = ""), { error: error.message }));
    }
    return answer;
  };
}
