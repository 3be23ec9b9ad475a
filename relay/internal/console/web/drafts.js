// Unpublished work outlives a change of page. It is kept in memory only, because it is patient data.

/**
 * @typedef {object} Unpublished
 * @property {Wire.Revision | undefined} base The revision that the author has read, and means to replace.
 * @property {{topic: string, title: string, also: string, text: string, staleAfter: string, endsAt: string, internal: boolean, tell: string}} typed
 * @property {{jws: string, topic: string, tellBeside?: string}} [sent] Signed and sent, with no answer yet.
 */

/** By the editor's address. @type {Map<string, Unpublished>} */
export const drafts = new Map();

export function forgetDrafts() {
  drafts.clear();
}

addEventListener("beforeunload", (event) => {
  if (drafts.size > 0) event.preventDefault();
});
