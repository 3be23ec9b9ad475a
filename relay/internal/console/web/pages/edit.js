// Writing, changing, re-confirming or withdrawing one instruction.
import { h } from "../dom.js";
import { DraftForm } from "../draft-form.js";
import { editor } from "../editor.js";
import { topicName } from "../format.js";
import { becomeAuthor } from "../invite.js";
import { patientBanner } from "../patient.js";
import { heading, notice } from "../widgets.js";

/** @param {import("../main.js").Visit} visit */
export async function editPage({ session, signal, params }) {
  const [plan, deliveries] = await Promise.all([session.client.plan(params.patient), params.topic ? session.client.deliveries(params.patient).catch(() => []) : []]);
  const { patient, topics } = plan;
  const mode = /** @type {import("../draft-form.js").Mode} */ (params.mode ?? "new");
  const topic = params.topic ?? "";
  const base = topics.find((revision) => revision.topic === topic);
  const name = topicName(topic, base?.title);
  const [title, verb] = {
    new: ["New instruction", "Sign and publish"],
    edit: [`Change: ${name}`, "Sign and publish"],
    confirm: [`Re-confirm: ${name}`, "Sign and re-confirm"],
    withdraw: [`Withdraw: ${name}`, "Sign and withdraw"],
  }[mode];
  const author = session.authorFor(patient.id);
  const form = new DraftForm(mode, topic, plan);
  // Only a head start: each preview says so too.
  const diverged = deliveries.find((delivery) => delivery.topic === topic)?.diverged ?? [];
  return h("div", { class: "stack" },
    patientBanner(patient),
    heading(title),
    author ? editor({ form, diverged, author, verb, signal })
      : session.admin ? becomeAuthor(session, patient) : notice("danger", "You cannot publish for this patient."));
}
