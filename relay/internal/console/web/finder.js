// Finds a patient by their details. The search runs here, so that no name goes into an address.
import { h, patch } from "./dom.js";
import { born, count } from "./format.js";
import { field, hint, input, notice, reason } from "./widgets.js";

const MOST_SHOWN = 100;

/** @param {Wire.Patient} patient */
const details = (patient) => `${born(patient)} · ID ${patient.id}`;

/** @param {Wire.Patient} patient @param {string} to */
export function patientLink(patient, to) {
  if (!patient.id) return h("div", { class: "name" }, "A patient whose name and ID cannot be read");
  return h("div", { "data-patient": patient.id }, h("a", { class: "name", href: to }, patient.name || `Patient ${patient.id}`), hint(patient.name ? details(patient) : "Their details cannot be read."));
}

/**
 * Returns a search box with its results. Each new search reads the directory once.
 * @param {import("./api.js").Client} client
 * @param {(id: string) => string} link
 * @param {HTMLElement} [otherwise] Shown while the box is empty, in place of everyone.
 */
export function finder(client, link, otherwise) {
  const search = input("search", { type: "search" });
  const status = h("div", { role: "status" });
  const results = h("ul", { class: "rows card", hidden: true });
  /** @type {Promise<Wire.Patient[]> | undefined} */
  let directory;
  let searches = 0;

  async function find() {
    const mine = ++searches;
    const wanted = search.value.trim().toLowerCase();
    if (otherwise) otherwise.hidden = !!wanted;
    if (otherwise && !wanted) {
      directory = undefined;
      results.hidden = true;
      return patch(status);
    }
    if (!directory) patch(status, hint("Searching…"));
    try {
      const patients = await (directory ??= client.directory());
      if (mine !== searches) return;
      const found = patients.filter((patient) => `${patient.name} ${details(patient)}`.toLowerCase().includes(wanted));
      patch(status, hint(count(found.length, "patient"), found.length > MOST_SHOWN ? `. Search to see beyond the first ${MOST_SHOWN}.` : "."));
      patch(results, found.slice(0, MOST_SHOWN).map((patient) => h("li", { "data-key": patient.id }, patientLink(patient, link(patient.id)))));
      results.hidden = found.length === 0;
    } catch (error) {
      if (mine !== searches) return;
      directory = undefined;
      results.hidden = true;
      patch(status, notice("danger", "Could not search", h("p", {}, `${reason(error)} Type to try again.`)));
    }
  }

  search.addEventListener("input", find);
  void find();
  return [h("div", { class: "narrow" }, field("Find by name, date of birth or ID", search)), status, results, otherwise];
}
