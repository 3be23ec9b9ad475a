// Keeps this browser's tokens and keys in IndexedDB. No patient data is stored.
import { root } from "./api.js";
import { newKey, newToken } from "./jws.js";

/**
 * @typedef {object} Credential
 * @property {string} invite The hash of the invite's secret, and the record's key.
 * @property {string} token
 * @property {CryptoKey} key
 * @property {string} publicKey
 * @property {{role: Wire.Role, label: string, name?: string}} [joined] Absent until the relay has accepted the invite.
 * @property {boolean} [offered] The relay has been asked to record this author as the admin's own.
 */

const FORMAT_VERSION = 1;
const STORE = "credentials";

export class Unstorable extends Error {
  /** @param {unknown} [cause] */
  constructor(cause) {
    super("This browser cannot store your key. Leave any private window, allow site data for this address and check that the disk is not full, or use another browser.", { cause });
  }
}

/**
 * Resolves once the transaction is on disk.
 * @template T @param {IDBTransactionMode} mode @param {(store: IDBObjectStore) => IDBRequest<T>} work @returns {Promise<T>}
 */
async function transact(mode, work) {
  /** @type {IDBDatabase | undefined} */
  let db;
  try {
    // Named by path, because one origin can hold several relays.
    const opening = indexedDB.open(`unsay ${root.pathname}`, FORMAT_VERSION);
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE, { keyPath: "invite" });
    await new Promise((resolve, reject) => {
      opening.onsuccess = resolve;
      opening.onerror = () => reject(opening.error);
    });
    db = opening.result;
    const transaction = db.transaction(STORE, mode, { durability: "strict" });
    const request = work(transaction.objectStore(STORE));
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    return request.result;
  } catch (cause) {
    throw new Unstorable(cause);
  } finally {
    db?.close();
  }
}

/** A browser that cannot read a key back gives null for its record. @returns {Promise<Credential[]>} */
export async function credentials() {
  return (await transact("readonly", (store) => store.getAll())).filter(Boolean);
}

/** Throws unless a key that is stored comes back. Some browsers take one, and lose it. */
export async function checkStorage() {
  const trial = { invite: newToken(), token: "", ...(await newKey()) };
  await save(trial);
  const kept = (await credentials()).find(({ invite }) => invite === trial.invite);
  await forget(trial);
  if (!(kept?.key instanceof CryptoKey)) throw new Unstorable();
}

/** Whether the browser has promised not to evict the key. */
export const persisted = async () => !!(await navigator.storage?.persisted?.());

/** Asks for that promise. It may say no, or ask the user. */
export const persist = async () => navigator.storage?.persist?.().catch(() => false);

/** Safari, and so every browser on an iPhone, deletes an unvisited site's data unless it runs as an app. No feature test shows that. */
export async function forgetful() {
  return navigator.vendor.startsWith("Apple") && !matchMedia("(display-mode: standalone)").matches && !(await persisted());
}

/** Saves one and drops those it replaces, together. @param {Credential} credential @param {Credential[]} [replaced] */
export function save(credential, replaced = []) {
  return transact("readwrite", (store) => {
    for (const old of replaced) store.delete(old.invite);
    return store.put(credential);
  });
}

/** @param {Credential} credential */
export function forget(credential) {
  return transact("readwrite", (store) => store.delete(credential.invite));
}
