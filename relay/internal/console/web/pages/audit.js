// Writes, refusals and membership changes, newest first. The trail holds no instruction text.
import { h } from "../dom.js";
import { moment, topicName } from "../format.js";
import { patientBanner } from "../patient.js";
import { actions, badge, button, heading, hint, notice, reason } from "../widgets.js";

const ACTIONS = new Map([["handled", "Mark as handled"], ["ungrant", "Remove from patient"]]);

/** @param {import("../main.js").Visit} visit */
export async function auditPage({ session: { client }, params }) {
  const patient = params.patient ? (await client.plan(params.patient)).patient : undefined;
  /** @type {Map<string, string>} */
  const labels = new Map();
  /** @param {string} id */
  const who = (id) => labels.get(id) ?? `member ${id}`;
  const rows = h("ol", { class: "rows card" });
  const failure = h("div", { role: "alert" });
  let page = "";

  /** @param {Wire.AuditEvent} event */
  function row({ at, action, actor, member, topic, version, refused }) {
    const subject = [topic && topicName(topic), version && `version ${version}`, member && who(member)].filter(Boolean).join(", ");
    return h("li", { tabindex: -1 },
      h("div", {},
        h("p", {}, h("strong", {}, ACTIONS.get(action) ?? topicName(action)), subject && `: ${subject}`),
        hint([actor && `By ${who(actor)}`, moment(at)].filter(Boolean).join(" · "))),
      refused && badge("warn", `Refused: ${refused.replaceAll("_", " ")}`));
  }

  async function load() {
    /** @type {Wire.Page<Wire.AuditEvent>} */
    const { items, next } = await client.get(`audit?${new URLSearchParams({ patient: patient?.id ?? "", page })}`);
    const unknown = new Set(items.flatMap(({ actor, member }) => [actor, member]).filter((id) => id && !labels.has(id)));
    if (unknown.size > 0) for (const { id, label } of await client.members({ id: [...unknown].join() })) labels.set(id, label);
    const added = items.map(row);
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
  return h("div", { class: "stack" },
    patient && patientBanner(patient),
    heading("Audit trail"),
    !patient && hint("These events belong to no one patient. For a patient’s own trail, open that patient and choose Devices."),
    rows.children.length > 0 || page ? rows : h("p", { class: "card" }, "Nothing has been recorded."),
    failure,
    actions(older));
}
