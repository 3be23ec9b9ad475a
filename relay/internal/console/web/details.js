// Adding a patient, changing their details, and erasing them.
import { passing, patientPath, repeatable } from "./api.js";
import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { day, idOf } from "./format.js";
import { href } from "./navigation.js";
import { forPatient } from "./patient.js";
import { field, hint, input } from "./widgets.js";

/** @import { Client } from "./api.js" */

/** @param {Wire.Patient} [patient] @param {HTMLElement} [idField] */
function detailsForm(patient, idField) {
  const zones = [patient?.timezone || Intl.DateTimeFormat().resolvedOptions().timeZone, ...Intl.supportedValuesOf("timeZone")];
  const controls = {
    name: input("name", { required: true, value: patient?.name }),
    born: input("born", { value: patient?.born && day(patient.born, "UTC") }),
    phone: input("phone", { type: "tel", value: patient?.phone }),
    timezone: h("select", { name: "timezone" }, [...new Set(zones)].map((zone) => h("option", {}, zone))),
  };
  return {
    body: [
      field("Full name", controls.name),
      field("Date of birth (optional)", controls.born, "Such as 4 Mar 1948. It is shown beside every publish button."),
      idField,
      field("Telephone (optional)", controls.phone, "The number to ring when they are on the worklist."),
      field("Their time zone", controls.timezone),
    ],
    typed: () => Object.fromEntries(Object.entries(controls).map(([name, control]) => [name, control.value.trim()])),
  };
}

/** @param {Client} client */
export function askPatient(client) {
  const id = input("id", { required: true });
  const { body, typed } = detailsForm(undefined, field("ID", id, "Letters and digits, such as a record number. It cannot be changed or reused."));
  ask({
    title: "Add a patient",
    body,
    verb: "Add this patient",
    act: repeatable((query) => /** @type {Promise<Wire.Patient>} */ (client.post(`patients${query}`, { id: id.value.trim(), ...typed() }))),
    done: (patient) => location.assign(href("patients", patient.id)),
  });
}

/** @param {Client} client @param {Wire.Patient} patient With no name if their details are damaged. @param {() => unknown} done */
export function askDetails(client, patient, done) {
  const { body, typed } = detailsForm(patient);
  const before = patient.name ? typed() : {};
  ask({
    title: "Edit details",
    body: [...body, hint("Signed dates and stages keep their instant, so in a new time zone they fall on another day or hour. Have an author check the plan afterwards."), forPatient(patient)],
    verb: "Save details",
    // Only what was changed, so that a colleague's change to another field stands.
    act: () => client.post(patientPath(patient.id), Object.fromEntries(Object.entries(typed()).filter(([name, value]) => value !== before[name]))),
    done,
  });
}

/** @param {Client} client @param {Wire.Patient} patient */
export function askErase(client, patient) {
  const typed = input("id", { required: true });
  const erase = repeatable((query) => client.send("DELETE", patientPath(patient.id) + query));
  ask({
    title: "Erase this patient for good?",
    body: [
      h("p", {}, "Their plan, history and receipts are deleted, and their devices revoked. This cannot be undone. Backups made earlier still hold them."),
      !patient.dischargedAt && h("p", {}, "If their care has only ended, discharge them instead: that keeps the record."),
      field(`Type their ID, ${patient.id}, to go ahead`, typed),
      forPatient(patient),
    ],
    verb: "Erase for good", danger: true,
    act: async () => {
      if (idOf(typed.value) !== patient.id) throw new Error(`That is not this patient’s ID. Type ${patient.id}, or cancel.`);
      // Unasked, since a half-erased patient leaves the screen and takes this dialog with them.
      await erase().catch((error) => (passing(error) ? erase() : Promise.reject(error)));
    },
    done: () => location.assign(href("patients")),
  });
}
