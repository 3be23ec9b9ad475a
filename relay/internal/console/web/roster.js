// Members and unused invites as rows, and as a list to search.
import { carerBadge } from "./delivery.js";
import { h } from "./dom.js";
import { count, day, memberName, moment, natural, patientName } from "./format.js";
import { askRemove } from "./grant.js";
import { askCancel } from "./invite.js";
import { href } from "./navigation.js";
import { askRevoke } from "./revoke.js";
import { findable } from "./search.js";
import { badge, button, hint } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/** @typedef {Wire.Member | Wire.OpenInvite} Person */
/** @typedef {{title: string, person: Person}} Entry */

/** @param {Person} a @param {Person} b */
export function byMember(a, b) {
  return Number("revokedAt" in a) - Number("revokedAt" in b) || natural(memberName(a), memberName(b)) || natural(a.patients[0] ?? "", b.patients[0] ?? "");
}

/** @param {string} title @param {Child[]} rows @param {Child} [buttons] */
export function group(title, rows, buttons) {
  return h("section", { class: "group", "data-key": title },
    h("div", { class: "heading" }, h("h2", {}, title), buttons),
    rows.length > 0 ? h("ul", { class: "rows card" }, ...rows) : h("p", { class: "card" }, "None."));
}

export class Roster {
  /** @type {Map<string, Wire.Patient>} */
  #patients = new Map();

  /** @param {import("./session.js").Session} session @param {Wire.Patient} [patient] If the page is about one. */
  constructor(session, patient) {
    this.session = session;
    this.patient = patient;
  }

  async readPatients() {
    this.#patients = new Map((await this.session.client.directory()).map((patient) => [patient.id, patient]));
  }

  /** @param {Person} person */
  patientsOf({ patients }) {
    return this.patient ? [this.patient] : patients.flatMap((id) => this.#patients.get(id) ?? []);
  }

  /** They are found by their own names, or with any of their patients. @param {Person} person */
  names(person) {
    const own = [person.name, person.label];
    return [{ names: own, id: person.id }, ...this.patientsOf(person).map((patient) => ({ ...findable(patient), names: [...own, patient.name] }))];
  }

  /** @param {Person} person */
  #whose(person) {
    const patients = this.patient ? [] : this.patientsOf(person);
    if (patients.length > 1) return h("p", {}, count(patients.length, "patient"));
    return patients.map((patient) => h("p", { "data-patient": patient.id }, h("a", { href: href("patients", patient.id, "people") }, patientName(patient))));
  }

  /** @param {Wire.OpenInvite} invite @param {() => unknown} done */
  #inviteRow(invite, done) {
    const { id, role, label, inviter, createdAt, expiresAt } = invite;
    return h("li", { "data-key": id },
      h("div", {},
        h("p", { class: "badges" }, h("strong", {}, memberName(invite)), " ", badge("warn", `Unused ${role} invite`)),
        this.#whose(invite),
        hint(`Made by ${memberName({ label: "", ...inviter }) || "the relay"} on ${moment(createdAt)} · Works until ${moment(expiresAt)}`)),
      button("Cancel invite", () => askCancel(this.session.client, invite, role === "device" ? this.patientsOf(invite)[0] : undefined, done), { about: `for ${invite.name ?? label}` }));
  }

  /** @param {Person} person @param {() => unknown} done @param {Child} [note] */
  row(person, done, note) {
    if ("inviter" in person) return this.#inviteRow(person, done);
    const { session, patient } = this;
    const { id, role, joinedAt, revokedAt, unreadable } = person;
    const about = memberName(person) || "A device of an erased patient";
    return h("li", { "data-key": id },
      h("div", {},
        h("p", { class: "badges" }, h("strong", {}, session.admin && role !== "device" ? h("a", { href: href("people", id) }, about) : about), " ",
          [session.admin, session.author].some((own) => own?.member.id === id) && badge("plain", "This browser"),
          person.owner && badge("plain", "Also an admin"),
          person.for === "patient" && badge("plain", "Patient’s device"), carerBadge(person),
          role === "device" && !person.for && badge("plain", "Counts as the patient’s"),
          unreadable && !revokedAt && badge("danger", "Damaged record: revoke, and invite again"),
          person.internal && badge("plain", "Gets internal notes"), note),
        this.#whose(person),
        hint(Date.parse(joinedAt) > 0 && `Joined on ${day(joinedAt)} · `, `Member ${id}`)),
      revokedAt ? badge("plain", `Revoked on ${day(revokedAt)}`)
        : patient && role === "author" && !unreadable ? button("Remove", () => askRemove(session.client, person, patient, done), { about })
          : button("Revoke", () => askRevoke(session, person, role === "device" ? this.patientsOf(person)[0] : undefined, done), { about }));
  }

  /**
   * What a listing needs to show people under headings.
   * @param {(show: string) => Promise<Record<string, Person[]>>} read By heading, in order.
   * @param {(person: Person) => Child} [note]
   * @returns {import("./finder.js").List<Entry>}
   */
  list(read, note) {
    return {
      label: "Find by name, patient or member ID",
      noun: "result",
      intervalMs: 15_000,
      read: async (show) => {
        const [groups] = await Promise.all([read(show), this.readPatients()]);
        return Object.entries(groups).flatMap(([title, people]) => people.toSorted(byMember).map((person) => ({ title, person })));
      },
      names: ({ person }) => this.names(person),
      draw: (entries, { again }) => [...new Set(entries.map(({ title }) => title))].map((title) =>
        group(title, entries.filter((entry) => entry.title === title).map(({ person }) => this.row(person, again, note?.(person))))),
    };
  }
}
