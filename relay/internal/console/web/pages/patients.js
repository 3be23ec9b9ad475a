// The patients that this browser may see, a page at a time, with a search of them all.
import { askPatient } from "../details.js";
import { h } from "../dom.js";
import { finder, patientLink } from "../finder.js";
import { byName, count } from "../format.js";
import { live } from "../live.js";
import { href } from "../navigation.js";
import { pager } from "../pager.js";
import { badge, button, heading, hint } from "../widgets.js";

/** Slow, since the alarm is the worklist. */
const REFRESH_MS = 60_000;

/** @param {Wire.PatientSummary} patient */
function row(patient) {
  return h("li", { "data-key": patient.id },
    patientLink(patient, href("patients", patient.id)),
    patient.unreadable ? badge("danger", "Cannot be read: see the worklist") : h("p", { class: "badges" },
      patient.overdue > 0 && badge("danger", `${count(patient.overdue, "change")} overdue`),
      patient.reviewsDue > 0 && badge("warn", `${count(patient.reviewsDue, "review")} due`),
      patient.devices === 0 ? badge("warn", "No device") : badge("plain", count(patient.devices, "device"))));
}

/** @param {string} title @param {Wire.PatientSummary[]} patients */
function group(title, patients) {
  return patients.length > 0 && h("section", { class: "group", "data-key": title }, h("h2", {}, title), h("ul", { class: "rows card" }, patients.map(row)));
}

/** @param {import("../main.js").Visit} visit */
export async function patientsPage({ session: { client, admin }, signal }) {
  const read = pager((page) => /** @type {Promise<Wire.Page<Wire.PatientSummary>>} */ (client.page("patients", { page })));
  const list = await live(signal, REFRESH_MS, async (refresh) => {
    const { answer, whole, controls } = await read(refresh);
    const patients = answer.items.toSorted(byName);
    const readable = patients.filter((patient) => !patient.unreadable);
    if (whole && patients.length === 0) {
      return [h("p", { class: "card" }, admin ? "There are no patients yet. Add the first one." : "You have no patients yet. An admin can grant you one.")];
    }
    return [
      !whole && hint("This is one page of your patients, and the pages are in no order. Search to find someone."),
      group("Damaged records", patients.filter((patient) => patient.unreadable)),
      group(whole ? "Reviews due" : "Reviews due on this page", readable.filter((patient) => patient.reviewsDue > 0)),
      group("No review due", readable.filter((patient) => patient.reviewsDue === 0)),
      controls,
    ];
  });
  return h("div", { class: "stack" },
    heading("Patients", admin && button("Add a patient", () => askPatient(client), { kind: "primary" })),
    finder(client, (id) => href("patients", id), list));
}
