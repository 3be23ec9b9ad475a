// Calls the relay. A refusal is a Refusal; any other error means that its answer is not known.
import { byName } from "./format.js";

/** Where the relay is, with any path prefix that a proxy adds. */
export const root = new URL("../", import.meta.url);

export const TIMEOUT_MS = 12_000;
/** Few enough for a proxy's limit on the length of an address. */
const IDS_AT_ONCE = 100;

class Unanswered extends Error {}

export class Refusal extends Error {
  /** @param {Wire.Problem} problem */
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/** @param {unknown} error @param {string[]} codes @returns {error is Refusal} */
export function refused(error, ...codes) {
  return error instanceof Refusal && codes.includes(error.problem.code);
}

/** Whether the same request could well succeed in a moment. @param {unknown} error */
export function passing(error) {
  return error instanceof Unanswered || refused(error, "unavailable", "rate_limited");
}

/**
 * For a write that would be refused the second time. After a lost answer the relay is told so, and then counts its own earlier work as success.
 * @template T @param {(query: string) => Promise<T>} send
 */
export function repeatable(send) {
  let query = "";
  return () => send(query).catch((error) => {
    if (error instanceof Refusal && error.problem.status < 500) throw error;
    query = "?retry=true";
    throw passing(error) ? new Unanswered(`${error.message} It may have been done, and it is safe to try again.`) : error;
  });
}

/** @param {string} patient @param {string[]} rest */
export function patientPath(patient, ...rest) {
  return ["patients", patient, ...rest].map(encodeURIComponent).join("/");
}

/** Says when a request about a patient is turned away as if access had ended. */
export const denials = new EventTarget();

/** The patients that this tab has been shown. To ask for one again is no attempt on a stranger's record. @type {Set<string>} */
const shown = new Set();

export class Client {
  /** @param {string} [token] */
  constructor(token) {
    this.token = token;
  }

  /**
   * @template T
   * @param {string} method
   * @param {string} path Under /v1/.
   * @param {object | string} [body] A string is a JWS, and a Blob a file.
   * @returns {Promise<T>}
   */
  async send(method, path, body) {
    const headers = new Headers(this.token ? { Authorization: `Bearer ${this.token}` } : {});
    const [type, content] = typeof body === "string" ? ["application/jose", body]
      : body instanceof Blob ? ["application/octet-stream", body] : ["application/json", JSON.stringify(body)];
    if (body) headers.set("Content-Type", type);
    const [, patient = ""] = /^(?:patients\/|.*[?&]patient=)([^/&]+)/.exec(path) ?? [];
    if (path === "invites") headers.set("Unsay-Address", root.href);
    if (shown.has(patient)) headers.set("Unsay-Refresh", "1");
    let response, answer;
    try {
      response = await fetch(new URL(`v1/${path}`, root), {
        method,
        headers,
        body: content,
        cache: "no-store",
        redirect: "error",
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      answer = response.status === 204 ? undefined : await response.json();
    } catch (cause) {
      throw new Unanswered("The relay did not answer. Check your connection.", { cause });
    }
    if (response.ok && patient) shown.add(patient);
    if (response.ok) return answer;
    if (!answer?.code) throw new Unanswered(`Something other than the relay answered (HTTP ${response.status}). Check any proxy.`);
    if (answer.code === "not_found" && patient) denials.dispatchEvent(new Event("denied"));
    throw new Refusal(answer);
  }

  /** @template T @param {string} path @returns {Promise<T>} */
  get(path) {
    return this.send("GET", path);
  }

  /** @template T @param {string} path @param {object | string} body @returns {Promise<T>} */
  post(path, body) {
    return this.send("POST", path, body);
  }

  /** @template T @param {string} path @param {Record<string, string>} query @returns {Promise<Wire.Page<T>>} */
  page(path, query) {
    return this.get(`${path}?${new URLSearchParams(query)}`);
  }

  /**
   * Follows a route's pages to the end. Nothing that grows with the clinic may be polled through this.
   * @template T @param {string} path @param {Record<string, string>} [query] @returns {Promise<T[]>}
   */
  async list(path, query = {}) {
    const items = [];
    for (let params = query; ; ) {
      /** @type {Wire.Page<T>} */
      const page = await this.page(path, params);
      items.push(...page.items);
      if (!page.next) return items;
      params = { ...query, page: page.next };
    }
  }

  /** @returns {Promise<Wire.Worklist>} */
  worklist(page = "") {
    return this.get(`worklist?${new URLSearchParams({ page })}`);
  }

  /** @param {string} patient @returns {Promise<Wire.Plan>} */
  plan(patient) {
    return this.get(patientPath(patient, "plan"));
  }

  /**
   * The patients that the caller may see, by name. Asking after one leaves no trace in the audit trail.
   * @param {string[]} [ids] Leave it out for them all.
   */
  async directory(ids) {
    /** @type {Wire.Patient[]} */
    const patients = ids ? [] : await this.list("directory", { show: "all" });
    for (let at = 0; ids && at < ids.length; at += IDS_AT_ONCE) {
      patients.push(...await this.list("directory", { id: ids.slice(at, at + IDS_AT_ONCE).join() }));
    }
    return patients.sort(byName);
  }

  /** @param {{patient: string} | {staff: "true"}} [which] @returns {Promise<Wire.Member[]>} */
  members(which) {
    return this.list("members", which);
  }

  /** Those that can still be used. @param {string} [patient] For their devices alone. @returns {Promise<Wire.OpenInvite[]>} */
  invites(patient) {
    return this.list("invites", patient ? { patient } : {});
  }

  /** @param {string} member @returns {Promise<Wire.Review>} */
  review(member) {
    return this.get(`members/${encodeURIComponent(member)}/review`);
  }

  /** @param {string} patient @param {string} topic @returns {Promise<Wire.Revision[]>} Newest first. */
  history(patient, topic) {
    return this.list(patientPath(patient, "topics", topic));
  }

  /** Of each current revision. @param {string} patient @returns {Promise<Wire.Delivery[]>} */
  deliveries(patient) {
    return this.list(patientPath(patient, "receipts"));
  }
}
