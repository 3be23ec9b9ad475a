// Takes a plan table from a file, and says what was made of it.
import { h } from "./dom.js";
import { field, input, notice } from "./widgets.js";

const MAX_BYTES = 5 << 20;

/** The relay reads the bytes. @param {import("./api.js").Client} client @param {File} file @param {string} [patient] @returns {Promise<Wire.Table>} */
export async function readTable(client, file, patient) {
  if (file.size > MAX_BYTES) throw new Error("The file is over 5 MiB. Save only the plan, or split it.");
  return client.post(`tables${patient ? `?${new URLSearchParams({ patient })}` : ""}`, file);
}

/** A file field that also takes a drop anywhere on zone. @param {HTMLElement} zone @param {(file: File) => unknown} take */
export function filePicker(zone, take) {
  const picker = input("file", { type: "file", accept: ".csv,.tsv,.txt,.xlsx,.json" });
  picker.addEventListener("change", () => picker.files?.[0] && take(picker.files[0]));
  // Or choosing the same file again, once it is mended, would do nothing.
  picker.addEventListener("click", () => (picker.value = ""));
  zone.addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
  zone.addEventListener("drop", (event) => {
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    if (picker.checkVisibility()) take(file);
  });
  return h("div", { class: "drop" }, field("File", picker, "CSV, XLSX or FHIR JSON. Choose it, or drop it here."));
}

/** @param {Wire.RowFault} fault */
export function faultText({ line, column, detail }) {
  const place = [line && `Row ${line}`, column && !detail.startsWith(column) && `${line ? "column" : "Column"} “${column}”`].filter(Boolean).join(", ");
  return place ? `${place}: ${detail}` : detail;
}

/** @param {import("./widgets.js").Tone} tone @param {string} title @param {string[]} [lines] */
export function remarks(tone, title, lines = []) {
  return lines.length > 0 && notice(tone, title, h("ul", { class: "remarks" }, lines.map((line) => h("li", {}, line))));
}
