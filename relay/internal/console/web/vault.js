// Keeps this browser's tokens and keys in IndexedDB. No patient data is stored.
import { root } from "./api.js";

/**
 * @typedef {object} Credential
 * @property {string} invite The hash of the invite's secret, and the record's key.
 * @property {string} token
 * @property {CryptoKey} key
 * @property {string} publicKey
 * @property {{role: Wire.Role, label: string}} [joined] Absent until the relay has accepted the invite.
 */

const FORMAT_VERSION = 1;
const STORE = "credentials";

/**
 * Resolves once the transaction is on disk.
 * @template T @param {IDBTransactionMode} mode @param {(store: IDBObjectStore) => IDBRequest<T>} work @returns {Promise<T>}
 */
async function transact(mode, work) {
  /** @type {IDBDatabase} */
  const db = await new Promise((resolve, reject) => {
    // Named by path, because one origin can hold several relays.
    const opening = indexedDB.open(`unsay ${root.pathname}`, FORMAT_VERSION);
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE, { keyPath: "invite" });
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = () => reject(unusable(opening.error));
  });
  return new Promise((resolve, reject) => {
    const transaction = db.transaction(STORE, mode, { durability: "strict" });
    const request = work(transaction.objectStore(STORE));
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(unusable(transaction.error));
    db.close();
  });
}

/** @param {unknown} cause */
function unusable(cause) {
  return new Error("This browser cannot store your key. Allow site data for this address, and check that the disk is not full.", { cause });
}

/** @returns {Promise<Credential[]>} */
export function credentials() {
  return transact("readonly", (store) => store.getAll());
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
