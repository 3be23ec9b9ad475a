// The voice host's whole job: when a correction is announced, stop, report, then read.
import { call } from "./demo.js";

/**
 * @typedef {object} Reply
 * @property {string} speech Empty if there is nothing to say.
 * @property {string} id For the playback report.
 * @property {boolean} retracts
 * @property {number} covers How many of the plugin's notifications it already allows for.
 */

export class Host {
  #notices = 0;
  #covered = -1;
  #question = "";
  #running = false;
  #closed = false;
  #stop = new AbortController();

  /**
   * @param {(reply: Reply, stop: AbortSignal) => Promise<boolean>} say Resolves whether it finished.
   * @param {(error: unknown) => void} onError
   */
  constructor(say, onError) {
    this.say = say;
    this.onError = onError;
  }

  /** @param {string} topic */
  ask(topic) {
    this.#question = topic;
    this.#stop.abort("question");
    void this.#run();
  }

  /** @param {number} count */
  notice(count) {
    this.#notices = count;
    if (count <= this.#covered) return;
    this.#stop.abort("correction");
    void this.#run();
  }

  /** A host that can no longer be told of corrections must not go on talking. */
  close() {
    this.#closed = true;
    this.#stop.abort("closed");
  }

  async #run() {
    if (this.#running) return;
    this.#running = true;
    try {
      for (let cut = ""; !this.#closed && (this.#question || cut || this.#notices > this.#covered); ) {
        const topic = this.#question || (this.#notices > this.#covered ? "" : cut);
        this.#question = "";
        const outcome = await this.#turn(topic);
        // An answer that was stopped is fetched again, unless a correction took its place.
        if (topic) cut = outcome === "finished" || outcome === "silent" ? "" : topic;
        else if (outcome === "finished") cut = "";
      }
    } catch (error) {
      this.onError(error);
    }
    this.#running = false;
  }

  /** @param {string} topic Empty for the corrections owed. */
  async #turn(topic) {
    /** @type {Reply} */
    const reply = await call("fetch", { topic });
    this.#covered = reply.covers;
    if (!reply.speech) return "silent";
    this.#stop = new AbortController();
    let outcome = "not_started";
    if (this.#notices <= this.#covered && !this.#question && !this.#closed) {
      outcome = (await this.say(reply, this.#stop.signal)) ? "finished" : "interrupted";
    }
    if (reply.id) await call("report", { id: reply.id, outcome });
    return outcome;
  }
}
