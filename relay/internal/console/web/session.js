// Who this browser is: an admin, an author, both or neither.
import { Client, passing, refused } from "./api.js";
import { setClock } from "./format.js";
import { newKey, newToken, sha256 } from "./jws.js";
import { credentials, forget, persist, save } from "./vault.js";

/** @import { Credential } from "./vault.js" */
/** @typedef {{member: Wire.Member, client: Client, key: CryptoKey}} Identity */

export class Session {
  /** @type {Identity | undefined} */
  admin;
  /** @type {Identity | undefined} */
  author;
  /** Those the relay turns away. @type {{credential: Credential, revoked: boolean}[]} */
  lapsed = [];

  /** The client that sees most. */
  get client() {
    return (this.admin ?? this.author)?.client ?? new Client();
  }

  /** @param {string} patient */
  authorFor(patient) {
    return this.author?.member.patients.includes(patient) ? this.author : undefined;
  }
}

/** Asks the relay about each saved identity, so that grants and revocations count at once. */
export async function loadSession() {
  const session = new Session();
  await Promise.all((await credentials()).filter((c) => c.joined).map(async (credential) => {
    const client = new Client(credential.token);
    try {
      /** @type {Wire.Self} */
      const member = await client.get("me");
      setClock(member.time);
      session[member.role === "admin" ? "admin" : "author"] = { member, client, key: credential.key };
    } catch (error) {
      if (!refused(error, "revoked", "unauthorized")) throw error;
      session.lapsed.push({ credential, revoked: error.problem.code === "revoked" });
    }
  }));
  await linkOwnAuthor(session);
  return session;
}

/** An author that an admin made before relays recorded whose it is would outlast that admin. The relay is asked once. @param {Session} session */
async function linkOwnAuthor({ admin, author }) {
  if (!admin || !author || author.member.owner || author.member.invitedBy) return;
  const credential = (await credentials()).find(({ token }) => token === author.client.token);
  if (!credential || credential.offered) return;
  try {
    await admin.client.post("members", { member: author.member.id, action: "own", token: credential.token });
  } catch (error) {
    if (passing(error)) return;
  }
  await save({ ...credential, offered: true });
}

/**
 * Redeems an admin's or author's invite, in place of any identity with the same role. The
 * token and key are saved first: if the answer is lost, joining again finds the same member.
 * @param {string} secret
 */
export async function join(secret) {
  const invite = await sha256(secret);
  // Two tabs opening one invite must end up with the same token.
  await navigator.locks.request("unsay join", async () => {
    const held = await credentials();
    const credential = held.find((c) => c.invite === invite) ?? { invite, token: newToken(), ...(await newKey()) };
    await save(credential);
    const { token, publicKey } = credential;
    /** @type {Wire.Self} */
    const { role, label, name } = await new Client().post("join", { secret, token, publicKey, roles: ["admin", "author"] });
    await save({ ...credential, joined: { role, label, name } }, held.filter((c) => c.joined?.role === role));
  });
  void persist();
}

/** @param {string} secret */
export async function hasTried(secret) {
  const invite = await sha256(secret);
  return (await credentials()).some((c) => c.invite === invite);
}

export async function signOut() {
  await Promise.all((await credentials()).map(forget));
  new BroadcastChannel(SIGNED_OUT).postMessage(null);
}

/** The channel on which other tabs learn that they must clear their screens. */
export const SIGNED_OUT = "unsay signed out";
