// Gets a signed write stored exactly once.
import { Refusal } from "./api.js";

const RETRY_DELAYS_MS = [500, 1500];

/** Whether the relay has judged this write, so that sending it again would change nothing. @param {unknown} error */
export function settled(error) {
  return error instanceof Refusal && error.problem.status < 500 && error.problem.status !== 429;
}

/**
 * Posts a JWS or a change set, and the same one again while the outcome is not known: the relay stores it once.
 * @template T @param {import("./api.js").Client} client @param {string} path @param {string | object} body @returns {Promise<T>}
 */
export async function deliver(client, path, body) {
  for (let attempt = 0; ; attempt++) {
    try {
      return await client.post(path, body);
    } catch (error) {
      if (settled(error) || attempt === RETRY_DELAYS_MS.length) throw error;
      await new Promise((resolve) => setTimeout(resolve, RETRY_DELAYS_MS[attempt]));
    }
  }
}
