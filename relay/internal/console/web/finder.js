// A long list with a search and pages. Both run here, so that no name goes into an address and the order holds across pages.
import { h } from "./dom.js";
import { born, count, moment, now } from "./format.js";
import { live } from "./live.js";
import { findable, matcher } from "./search.js";
import { actions, button, field, hint, input } from "./widgets.js";

/** @import { Child } from "./dom.js" */

const PAGE_SIZE = 25;
const TYPING_PAUSE_MS = 150;
/** What the relay sends in one answer. A longer list is never polled, but read again when it is next used. */
const MOST_POLLED = 100;
const KEEP_MS = 60_000;

/** By entry in the tab's history, which the browser writes to disk and so is given only a key. @type {Map<string, {text: string, show: string, page: number}>} */
const places = new Map();

export function forgetSearches() {
  places.clear();
}

function placeHere() {
  if (!history.state?.place) history.replaceState({ place: crypto.randomUUID() }, "");
  const place = places.get(history.state.place) ?? { text: "", show: "", page: 0 };
  places.set(history.state.place, place);
  return place;
}

/**
 * @template T
 * @typedef {object} List
 * @property {string} label Of the search box.
 * @property {string} noun
 * @property {number} intervalMs
 * @property {Record<string, string>} [choices] The labels of parts of the list, with "" for the first.
 * @property {(show: string) => Promise<T[]>} read The chosen part, in order.
 * @property {(item: T) => import("./search.js").Findable[]} names Whatever it can be found by.
 * @property {(items: T[], view: {narrowed: boolean, again: () => Promise<void>}) => Child[] | Promise<Child[]>} draw One page.
 */

/** @template T @param {AbortSignal} signal @param {List<T>} list */
export async function listing(signal, { label, noun, intervalMs, choices, read, names, draw }) {
  const place = placeHere();
  const search = input("search", { type: "search", value: place.text, spellcheck: "false" });
  const chooser = h("select", { name: "show" }, Object.entries(choices ?? {}).map(([value, text]) => h("option", { value, selected: value === place.show }, text)));
  /** @type {{at: number, short?: boolean, items: Promise<T[]>} | undefined} */
  let kept;
  let update = async () => {};
  let pause = 0;

  function again() {
    kept = undefined;
    return update();
  }

  /** @param {Partial<typeof place>} to */
  function move(to) {
    Object.assign(place, to);
    return "show" in to || (kept && now() - kept.at > KEEP_MS) ? again() : update();
  }

  /** @param {number} page */
  async function turn(page) {
    await move({ page });
    document.querySelector("h1")?.focus();
  }

  const results = await live(signal, intervalMs, async (refresh) => {
    update = refresh;
    const { text, show, page: wanted } = place;
    if (!kept || kept.short) kept = { at: now(), items: read(show) };
    const mine = kept;
    const all = await mine.items.catch((error) => {
      if (kept === mine) kept = undefined;
      throw error;
    });
    mine.short = all.length <= MOST_POLLED;
    const matches = matcher(text);
    const found = text.trim() ? all.filter((item) => names(item).some(matches)) : all;
    const pages = Math.max(1, Math.ceil(found.length / PAGE_SIZE));
    const page = Math.min(wanted, pages - 1);
    return [
      h("p", { class: "hint", role: "status", "data-key": "count" }, `${count(found.length, noun)}.`, pages > 1 && ` Page ${page + 1} of ${pages}.`),
      ...await draw(found.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE), { narrowed: !!(text.trim() || show), again }),
      pages > 1 && actions(page > 0 && button("Previous page", () => turn(page - 1)), page < pages - 1 && button("Next page", () => turn(page + 1))),
      !mine.short && h("div", { class: "actions", "data-key": "age" }, hint(`Listed as on ${moment(mine.at)}.`), button("Read the list again", again, { kind: "quiet" })),
    ];
  });

  search.addEventListener("input", () => {
    Object.assign(place, { text: search.value, page: 0 });
    clearTimeout(pause);
    pause = setTimeout(() => move({}), TYPING_PAUSE_MS);
  });
  chooser.addEventListener("change", () => move({ show: chooser.value, page: 0 }));
  return { again, element: h("div", { class: "stack" }, h("div", { class: "search", role: "search" }, field(label, search), choices && field("Show", chooser)), results) };
}

/** What every list of patients has in common. */
export const OF_PATIENTS = {
  label: "Find by name, date of birth or ID",
  noun: "patient",
  /** Slow, since the alarm is the worklist. */
  intervalMs: 60_000,
  /** @param {Wire.Patient} patient */
  names: (patient) => [findable(patient)],
};

/** @param {Wire.Patient} patient @param {string} to */
export function patientLink(patient, to) {
  if (!patient.id) return h("div", { class: "name" }, "A patient whose name and ID cannot be read");
  return h("div", { "data-patient": patient.id },
    h("a", { class: "name", href: to }, patient.name || `Patient ${patient.id}`),
    hint(patient.name ? `${born(patient)} · ID ${patient.id}` : "Their details cannot be read."));
}
