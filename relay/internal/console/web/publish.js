// Signs what the author saw, and gets it stored exactly once.
import { patientPath, Refusal } from "./api.js";
import { idOf } from "./format.js";

/** @import { Client } from "./api.js" */

const RETRY_DELAYS_MS = [500, 1500];

/**
 * The relay turns a draft into claims, but the signature is the author's: nothing is signed
 * unless it says what they typed, about the patient and the revision that they were shown.
 * @param {Wire.Preview} preview @param {Wire.Draft} draft @param {string} patient @param {Wire.Revision} [base]
 */
export function checkClaims({ claims, tellBeside }, draft, patient, base) {
  const faithful = claims.patient === patient
    && claims.topic === idOf(draft.topic)
    && (!claims.title || [draft.title, draft.topic, base?.title].some((title) => title?.trim().split(/\s+/).join(" ") === claims.title))
    && (claims.also ?? []).every((name) => (draft.also ?? base?.also)?.includes(name))
    && claims.action === draft.action
    && (claims.text ?? "") === (draft.confirm ? base?.text : draft.text)
    && claims.audience === (draft.audience ?? base?.audience)
    && (claims.tell ?? tellBeside) === draft.tell
    && claims.version - 1 === draft.expect
    && (draft.resolve || !claims.resolves?.length);
  if (!faithful) throw new Error("The relay’s preview does not match what you typed, so it will not be signed. Tell whoever runs the relay.");
}

/** Whether the relay has judged this JWS, so that sending it again would change nothing. @param {unknown} error */
export function settled(error) {
  return error instanceof Refusal && error.problem.status < 500 && error.problem.status !== 429;
}

/**
 * Posts a JWS, and the same one again while the outcome is not known: the relay stores it once.
 * @param {Client} client @param {string} patient @param {string} jws
 * @param {string} [tellBeside] A tell that an old device kept out of the claims. @returns {Promise<Wire.Published>}
 */
export async function send(client, patient, jws, tellBeside) {
  const path = patientPath(patient, "revisions") + (tellBeside ? `?${new URLSearchParams({ tell: tellBeside })}` : "");
  for (let attempt = 0; ; attempt++) {
    try {
      return await client.post(path, jws);
    } catch (error) {
      if (settled(error) || attempt === RETRY_DELAYS_MS.length) throw error;
      await new Promise((resolve) => setTimeout(resolve, RETRY_DELAYS_MS[attempt]));
    }
  }
}
