// The patients that this browser may see, by name, with a search of them all.
import { askPatient } from "../details.js";
import { h } from "../dom.js";
import { listing, OF_PATIENTS, patientLink } from "../finder.js";
import { byName, count } from "../format.js";
import { href } from "../navigation.js";
import { badge, button, heading } from "../widgets.js";

/** @typedef {Wire.Patient & Partial<Wire.PatientSummary>} Listed A long list has only the details, until a page of it is shown. */

const CHOICES = { "": "Everyone", due: "Reviews due", discharged: "Discharged" };
const GROUPS = ["Damaged records", "Reviews due", "No review due", "By name", "Discharged"];

/** @param {Listed} patient */
function groupOf({ name, unreadable, dischargedAt, reviewsDue }) {
  if (unreadable || !name) return "Damaged records";
  if (dischargedAt) return "Discharged";
  return reviewsDue === undefined ? "By name" : reviewsDue > 0 ? "Reviews due" : "No review due";
}

/** @param {Listed} patient */
function row(patient) {
  const { id, name, unreadable, dischargedAt, overdue = 0, reviewsDue = 0, devices } = patient;
  return h("li", { "data-key": id },
    patientLink(patient, href("patients", id)),
    unreadable || !name ? badge("danger", "Cannot be read: see the worklist") : dischargedAt ? badge("plain", "Discharged") : h("p", { class: "badges" },
      overdue > 0 && badge("danger", `${count(overdue, "change")} overdue`),
      reviewsDue > 0 && badge("warn", `${count(reviewsDue, "review")} due`),
      devices !== undefined && (devices === 0 ? badge("warn", "No device") : badge("plain", count(devices, "device")))));
}

/** @param {import("../main.js").Visit} visit */
export async function patientsPage({ session: { client, admin }, signal }) {
  /** Knowing whose review is due takes a read of every plan, so a large clinic has to ask for it. @param {string} show @returns {Promise<Listed[]>} */
  async function read(show) {
    if (show === "discharged") return client.list("directory", { show });
    if (show === "due") return (/** @type {Listed[]} */ (await client.list("patients"))).filter((patient) => patient.unreadable || groupOf(patient) === "Reviews due");
    /** @type {Wire.Page<Listed>} */
    const { items, next } = await client.page("patients", { show: "all" });
    return next ? client.directory() : items;
  }

  /** @param {Listed[]} patients @param {{narrowed: boolean}} view */
  async function draw(patients, { narrowed }) {
    if (patients.length === 0) {
      return [!narrowed && h("p", { class: "card" }, admin ? "There are no patients yet. Add the first one." : "You have no patients yet. An admin can grant you one.")];
    }
    const id = patients.flatMap((patient) => (patient.id && patient.devices === undefined ? patient.id : [])).join();
    /** @type {Wire.PatientSummary[]} */
    const summaries = id ? await client.list("patients", { id }) : [];
    return [...new Set(patients.map(groupOf))].map((title) => h("section", { class: "group", "data-key": title },
      h("h2", {}, title),
      h("ul", { class: "rows card" }, patients.filter((patient) => groupOf(patient) === title)
        .map((patient) => row(summaries.find((summary) => summary.id === patient.id) ?? patient)))));
  }

  const { element } = await listing(signal, {
    ...OF_PATIENTS,
    choices: CHOICES,
    read: async (show) => (await read(show)).sort((a, b) => GROUPS.indexOf(groupOf(a)) - GROUPS.indexOf(groupOf(b)) || byName(a, b)),
    draw,
  });
  return h("div", { class: "stack" }, heading("Patients", admin && button("Add a patient", () => askPatient(client), { kind: "primary" })), element);
}
