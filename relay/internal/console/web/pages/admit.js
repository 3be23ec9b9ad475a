// Starts a whole plan from a protocol or a file, or changes several instructions together.
import { ask } from "../dialog.js";
import { dischargedNotice } from "../discharge.js";
import { h, patch } from "../dom.js";
import { byTopic, topicName } from "../format.js";
import { becomeAuthor } from "../invite.js";
import { redraw } from "../navigation.js";
import { forPatient, patientBanner } from "../patient.js";
import { Sheet, sheets } from "../rows.js";
import { setEditor } from "../set-editor.js";
import { faultText, filePicker, readTable, remarks } from "../table.js";
import { actions, button, field, heading, hint, notice, reason } from "../widgets.js";
import { exampleNotice, protocolName } from "./protocols.js";

/** @import { Group } from "../rows.js" */

const TITLE = "Add or change several instructions";

/** @param {Wire.Plan} plan @param {() => Sheet} sheet @param {(group: Group) => void} begin @param {boolean} [onlyNew] */
function adders({ topics }, sheet, begin, onlyNew) {
  const active = onlyNew ? [] : topics.filter(({ state }) => state === "active").sort(byTopic);
  const which = h("select", { name: "existing" }, active.map(({ topic, title }) => h("option", { value: topic }, topicName(topic, title))));
  const take = (/** @type {boolean} */ withdraw) => begin(sheet().take(active[which.selectedIndex], withdraw));
  return h("div", { class: "stack" },
    active.length > 0 && h("div", { class: "inline" }, field("An instruction in the plan", which),
      actions(button("Change it", () => take(false)), button("Withdraw it", () => take(true)))),
    actions(button("Add a new instruction", () => begin(sheet().addGroup([{ tell: topics.length > 0 && !onlyNew ? "next" : "" }])))));
}

/** @param {import("../main.js").Visit} visit */
export async function admitPage({ session, signal, params }) {
  const plan = await session.client.plan(params.patient);
  const { patient } = plan;
  const author = session.authorFor(patient.id);
  const body = h("div", { class: "stack" });
  const page = h("div", { class: "stack admit" }, patientBanner(patient), heading(TITLE), body);
  if (patient.dischargedAt || !author) {
    patch(body, dischargedNotice(patient) || (session.admin ? becomeAuthor(session, patient) : notice("danger", "You cannot publish for this patient.")));
    return page;
  }
  const { client } = author;

  /** @param {Sheet} sheet */
  const review = (sheet) => {
    sheets.set(patient.id, sheet);
    const more = h("div", { class: "card" }, adders(plan, () => sheet, (group) => editor.begin(group), sheet.protocol));
    const editor = setEditor({ sheet, plan, author, signal, adders: more, done: () => sheets.get(patient.id) === sheet && sheets.delete(patient.id) });
    const discard = () => ask({
      title: "Discard these rows?",
      body: [h("p", {}, sheet.sent ? "They were sent, and may have been published. Discarding does not call them back: check the plan." : "Nothing has been published. Your edits will be lost."), forPatient(patient)],
      verb: "Discard",
      danger: true,
      act: async () => sheets.delete(patient.id),
      done: redraw,
    });
    const source = h("p", { tabindex: -1 }, h("strong", {}, sheet.source));
    body.replaceChildren(h("div", { class: "stack" },
      h("div", { class: "heading" }, source, button("Start again", discard)),
      sheet.example && exampleNotice(),
      remarks("danger", "Check this before you sign", sheet.warnings),
      remarks("warn", "Left out of the rows below", sheet.leftOut)), editor.element);
    source.focus();
    return editor;
  };

  const kept = sheets.get(patient.id);
  if (kept) {
    review(kept);
    return page;
  }

  /** @type {Wire.Protocol[]} */
  const protocols = await client.list("protocols");
  const which = h("select", { name: "protocol" }, protocols.sort((a, b) => Number(!!a.example) - Number(!!b.example))
    .map((protocol) => h("option", { value: protocol.name }, protocolName(protocol))));
  const news = h("div", { class: "stack", role: "alert", tabindex: -1 });
  let attempts = 0;

  /** @param {() => Promise<Sheet | import("../dom.js").Child[]>} read Gives a sheet, or what to say instead. */
  async function load(read) {
    const mine = ++attempts;
    patch(news, hint("Reading…"));
    const answer = await read().catch((error) => [notice("danger", "Could not read this", h("p", {}, reason(error)))]);
    if (mine !== attempts || signal.aborted || !news.isConnected) return;
    if (answer instanceof Sheet) return void review(answer);
    patch(news, ...answer);
    news.focus();
  }

  const fromProtocol = () => load(async () => {
    /** @type {Wire.Protocol} */
    const protocol = await client.get(`protocols/${encodeURIComponent(which.value)}`);
    return new Sheet(plan, `From the protocol ${protocolName(protocol)}`, { rows: protocol.rows ?? [] }, protocol);
  });

  /** @param {File} file */
  const fromFile = (file) => load(async () => {
    const table = await readTable(client, file, patient.id);
    // A row that was misread may be another patient's, so none is offered.
    if (table.faults?.length) return [remarks("danger", `Nothing was taken from ${file.name}. Mend it, and choose it again.`, table.faults.map(faultText))];
    const sheet = new Sheet(plan, `From the file ${file.name}`, table);
    if (sheet.groups.length > 0) return sheet;
    return [notice("danger", `${file.name} has no instructions for this patient`), remarks("warn", "Warnings", sheet.warnings), remarks("plain", "Left out", sheet.leftOut)];
  });

  const byHand = new Sheet(plan, "Written here", { rows: [] });
  body.append(news, h("div", { class: "sources" },
    h("section", { class: "card stack" }, h("h2", {}, "From a protocol"),
      field("Which protocol", which, "It adds only what the patient does not have. You set the start date next."),
      actions(button("Use this protocol", fromProtocol, { kind: "primary" }))),
    h("section", { class: "card stack" }, h("h2", {}, "From a file"), filePicker(page, fromFile)),
    h("section", { class: "card stack" }, h("h2", {}, "By hand"),
      hint("For changes that must arrive together, such as one drug in place of another, or for words that change on set days."),
      adders(plan, () => byHand, (group) => review(byHand).begin(group)))));
  return page;
}
