// Says whose plan this is, and how an instruction stands.
import { h } from "./dom.js";
import { born, deadline, patientName, topicName } from "./format.js";
import { href } from "./navigation.js";
import { badge, hint, notice, unseen, words } from "./widgets.js";

/** @param {Wire.Patient} patient @param {string} [kind] */
export function phoneLink({ phone }, kind = "") {
  return phone && h("a", { class: `phone ${kind}`, href: `tel:${phone.replace(/[^+\d]/g, "")}`, "data-key": "phone" }, unseen("Telephone "), phone);
}

/** Opens every page about a patient. @param {Wire.Patient} patient @param {string} [here] */
export function patientBanner(patient, here) {
  const tabs = [
    ["Care plan", href("patients", patient.id)],
    ["Callbacks", href("patients", patient.id, "callbacks")],
    ["Devices", href("patients", patient.id, "people")],
    ["Print", href("patients", patient.id, "print")],
    ["Check", href("verify", patient.id)],
  ];
  return h("section", { class: "banner", "aria-label": "Patient", "data-patient": patient.id },
    h("p", {}, h("bdi", { class: "name" }, patient.name || "Details cannot be read"), " ", patient.name && h("span", { class: "born" }, born(patient)), " ",
      h("span", { class: "hint" }, `ID ${patient.id}`), " ", phoneLink(patient), patient.dischargedAt && badge("plain", "Discharged")),
    h("nav", { "aria-label": "This patient" }, tabs.map(([name, to]) => h("a", { href: to, "aria-current": name === here && "page" }, name))));
}

/** Stands beside a button that acts on a patient. @param {Wire.Patient} patient */
export function forPatient(patient) {
  return h("p", { class: "for-patient", "data-patient": patient.id }, "For ", h("strong", {}, patientName(patient)));
}

/** @param {Wire.Revision} revision */
export function stateBadges(revision) {
  return [
    revision.audience === "assistant" && badge("plain", "Internal: never spoken"),
    revision.state === "withdrawn" && badge("plain", "Withdrawn"),
    revision.state === "ended" && badge("plain", "Ended"),
    revision.stale && badge("warn", "Review due"),
  ];
}

/**
 * A revision's words, marked so that ones no longer in force cannot be taken for advice.
 * @param {Wire.Revision} revision @param {Wire.Revision[]} [topics] The plan, for the title of a replacement.
 */
export function instruction({ unreadable, state, text, replacedBy }, topics = []) {
  if (unreadable) return [notice("danger", "This revision is damaged and cannot be read", h("p", {}, "Tell whoever runs the relay."))];
  const replaced = replacedBy && `Withdrawn, and replaced by ${topicName(replacedBy, topics.find(({ topic }) => topic === replacedBy)?.title)}.`;
  if (state === "withdrawn") return text ? [hint(`${replaced || "Withdrawn."} In the meantime:`), words(text)] : [hint(replaced || "Withdrawn and not replaced.")];
  if (state === "ended") return [hint("This has ended and no longer applies:"), words(text, "void")];
  return [words(text)];
}

/** @param {Wire.Claims | Wire.Revision} revision @param {string} zone */
export function dates({ action, staleAfter, endsAt }, zone) {
  if (action === "withdraw") return []; // it carries them only for a reinstatement
  return [staleAfter && `Review by ${deadline(staleAfter, zone)}`, endsAt && `End date ${deadline(endsAt, zone)}`].filter(Boolean);
}
