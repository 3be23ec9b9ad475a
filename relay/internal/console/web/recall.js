// One change for many patients: a search, a review, one signature step, and then the watch.
// The relay's records say who is done, so a run that is cut short needs nothing kept here.
import { patientPath, refused } from "./api.js";
import { checkClaims } from "./claims.js";
import { byName, byTopic, now } from "./format.js";
import { deliver, settled } from "./publish.js";
import { signSet } from "./rows.js";
import { reason } from "./widgets.js";

/** @import { Client } from "./api.js" */
/** @import { Identity } from "./session.js" */
/** @typedef {{action: "set" | "withdraw", text: string, tell: string, acceptWording: boolean}} Change */
/**
 * @typedef {object} Case One patient's instruction.
 * @property {Wire.Patient} patient
 * @property {Wire.Revision} revision As it stands, so far as is known.
 * @property {string} where Where the words were found.
 * @property {string} [before] The words that it had until lately.
 * @property {boolean} done
 * @property {boolean} [ticked]
 * @property {Wire.Preview} [preview]
 * @property {{set: Wire.ChangeSet, tried: boolean}} [signed] Shared by a patient's cases until the relay has judged it.
 * @property {string} [problem]
 * @property {Wire.Delivery} [delivery]
 * @property {number} [checkedAt] When the delivery was asked for.
 */

/** Leaves the browser a connection for the worklist's count, and the relay room for others. */
const AT_ONCE = 3;
/** The most patients whose receipts one refresh reads. */
const WATCHED_AT_ONCE = 50;
/** Over a slow link it reads fewer, or the page would always be overdue for its refresh. */
const WATCH_MS = 1500;

/** Stops at the first failure, once what is under way has ended. @template T @param {T[]} items @param {(item: T) => Promise<unknown>} work */
async function inTurn(items, work) {
  const queue = [...items];
  const workers = Array.from({ length: AT_ONCE }, async () => {
    try {
      for (let item; (item = queue.shift()); ) await work(item);
    } catch (error) {
      queue.length = 0;
      throw error;
    }
  });
  await Promise.allSettled(workers);
  await Promise.all(workers);
}

/** @param {string} text @param {string} name */
const mentions = (text, name) => text.toLowerCase().includes(name.toLowerCase());

/** @param {Case[]} cases */
export function byPatient(cases) {
  /** @type {Map<string, Case[]>} */
  const groups = new Map();
  for (const one of cases) groups.set(one.patient.id, [...groups.get(one.patient.id) ?? [], one]);
  return [...groups.values()];
}

export class Recall {
  /** @type {Case[]} */
  cases = [];
  /** @type {Wire.Patient[]} */
  unreadable = [];
  /** Matches that were withdrawn or ended too long ago to be part of this. */
  inactive = 0;
  searched = 0;
  total = 0;
  /** Whether every patient was searched. */
  complete = false;
  /** @type {"" | "searching" | "reviewing" | "publishing"} */
  busy = "";
  /** Why the last step stopped early. */
  stopped = "";
  /** @type {Change} */
  change = { action: "withdraw", text: "", tell: "next", acceptWording: false };
  /** Is told of the cases that have changed. @type {(...cases: Case[]) => void} */
  notify = () => {};
  #reviews = 0;

  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }

  get ticked() {
    return this.cases.filter((one) => one.ticked && !one.done);
  }

  /** Signed, and not known to be stored. */
  get pending() {
    return this.cases.filter((one) => one.signed);
  }

  /** @param {Recall["busy"]} step @param {() => Promise<unknown>} work */
  async #step(step, work) {
    [this.busy, this.stopped] = [step, ""];
    this.notify();
    await work().catch((error) => (this.stopped = reason(error)));
    this.busy = "";
    this.notify(...this.cases);
  }

  /** @param {Client} client @param {() => boolean} wanted */
  search(client, wanted) {
    return this.#step("searching", async () => {
      for (let page; !this.complete && wanted(); ) {
        /** @type {Wire.Found} */
        const found = await deliver(client, "find", { text: this.text, all: true, recalled: true, page });
        for (const { patient, revision, in: where, before } of found.matches) {
          const active = revision.state === "active";
          // What is in force and still matches is never taken for done: its new words may be a brand name.
          if (before && !(active && where !== "before")) this.cases.push({ patient, revision, where, before, done: true });
          // What to do in the meantime is in force too.
          else if (active || (revision.state === "withdrawn" && where === "text")) this.cases.push({ patient, revision, where, before, done: false });
          else this.inactive++;
        }
        this.cases.sort((a, b) => byName(a.patient, b.patient) || byTopic(a.revision, b.revision));
        this.unreadable.push(...found.unreadable);
        [this.searched, this.total, this.complete, page] = [found.searched, found.total, !found.next, found.next];
        this.notify();
      }
    });
  }

  /** What was reviewed is no longer what would be signed. */
  unreview() {
    this.#reviews++;
    const reviewed = this.cases.filter((one) => one.preview);
    for (const one of reviewed) one.preview = undefined;
    this.notify(...reviewed);
  }

  /** @param {Case} one @param {unknown} error A refusal that concerns this patient alone. */
  #refuse(one, error) {
    [one.ticked, one.preview, one.signed, one.problem] = [false, undefined, undefined, reason(error)];
    const current = refused(error, "conflict") && error.problem.current;
    if (!current || current.topic !== one.revision.topic) return;
    one.revision = current;
    one.problem = "This has changed since the search. Search again to see whether it is done, or read it and tick it again.";
  }

  /** @param {Client} client */
  review(client) {
    const mine = this.#reviews;
    const { action, text, tell, acceptWording } = this.change;
    return this.#step("reviewing", () => inTurn(this.ticked.filter((one) => !one.preview), async (one) => {
      if (mine !== this.#reviews) return;
      const { patient, revision } = one;
      /** @type {Wire.Draft} */
      const draft = {
        topic: revision.topic, action, text: text.trim(), tell: revision.audience === "user" ? tell : undefined, acceptWording,
        dropStages: true, expect: revision.version, expectStage: revision.stage ?? 0,
      };
      // Or a patient who asks for the old drug by name would be given the new one's dose.
      const also = revision.also?.filter((name) => !mentions(this.text, name) || mentions(text, name));
      if (action === "set" && also && also.length !== revision.also?.length) draft.also = also.length > 0 ? also : ["none"];
      one.problem = undefined;
      try {
        /** @type {Wire.Preview} */
        const preview = await deliver(client, patientPath(patient.id, "preview"), draft);
        checkClaims(preview, draft, patient, revision);
        if (mine !== this.#reviews) return;
        if (preview.diverged?.length) this.#refuse(one, "A device holds words that the relay has lost. Resolve that on their plan.");
        else if (preview.sameWords && !preview.dropStages) one.done = true;
        else one.preview = preview;
      } catch (error) {
        if (!settled(error)) throw error;
        this.#refuse(one, error);
      }
      this.notify(one);
    }));
  }

  /** Signs every reviewed case, one change set for each patient, and sends whatever is signed. @param {Identity} author */
  publish(author) {
    return this.#step("publishing", async () => {
      for (const cases of byPatient(this.ticked.filter((one) => one.preview && !one.signed))) {
        const signed = { set: await signSet(cases.flatMap(({ preview }) => preview ?? []), author), tried: false };
        for (const one of cases) one.signed = signed;
      }
      await inTurn(byPatient(this.pending), (cases) => this.#send(author.client, cases));
    });
  }

  /** @param {Client} client @param {Case[]} cases One patient's. */
  async #send(client, cases) {
    const [{ patient, signed }] = cases;
    if (!signed || !this.cases.includes(cases[0])) return;
    signed.tried = true;
    try {
      /** @type {Wire.PublishedSet} */
      const { revisions } = await deliver(client, patientPath(patient.id, "changesets"), signed.set);
      cases.forEach((one, at) => {
        const { text = "", action, staleAfter, endsAt } = one.preview?.claims ?? one.revision;
        const { topic, title, audience, text: before } = one.revision;
        const { hash, version, writtenAt } = revisions[at];
        one.revision = {
          topic, title, audience, text, action, staleAfter, endsAt, hash, version, writtenAt,
          state: action === "withdraw" ? "withdrawn" : "active", stale: false, author: "You", authorId: "", envelope: "",
        };
        [one.done, one.before, one.where, one.signed, one.preview] = [true, before, "before", undefined, undefined];
      });
    } catch (error) {
      if (!settled(error)) throw error;
      for (const one of cases) this.#refuse(one, error);
    }
    this.notify(...cases);
  }

  /** Reads how far the changes have got, for those who were checked longest ago. @param {Client} client */
  async watch(client) {
    const due = byPatient(this.cases.filter(({ done, revision }) => done && revision.audience === "user"))
      .sort(([a], [b]) => (a.checkedAt ?? 0) - (b.checkedAt ?? 0)).slice(0, WATCHED_AT_ONCE);
    const until = performance.now() + WATCH_MS;
    /** @type {Case[]} */
    const checked = [];
    try {
      await inTurn(due, async (cases) => {
        if (performance.now() > until) return;
        const asked = now();
        const deliveries = await client.deliveries(cases[0].patient.id).catch((error) => (refused(error, "not_found") ? [] : Promise.reject(error)));
        for (const one of cases.filter(({ checkedAt = 0 }) => checkedAt <= asked)) {
          [one.delivery, one.checkedAt] = [deliveries.find(({ topic }) => topic === one.revision.topic), asked];
          checked.push(one);
        }
      });
    } finally {
      this.notify(...checked);
    }
  }

  /** @param {string} patient */
  drop(patient) {
    this.cases = this.cases.filter((one) => one.patient.id !== patient);
    this.unreadable = this.unreadable.filter(({ id }) => id !== patient);
    this.notify();
  }
}
