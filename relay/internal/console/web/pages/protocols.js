// The team's protocols: tables that any patient's plan can start from.
import { refused } from "../api.js";
import { ask } from "../dialog.js";
import { h, patch } from "../dom.js";
import { count, idOf, moment, natural, topicName } from "../format.js";
import { href } from "../navigation.js";
import { groupRows } from "../rows.js";
import { faultText, filePicker, readTable, remarks } from "../table.js";
import { action, actions, button, choice, field, heading, hint, input, notice, reason, words } from "../widgets.js";

/** @import { Client } from "../api.js" */

/** @param {string} name */
const pathOf = (name) => `protocols/${encodeURIComponent(name)}`;

/** @param {Wire.Protocol} protocol */
export function protocolName({ name, title }) {
  return topicName(name, title);
}

export function exampleNotice() {
  return notice("warn", "This example is invented, and is not clinical advice", h("p", {}, "It shows what a protocol can do. A clinician must check every word before it is used for a patient."));
}

/** @param {Client} client @param {HTMLElement} page */
function addForm(client, page) {
  const name = input("name", { required: true });
  const [replace, acceptWording] = ["replace", "acceptWording"].map((tick) => input(tick, { type: "checkbox" }));
  const ticks = [choice("Replace the protocol of this name. Patients’ plans do not change.", replace), choice("Keep the blocked wording. Each author will have to override it again.", acceptWording)];
  const news = h("div", { class: "stack", role: "alert" });
  /** @type {Wire.Row[] | undefined} */
  let rows;
  /** @type {File | undefined} */
  let latest;
  for (const tick of ticks) tick.hidden = true;

  /** @param {File} file */
  async function take(file) {
    [latest, rows, acceptWording.checked] = [file, undefined, false];
    patch(news, hint("Reading…"));
    try {
      const table = await readTable(client, file);
      if (file !== latest) return;
      const faults = remarks("danger", `Nothing was taken from ${file.name}. Mend it, and choose it again.`, table.faults?.map(faultText));
      if (!faults) rows = table.rows;
      name.value ||= file.name.replace(/\.\w+$/, "");
      patch(news, faults || h("p", {}, `Read ${count(table.rows.length, "row")} from ${file.name}.`), remarks("warn", "Warnings", table.warnings), remarks("warn", "Left out", table.leftOut));
    } catch (error) {
      if (file === latest) patch(news, notice("danger", "Could not read this", h("p", {}, reason(error))));
    }
  }

  const form = h("form", { class: "card stack" }, h("h2", {}, "Add a protocol"),
    hint("It needs the columns topic and text. Write dates as day 14, and what differs between patients as a blank, like [WARD NUMBER]. The whole team can read it, so leave out anything about a patient."),
    filePicker(page, take), h("div", { class: "narrow" }, field("Name", name)), news, ticks, actions(h("button", { class: "primary" }, "Add the protocol")));
  name.addEventListener("input", () => (replace.checked = false));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (!rows) return news.hasChildNodes() || patch(news, notice("danger", "Choose a file first."));
    const id = idOf(name.value);
    try {
      await client.post(pathOf(id), { rows, title: name.value.trim(), replace: replace.checked, acceptWording: acceptWording.checked });
      location.assign(href("protocols", id));
    } catch (error) {
      const faults = (refused(error, "invalid") && error.problem.faults) || [];
      ticks[0].hidden &&= !refused(error, "conflict");
      ticks[1].hidden &&= !faults.some(({ code }) => code === "wording");
      patch(news, remarks("danger", "Not added", faults.length > 0 ? faults.map(faultText) : [reason(error)]));
    }
  });
  return form;
}

/** @param {Client} client */
async function listPage(client) {
  /** @type {Wire.Protocol[]} */
  const protocols = await client.list("protocols");
  protocols.sort((a, b) => Number(!!a.example) - Number(!!b.example) || natural(protocolName(a), protocolName(b)));
  const page = h("div", { class: "stack" }, heading("Protocols"),
    h("p", {}, "To start a patient on one, open their plan and choose “Protocol, file or several changes”."),
    h("ul", { class: "card rows" }, protocols.map((protocol) => h("li", {},
      h("div", {}, h("a", { class: "name", href: href("protocols", protocol.name) }, protocolName(protocol)), hint(count(protocol.topics, "instruction")))))));
  page.append(addForm(client, page));
  return page;
}

/** @param {Wire.Row} row */
function step({ text, until, review, tell, also, audience }) {
  return [
    words(text ?? ""),
    hint([review && `Review by ${review}`, until && `Until ${until}`, tell && `Tell: ${tell}`, also && `Also called ${also.replaceAll("|", ", ")}`,
      audience?.toLowerCase() === "assistant" && "Internal: never spoken"].filter(Boolean).join(" · ")),
  ];
}

/** @param {Client} client @param {string} name */
async function onePage(client, name) {
  /** @type {Wire.Protocol} */
  const protocol = await client.get(pathOf(name));
  const remove = () => ask({
    title: `Remove ${protocolName(protocol)}?`,
    body: [h("p", {}, "It goes for the whole team. Plans that were started from it do not change.")],
    verb: "Remove it",
    danger: true,
    // It is gone too if the answer to an earlier try was lost.
    act: () => client.send("DELETE", pathOf(name)).catch((error) => refused(error, "not_found") || Promise.reject(error)),
    done: () => location.replace(href("protocols")),
  });
  return h("div", { class: "stack" },
    heading(protocolName(protocol), action("All protocols", href("protocols")), !protocol.example && button("Remove", remove, { kind: "caution" })),
    protocol.example ? exampleNotice() : protocol.addedAt && hint(`Added on ${moment(protocol.addedAt)}.`),
    groupRows(protocol.rows ?? []).map((rows) => h("article", { class: "card stack topic" }, h("h2", {}, rows[0].title || topicName(rows[0].topic ?? "")),
      rows.length === 1 && !rows[0].from ? step(rows[0])
        : h("ol", { class: "timeline" }, rows.map((row) => h("li", {}, h("p", { class: "when" }, row.from ? `From ${row.from}` : "At first"), step(row)))))));
}

/** @param {import("../main.js").Visit} visit */
export function protocolsPage({ session: { client }, params: { name } }) {
  return name ? onePage(client, name) : listPage(client);
}
