// Every patient this browser may see, with those who need something first.
import { ask } from "../dialog.js";
import { h } from "../dom.js";
import { standing } from "../evidence.js";
import { ago, born, count, topicName } from "../format.js";
import { live } from "../live.js";
import { href } from "../navigation.js";
import { badge, button, field, heading, hint, input } from "../widgets.js";

/** @import { Client } from "../api.js" */

const REFRESH_MS = 10_000;

/** @param {Client} client */
function askPatient(client) {
  const name = input("name", { required: true });
  const birth = input("born");
  const id = input("id", { required: true });
  const here = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const timezone = h("select", { name: "timezone" }, [...new Set([here, ...Intl.supportedValuesOf("timeZone")])].map((zone) => h("option", {}, zone)));
  ask({
    title: "Add a patient",
    body: [
      field("Full name", name),
      field("Date of birth (optional)", birth, "Such as 4 Mar 1948. It is shown beside every publish button."),
      field("ID", id, "Letters and digits, such as a record number. It cannot be changed or reused."),
      field("Their time zone", timezone),
    ],
    verb: "Add this patient",
    act: () => /** @type {Promise<Wire.Patient>} */ (client.post("patients",
      { id: id.value.trim(), name: name.value.trim(), born: birth.value.trim() || undefined, timezone: timezone.value })),
    done: (patient) => location.assign(href("patients", patient.id)),
  });
}

/** @param {Wire.PatientSummary} patient @param {Wire.Delivery[]} overdue */
function row(patient, overdue) {
  return h("li", { "data-key": patient.id },
    h("div", {},
      h("a", { class: "name", href: href("patients", patient.id) }, patient.name),
      hint(`${born(patient)} · ID ${patient.id}`),
      overdue.map((change) => h("p", {},
        h("a", { href: href("patients", patient.id, "at", change.topic) }, topicName(change.topic, change.title)),
        `, changed ${ago(change.changedAt)}: ${standing(change)[1].toLowerCase()}`))),
    h("p", { class: "badges" },
      patient.overdue > 0 && badge("danger", `${count(patient.overdue, "change")} overdue`),
      patient.reviewsDue > 0 && badge("warn", `${count(patient.reviewsDue, "review")} due`),
      patient.devices === 0 ? badge("warn", "No device") : badge("plain", count(patient.devices, "device"))));
}

/** @param {import("../main.js").Visit} visit */
export async function patientsPage({ session: { client, admin }, signal }) {
  const search = input("search", { type: "search" });

  /** Hides rows in place, so that a search needs no network. Overdue patients always stay. @param {ParentNode} parent */
  function filter(parent) {
    const wanted = search.value.trim().toLowerCase();
    for (const item of parent.querySelectorAll("li")) {
      item.hidden = !item.closest(".overdue") && !item.textContent?.toLowerCase().includes(wanted);
    }
    return parent;
  }

  const list = await live(signal, REFRESH_MS, async () => {
    /** @type {[Wire.PatientSummary[], Wire.Delivery[]]} */
    const [patients, overdue] = await Promise.all([client.patients(), /** @type {Promise<Wire.Delivery[]>} */ (client.list("overdue"))]);
    if (patients.length === 0) {
      return [h("p", { class: "card" }, admin ? "There are no patients yet. Add the first one." : "You have no patients yet. An admin can grant you one.")];
    }
    /** @param {string} kind @param {string} title @param {Wire.PatientSummary[]} members */
    const group = (kind, title, members) => members.length > 0 && filter(h("section", { class: `group ${kind}`, "data-key": kind },
      h("h2", {}, title),
      h("ul", { class: "rows card" }, members.map((patient) => row(patient, overdue.filter((change) => change.patient === patient.id))))));
    const calm = patients.filter((patient) => patient.overdue === 0);
    const rest = calm.filter((patient) => patient.reviewsDue === 0);
    return [
      group("overdue", "Overdue: telephone these patients", patients.filter((patient) => patient.overdue > 0)),
      group("reviews", "Reviews due", calm.filter((patient) => patient.reviewsDue > 0)),
      group("rest", "Nothing overdue", rest),
    ];
  });
  search.addEventListener("input", () => filter(list));
  return h("div", { class: "stack" },
    heading("Patients", admin && button("Add a patient", () => askPatient(client), { kind: "primary" })),
    h("div", { class: "narrow" }, field("Find by name, date of birth or ID", search)),
    list);
}
