// Keys, hashes and signatures, as shared/record makes them.

const ED25519 = { name: "Ed25519" };
const TYPE = "unsay-revision+jwt";

/** @param {string} text */
const utf8 = (text) => new TextEncoder().encode(text);

/** @param {Uint8Array} bytes */
function encode(bytes) {
  return btoa(String.fromCharCode(...bytes)).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** @param {string} text */
function decode(text) {
  return Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
}

export function newToken() {
  return encode(crypto.getRandomValues(new Uint8Array(32)));
}

/** The private half is not extractable: scripts, ours included, can use it but not read it. */
export async function newKey() {
  const pair = /** @type {CryptoKeyPair} */ (await crypto.subtle.generateKey(ED25519, false, ["sign", "verify"]));
  return { key: pair.privateKey, publicKey: encode(new Uint8Array(await crypto.subtle.exportKey("raw", pair.publicKey))) };
}

/** @param {string} text */
export async function sha256(text) {
  const sum = new Uint8Array(await crypto.subtle.digest("SHA-256", utf8(text)));
  return Array.from(sum, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * Signs the claims unchanged: by iat the relay knows which stage was in force when the author saw them.
 * @param {Wire.Claims} claims @param {string} authorId @param {CryptoKey} key
 */
export async function sign(claims, authorId, key) {
  const parts = [{ alg: "EdDSA", typ: TYPE, kid: authorId }, claims];
  const signed = parts.map((part) => encode(utf8(JSON.stringify(part)))).join(".");
  return `${signed}.${encode(new Uint8Array(await crypto.subtle.sign(ED25519, key, utf8(signed))))}`;
}

/**
 * Returns the claims if publicKey signed them as a revision, and throws if the JWS is malformed.
 * @param {string} jws @param {string} publicKey @returns {Promise<Wire.Claims | undefined>}
 */
export async function open(jws, publicKey) {
  const [header, payload, signature] = jws.split(".");
  const [{ alg, typ }, claims] = [header, payload].map((part) => JSON.parse(new TextDecoder().decode(decode(part))));
  const key = await crypto.subtle.importKey("raw", decode(publicKey), ED25519, false, ["verify"]);
  const valid = await crypto.subtle.verify(ED25519, key, decode(signature), utf8(`${header}.${payload}`));
  return valid && ["EdDSA", "Ed25519"].includes(alg) && [TYPE, `application/${TYPE}`].includes(typ) ? claims : undefined;
}
