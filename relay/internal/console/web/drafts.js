// Unpublished work outlives a change of page. It is kept in memory only, because it is patient data.

/**
 * @typedef {object} Unpublished
 * @property {import("./draft-form.js").Saved} form
 * @property {{jws: string, topic: string, query: string}} [sent] Signed and sent, with no answer yet.
 */

/** By the editor's address. @type {Map<string, Unpublished>} */
export const drafts = new Map();

/** A whole plan's unsigned rows and unanswered change sets, by the patient's id. @type {Map<string, any>} */
export const sets = new Map();

/** The worklist's tasks that have a note open. @type {Set<import("./task.js").Task>} */
export const calls = new Set();

export function forgetDrafts() {
  drafts.clear();
  sets.clear();
  calls.clear();
}

addEventListener("beforeunload", (event) => {
  if (drafts.size + sets.size > 0 || [...calls].some((task) => task.note)) event.preventDefault();
});
