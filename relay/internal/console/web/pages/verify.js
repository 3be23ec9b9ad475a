// Checks a patient's hash chains and signatures twice: on the relay, and here.
import { patientPath, refused } from "../api.js";
import { checkChain, checkSets } from "../chain.js";
import { h } from "../dom.js";
import { listing, OF_PATIENTS, patientLink } from "../finder.js";
import { count, moment, now, topicName } from "../format.js";
import { href, redraw } from "../navigation.js";
import { patientBanner } from "../patient.js";
import { button, heading, hint, notice } from "../widgets.js";

/** @import { Client } from "../api.js" */

/** Damage that stops a check is that check's finding. @param {unknown} error @returns {Wire.Verification} */
function stopped(error) {
  if (!refused(error, "damaged")) throw error;
  return { ok: false, topics: 0, revisions: 0, faults: [{ topic: "", version: 0, reason: "the patient’s record is too damaged to be checked" }] };
}

/** @param {Client} client @param {Wire.Plan} plan @returns {Promise<Wire.Verification>} */
async function checkHere(client, plan) {
  const faults = [];
  const revisions = [];
  for (const head of plan.topics) {
    const history = head.topic && await client.history(plan.patient.id, head.topic).catch((error) => {
      if (!refused(error, "damaged", "not_found")) throw error;
    });
    revisions.push(...(history || []));
    faults.push(...(history ? await checkChain(plan, head, history) : [{ topic: head.topic, version: head.version, reason: "its history cannot be read" }]));
  }
  faults.push(...checkSets(plan, revisions));
  return { ok: faults.length === 0, topics: plan.topics.length, revisions: revisions.length, faults };
}

/** @param {string} checker @param {Wire.Verification} result @param {Wire.Revision[]} heads */
function verdict(checker, { ok, topics, revisions, faults }, heads) {
  /** @param {Wire.Fault} fault */
  const place = ({ topic, version }) => [
    topic ? topicName(topic, heads.find((head) => head.topic === topic)?.title) : version ? "A topic whose name cannot be read" : "Their record",
    version && `version ${version}`,
  ].filter(Boolean).join(", ");
  return notice(ok ? "good" : "danger", `${checker} found ${ok ? "nothing altered" : count(faults.length, "fault")}`,
    (ok || topics > 0) && h("p", {}, `It checked ${count(revisions, "revision")} of ${count(topics, "topic")}.`),
    faults.map((fault) => h("p", {}, h("strong", {}, `${place(fault)}: `), fault.reason)));
}

/** @param {import("../main.js").Visit} visit */
export async function verifyPage({ session: { client }, signal, params: { patient: id } }) {
  const about = h("p", {}, "Each revision is signed by its author and names the one before it, so an altered one shows.");
  if (!id) {
    const { element } = await listing(signal, {
      ...OF_PATIENTS,
      read: () => client.directory(),
      draw: (patients) => [patients.length > 0
        && h("ul", { class: "rows card" }, patients.map((patient) => h("li", { "data-key": patient.id }, patientLink(patient, href("verify", patient.id)))))],
    });
    return h("div", { class: "stack" }, heading("Check records"), about, element);
  }
  const reading = client.plan(id);
  const here = await reading.then((plan) => checkHere(client, plan)).catch(stopped);
  /** @type {Wire.Verification} */
  const there = await client.get(patientPath(id, "verify")).catch(stopped);
  const { patient, topics } = await reading.catch(async () => ({ patient: (await client.directory([id]))[0] ?? { id, name: "", timezone: "" }, topics: [] }));
  const sound = here.ok && there.ok;
  // Each sees things that the other cannot, so one clean result is no reassurance.
  return h("div", { class: `stack ${sound ? "" : "unsound"}` },
    patientBanner(patient, "Check"),
    heading("Check records", button("Check again", redraw)),
    about,
    !sound && notice("danger", "These records did not pass", h("p", {}, "Do not rely on the instructions named below. Telephone the patient, and tell whoever runs the relay.")),
    h("div", { class: "sides" }, verdict("This browser", here, topics), verdict("The relay", there, topics)),
    hint(`Checked on ${moment(now(), patient.timezone || undefined)}. The relay vouches for which key is whose. `
      + "Losing the newest revisions, as restoring a backup does, leaves a valid chain: devices report that instead."));
}
