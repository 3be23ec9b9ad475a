// Writes, refusals and membership changes, newest first. The trail holds no instruction text.
import { h } from "../dom.js";
import { memberName, moment, topicName } from "../format.js";
import { href } from "../navigation.js";
import { patientBanner } from "../patient.js";
import { actions, badge, button, heading, hint, notice, reason } from "../widgets.js";

const ACTIONS = new Map([
  ["handled", "Mark as handled"], ["ungrant", "Remove from patient"], ["unreadable", "A damaged event"],
  ["own", "Record as their own author"],
]);

/** The id tells apart two who have no name. @param {Wire.Who | undefined} who @param {string} [id] */
function named(who, id) {
  const member = id && !who?.name && `member ${id}`;
  return [who?.label && memberName({ ...who, label: who.label }), who?.role !== who?.label?.toLowerCase() && who?.role, member].filter(Boolean).join(", ");
}

/** @param {Wire.AuditEvent} event @param {boolean} general */
function row({ at, action, actor, by, member, subject, patient, patientName, topic, version, refused }, general) {
  const about = [topic && topicName(topic), version && `version ${version}`, named(subject, member)].filter(Boolean).join(", ");
  return h("li", { tabindex: -1 },
    h("div", {},
      h("p", {}, h("strong", {}, ACTIONS.get(action) ?? topicName(action)), about && `: ${about}`),
      general && patient && h("p", { "data-patient": patient }, "For ", h("a", { href: href("audit", patient) }, patientName && `${patientName}, `, `ID ${patient}`)),
      hint([actor && `${action === "join" ? "Invited by" : "By"} ${named(by, actor)}`, moment(at)].filter(Boolean).join(" · "))),
    refused && badge("warn", `Refused: ${refused.replaceAll("_", " ")}`));
}

/** @param {import("../main.js").Visit} visit */
export async function auditPage({ session: { client }, params: { patient: id = "" } }) {
  const rows = h("ol", { class: "rows card" });
  const failure = h("div", { role: "alert" });
  let page = "";

  async function load() {
    /** @type {Wire.Page<Wire.AuditEvent>} */
    const { items, next } = await client.page("audit", { patient: id, page });
    const added = items.map((event) => row(event, !id));
    rows.append(...added);
    page = next ?? "";
    older.hidden = !next;
    return added[0];
  }

  const older = button("Show older events", async () => {
    older.disabled = true;
    failure.replaceChildren();
    await load().then((first) => first?.focus(), (error) => failure.append(notice("danger", reason(error))));
    older.disabled = false;
  });
  await load();
  // Not from the plan, so that the trail of a damaged record can still be read.
  const [patient] = id ? await client.directory([id]) : [];
  return h("div", { class: "stack" },
    patient && patientBanner(patient),
    heading("Audit trail"),
    !id && hint("These events concern the team. For a patient’s own trail, open that patient and choose Devices."),
    rows.children.length > 0 || page ? rows : h("p", { class: "card" }, "Nothing has been recorded."),
    failure,
    actions(older));
}
